//! Whether code expects a linkage error.

use std::ops::Range;

use bromo_classfile::{Code, Handler, Instruction, Mutf8};
use bromo_linker::{ErrorKind, Method};
use rustc_hash::FxHashSet;

use crate::tools::program::Program;

const LINKAGE_ERROR: &str = ErrorKind::Linkage.class_name();

fn range(handler: Handler) -> Range<u32> {
    handler.start_pc.into()..handler.end_pc.into()
}

fn caught(method: Method<'_>, handler: Handler) -> Option<Mutf8<'_>> {
    method.class().pool().class_name(handler.catch_type?).ok()
}

/// Where a handler waits for a missing class by name, and so also for one in the methods that are called.
pub fn probed_ranges(method: Method, code: &Code) -> Vec<Range<u32>> {
    let expects = |name: Mutf8| name == LINKAGE_ERROR || name == ErrorKind::NoClassDefFound.class_name();
    code.handlers.iter().filter(|&handler| caught(method, handler).is_some_and(expects)).map(range).collect()
}

/// Whether a handler around this very instruction deals with the error. One for `Error` or `Throwable` must let the
/// method go on: otherwise it only cleans up, as that of a `try` with resources does.
pub fn is_guarded(program: &Program, method: Method, offset: u32, kind: ErrorKind) -> bool {
    let (Ok(Some(code)), Ok(error)) = (method.code(), program.load(kind.class_name())) else { return false };
    code.handlers.iter().filter(|&handler| range(handler).contains(&offset)).any(|handler| {
        let class = error.ancestry().find(|class| Some(class.name()) == caught(method, handler));
        class.is_some_and(|class| {
            class.ancestry().any(|class| class.name() == LINKAGE_ERROR) || goes_on(&code, handler)
        })
    })
}

/// Whether some way from the handler leads to a return, or around a loop to its own range.
fn goes_on(code: &Code, handler: Handler) -> bool {
    let (mut waiting, mut seen) = (vec![u32::from(handler.handler_pc)], FxHashSet::default());
    while let Some(offset) = waiting.pop() {
        match code.instruction_at(offset) {
            Ok((Instruction::Return(_), _)) => return true,
            _ if offset == u32::from(handler.start_pc) => return true,
            Ok((instruction, next)) if seen.insert(offset) => {
                waiting.extend(instruction.targets().chain(instruction.falls_through().then_some(next)));
            }
            _ => {}
        }
    }
    false
}

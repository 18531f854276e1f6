//! Compilations and deoptimisations.

use bromo_classfile::Opcode;
use bromo_runtime::Thread;
use bromo_runtime::decisions::{Compilation, Deoptimization};

use super::with_current_thread;
use crate::natives::lang::activity::{self, Ticks};
use crate::recorder::constants::fields;
use crate::recorder::recording;
use crate::recorder::settings::Kind;

/// Each compiler's name, and the number of HotSpot's tier that does the same job.
const BASELINE: (&str, u16) = ("baseline", 3);
const OPTIMIZER: (&str, u16) = ("optimiser", 4);

#[inline]
pub fn has_compiled(compilation: &Compilation) {
    let Some(recorder) = recording() else { return };
    let end = activity::ticks();
    let (compiler, level) = if compilation.is_optimized { OPTIMIZER } else { BASELINE };
    with_current_thread(|t| {
        if let Some(event) =
            recorder.event(Kind::Compilation, end - compilation.time.as_nanos() as Ticks, end)
        {
            event.on(t).commit(&fields![
                "compileId": compilation.number,
                "compiler": compiler,
                "method": compilation.method,
                "compileLevel": level,
                // The JDK spells it so.
                "succeded": compilation.refusal.is_none(),
                "isOsr": compilation.is_osr,
                "codeSize": compilation.code_size,
                "inlinedBytes": compilation.inlined_bytes,
            ]);
        }
        if let Some((refusal, event)) = compilation.refusal.zip(recorder.at(Kind::CompilationFailure, end)) {
            event.on(t).commit(&fields!["failureMessage": &*format!("{}: {refusal}", compilation.method)]);
        }
    });
}

#[inline]
pub fn has_deoptimized(t: &Thread, exit: &Deoptimization) {
    let Some(event) = recording().and_then(|recorder| recorder.instant(Kind::Deoptimization)) else { return };
    let body = exit.method.current().code().ok().flatten();
    let opcode = body.and_then(|body| body.code.get(usize::from(exit.bci)).copied());
    event.on(t).commit(&fields![
        "compileId": exit.number,
        "compiler": OPTIMIZER.0,
        "method": exit.method,
        "lineNumber": exit.method.line_number(exit.bci).map_or(-1, i32::from),
        "bci": exit.bci,
        "instruction": opcode.and_then(|opcode| Opcode(opcode).mnemonic()),
        "reason": exit.cause.name(),
        "action": if exit.retires { "make_not_entrant" } else { "none" },
    ]);
}

//! Instructions that throw. If they often do, and the handler never looks at the exception, none need be made.

use bromo_linker::LoaderId;
use bromo_runtime::code::{Code, InsnIndex, Op};
use bromo_runtime::stack::Position;
use bromo_runtime::{Exception, Runtime};

use super::Builder;
use super::slots::Liveness;
use crate::code::sites::Trap;
use crate::opt::op::Kind;
use crate::opt::reduce::Condition;

/// How often a check is taken to fail, once it is known to.
const FAULT_SHARE: f32 = 0.1;

/// The handler that catches `kind` and drops it, with the number of frames that are popped before it.
fn ignoring_handler(
    runtime: &Runtime,
    kind: Exception,
    frames: impl Iterator<Item = (&'static Code, InsnIndex)>,
) -> Option<(usize, InsnIndex)> {
    for (popped, (code, index)) in frames.enumerate() {
        for handler in code.handlers_at(index) {
            let catches = match handler.catch_type {
                Some(class) => {
                    let thrown = runtime.linker().find_loaded(LoaderId::BOOT, kind.class_name())?;
                    thrown.is_subtype_of(code.version().resolved_class(class)?)
                }
                None => true,
            };
            if catches {
                return drops_exception(code, handler.target).then_some((popped, handler.target));
            }
        }
    }
    None
}

fn drops_exception(code: &Code, handler: InsnIndex) -> bool {
    let (live, operand, first) = (Liveness::of(code), code.first_operand(), code.insn(handler));
    let is_live = |index, slot: bromo_runtime::stack::Slot| {
        live.before(index).has(slot.number(code.arguments()) as usize)
    };
    match first.op() {
        Op::Move if first.bc().b_slot() == operand => {
            ![operand, first.a()].iter().any(|&slot| is_live(handler.next(), slot))
        }
        _ => !is_live(handler, operand),
    }
}

/// Whether new code could go straight from the instruction at `position` to its handler.
pub fn may_be_ignored(runtime: &Runtime, position: Position) -> bool {
    use Exception::*;
    let kinds: &[Exception] = match position.code.insn(position.index).op() {
        Op::IDiv | Op::LDiv | Op::IRem | Op::LRem => &[Arithmetic],
        Op::CheckCast => &[ClassCast],
        Op::New | Op::NewArray | Op::NewNestedArray | Op::Construct => &[],
        op if op.is_call() => &[NullPointer],
        _ => &[NullPointer, ArrayIndexOutOfBounds],
    };
    let frames =
        std::iter::successors(Some(&position), |position| position.caller).map(|at| (at.code, at.index));
    kinds.iter().any(|&kind| ignoring_handler(runtime, kind, frames.clone()).is_some())
}

impl Builder<'_, '_> {
    /// Unless the condition holds, the current instruction throws `kind`.
    pub(super) fn check_or_throw(&mut self, condition: Condition, kind: Exception) {
        let target = || {
            self.frame().body.traps.has(self.index(), Trap::Rare).then_some(())?;
            let frames = self.frames.iter().rev().map(|frame| (frame.body.code, frame.index));
            let (popped, handler) = ignoring_handler(self.jit.runtime, kind, frames)?;
            let depth = self.frames.len() - 1 - popped;
            Some((depth, self.frames[depth].flow.parts[self.frames[depth].part.0].successor(handler)?))
        };
        let Some((depth, part)) = target() else { return self.check(condition, Trap::Rare) };
        let [passes, fails] = self.r.branch(condition, 1.0 - FAULT_SHARE);
        self.r.resume(fails);
        if !self.r.is_dead() {
            let nothing = self.r.constant(Kind::Ref, 0);
            self.go_to_handler(depth, part, nothing);
        }
        self.r.resume(passes);
    }
}

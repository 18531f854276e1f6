//! Inlining `jsr` subroutines (JVMS 4.10.2.5).
//!
//! Each `jsr` begins a [`Context`], in which the subroutine's blocks are decoded anew. A return address is then a constant
//! of its context, and `ret` is a jump. A subroutine may also be left by a jump or an exception. So a context lasts only
//! while its return address is on the stack or in a live local, which keeps the rest of the method from being copied too.

use super::Flow;
use crate::code::Context;
use crate::code::decode::DecodeError;
use crate::code::decode::emitter::Emitter;
use crate::code::decode::operand::Type;

/// Nested subroutines can multiply the number of copies without bound.
const MOST_CONTEXTS: usize = 1 << 14;

/// The `jsr` that began a context.
#[derive(Clone, Copy, PartialEq)]
pub struct Call {
    /// The context of the `jsr`.
    from: Context,
    subroutine: u32,
    next: u32,
}

impl Flow {
    /// The contexts from this one outward, each with the call that began it.
    fn nesting(&self, context: Context) -> impl Iterator<Item = Call> {
        let call = |context: Context| usize::from(context.0).checked_sub(1).map(|index| self.calls[index]);
        std::iter::successors(call(context), move |inner| call(inner.from))
    }

    /// The context in which control goes on at `bci`. A subroutine may be left without `ret`, and its copy ends
    /// once nothing can return from it or from one that it called.
    #[inline]
    pub(super) fn context_at(
        &self,
        mut context: Context,
        bci: u32,
        stack: impl Iterator<Item = Type> + Clone,
    ) -> Context {
        while context != Context::MAIN {
            let in_local =
                |&(local, held): &(u16, Context)| held == context && self.live_returns.has(local, bci);
            if stack.clone().any(|ty| ty == Type::Return(context)) || self.returns.iter().any(in_local) {
                break;
            }
            context = self.calls[usize::from(context.0) - 1].from;
        }
        context
    }

    pub fn jsr(&mut self, out: &mut Emitter, subroutine: u32, next: u32) -> Result<(), DecodeError> {
        let caller = self.context_at(out.context, out.bci.into(), out.shape());
        // Subroutines do not recurse, so one that is still open was left without `ret`.
        let open = self.nesting(caller).find(|call| call.subroutine == subroutine);
        let from = open.map_or(caller, |call| call.from);
        let call = Call { from, subroutine, next };
        let index = match self.calls.iter().position(|&known| known == call) {
            Some(index) => index,
            None => {
                self.calls.push(call);
                self.calls.len() - 1
            }
        };
        if index >= MOST_CONTEXTS {
            return Err("Too many subroutine calls".into());
        }
        let context = Context(index as u16 + 1);
        out.push_constant(Type::Return(context), 0)?;
        self.jump_to(out, context, subroutine)
    }

    pub fn keep_return(&mut self, local: u16, context: Context) {
        self.returns.retain(|entry| entry.0 != local);
        self.returns.push((local, context));
    }

    pub fn ret(&mut self, out: &mut Emitter, local: u16) -> Result<(), DecodeError> {
        let &(_, context) = self
            .returns
            .iter()
            .find(|entry| entry.0 == local)
            .ok_or("Register does not contain return address")?;
        let call = self.calls[usize::from(context.0) - 1];
        self.jump_to(out, call.from, call.next)
    }
}

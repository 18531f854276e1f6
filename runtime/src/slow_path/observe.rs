//! The observing instruction.

use bromo_classfile::MemberIndex;

use super::Step;
use crate::JResult;
use crate::code::{CallSite, Op, Symbol};
use crate::memory::Address;
use crate::metadata::Dispatch;
use crate::observe::{Call, Event, Point};

impl Step<'_> {
    #[cold]
    pub(super) unsafe fn observe(self) -> JResult<()> {
        let Some(observer) = self.t.runtime().active_observer() else { return Ok(()) };
        // SAFETY: the decoder puts a `Point::Call` just before its call, with the arguments in place, and
        // gives a `Point::Unwind` the slot of the exception.
        let event = unsafe {
            match Point::ALL[usize::from(self.insn.x())] {
                Point::Enter => Event::Enter,
                Point::Step => Event::Step,
                Point::Call => {
                    let index = self.index.next();
                    Event::Call(Step { index, insn: self.code.insn(index), ..self }.foresee()?)
                }
                Point::Unwind => Event::Unwind(self.non_null(self.insn.a())?),
            }
        };
        observer.notify(self.t, event);
        Ok(())
    }

    /// Does all that a call does before it makes a frame. The call then finds the same method, or is not reached.
    unsafe fn foresee(self) -> JResult<Call> {
        let (origin, op) = (self.code.origin(self.index), self.insn.op());
        let is_linked_now = op == Op::UnlinkedCall;
        // SAFETY: the caller's promise; each arm reads the operands as `Op` documents them.
        unsafe {
            let (op, bc) = if is_linked_now { self.link()? } else { (op, self.insn.bc()) };
            let target = self.target(op, bc)?;
            let site = || &*Address(bc.0 as usize).as_ptr::<CallSite>();
            let dispatch = match op {
                Op::CallVirtual => Dispatch::Virtual(bc.c() as u32),
                Op::CallInterface if site().selects => site().method.dispatch(),
                _ => Dispatch::Direct,
            };
            let has_receiver = matches!(op, Op::CallDirect | Op::CallVirtual | Op::CallInterface);
            let receiver = has_receiver.then(|| self.non_null(self.insn.a())).transpose()?;
            let resolved = self.code.version().resolved_method(MemberIndex(origin.pool_index));
            let resolved = resolved.filter(|_| origin.symbol != Symbol::SiteAdapter);
            Ok(Call {
                resolved: resolved.map(|resolved| resolved.method),
                dispatch,
                receiver: receiver.map(|receiver| receiver.class()),
                target,
                is_linked_now,
            })
        }
    }
}

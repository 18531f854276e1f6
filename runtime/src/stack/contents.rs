//! What a frame's slots hold, for an observer.

use super::{Frame, Slot};
use crate::{Obj, Thread};

/// Slots are untagged. Only the references can be told from the rest, as the collector does.
#[derive(Clone, Copy, Debug)]
pub enum Content<'t> {
    Reference(Option<Obj<'t>>),
    /// A number, or whatever was left there.
    Bits(u64),
}

pub struct Contents<'t> {
    /// A synchronized method has one more than its class file says, for the object of its monitor.
    pub locals: Vec<Content<'t>>,
    /// From the bottom.
    pub stack: Vec<Content<'t>>,
    /// How many more slots the operand stack has, which are the first locals of the callee.
    pub shared: u16,
}

impl<'t> Frame<'t> {
    /// The slots of one of `t`'s own frames, unless it is optimised. A value is in its own slot before a call,
    /// and at each step of an observed method.
    pub fn contents(&self, t: &'t Thread) -> Option<Contents<'t>> {
        if self.is_optimized() {
            return None;
        }
        let (code, frame) = (self.code, self.anchor.frame);
        let in_use = code.origin(self.index).slots;
        let own = (0..in_use)
            .map(|number| Slot::numbered(number, code.arguments()))
            .take_while(|&slot| frame.address(slot) >= self.anchor.floor);
        // SAFETY: the slots are in the frame.
        let mut locals: Vec<_> = own.map(|slot| Content::Bits(unsafe { frame.get(slot) })).collect();
        for slot in code.references_at(self.index) {
            if let Some(content) = locals.get_mut(slot.number(code.arguments()) as usize) {
                // SAFETY: the collector keeps the same slots current.
                *content = Content::Reference(unsafe { t.handle_unchecked(frame.get(slot)) });
            }
        }
        // A member that follows the arguments of a call is dropped.
        let shared = if locals.len() < in_use as usize { code.insn(self.index).x() } else { 0 };
        let stack =
            locals.split_off((code.first_operand().number(code.arguments()) as usize).min(locals.len()));
        Some(Contents { locals, stack, shared })
    }
}

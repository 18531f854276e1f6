//! Making the frame and taking it down.

use bromo_runtime::memory::PAGE;
use bromo_runtime::stack::Slot;

use super::{Allocated, Emitter, Entry};

/// Whether nothing is spilled and nothing looks at the frame, so that `rsp` can stay at the return address.
pub fn may_go_without(source: &Allocated) -> bool {
    source.allocation.floor == Slot::LINK && source.allocation.tables.sites.is_empty()
}

impl Emitter<'_> {
    fn frame_size(&self) -> i32 {
        Slot::RETURN_ADDRESS.0 - self.floor.0
    }

    pub(super) fn prologue(&mut self) {
        let Allocated { function, allocation, entry, stubs, .. } = *self.source;
        let size = self.frame_size();
        match entry {
            Entry::Osr => self.out.grow_frame(function.entry_floor.0 - self.floor.0),
            Entry::Call(_) if size == 0 => {}
            // A small frame that leads to no other fits in the room that the stack has beyond its limit.
            Entry::Call(_) if size < PAGE as i32 && !allocation.needs_stack_check => {
                self.out.grow_frame(size);
            }
            Entry::Call(method) => {
                let refused = self.out.aside(|out| out.interpret_instead(size, method, stubs));
                self.out.enter_frame(size, refused);
            }
        }
    }

    pub(super) fn epilogue(&mut self) {
        self.out.leave_frame(self.frame_size());
    }
}

//! Where a thread's newest frame is, while Rust or C runs.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicUsize, compiler_fence};

use crate::Thread;
use crate::memory::Address;
use crate::metadata::Method;
use crate::stack::{Anchor, FramePointer, Slot};

/// Only its thread writes it. A stub sets it before it switches to the native stack.
#[repr(C)]
pub(crate) struct Top {
    /// An address in the Java stack, with a tag in its lowest bits.
    word: AtomicUsize,
    /// The method of the latest library intrinsic.
    intrinsic: AtomicUsize,
}

pub(super) enum Newest {
    /// It waits for a callee that has no frame, whose return address lies there.
    Calling(Address),
    /// The same for the library intrinsic of the method with these bits.
    CallingIntrinsic(Address, u64),
    Interpreted(FramePointer),
    Anchored,
    Rebuilding,
}

impl Default for Top {
    fn default() -> Top {
        Top { word: Top::ANCHORED.into(), intrinsic: 0.into() }
    }
}

impl Top {
    const TAGS: usize = 7;
    /// So a stub stores the stack pointer as it is.
    const CALLING: usize = 0;
    pub const CALLING_INTRINSIC: usize = 1;
    const INTERPRETED: usize = 2;
    const ANCHORED: usize = 3;
    const REBUILDING: usize = 4;

    pub const INTRINSIC_OFFSET: usize = offset_of!(Top, intrinsic);

    /// The fences emit nothing. They keep the frames' words in order with this one, as a signal handler sees them.
    #[inline(always)]
    fn set(&self, word: usize) {
        compiler_fence(SeqCst);
        self.word.store(word, Relaxed);
        compiler_fence(SeqCst);
    }

    #[inline(always)]
    pub fn follow_anchor(&self) {
        self.set(Top::ANCHORED);
    }

    pub(super) fn get(&self) -> Newest {
        let word = self.word.load(Relaxed);
        let at = Address(word & !Top::TAGS);
        match word & Top::TAGS {
            Top::CALLING => Newest::Calling(at),
            Top::CALLING_INTRINSIC => Newest::CallingIntrinsic(at, self.intrinsic.load(Relaxed) as u64),
            Top::INTERPRETED => Newest::Interpreted(FramePointer(at)),
            Top::ANCHORED => Newest::Anchored,
            _ => Newest::Rebuilding,
        }
    }
}

impl Thread {
    /// Tells samples that this is the newest frame now.
    ///
    /// # Safety
    /// It must be, and be an interpreted one that has its code.
    #[inline(always)]
    pub unsafe fn set_interpreted(&self, frame: FramePointer) {
        self.top.set(frame.0.0 + Top::INTERPRETED);
    }

    /// Runs `work` while the library intrinsic that is under way has a frame: its method's, at the first instruction.
    /// So `work` may reach a safepoint, which keeps the arguments current. It must not throw.
    ///
    /// # Safety
    /// Only a library intrinsic may call this, and not from within `work`. Its references are stale afterwards.
    #[cold]
    pub unsafe fn with_intrinsic_frame<R>(&self, work: impl FnOnce() -> R) -> R {
        let Newest::CallingIntrinsic(return_address, method) = self.top.get() else {
            panic!("no library intrinsic is under way")
        };
        let frame = FramePointer(return_address - Slot::RETURN_ADDRESS.0 as usize);
        // SAFETY: the stub has stored its method, whose first instruction names its body. The call has begun the frame
        // as for that body, and room is kept below every frame for the first words of the next.
        unsafe {
            let enter = Method::from_bits(method).start();
            frame.interpret(&*Address((*enter).bc().0 as usize).as_ptr(), enter);
            self.set_anchor(Anchor::interpreted(frame, frame.address(Slot::INSTRUCTION)));
        }
        let result = work();
        self.top.set(return_address.0 + Top::CALLING_INTRINSIC);
        result
    }

    /// No sample walks the frames until the anchor is set.
    #[inline(always)]
    pub fn begin_rebuilding(&self) {
        self.top.set(Top::REBUILDING);
    }
}

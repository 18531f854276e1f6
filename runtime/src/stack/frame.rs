//! The layout of a frame. The stack grows down, in slots of eight bytes.
//!
//! ```text
//!          arguments        the caller's operands and the callee's first locals
//! fp + 8   return address   machine code; a fixed stub if the caller is interpreted
//! fp       link             an interpreted caller's distance; zero behind an entry frame
//! fp - 8   code             the method's body, and through it the constant pool
//! fp - 16  instruction      where an interpreted frame is, whenever it can be seen
//!          other locals
//!          operand stack
//! ```
//!
//! Compiled code leaves the last two words unset, since its return addresses tell the same. No word
//! holds a stack address. A `long` or `double` lies in the first of its two slots. A slot is always
//! written whole. Of an `int` or a `float` only the low half counts, and the upper half of a reference is zero.

use super::transfer;
use crate::code::{Code, Insn};
use crate::memory::Address;

/// A slot's distance from the frame pointer, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(transparent)]
pub struct Slot(pub i32);

impl Slot {
    pub const SIZE: i32 = 8;
    pub const RETURN_ADDRESS: Slot = Slot(8);
    pub const LINK: Slot = Slot(0);
    pub const CODE: Slot = Slot(-8);
    pub const INSTRUCTION: Slot = Slot(-16);

    /// Slots are numbered from local 0 on, through the operand stack.
    #[inline]
    pub fn numbered(number: u32, arguments: u16) -> Slot {
        let beyond = number as i32 - i32::from(arguments);
        let base = if beyond < 0 { Slot::RETURN_ADDRESS } else { Slot::INSTRUCTION.next(1) };
        base.next(beyond)
    }

    /// The inverse of [`Slot::numbered`].
    pub fn number(self, arguments: u16) -> u32 {
        let base = if self.0 > 0 { Slot::RETURN_ADDRESS } else { Slot::INSTRUCTION.next(1) };
        ((base.0 - self.0) / Slot::SIZE + i32::from(arguments)) as u32
    }

    /// The slot that is `count` further up the operand stack.
    #[inline(always)]
    pub fn next(self, count: i32) -> Slot {
        Slot(self.0 - count * Slot::SIZE)
    }

    /// Where the frame pointer of a callee lies, if this is the first of its arguments.
    #[inline(always)]
    pub fn callee(self, arguments: u16) -> Slot {
        self.next(i32::from(arguments) + 1)
    }
}

/// A frame on some thread's stack. Every accessor needs the frame to be there, and the slot to be in it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct FramePointer(pub Address);

#[expect(clippy::missing_safety_doc, reason = "stated once, on the type")]
impl FramePointer {
    #[inline(always)]
    pub fn address(self, slot: Slot) -> Address {
        self.0.offset(slot.0 as isize)
    }

    #[inline(always)]
    pub unsafe fn get<T: Copy>(self, slot: Slot) -> T {
        const { assert!(size_of::<T>() <= Slot::SIZE as usize) };
        // SAFETY: the caller's promise.
        unsafe { self.address(slot).read() }
    }

    #[inline(always)]
    pub unsafe fn set(self, slot: Slot, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.address(slot).write(bits) }
    }

    /// The body of an interpreted frame.
    #[inline(always)]
    pub unsafe fn code(self) -> &'static Code {
        // SAFETY: the caller's promise.
        unsafe { self.get(Slot::CODE) }
    }

    /// Records where an interpreted frame is.
    #[inline(always)]
    pub unsafe fn save(self, instruction: *const Insn) {
        // SAFETY: the caller's promise.
        unsafe { self.address(Slot::INSTRUCTION).write(instruction) }
    }

    /// Makes this frame an interpreted one. Both tiers keep their values in the same slots.
    #[inline(always)]
    pub unsafe fn interpret(self, code: &'static Code, instruction: *const Insn) {
        // SAFETY: the caller's promise.
        unsafe {
            self.address(Slot::CODE).write(code);
            self.save(instruction);
        }
    }

    /// Begins the frame of a callee of this interpreted frame.
    #[inline(always)]
    pub unsafe fn push(self, callee: Slot) -> FramePointer {
        let frame = FramePointer(self.address(callee));
        // SAFETY: room is kept below every frame for the first words of the next.
        unsafe {
            frame.set(Slot::RETURN_ADDRESS, transfer::interpreter_return().0 as u64);
            frame.set(Slot::LINK, -i64::from(callee.0) as u64);
        }
        frame
    }

    /// The caller, if that is not compiled code. `None` stands for an entry frame.
    #[inline(always)]
    pub unsafe fn interpreted_caller(self) -> Option<FramePointer> {
        // SAFETY: the caller's promise.
        let link: usize = unsafe { self.get(Slot::LINK) };
        (link != 0).then_some(FramePointer(self.0 + link))
    }

    #[inline(always)]
    pub unsafe fn returns_to_compiled_code(self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.get::<Address>(Slot::RETURN_ADDRESS) != transfer::interpreter_return() }
    }
}

/// The newest frame of a thread that is in the runtime or in native code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Anchor {
    /// Null if the thread has no frame.
    pub frame: FramePointer,
    /// A return address into the frame's code, or [`transfer::interpreter_return`].
    pub pc: Address,
    /// Nothing below this is in use.
    pub floor: Address,
}

impl Anchor {
    pub(crate) fn empty(floor: Address) -> Anchor {
        Anchor { frame: FramePointer(Address::NULL), pc: Address::NULL, floor }
    }

    #[inline(always)]
    pub fn interpreted(frame: FramePointer, floor: Address) -> Anchor {
        Anchor { frame, pc: transfer::interpreter_return(), floor }
    }
}

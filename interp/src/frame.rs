//! The frame that is being interpreted, and its current instruction's operands.
//!
//! Every method needs the frame to be the thread's newest, and the instruction to have such an operand.

use bromo_runtime::code::{Code, Insn, InsnIndex};
use bromo_runtime::object::RawRef;
use bromo_runtime::stack::{Anchor, FramePointer, Slot};
use bromo_runtime::{JResult, Thread, slow_path};

/// A value as a slot holds it.
pub trait Bits: Copy {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty => |$value:ident| $bits:expr,)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

bits! {
    i32 => |value| u64::from(value as u32),
    u32 => |value| value.into(),
    i64 => |value| value as u64,
    u64 => |value| value,
    f32 => |value| value.to_bits().into(),
    f64 => |value| value.to_bits(),
    i8 => |value| value as u64,
    i16 => |value| value as u64,
    u16 => |value| value.into(),
    RawRef => |value| value.0.into(),
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub fp: FramePointer,
    ip: *const Insn,
}

impl Frame {
    #[inline(always)]
    pub fn at(fp: FramePointer, ip: *const Insn) -> Frame {
        Frame { fp, ip }
    }

    #[inline(always)]
    pub unsafe fn insn(self) -> &'static Insn {
        // SAFETY: control stays within decoded code, which outlives its frames.
        unsafe { &*self.ip }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.ip = self.ip.wrapping_add(1);
    }

    #[inline(always)]
    pub fn jump_by(&mut self, bytes: i32) {
        self.ip = self.ip.wrapping_byte_offset(bytes as isize);
    }

    #[inline(always)]
    pub unsafe fn a<T: Copy>(self) -> T {
        // SAFETY: see the module.
        unsafe { self.fp.get(self.insn().a()) }
    }

    #[inline(always)]
    pub unsafe fn set_a(self, value: impl Bits) {
        // SAFETY: see the module.
        unsafe { self.fp.set(self.insn().a(), value.bits()) }
    }

    #[inline(always)]
    pub unsafe fn place(self) -> (&'static Code, InsnIndex) {
        // SAFETY: `Enter` has stored the code.
        let code = unsafe { self.fp.code() };
        (code, code.index_of(self.ip))
    }

    /// Shows the frame to the runtime, which may then collect, run Java code and throw.
    #[inline(never)]
    pub unsafe fn perform(self, t: &Thread) -> JResult<u64> {
        // SAFETY: see the module.
        unsafe {
            let (code, index) = self.place();
            // At its start a frame may not fit on the stack, and has only its arguments.
            let floor = if index == InsnIndex::ENTER { Slot::INSTRUCTION } else { code.floor() };
            self.fp.save(self.ip);
            t.set_anchor(Anchor::interpreted(self.fp, self.fp.address(floor)));
            slow_path::perform(t, code, index)
        }
    }

    /// Begins the frame of the method that the current instruction calls.
    #[inline(always)]
    pub unsafe fn push_callee(self) -> FramePointer {
        // SAFETY: see the module.
        unsafe {
            self.fp.save(self.ip);
            self.fp.push(self.insn().a().callee(self.insn().x()))
        }
    }

    /// The interpreted caller of `callee`, with `result` and past its call. `None` behind an entry frame.
    #[inline(always)]
    pub unsafe fn resume_caller(t: &Thread, callee: FramePointer, result: u64) -> Option<Frame> {
        // SAFETY: the caller saved its place, and has a slot for a result even if there is none.
        unsafe {
            let fp = callee.interpreted_caller()?;
            // The result may take the place of the callee's return address.
            t.set_interpreted(fp);
            let mut caller = Frame::at(fp, fp.get(Slot::INSTRUCTION));
            caller.set_a(result);
            caller.advance();
            Some(caller)
        }
    }
}

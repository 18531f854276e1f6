//! Values as they pass between Rust and Java, and the arguments of native methods.

use bromo_classfile::Kind;

use super::Slot;
use crate::object::{Obj, RawRef};
use crate::{MethodRef, Thread};

/// A value as the operand stack has it: `boolean`, `byte`, `char` and `short` are `Int`s.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Value<'t> {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Obj<'t>>),
}

/// The accessors panic on a value of another kind.
impl<'t> Value<'t> {
    pub const NULL: Value<'static> = Value::Ref(None);

    pub fn int(self) -> i32 {
        if let Value::Int(value) = self { value } else { panic!("{self:?} is not an int") }
    }

    pub fn long(self) -> i64 {
        if let Value::Long(value) = self { value } else { panic!("{self:?} is not a long") }
    }

    pub fn obj(self) -> Option<Obj<'t>> {
        if let Value::Ref(value) = self { value } else { panic!("{self:?} is not a reference") }
    }

    pub(super) fn slots(self) -> u16 {
        match self {
            Value::Void => 0,
            Value::Long(_) | Value::Double(_) => 2,
            _ => 1,
        }
    }

    /// The contents of a slot. For a reference it is as stale as [`Obj::raw_unchecked`].
    #[inline]
    pub fn bits_unchecked(self) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Ref(value) => Obj::raw_or_null(value).0.into(),
        }
    }

    /// # Safety
    /// A reference must be current or null.
    #[inline]
    pub unsafe fn from_bits(t: &'t Thread, kind: Option<Kind>, bits: u64) -> Value<'t> {
        match kind {
            None => Value::Void,
            Some(Kind::Int) => Value::Int(bits as i32),
            Some(Kind::Long) => Value::Long(bits as i64),
            Some(Kind::Float) => Value::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Value::Double(f64::from_bits(bits)),
            // SAFETY: the caller's promise.
            Some(Kind::Reference) => Value::Ref(unsafe { t.handle_unchecked(RawRef(bits as u32)) }),
        }
    }
}

macro_rules! values {
    ($($from:ty => |$value:pat_param| $to:expr,)*) => {$(
        impl<'t> From<$from> for Value<'t> {
            #[inline]
            fn from($value: $from) -> Value<'t> {
                $to
            }
        }
    )*};
}

values! {
    () => |()| Value::Void,
    bool => |value| Value::Int(value.into()),
    i8 => |value| Value::Int(value.into()),
    i16 => |value| Value::Int(value.into()),
    u16 => |value| Value::Int(value.into()),
    i32 => |value| Value::Int(value),
    i64 => |value| Value::Long(value),
    f32 => |value| Value::Float(value),
    f64 => |value| Value::Double(value),
    Obj<'t> => |value| Value::Ref(Some(value)),
    Option<Obj<'t>> => |value| Value::Ref(value),
}

/// The arguments of a native method, by slot: a receiver is slot 0, and `long` and `double` take two.
#[derive(Clone, Copy)]
pub struct Args<'t> {
    // Two words are passed in registers. The frame is the thread's anchored one.
    thread: &'t Thread,
    method: MethodRef,
}

impl<'t> Args<'t> {
    /// # Safety
    /// The anchored frame must be that of `method` whenever the result is used.
    #[inline(always)]
    pub(crate) unsafe fn of(thread: &'t Thread, method: MethodRef) -> Args<'t> {
        Args { thread, method }
    }

    pub fn method(self) -> MethodRef {
        self.method
    }

    /// The contents of a slot that holds a number.
    #[inline(always)]
    pub fn bits(self, slot: u16) -> u64 {
        assert!(slot < self.method.argument_slots());
        // SAFETY: the slot is one of the frame's arguments.
        unsafe {
            self.thread
                .anchor()
                .frame
                .get(Slot::RETURN_ADDRESS.next(i32::from(slot) - i32::from(self.method.argument_slots())))
        }
    }

    #[inline(always)]
    pub fn int(self, slot: u16) -> i32 {
        self.bits(slot) as i32
    }

    #[inline(always)]
    pub fn long(self, slot: u16) -> i64 {
        self.bits(slot) as i64
    }

    #[inline(always)]
    pub fn float(self, slot: u16) -> f32 {
        f32::from_bits(self.bits(slot) as u32)
    }

    #[inline(always)]
    pub fn double(self, slot: u16) -> f64 {
        f64::from_bits(self.bits(slot))
    }

    /// The caller vouches that the descriptor has a reference here.
    #[inline(always)]
    pub fn obj(self, slot: u16) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the frame's references current.
        unsafe { self.thread.handle_unchecked(RawRef(self.bits(slot) as u32)) }
    }

    #[inline(always)]
    pub fn receiver(self) -> Obj<'t> {
        self.obj(0).expect("a receiver is not null")
    }
}

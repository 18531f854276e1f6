//! Why verification stops, in the words of each of HotSpot's two verifiers.

use bromo_classfile::{ArrayKind, Opcode};

use super::types::Slot;
use super::{Dialect, Verifier};
use crate::ErrorKind;

pub(super) type Result<T = ()> = std::result::Result<T, Stop>;

pub(super) enum Stop {
    Rejected(Box<Rejection>),
    /// A class could not be loaded. Whoever loads classes has kept the error.
    Unloadable,
}

pub(super) struct Rejection {
    pub kind: ErrorKind,
    pub message: String,
    pub expected: Option<Wanted>,
    pub found: Option<Slot>,
    /// Whether even a class of version 50 gets no second chance by inference.
    pub is_final: bool,
}

impl Stop {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::Rejected(Box::new(Rejection { kind, message, expected: None, found: None, is_final: false }))
    }

    pub fn verify(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Verify, message)
    }

    /// A `StackMapTable` that cannot be read.
    pub fn unreadable_map(reason: &str) -> Self {
        Self::new(ErrorKind::ClassFormat, format!("StackMapTable format error: {reason}"))
            .with(|rejection| rejection.is_final = true)
    }

    pub fn types(self, expected: impl Into<Wanted>, found: impl Into<Option<Slot>>) -> Self {
        self.with(|rejection| (rejection.expected, rejection.found) = (Some(expected.into()), found.into()))
    }

    fn with(mut self, change: impl FnOnce(&mut Rejection)) -> Self {
        if let Self::Rejected(rejection) = &mut self {
            change(rejection);
        }
        self
    }
}

/// What a rule asks of a slot.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Slot(Slot),
    Reference,
    Uninitialized,
    ReturnAddress,
    /// With components of this kind, or of any.
    Array(Option<ArrayKind>),
    OneSlot,
    Void,
}

impl<T: Into<Slot>> From<T> for Wanted {
    fn from(slot: T) -> Self {
        Self::Slot(slot.into())
    }
}

/// A broken rule that both kinds of verification have.
#[derive(Clone, Copy)]
pub(super) enum Violation {
    Underflow,
    Overflow,
    Operand(Wanted),
    NotThatArray(Option<ArrayKind>),
    UnusableSlot,
    LocalIndex,
    UnsetPair(u16),
    UnsetLocal(u16),
    PairType(u16),
    LocalType(u16),
    LoadsReturnAddress(u16),
    PoolIndex(u16),
    PoolType(u16),
    FieldOfArray(u16),
    FieldOwner,
    FieldValue,
    Receiver,
    SpecialReceiver,
    Argument,
    NotThrowable,
    Protected,
    InterfaceCount,
    ConstructorCall,
    InternalCall,
    UnrelatedSpecial,
    IndirectSpecial,
    NotUninitialized,
    WrongSuperConstructor,
    WrongConstructor,
    ReturnType,
    ReturnsValue,
    ReturnsNothing,
    Unconstructed,
    NewOfArray,
    TooManyDimensions,
    NotAnArrayClass,
    DimensionCount(u8),
    SwitchPadding,
    SwitchOrder,
    CatchType(u16),
    FallsOffEnd,
}

impl Verifier<'_> {
    #[cold]
    pub(super) fn violation(&self, violation: Violation) -> Stop {
        let opcode = self.opcode().unwrap_or(Opcode::NOP);
        Stop::verify(match self.dialect {
            Dialect::Checking => self.checking_words(violation, opcode),
            Dialect::Inference => inference_words(violation, opcode),
        })
    }

    /// A value on the stack is of the wrong type.
    #[cold]
    pub(super) fn bad_operand(&self, violation: Violation, expected: impl Into<Wanted>, found: Slot) -> Stop {
        self.violation(violation).types(expected, found.first_half().unwrap_or(found))
    }

    fn checking_words(&self, violation: Violation, opcode: Opcode) -> String {
        use Violation::*;
        let class = self.class;
        String::from(match violation {
            Underflow => "Operand stack underflow",
            Overflow => "Operand stack overflow",
            NotThatArray(_) | UnusableSlot => return format!("Bad type on operand stack in {opcode}"),
            FieldOwner if opcode == Opcode::PUTFIELD => "Bad type on operand stack in putfield",
            Operand(_) | FieldOwner | FieldValue | Receiver | SpecialReceiver | Argument | NotThrowable => {
                "Bad type on operand stack"
            }
            LocalIndex => "Local variable table overflow",
            UnsetPair(_) => "get long/double overflows locals",
            UnsetLocal(_) | PairType(_) | LocalType(_) | LoadsReturnAddress(_) => "Bad local variable type",
            PoolIndex(index) => return format!("Illegal constant pool index {index} in class {class}"),
            PoolType(index) => {
                return format!("Illegal type at constant pool entry {index} in class {class}");
            }
            FieldOfArray(index) => {
                return format!(
                    "Expecting reference to class in class {class} at constant pool index {index}"
                );
            }
            Protected if opcode == Opcode::INVOKESPECIAL => "Bad access to protected <init> method",
            Protected => return format!("Bad access to protected data in {opcode}"),
            InterfaceCount => "Inconsistent args count operand in invokeinterface",
            ConstructorCall | InternalCall => "Illegal call to internal method",
            UnrelatedSpecial => {
                "Bad invokespecial instruction: current class isn't assignable to reference class."
            }
            IndirectSpecial if self.is_strict_on_special => {
                "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface."
            }
            IndirectSpecial => {
                "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
            }
            NotUninitialized => "Bad operand type when invoking <init>",
            WrongSuperConstructor => "Bad <init> method call",
            WrongConstructor => "Call to wrong <init> method",
            ReturnType => "Bad return type",
            ReturnsValue => "Method does not expect a return value",
            ReturnsNothing => "Method expects a return value",
            Unconstructed => "Constructor must call super() or this() before return",
            NewOfArray => "Illegal new instruction",
            TooManyDimensions => "Illegal anewarray instruction, array has more than 255 dimensions",
            NotAnArrayClass => "Illegal constant pool index in multianewarray instruction",
            DimensionCount(count) => {
                return format!("Illegal dimension in multianewarray instruction: {count}");
            }
            SwitchPadding => "Nonzero padding byte in lookupswitch or tableswitch",
            SwitchOrder => "Bad lookupswitch instruction",
            CatchType(handler) => {
                return format!("Catch type is not a subclass of Throwable in exception handler {handler}");
            }
            FallsOffEnd => "Control flow falls through code end",
        })
    }
}

fn inference_words(violation: Violation, opcode: Opcode) -> String {
    use Violation::*;
    String::from(match violation {
        Underflow => "Unable to pop operand off an empty stack",
        Overflow => "Stack size too large",
        Operand(Wanted::OneSlot) | UnusableSlot => "Attempt to split long or double on the stack",
        Operand(_) if opcode == Opcode::ATHROW => "Expecting to find object on stack",
        Operand(wanted) => return format!("Expecting to find {} on stack", inference_noun(wanted)),
        NotThatArray(kind) => return inference_words(Operand(Wanted::Array(kind)), opcode),
        NotUninitialized => return inference_words(Operand(Wanted::Uninitialized), opcode),
        LocalIndex => "Illegal local variable number",
        UnsetPair(index) => {
            return format!("Accessing value from uninitialized register pair {index}/{}", index + 1);
        }
        UnsetLocal(index) => return format!("Accessing value from uninitialized register {index}"),
        PairType(index) => return format!("Register pair {index}/{} contains wrong type", index + 1),
        LocalType(index) => return format!("Register {index} contains wrong type"),
        LoadsReturnAddress(index) => return format!("Cannot load return address from register {index}"),
        PoolIndex(_) => "Illegal constant pool index",
        PoolType(_) => "Illegal type in constant pool",
        FieldOfArray(_) | FieldOwner => "Incompatible type for getting or setting field",
        FieldValue => "Bad type in putfield/putstatic",
        Receiver => "Incompatible object argument for function call",
        SpecialReceiver => "Incompatible object argument for invokespecial",
        Argument => "Incompatible argument to function",
        NotThrowable => "Can only throw Throwable objects",
        Protected => "Bad access to protected data",
        InterfaceCount => "Inconsistent args_size for invokeinterface",
        ConstructorCall => "Must call initializers using invokespecial",
        InternalCall => "Illegal call to internal method",
        UnrelatedSpecial | IndirectSpecial => "Illegal use of nonvirtual function call",
        WrongSuperConstructor | WrongConstructor => "Call to wrong initialization method",
        ReturnType | ReturnsValue | ReturnsNothing => "Wrong return type in function",
        Unconstructed => "Constructor must call super() or this()",
        NewOfArray => "Illegal creation of multi-dimensional array",
        TooManyDimensions => "Array with too many dimensions",
        NotAnArrayClass | DimensionCount(_) => "Illegal dimension argument",
        SwitchPadding => "Non zero padding bytes in switch",
        SwitchOrder => "Unsorted lookup switch",
        CatchType(_) => "catch_type not a subclass of Throwable",
        FallsOffEnd => "Falling off the end of the code",
    })
}

fn inference_noun(wanted: Wanted) -> &'static str {
    match wanted {
        Wanted::Slot(Slot::Int) => "integer",
        Wanted::Slot(Slot::Float) => "float",
        Wanted::Slot(Slot::Long) => "long",
        Wanted::Slot(Slot::Double) => "double",
        // The spelling is HotSpot's.
        Wanted::Uninitialized => "unitialized object",
        Wanted::Array(None) => "array",
        Wanted::Array(Some(ArrayKind::Boolean | ArrayKind::Byte)) => "array of bytes or Booleans",
        Wanted::Array(Some(ArrayKind::Char)) => "array of chars",
        Wanted::Array(Some(ArrayKind::Short)) => "array of shorts",
        Wanted::Array(Some(ArrayKind::Int)) => "array of ints",
        Wanted::Array(Some(ArrayKind::Long)) => "array of longs",
        Wanted::Array(Some(ArrayKind::Float)) => "array of floats",
        Wanted::Array(Some(ArrayKind::Double)) => "array of doubles",
        Wanted::Array(Some(ArrayKind::Reference)) => "array of objects or arrays",
        _ => "object/array",
    }
}

//! Instructions, grouped in families (JVMS 6.5).

mod decode;
mod effect;
mod encode;
mod switch;

pub use decode::Instructions;
pub(crate) use decode::Operands;
pub(crate) use encode::{branch_offset, switch_padding};
pub use switch::Switch;

use crate::{ClassIndex, ConstantIndex, DynamicIndex, Kind, MemberIndex};

/// A decoded instruction.
///
/// Encodings with one meaning are folded: `iload_1`, `iload 1` and `wide iload 1` are the same `Load`. The
/// original [`Opcode`](crate::Opcode) is the byte at the instruction's offset. Targets are offsets from the
/// start of the code and lie within it; whether they start an instruction is for a verifier to check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    /// `nop`.
    Nop,
    /// `aconst_null`.
    AConstNull,
    /// `iconst_<i>`, `bipush`, `sipush`.
    IConst(i32),
    /// `lconst_<l>`.
    LConst(i64),
    /// `fconst_<f>`.
    FConst(f32),
    /// `dconst_<d>`.
    DConst(f64),
    /// `ldc`, `ldc_w`: pushes a constant of one slot.
    Ldc(ConstantIndex),
    /// `ldc2_w`: pushes a constant of two slots.
    Ldc2(ConstantIndex),
    /// `iload` and its kin.
    Load {
        /// The value's type.
        kind: Kind,
        /// The local variable.
        index: u16,
    },
    /// `istore` and its kin.
    Store {
        /// The value's type.
        kind: Kind,
        /// The local variable.
        index: u16,
    },
    /// `iaload` and its kin. `Byte` serves `boolean` arrays too.
    ArrayLoad(ArrayKind),
    /// `iastore` and its kin. `Byte` serves `boolean` arrays too.
    ArrayStore(ArrayKind),
    /// `pop`, `dup`, `swap` and their kin.
    Stack(StackOp),
    /// An operation on two numbers.
    Arithmetic {
        /// The operation.
        op: ArithmeticOp,
        /// The type of the result and of the operands, except that a shift's distance is an `int`.
        kind: Kind,
    },
    /// `ineg` and its kin.
    Neg(Kind),
    /// `iinc`.
    Iinc {
        /// The local variable.
        index: u16,
        /// What is added to it.
        delta: i16,
    },
    /// `i2l` and the other conversions between `int`, `long`, `float` and `double`.
    Convert {
        /// The operand's type.
        from: Kind,
        /// The result's type.
        to: Kind,
    },
    /// `i2b`.
    I2B,
    /// `i2c`.
    I2C,
    /// `i2s`.
    I2S,
    /// A comparison that pushes -1, 0 or 1.
    Compare(CompareOp),
    /// A conditional branch.
    Branch {
        /// When it is taken.
        condition: Condition,
        /// Where it leads.
        target: u32,
    },
    /// `goto`, `goto_w`, with the target.
    Goto(u32),
    /// `jsr`, `jsr_w`, with the target.
    Jsr(u32),
    /// `ret`, with the local variable that holds the return address.
    Ret(u16),
    /// `tableswitch`, which has at least one case, and keys that rise by one.
    TableSwitch(Switch<'a>),
    /// `lookupswitch`. Whether its keys are sorted is for a verifier to check.
    LookupSwitch(Switch<'a>),
    /// `ireturn` and its kin; `None` for `return`.
    Return(Option<Kind>),
    /// An access to a field.
    Field {
        /// The kind of access.
        op: FieldOp,
        /// The field.
        index: MemberIndex,
    },
    /// A call, other than `invokedynamic`.
    Invoke {
        /// The kind of call.
        kind: InvokeKind,
        /// The method.
        index: MemberIndex,
        /// The argument slots that `invokeinterface` claims, receiver included. Zero for the other kinds.
        count: u8,
    },
    /// `invokedynamic`.
    InvokeDynamic(DynamicIndex),
    /// `new`.
    New(ClassIndex),
    /// `newarray`, with the element type, which is never `Reference`.
    NewArray(ArrayKind),
    /// `anewarray`, with the component class.
    ANewArray(ClassIndex),
    /// `multianewarray`.
    MultiANewArray {
        /// The array class.
        class: ClassIndex,
        /// How many lengths are on the stack.
        dimensions: u8,
    },
    /// `arraylength`.
    ArrayLength,
    /// `athrow`.
    AThrow,
    /// `checkcast`.
    CheckCast(ClassIndex),
    /// `instanceof`.
    InstanceOf(ClassIndex),
    /// `monitorenter`.
    MonitorEnter,
    /// `monitorexit`.
    MonitorExit,
}

impl<'a> Instruction<'a> {
    /// Whether the next instruction can run after this one. After `jsr` it can, by way of `ret`.
    #[inline]
    pub const fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Ret(_) | TableSwitch(_) | LookupSwitch(_) | Return(_) | AThrow)
    }

    /// The offsets that it can jump to. A switch gives its default first, and `ret` gives none.
    pub fn targets(&self) -> impl Iterator<Item = u32> + use<'a> {
        let (one, switch) = match *self {
            Self::Branch { target, .. } | Self::Goto(target) | Self::Jsr(target) => (Some(target), None),
            Self::TableSwitch(switch) | Self::LookupSwitch(switch) => (None, Some(switch)),
            _ => (None, None),
        };
        one.into_iter().chain(switch.into_iter().flat_map(|switch| switch.targets()))
    }
}

/// The type of an array's components. For a primitive type, `as u8` gives `newarray`'s code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ArrayKind {
    /// `boolean`, which only `newarray` tells from `byte`.
    Boolean = 4,
    /// `char`.
    Char,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// `byte`.
    Byte,
    /// `short`.
    Short,
    /// `int`.
    Int,
    /// `long`.
    Long,
    /// Any reference type.
    Reference,
}

impl ArrayKind {
    /// The type of a component on the operand stack.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Self::Boolean | Self::Char | Self::Byte | Self::Short | Self::Int => Kind::Int,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Long => Kind::Long,
            Self::Reference => Kind::Reference,
        }
    }
}

/// An instruction that moves slots of the operand stack, whatever their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    /// `a` becomes nothing.
    Pop,
    /// `b a` becomes nothing.
    Pop2,
    /// `a` becomes `a a`.
    Dup,
    /// `b a` becomes `a b a`.
    DupX1,
    /// `c b a` becomes `a c b a`.
    DupX2,
    /// `b a` becomes `b a b a`.
    Dup2,
    /// `c b a` becomes `b a c b a`.
    Dup2X1,
    /// `d c b a` becomes `b a d c b a`.
    Dup2X2,
    /// `b a` becomes `a b`.
    Swap,
}

/// An operation on two numbers. The shifts and bitwise operations exist for `int` and `long` only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArithmeticOp {
    /// `+`.
    Add,
    /// `-`.
    Sub,
    /// `*`.
    Mul,
    /// `/`.
    Div,
    /// `%`.
    Rem,
    /// `<<`.
    Shl,
    /// `>>`.
    Shr,
    /// `>>>`.
    Ushr,
    /// `&`.
    And,
    /// `|`.
    Or,
    /// `^`.
    Xor,
}

impl ArithmeticOp {
    /// Whether the second operand is a distance, and so always an `int`.
    #[inline]
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// A three-way comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    /// `lcmp`.
    LCmp,
    /// `fcmpl`: NaN gives -1.
    FCmpL,
    /// `fcmpg`: NaN gives 1.
    FCmpG,
    /// `dcmpl`: NaN gives -1.
    DCmpL,
    /// `dcmpg`: NaN gives 1.
    DCmpG,
}

impl CompareOp {
    /// The operands' type.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Self::LCmp => Kind::Long,
            Self::FCmpL | Self::FCmpG => Kind::Float,
            Self::DCmpL | Self::DCmpG => Kind::Double,
        }
    }
}

/// How one `int` stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `==`.
    Eq,
    /// `!=`.
    Ne,
    /// `<`.
    Lt,
    /// `>=`.
    Ge,
    /// `>`.
    Gt,
    /// `<=`.
    Le,
}

/// When a conditional branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `if<cond>`: an `int` against zero.
    Zero(Relation),
    /// `if_icmp<cond>`: one `int` against another.
    Ints(Relation),
    /// `if_acmpeq`.
    Same,
    /// `if_acmpne`.
    NotSame,
    /// `ifnull`.
    Null,
    /// `ifnonnull`.
    NonNull,
}

/// A kind of access to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldOp {
    /// `getstatic`.
    GetStatic,
    /// `putstatic`.
    PutStatic,
    /// `getfield`.
    GetField,
    /// `putfield`.
    PutField,
}

impl FieldOp {
    /// Whether the field belongs to a class rather than an object.
    #[inline]
    pub const fn is_static(self) -> bool {
        matches!(self, Self::GetStatic | Self::PutStatic)
    }

    /// Whether the field is written.
    #[inline]
    pub const fn is_put(self) -> bool {
        matches!(self, Self::PutStatic | Self::PutField)
    }
}

/// A kind of call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    /// `invokevirtual`.
    Virtual,
    /// `invokespecial`.
    Special,
    /// `invokestatic`.
    Static,
    /// `invokeinterface`.
    Interface,
}

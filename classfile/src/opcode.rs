//! The one opcode table (JVMS 6.5): each opcode's number, name, operands and meaning.

use std::fmt;

use crate::instruction::Operands;
use crate::{
    ArrayKind, CompareOp, Condition, ConstantIndex, ErrorKind, FieldOp, Instruction, InvokeKind, Result,
    StackOp,
};

/// The first byte of an instruction. Values that the specification does not define survive and print.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub u8);

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mnemonic() {
            Some(name) => f.pad(name),
            None => write!(f, "{:#04x}", self.0),
        }
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! opcodes {
    (|$operands:ident| $($number:literal $name:ident $mnemonic:literal => $meaning:expr,)*) => {
        impl Opcode {
            $(
                #[doc = concat!("`", $mnemonic, "`.")]
                pub const $name: Self = Self($number);
            )*

            /// The specification's name, if this is an instruction's opcode.
            pub const fn mnemonic(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($mnemonic),)*
                    _ => None,
                }
            }

            /// Reads the rest of the instruction.
            #[inline(always)]
            pub(crate) fn decode<'a>(self, $operands: &mut Operands<'a>) -> Result<Instruction<'a>> {
                use crate::{ArithmeticOp::*, Instruction::*, Kind::*, Relation::*};
                Ok(match self.0 {
                    $($number => $meaning,)*
                    _ => return Err(ErrorKind::BadOpcode(self).into()),
                })
            }
        }
    };
}

opcodes! { |r|
    0x00 NOP "nop" => Nop,
    0x01 ACONST_NULL "aconst_null" => AConstNull,
    0x02 ICONST_M1 "iconst_m1" => IConst(-1),
    0x03 ICONST_0 "iconst_0" => IConst(0),
    0x04 ICONST_1 "iconst_1" => IConst(1),
    0x05 ICONST_2 "iconst_2" => IConst(2),
    0x06 ICONST_3 "iconst_3" => IConst(3),
    0x07 ICONST_4 "iconst_4" => IConst(4),
    0x08 ICONST_5 "iconst_5" => IConst(5),
    0x09 LCONST_0 "lconst_0" => LConst(0),
    0x0a LCONST_1 "lconst_1" => LConst(1),
    0x0b FCONST_0 "fconst_0" => FConst(0.0),
    0x0c FCONST_1 "fconst_1" => FConst(1.0),
    0x0d FCONST_2 "fconst_2" => FConst(2.0),
    0x0e DCONST_0 "dconst_0" => DConst(0.0),
    0x0f DCONST_1 "dconst_1" => DConst(1.0),
    0x10 BIPUSH "bipush" => IConst(r.read::<i8>()?.into()),
    0x11 SIPUSH "sipush" => IConst(r.read::<i16>()?.into()),
    0x12 LDC "ldc" => Ldc(ConstantIndex(r.byte()?)),
    0x13 LDC_W "ldc_w" => Ldc(r.read()?),
    0x14 LDC2_W "ldc2_w" => Ldc2(r.read()?),
    0x15 ILOAD "iload" => Load { kind: Int, index: r.byte()? },
    0x16 LLOAD "lload" => Load { kind: Long, index: r.byte()? },
    0x17 FLOAD "fload" => Load { kind: Float, index: r.byte()? },
    0x18 DLOAD "dload" => Load { kind: Double, index: r.byte()? },
    0x19 ALOAD "aload" => Load { kind: Reference, index: r.byte()? },
    0x1a ILOAD_0 "iload_0" => Load { kind: Int, index: 0 },
    0x1b ILOAD_1 "iload_1" => Load { kind: Int, index: 1 },
    0x1c ILOAD_2 "iload_2" => Load { kind: Int, index: 2 },
    0x1d ILOAD_3 "iload_3" => Load { kind: Int, index: 3 },
    0x1e LLOAD_0 "lload_0" => Load { kind: Long, index: 0 },
    0x1f LLOAD_1 "lload_1" => Load { kind: Long, index: 1 },
    0x20 LLOAD_2 "lload_2" => Load { kind: Long, index: 2 },
    0x21 LLOAD_3 "lload_3" => Load { kind: Long, index: 3 },
    0x22 FLOAD_0 "fload_0" => Load { kind: Float, index: 0 },
    0x23 FLOAD_1 "fload_1" => Load { kind: Float, index: 1 },
    0x24 FLOAD_2 "fload_2" => Load { kind: Float, index: 2 },
    0x25 FLOAD_3 "fload_3" => Load { kind: Float, index: 3 },
    0x26 DLOAD_0 "dload_0" => Load { kind: Double, index: 0 },
    0x27 DLOAD_1 "dload_1" => Load { kind: Double, index: 1 },
    0x28 DLOAD_2 "dload_2" => Load { kind: Double, index: 2 },
    0x29 DLOAD_3 "dload_3" => Load { kind: Double, index: 3 },
    0x2a ALOAD_0 "aload_0" => Load { kind: Reference, index: 0 },
    0x2b ALOAD_1 "aload_1" => Load { kind: Reference, index: 1 },
    0x2c ALOAD_2 "aload_2" => Load { kind: Reference, index: 2 },
    0x2d ALOAD_3 "aload_3" => Load { kind: Reference, index: 3 },
    0x2e IALOAD "iaload" => ArrayLoad(ArrayKind::Int),
    0x2f LALOAD "laload" => ArrayLoad(ArrayKind::Long),
    0x30 FALOAD "faload" => ArrayLoad(ArrayKind::Float),
    0x31 DALOAD "daload" => ArrayLoad(ArrayKind::Double),
    0x32 AALOAD "aaload" => ArrayLoad(ArrayKind::Reference),
    0x33 BALOAD "baload" => ArrayLoad(ArrayKind::Byte),
    0x34 CALOAD "caload" => ArrayLoad(ArrayKind::Char),
    0x35 SALOAD "saload" => ArrayLoad(ArrayKind::Short),
    0x36 ISTORE "istore" => Store { kind: Int, index: r.byte()? },
    0x37 LSTORE "lstore" => Store { kind: Long, index: r.byte()? },
    0x38 FSTORE "fstore" => Store { kind: Float, index: r.byte()? },
    0x39 DSTORE "dstore" => Store { kind: Double, index: r.byte()? },
    0x3a ASTORE "astore" => Store { kind: Reference, index: r.byte()? },
    0x3b ISTORE_0 "istore_0" => Store { kind: Int, index: 0 },
    0x3c ISTORE_1 "istore_1" => Store { kind: Int, index: 1 },
    0x3d ISTORE_2 "istore_2" => Store { kind: Int, index: 2 },
    0x3e ISTORE_3 "istore_3" => Store { kind: Int, index: 3 },
    0x3f LSTORE_0 "lstore_0" => Store { kind: Long, index: 0 },
    0x40 LSTORE_1 "lstore_1" => Store { kind: Long, index: 1 },
    0x41 LSTORE_2 "lstore_2" => Store { kind: Long, index: 2 },
    0x42 LSTORE_3 "lstore_3" => Store { kind: Long, index: 3 },
    0x43 FSTORE_0 "fstore_0" => Store { kind: Float, index: 0 },
    0x44 FSTORE_1 "fstore_1" => Store { kind: Float, index: 1 },
    0x45 FSTORE_2 "fstore_2" => Store { kind: Float, index: 2 },
    0x46 FSTORE_3 "fstore_3" => Store { kind: Float, index: 3 },
    0x47 DSTORE_0 "dstore_0" => Store { kind: Double, index: 0 },
    0x48 DSTORE_1 "dstore_1" => Store { kind: Double, index: 1 },
    0x49 DSTORE_2 "dstore_2" => Store { kind: Double, index: 2 },
    0x4a DSTORE_3 "dstore_3" => Store { kind: Double, index: 3 },
    0x4b ASTORE_0 "astore_0" => Store { kind: Reference, index: 0 },
    0x4c ASTORE_1 "astore_1" => Store { kind: Reference, index: 1 },
    0x4d ASTORE_2 "astore_2" => Store { kind: Reference, index: 2 },
    0x4e ASTORE_3 "astore_3" => Store { kind: Reference, index: 3 },
    0x4f IASTORE "iastore" => ArrayStore(ArrayKind::Int),
    0x50 LASTORE "lastore" => ArrayStore(ArrayKind::Long),
    0x51 FASTORE "fastore" => ArrayStore(ArrayKind::Float),
    0x52 DASTORE "dastore" => ArrayStore(ArrayKind::Double),
    0x53 AASTORE "aastore" => ArrayStore(ArrayKind::Reference),
    0x54 BASTORE "bastore" => ArrayStore(ArrayKind::Byte),
    0x55 CASTORE "castore" => ArrayStore(ArrayKind::Char),
    0x56 SASTORE "sastore" => ArrayStore(ArrayKind::Short),
    0x57 POP "pop" => Stack(StackOp::Pop),
    0x58 POP2 "pop2" => Stack(StackOp::Pop2),
    0x59 DUP "dup" => Stack(StackOp::Dup),
    0x5a DUP_X1 "dup_x1" => Stack(StackOp::DupX1),
    0x5b DUP_X2 "dup_x2" => Stack(StackOp::DupX2),
    0x5c DUP2 "dup2" => Stack(StackOp::Dup2),
    0x5d DUP2_X1 "dup2_x1" => Stack(StackOp::Dup2X1),
    0x5e DUP2_X2 "dup2_x2" => Stack(StackOp::Dup2X2),
    0x5f SWAP "swap" => Stack(StackOp::Swap),
    0x60 IADD "iadd" => Arithmetic { op: Add, kind: Int },
    0x61 LADD "ladd" => Arithmetic { op: Add, kind: Long },
    0x62 FADD "fadd" => Arithmetic { op: Add, kind: Float },
    0x63 DADD "dadd" => Arithmetic { op: Add, kind: Double },
    0x64 ISUB "isub" => Arithmetic { op: Sub, kind: Int },
    0x65 LSUB "lsub" => Arithmetic { op: Sub, kind: Long },
    0x66 FSUB "fsub" => Arithmetic { op: Sub, kind: Float },
    0x67 DSUB "dsub" => Arithmetic { op: Sub, kind: Double },
    0x68 IMUL "imul" => Arithmetic { op: Mul, kind: Int },
    0x69 LMUL "lmul" => Arithmetic { op: Mul, kind: Long },
    0x6a FMUL "fmul" => Arithmetic { op: Mul, kind: Float },
    0x6b DMUL "dmul" => Arithmetic { op: Mul, kind: Double },
    0x6c IDIV "idiv" => Arithmetic { op: Div, kind: Int },
    0x6d LDIV "ldiv" => Arithmetic { op: Div, kind: Long },
    0x6e FDIV "fdiv" => Arithmetic { op: Div, kind: Float },
    0x6f DDIV "ddiv" => Arithmetic { op: Div, kind: Double },
    0x70 IREM "irem" => Arithmetic { op: Rem, kind: Int },
    0x71 LREM "lrem" => Arithmetic { op: Rem, kind: Long },
    0x72 FREM "frem" => Arithmetic { op: Rem, kind: Float },
    0x73 DREM "drem" => Arithmetic { op: Rem, kind: Double },
    0x74 INEG "ineg" => Neg(Int),
    0x75 LNEG "lneg" => Neg(Long),
    0x76 FNEG "fneg" => Neg(Float),
    0x77 DNEG "dneg" => Neg(Double),
    0x78 ISHL "ishl" => Arithmetic { op: Shl, kind: Int },
    0x79 LSHL "lshl" => Arithmetic { op: Shl, kind: Long },
    0x7a ISHR "ishr" => Arithmetic { op: Shr, kind: Int },
    0x7b LSHR "lshr" => Arithmetic { op: Shr, kind: Long },
    0x7c IUSHR "iushr" => Arithmetic { op: Ushr, kind: Int },
    0x7d LUSHR "lushr" => Arithmetic { op: Ushr, kind: Long },
    0x7e IAND "iand" => Arithmetic { op: And, kind: Int },
    0x7f LAND "land" => Arithmetic { op: And, kind: Long },
    0x80 IOR "ior" => Arithmetic { op: Or, kind: Int },
    0x81 LOR "lor" => Arithmetic { op: Or, kind: Long },
    0x82 IXOR "ixor" => Arithmetic { op: Xor, kind: Int },
    0x83 LXOR "lxor" => Arithmetic { op: Xor, kind: Long },
    0x84 IINC "iinc" => Iinc { index: r.byte()?, delta: r.read::<i8>()?.into() },
    0x85 I2L "i2l" => Convert { from: Int, to: Long },
    0x86 I2F "i2f" => Convert { from: Int, to: Float },
    0x87 I2D "i2d" => Convert { from: Int, to: Double },
    0x88 L2I "l2i" => Convert { from: Long, to: Int },
    0x89 L2F "l2f" => Convert { from: Long, to: Float },
    0x8a L2D "l2d" => Convert { from: Long, to: Double },
    0x8b F2I "f2i" => Convert { from: Float, to: Int },
    0x8c F2L "f2l" => Convert { from: Float, to: Long },
    0x8d F2D "f2d" => Convert { from: Float, to: Double },
    0x8e D2I "d2i" => Convert { from: Double, to: Int },
    0x8f D2L "d2l" => Convert { from: Double, to: Long },
    0x90 D2F "d2f" => Convert { from: Double, to: Float },
    0x91 I2B "i2b" => I2B,
    0x92 I2C "i2c" => I2C,
    0x93 I2S "i2s" => I2S,
    0x94 LCMP "lcmp" => Compare(CompareOp::LCmp),
    0x95 FCMPL "fcmpl" => Compare(CompareOp::FCmpL),
    0x96 FCMPG "fcmpg" => Compare(CompareOp::FCmpG),
    0x97 DCMPL "dcmpl" => Compare(CompareOp::DCmpL),
    0x98 DCMPG "dcmpg" => Compare(CompareOp::DCmpG),
    0x99 IFEQ "ifeq" => Branch { condition: Condition::Zero(Eq), target: r.target::<i16>()? },
    0x9a IFNE "ifne" => Branch { condition: Condition::Zero(Ne), target: r.target::<i16>()? },
    0x9b IFLT "iflt" => Branch { condition: Condition::Zero(Lt), target: r.target::<i16>()? },
    0x9c IFGE "ifge" => Branch { condition: Condition::Zero(Ge), target: r.target::<i16>()? },
    0x9d IFGT "ifgt" => Branch { condition: Condition::Zero(Gt), target: r.target::<i16>()? },
    0x9e IFLE "ifle" => Branch { condition: Condition::Zero(Le), target: r.target::<i16>()? },
    0x9f IF_ICMPEQ "if_icmpeq" => Branch { condition: Condition::Ints(Eq), target: r.target::<i16>()? },
    0xa0 IF_ICMPNE "if_icmpne" => Branch { condition: Condition::Ints(Ne), target: r.target::<i16>()? },
    0xa1 IF_ICMPLT "if_icmplt" => Branch { condition: Condition::Ints(Lt), target: r.target::<i16>()? },
    0xa2 IF_ICMPGE "if_icmpge" => Branch { condition: Condition::Ints(Ge), target: r.target::<i16>()? },
    0xa3 IF_ICMPGT "if_icmpgt" => Branch { condition: Condition::Ints(Gt), target: r.target::<i16>()? },
    0xa4 IF_ICMPLE "if_icmple" => Branch { condition: Condition::Ints(Le), target: r.target::<i16>()? },
    0xa5 IF_ACMPEQ "if_acmpeq" => Branch { condition: Condition::Same, target: r.target::<i16>()? },
    0xa6 IF_ACMPNE "if_acmpne" => Branch { condition: Condition::NotSame, target: r.target::<i16>()? },
    0xa7 GOTO "goto" => Goto(r.target::<i16>()?),
    0xa8 JSR "jsr" => Jsr(r.target::<i16>()?),
    0xa9 RET "ret" => Ret(r.byte()?),
    0xaa TABLESWITCH "tableswitch" => TableSwitch(r.table_switch()?),
    0xab LOOKUPSWITCH "lookupswitch" => LookupSwitch(r.lookup_switch()?),
    0xac IRETURN "ireturn" => Return(Some(Int)),
    0xad LRETURN "lreturn" => Return(Some(Long)),
    0xae FRETURN "freturn" => Return(Some(Float)),
    0xaf DRETURN "dreturn" => Return(Some(Double)),
    0xb0 ARETURN "areturn" => Return(Some(Reference)),
    0xb1 RETURN "return" => Return(None),
    0xb2 GETSTATIC "getstatic" => Field { op: FieldOp::GetStatic, index: r.read()? },
    0xb3 PUTSTATIC "putstatic" => Field { op: FieldOp::PutStatic, index: r.read()? },
    0xb4 GETFIELD "getfield" => Field { op: FieldOp::GetField, index: r.read()? },
    0xb5 PUTFIELD "putfield" => Field { op: FieldOp::PutField, index: r.read()? },
    0xb6 INVOKEVIRTUAL "invokevirtual" => Invoke { kind: InvokeKind::Virtual, index: r.read()?, count: 0 },
    0xb7 INVOKESPECIAL "invokespecial" => Invoke { kind: InvokeKind::Special, index: r.read()?, count: 0 },
    0xb8 INVOKESTATIC "invokestatic" => Invoke { kind: InvokeKind::Static, index: r.read()?, count: 0 },
    0xb9 INVOKEINTERFACE "invokeinterface" => r.invoke_interface()?,
    0xba INVOKEDYNAMIC "invokedynamic" => r.invoke_dynamic()?,
    0xbb NEW "new" => New(r.read()?),
    0xbc NEWARRAY "newarray" => NewArray(r.array_kind()?),
    0xbd ANEWARRAY "anewarray" => ANewArray(r.read()?),
    0xbe ARRAYLENGTH "arraylength" => ArrayLength,
    0xbf ATHROW "athrow" => AThrow,
    0xc0 CHECKCAST "checkcast" => CheckCast(r.read()?),
    0xc1 INSTANCEOF "instanceof" => InstanceOf(r.read()?),
    0xc2 MONITORENTER "monitorenter" => MonitorEnter,
    0xc3 MONITOREXIT "monitorexit" => MonitorExit,
    0xc4 WIDE "wide" => r.wide()?,
    0xc5 MULTIANEWARRAY "multianewarray" => MultiANewArray { class: r.read()?, dimensions: r.read()? },
    0xc6 IFNULL "ifnull" => Branch { condition: Condition::Null, target: r.target::<i16>()? },
    0xc7 IFNONNULL "ifnonnull" => Branch { condition: Condition::NonNull, target: r.target::<i16>()? },
    0xc8 GOTO_W "goto_w" => Goto(r.target::<i32>()?),
    0xc9 JSR_W "jsr_w" => Jsr(r.target::<i32>()?),
}

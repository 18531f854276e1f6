//! Code that pushes one value.

use bromo_classfile::{ArithmeticOp, FieldOp, Instruction, InvokeKind, Kind, Opcode};

use super::members::{CONSTRUCTOR, INSTANCE_FIELDS, NARROW_TYPES, STATIC_FIELDS};
use super::{NUMBERS, Role, SCRATCH, STORAGE, Writer, letter};

const INTS: [i32; 16] = [0, 1, -1, 2, 3, 7, 10, 31, 32, 127, 128, -129, 0x8000, 0x1_0002, i32::MAX, i32::MIN];
const LONGS: [i64; 8] = [0, 1, -1, 63, 1 << 31, -(1 << 31), i64::MAX, i64::MIN];
const DOUBLES: [f64; 9] = [0.0, -0.0, 1.0, -2.5, 3e9, -1e19, 1e-40, f64::INFINITY, f64::NAN];

fn dup(kind: Kind) -> Opcode {
    if kind.slots() == 2 { Opcode::DUP2 } else { Opcode::DUP }
}

impl Writer<'_, '_> {
    pub(super) fn constant(&mut self, kind: Kind) {
        match kind {
            Kind::Int => {
                let value = self.pick(&INTS);
                self.code.int(value);
            }
            Kind::Long => {
                let value = self.pick(&LONGS);
                self.code.long(value);
            }
            Kind::Float => {
                let value = self.pick(&DOUBLES);
                self.code.float(value as f32);
            }
            Kind::Double => {
                let value = self.pick(&DOUBLES);
                self.code.double(value);
            }
            Kind::Reference if self.one_in(12) => _ = self.code.op(Opcode::ACONST_NULL),
            Kind::Reference => {
                let class = self.pick(&["T", "U"]);
                self.code.class_op(Opcode::NEW, class).op(Opcode::DUP);
                self.code.invoke(InvokeKind::Special, class, "<init>", "()V");
            }
        }
    }

    /// An array and an index, which is sometimes too large.
    pub(super) fn element(&mut self, storage: usize, depth: u32) {
        self.array(storage);
        self.value(Kind::Int, depth);
        let mask = self.pick(&[7, 7, 7, 7, 7, 15]);
        self.code.int(mask).op(Opcode::IAND);
    }

    pub(super) fn field(&mut self, op: FieldOp, storage: usize) {
        let all: &[&str] = if op.is_static() { &STATIC_FIELDS } else { &INSTANCE_FIELDS };
        let allowed = if op.is_put() && !self.writes_finals { &all[..all.len() - 1] } else { all };
        let name = self.pick(allowed);
        self.code.field(op, "T", name, STORAGE[storage].1);
    }

    /// An object whose field is accessed. The compilers know one of them as a constant.
    pub(super) fn holder(&mut self, depth: u32) {
        if self.one_in(3) {
            self.code.field(FieldOp::GetStatic, "T", "fixed", "LT;");
        } else {
            self.value(Kind::Reference, depth);
        }
    }

    pub(super) fn value(&mut self, kind: Kind, depth: u32) {
        self.above_operands(|writer| writer.any_value(kind, depth));
    }

    fn any_value(&mut self, kind: Kind, depth: u32) {
        let below = depth.saturating_sub(1);
        match self.choose(if depth == 0 { 4 } else { 30 }) {
            0 | 1 => {
                let source = self.any_local(kind);
                self.code.load(kind, source);
            }
            2 => self.constant(kind),
            3 | 4 => {
                let storage = self.storage(kind);
                self.field(FieldOp::GetStatic, storage);
            }
            5 => {
                let storage = self.storage(kind);
                self.element(storage, below);
                self.code.emit(Instruction::ArrayLoad(STORAGE[storage].0));
            }
            6 | 7 => {
                let storage = self.storage(kind);
                self.holder(below);
                if self.one_in(4) {
                    self.code.invoke(InvokeKind::Virtual, "T", "get", &*format!("(){}", STORAGE[storage].1));
                } else {
                    self.field(FieldOp::GetField, storage);
                }
            }
            8 => self.conditional(below, |writer| writer.value(kind, below)),
            9 => {
                self.value(kind, below);
                let target = self.any_local(kind);
                self.code.op(dup(kind)).store(kind, target);
            }
            10 => {
                let storage = self.storage(kind);
                self.holder(below);
                self.value(kind, below);
                self.code.op(if kind.slots() == 2 { Opcode::DUP2_X1 } else { Opcode::DUP_X1 });
                self.field(FieldOp::PutField, storage);
            }
            // The value waits on the stack, while its local may be overwritten.
            11 | 12 => {
                self.value(kind, below);
                self.statement(below.min(1));
            }
            13 | 26 | 27 => self.through_scratch(kind, below),
            28 | 29 => {
                let index = self.any_local(kind);
                self.code.load(kind, index);
                if kind == Kind::Int && self.one_in(2) {
                    self.code.emit(Instruction::Iinc { index, delta: 3 });
                } else {
                    self.value(kind, below);
                    self.code.store(kind, index);
                }
            }
            14 => {
                self.value(kind, below);
                self.repeat(|writer| writer.combine(kind, below));
            }
            _ if kind == Kind::Reference => self.object(below),
            15 | 16 => {
                self.value(Kind::Reference, below);
                self.value(kind, below);
                let (call, owner) = self.pick(&[(InvokeKind::Virtual, "T"), (InvokeKind::Interface, "I")]);
                self.code.invoke(call, owner, "pass", &*format!("({0}){0}", letter(kind)));
            }
            17 | 18 => {
                let from = self.pick(&NUMBERS);
                self.value(from, below);
                self.code.emit(if from == kind {
                    Instruction::Neg(kind)
                } else {
                    Instruction::Convert { from, to: kind }
                });
            }
            19..=21 if kind == Kind::Int => self.small_int(below),
            19..=21 if kind == Kind::Long && self.role == Role::Run => {
                self.value(kind, below);
                self.call("inner", "(J)J");
            }
            _ => {
                self.value(kind, below);
                self.combine(kind, below);
            }
        }
    }

    /// Replaces the top operand by one that is made of it and another.
    fn combine(&mut self, kind: Kind, depth: u32) {
        use ArithmeticOp::*;
        if kind == Kind::Reference {
            self.value(kind, depth);
            let target = self.any_local(kind);
            self.code.op(Opcode::SWAP).store(kind, target);
            return;
        }
        let ops = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor];
        let op = self.pick(if matches!(kind, Kind::Int | Kind::Long) { &ops } else { &ops[..5] });
        self.value(if op.is_shift() { Kind::Int } else { kind }, depth);
        self.code.emit(Instruction::Arithmetic { op, kind });
    }

    /// The slot has held other kinds, and will again while the operand still stands for it.
    fn through_scratch(&mut self, kind: Kind, depth: u32) {
        self.value(kind, depth);
        self.with_scratch(kind.slots(), |writer, slot| {
            writer.code.store(kind, slot);
            if writer.one_in(2) {
                writer.statement(depth.min(1));
            }
            writer.code.load(kind, slot);
            // A wide value may cover the slot from the one before.
            if slot > SCRATCH.start && writer.busy & 1 << (slot - 1) == 0 && writer.one_in(2) {
                writer.value(Kind::Long, 0);
                writer.code.store(Kind::Long, slot - 1);
            }
        });
    }

    fn object(&mut self, depth: u32) {
        match self.choose(4) {
            0 => self.constant(Kind::Reference),
            1 => {
                self.value(Kind::Reference, depth);
                self.code.class_op(Opcode::CHECKCAST, "U");
            }
            // The object waits for its constructor on the stack, and perhaps in a local too.
            _ => {
                let before = std::mem::replace(&mut self.holds_uninitialized, true);
                let construct = |writer: &mut Self| {
                    writer.holder(depth);
                    writer.value(Kind::Int, depth);
                    writer.code.invoke(InvokeKind::Special, "T", "<init>", CONSTRUCTOR);
                };
                self.code.class_op(Opcode::NEW, "T").op(Opcode::DUP);
                let is_stored = self.one_in(2)
                    && self.with_scratch(1, |writer, slot| {
                        writer.code.store(Kind::Reference, slot);
                        construct(writer);
                        writer.code.load(Kind::Reference, slot);
                    });
                if !is_stored {
                    construct(self);
                }
                self.holds_uninitialized = before;
                if self.one_in(2) {
                    self.code.op(Opcode::DUP).field(FieldOp::GetField, "T", "kept", "I");
                    self.digest(Kind::Int);
                }
            }
        }
    }

    fn small_int(&mut self, depth: u32) {
        let narrow = self.pick(&NARROW_TYPES);
        match self.choose(8) {
            0 => self.test(depth),
            6 => {
                self.test(depth);
                let target = self.any_local(Kind::Int);
                let end = self.code.label();
                self.code.op(Opcode::DUP).jump(Opcode::IFEQ, end);
                self.code.op(Opcode::DUP).store(Kind::Int, target).bind(end);
            }
            7 => {
                self.value(Kind::Reference, 0);
                self.value(Kind::Reference, 0);
                self.code.invoke(InvokeKind::Virtual, "T", "become", "(LT;)I");
            }
            1 => {
                self.value(Kind::Int, depth);
                let cut = self.pick(&[Opcode::I2B, Opcode::I2C, Opcode::I2S]);
                self.code.op(cut);
            }
            2 => {
                self.value(Kind::Int, depth);
                self.call("cut", &format!("(I){narrow}"));
            }
            3 => {
                self.value(Kind::Int, depth);
                self.call("take", &format!("({narrow})I"));
            }
            4 => {
                self.code.field(FieldOp::GetStatic, "T", "fixed", "LT;");
                self.code.field(FieldOp::GetField, "T", "kept", "I");
            }
            _ => self.risk(depth),
        }
    }

    /// An `int` from a call that often throws.
    pub(super) fn risk(&mut self, depth: u32) {
        self.value(Kind::Reference, 0);
        self.value(Kind::Reference, 0);
        self.value(Kind::Int, depth);
        self.call("risk", "(LT;LT;I)I");
    }

    /// A comparison or a type test, as an `int`.
    pub(super) fn test(&mut self, depth: u32) {
        let (kind, opcode) = self.pick(&[
            (Kind::Long, Opcode::LCMP),
            (Kind::Float, Opcode::FCMPL),
            (Kind::Float, Opcode::FCMPG),
            (Kind::Double, Opcode::DCMPL),
            (Kind::Double, Opcode::DCMPG),
            (Kind::Reference, Opcode::INSTANCEOF),
        ]);
        self.value(kind, depth);
        if kind == Kind::Reference {
            let class = self.pick(&["T", "U", "I", "[LT;", "java/lang/Cloneable"]);
            self.code.class_op(opcode, class);
        } else {
            self.value(kind, depth);
            self.code.op(opcode);
        }
    }
}

//! Random methods with what javac no longer writes, or never did: subroutines, uninitialised objects in locals,
//! handlers around constructors, and paths that meet with unlike types.

use bromo_classfile::{
    ClassBuilder, CodeBuilder, FieldFlags, FieldOp, Instruction, InvokeKind, Kind, Label, MethodFlags, Opcode,
};

use crate::random::Random;

pub const NAME: &str = "Generated";
const PARENT: &str = "copy/util/AbstractList";
const TYPES: [&str; 14] = [
    NAME,
    PARENT,
    "copy/util/ArrayList",
    "copy/util/Stack",
    "copy/util/List",
    "java/lang/Object",
    "java/lang/Cloneable",
    "absent/Optional",
    "[I",
    "[[I",
    "[Lcopy/util/ArrayList;",
    "[Lcopy/util/Stack;",
    "[Lcopy/util/List;",
    "[Ljava/lang/Cloneable;",
];
const KINDS: [Kind; 6] =
    [Kind::Int, Kind::Long, Kind::Double, Kind::Reference, Kind::Reference, Kind::Reference];
/// The locals from 1 to this hold values, and those after them return addresses.
const VALUES: usize = 3;

struct Generator<'a, 'c> {
    code: &'a mut CodeBuilder<'c>,
    random: &'a mut Random,
    subroutines: Vec<Label>,
    /// Those from here on may be called without recursion.
    callable: usize,
    /// The last store in the text, which is not always the last on a path.
    stored: (Kind, u16),
}

pub fn generate(major: u16, random: &mut Random) -> Vec<u8> {
    let name = if random.one_in(4) { "<init>" } else { "run" };
    let mut class = ClassBuilder::new(major, NAME);
    class.extends(PARENT).field(FieldFlags::EMPTY, "own", "Ljava/lang/Object;");
    class.method(MethodFlags::EMPTY, name, "()V", |code| {
        let count = if major <= 50 { random.below(4) } else { 0 };
        let subroutines = (0..count).map(|_| code.label()).collect();
        code.max_stack(4).max_locals(8);
        let mut generator =
            Generator { code, random, subroutines, callable: 0, stored: (Kind::Reference, 0) };
        generator.method(name == "<init>");
    });
    class.build().unwrap()
}

impl Generator<'_, '_> {
    fn method(&mut self, is_constructor: bool) {
        self.block(0);
        if is_constructor {
            self.guarded(0, |this| {
                this.code.load(Kind::Reference, 0).invoke(InvokeKind::Special, PARENT, "<init>", "()V");
            });
        }
        self.block(0);
        self.code.op(Opcode::RETURN);
        for (position, entry) in self.subroutines.clone().into_iter().enumerate() {
            self.callable = position + 1;
            self.code.bind(entry).store(Kind::Reference, (VALUES + 1 + position) as u16);
            self.block(1);
            let leaves = if self.random.one_in(8) { self.random.below(position + 1) } else { position };
            self.code.emit(Instruction::Ret((VALUES + 1 + leaves) as u16));
        }
    }

    fn block(&mut self, depth: usize) {
        for _ in 0..self.random.below(4 - depth.min(2)) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: usize) {
        let (kind, local) = self.stored;
        match self.random.below(if depth < 3 { 13 } else { 8 }) {
            0..3 => {
                self.stored = (self.random.pick(&KINDS), 1 + self.random.below(VALUES) as u16);
                self.value(self.stored.0);
                self.code.store(self.stored.0, self.stored.1);
            }
            3..5 => {
                self.code.load(kind, local);
                self.consume(kind);
            }
            5..8 => {
                let first = if self.random.one_in(20) { 0 } else { self.callable };
                if let callable @ [_, ..] = &self.subroutines[first..] {
                    self.code.jump(Opcode::JSR, self.random.pick(callable));
                }
            }
            8 => {
                let (start, end) = (self.code.here(), self.code.label());
                self.code.int(0).jump(Opcode::IFEQ, end);
                self.block(depth + 1);
                self.code.jump(Opcode::GOTO, self.random.pick(&[start, end])).bind(end);
            }
            9..11 => {
                let (other, end) = (self.code.label(), self.code.label());
                self.code.int(0).jump(Opcode::IFEQ, other);
                self.value(Kind::Reference);
                self.code.jump(Opcode::GOTO, end).bind(other);
                self.value(Kind::Reference);
                self.code.bind(end);
                self.consume(Kind::Reference);
            }
            _ => self.guarded(depth, |this| this.block(depth + 1)),
        }
    }

    fn guarded(&mut self, depth: usize, body: impl FnOnce(&mut Self)) {
        let (start, done) = (self.code.here(), self.code.label());
        body(self);
        let end = self.code.op(Opcode::NOP).here();
        let handler = self.code.jump(Opcode::GOTO, done).here();
        if !self.random.one_in(3) {
            self.code.handler(start, end, handler, None);
        }
        self.code.op(Opcode::POP);
        self.block(depth + 1);
        match self.random.below(3) {
            0 => self.code.jump(Opcode::GOTO, self.random.pick(&[start, done, done])),
            1 => self.code.op(Opcode::RETURN),
            _ => self.code.op(Opcode::ACONST_NULL).op(Opcode::ATHROW),
        };
        self.code.bind(done);
    }

    fn value(&mut self, kind: Kind) {
        match kind {
            Kind::Long => self.code.long(0),
            Kind::Double => self.code.double(0.0),
            Kind::Reference if self.random.one_in(8) => self.code.class_op(Opcode::NEW, "copy/util/Stack"),
            Kind::Reference if self.random.one_in(8) => self.code.load(Kind::Reference, 0),
            Kind::Reference => {
                self.code.op(Opcode::ACONST_NULL).class_op(Opcode::CHECKCAST, self.random.pick(&TYPES))
            }
            _ => self.code.int(0),
        };
    }

    fn consume(&mut self, kind: Kind) {
        let (code, class) = (&mut *self.code, self.random.pick(&TYPES));
        let descriptor = if class.starts_with('[') { class.to_owned() } else { format!("L{class};") };
        match self.random.below(16) {
            _ if kind != Kind::Reference => {
                code.op(if kind.slots() == 2 { Opcode::POP2 } else { Opcode::POP })
            }
            0..4 => code.field(FieldOp::PutStatic, NAME, "sink", descriptor.as_str()),
            4 => code.invoke(InvokeKind::Special, "copy/util/Stack", "<init>", "()V"),
            5 => code.field(FieldOp::GetField, PARENT, "modCount", "I").op(Opcode::POP),
            6 => code
                .invoke(InvokeKind::Virtual, "java/lang/Object", "clone", "()Ljava/lang/Object;")
                .op(Opcode::POP),
            7 => code.op(Opcode::DUP).field(FieldOp::PutField, NAME, "own", "Ljava/lang/Object;"),
            8 => code.op(Opcode::MONITORENTER),
            9 => {
                let next = code.label();
                code.op(Opcode::DUP).jump(Opcode::IF_ACMPEQ, next).bind(next)
            }
            10 => code.store(Kind::Reference, 1),
            _ => code.op(Opcode::POP),
        };
    }
}

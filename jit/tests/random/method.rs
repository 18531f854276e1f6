//! Spells out a well-typed method from arbitrary bytes.
//!
//! `static long run(long)` keeps locals of each type, changes them in statements, and returns a digest.

use bromo_classfile::{
    ArithmeticOp, ArrayKind, ClassBuilder, CodeBuilder, FieldFlags, FieldOp, Instruction, InvokeKind, Kind,
    MethodFlags, Opcode,
};

const NUMBERS: [Kind; 4] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];
const LOCALS_PER_KIND: u16 = 4;
const ARRAYS: [(ArrayKind, &str); 9] = [
    (ArrayKind::Boolean, "Z"),
    (ArrayKind::Byte, "B"),
    (ArrayKind::Char, "C"),
    (ArrayKind::Short, "S"),
    (ArrayKind::Int, "I"),
    (ArrayKind::Long, "J"),
    (ArrayKind::Float, "F"),
    (ArrayKind::Double, "D"),
    (ArrayKind::Reference, "LT;"),
];
const FIRST_ARRAY: u16 = 2 + 5 * 2 * LOCALS_PER_KIND;
const FUEL: u16 = FIRST_ARRAY + ARRAYS.len() as u16;
const ARRAY_LENGTH: i32 = 8;
const INTS: [i32; 14] = [0, 1, -1, 2, 3, 7, 10, 31, 32, 127, 128, -129, i32::MAX, i32::MIN];
const LONGS: [i64; 8] = [0, 1, -1, 63, 1 << 31, -(1 << 31), i64::MAX, i64::MIN];
const DOUBLES: [f64; 9] = [0.0, -0.0, 1.0, -2.5, 3e9, -1e19, 1e-40, f64::INFINITY, f64::NAN];

struct Writer<'a, 'c> {
    code: &'a mut CodeBuilder<'c>,
    script: std::slice::Iter<'a, u8>,
}

fn local(kind: Kind, number: u16) -> u16 {
    2 + 2 * (kind as u16 * LOCALS_PER_KIND + number)
}

fn letter(kind: Kind) -> &'static str {
    ["I", "J", "F", "D"][NUMBERS.iter().position(|&number| number == kind).unwrap()]
}

impl Writer<'_, '_> {
    /// Once the script ends every choice is the first, which is always a leaf.
    fn choose(&mut self, count: usize) -> usize {
        self.script.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.choose(from.len())]
    }

    fn any_local(&mut self, kind: Kind) -> u16 {
        local(kind, self.choose(LOCALS_PER_KIND.into()) as u16)
    }

    /// The index of an array, and of the fields, whose values are of this kind.
    fn storage(&mut self, kind: Kind) -> usize {
        self.pick(&(0..ARRAYS.len()).filter(|&index| ARRAYS[index].0.kind() == kind).collect::<Vec<_>>())
    }

    fn constant(&mut self, kind: Kind) {
        let (int, long, double) = (self.pick(&INTS), self.pick(&LONGS), self.pick(&DOUBLES));
        match kind {
            Kind::Int => self.code.int(int),
            Kind::Long => self.code.long(long),
            Kind::Float => self.code.float(double as f32),
            Kind::Double => self.code.double(double),
            Kind::Reference if int == 0 => self.code.op(Opcode::ACONST_NULL),
            Kind::Reference => {
                let class = if int % 2 == 0 { "T" } else { "U" };
                self.code.class_op(Opcode::NEW, class).op(Opcode::DUP).invoke(
                    InvokeKind::Special,
                    class,
                    "<init>",
                    "()V",
                )
            }
        };
    }

    /// An array and an index, which is sometimes one too large.
    fn element(&mut self, storage: usize, depth: u32) {
        self.code.load(Kind::Reference, FIRST_ARRAY + storage as u16);
        self.value(Kind::Int, depth);
        let mask = self.pick(&[7, 7, 7, 7, 7, 15]);
        self.code.int(mask).op(Opcode::IAND);
    }

    fn field(&mut self, op: FieldOp, storage: usize) {
        let name = if op.is_static() { "shared" } else { "own" };
        self.code.field(op, "T", name, ARRAYS[storage].1);
    }

    fn value(&mut self, kind: Kind, depth: u32) {
        use ArithmeticOp::*;
        let (storage, other, below) = (self.storage(kind), self.pick(&NUMBERS), depth.saturating_sub(1));
        match self.choose(if depth == 0 { 3 } else { 20 }) {
            2 => self.constant(kind),
            3 => {
                self.element(storage, below);
                self.code.emit(Instruction::ArrayLoad(ARRAYS[storage].0));
            }
            4 => {
                self.value(Kind::Reference, below);
                self.field(FieldOp::GetField, storage);
            }
            5 => self.field(FieldOp::GetStatic, storage),
            6 => self.conditional(below, |writer| writer.value(kind, below)),
            7 => {
                self.value(kind, below);
                let target = self.any_local(kind);
                self.code.op(if kind.slots() == 2 { Opcode::DUP2 } else { Opcode::DUP }).store(kind, target);
            }
            8 => {
                self.value(Kind::Reference, below);
                self.value(kind, below);
                self.code.op(if kind.slots() == 2 { Opcode::DUP2_X1 } else { Opcode::DUP_X1 });
                self.field(FieldOp::PutField, storage);
            }
            9 if kind == Kind::Reference => {
                self.value(kind, below);
                self.code.class_op(Opcode::CHECKCAST, "U");
            }
            9..=10 if kind != Kind::Reference => {
                self.value(Kind::Reference, below);
                self.value(kind, below);
                let (call, owner) = self.pick(&[(InvokeKind::Virtual, "T"), (InvokeKind::Interface, "I")]);
                self.code.invoke(call, owner, "pass", &*format!("({0}){0}", letter(kind)));
            }
            11..=12 if kind != Kind::Reference => {
                self.value(other, below);
                self.code.emit(if other == kind {
                    Instruction::Neg(kind)
                } else {
                    Instruction::Convert { from: other, to: kind }
                });
            }
            13 if kind == Kind::Int => self.test(below),
            14 if kind == Kind::Int => {
                self.value(kind, below);
                let narrow = self.pick(&[Opcode::I2B, Opcode::I2C, Opcode::I2S]);
                self.code.op(narrow);
            }
            13.. if kind != Kind::Reference => {
                let ops = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor];
                let op = self.pick(if matches!(kind, Kind::Int | Kind::Long) { &ops } else { &ops[..5] });
                self.value(kind, below);
                self.value(if op.is_shift() { Kind::Int } else { kind }, below);
                self.code.emit(Instruction::Arithmetic { op, kind });
            }
            _ => {
                let source = self.any_local(kind);
                self.code.load(kind, source);
            }
        }
    }

    /// A comparison or a type test, as an `int`.
    fn test(&mut self, depth: u32) {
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

    fn conditional(&mut self, depth: u32, mut arm: impl FnMut(&mut Self)) {
        let (otherwise, end, relation) = (self.code.label(), self.code.label(), self.choose(6) as u8);
        let (kind, operands, opcode) = self.pick(&[
            (Kind::Int, 0, Opcode(Opcode::IFEQ.0 + relation)),
            (Kind::Int, 1, Opcode(Opcode::IFEQ.0 + relation)),
            (Kind::Int, 2, Opcode(Opcode::IF_ICMPEQ.0 + relation)),
            (Kind::Reference, 1, Opcode(Opcode::IFNULL.0 + relation % 2)),
            (Kind::Reference, 2, Opcode(Opcode::IF_ACMPEQ.0 + relation % 2)),
        ]);
        if operands == 0 {
            self.test(depth);
        }
        (0..operands).for_each(|_| self.value(kind, depth));
        self.code.jump(opcode, otherwise);
        arm(self);
        self.code.jump(Opcode::GOTO, end).bind(otherwise);
        arm(self);
        self.code.bind(end);
    }

    fn block(&mut self, depth: u32) {
        (0..=self.choose(3)).for_each(|_| self.statement(depth));
    }

    /// Counts any exception of `body` in the first `int`.
    fn guarded(&mut self, body: impl FnOnce(&mut Self)) {
        let (start, end) = (self.code.here(), self.code.label());
        body(self);
        let handler = self.code.jump(Opcode::GOTO, end).here();
        self.code.handler(start, handler, handler, None).op(Opcode::POP);
        self.code.emit(Instruction::Iinc { index: local(Kind::Int, 0), delta: 1001 }).bind(end);
    }

    fn statement(&mut self, depth: u32) {
        let kind = self.pick(&[Kind::Int, Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference]);
        let (storage, target, below) = (self.storage(kind), self.any_local(kind), depth.saturating_sub(1));
        match self.choose(if depth == 0 { 6 } else { 11 }) {
            3 => {
                self.element(storage, 2);
                self.value(kind, 3);
                self.code.emit(Instruction::ArrayStore(ARRAYS[storage].0));
            }
            4 => {
                self.value(kind, 3);
                self.field(FieldOp::PutStatic, storage);
            }
            5 => {
                // Garbage, so that allocations come to take their slow way.
                self.code.int(150_000).emit(Instruction::NewArray(ArrayKind::Byte)).op(Opcode::POP);
            }
            6 => self.conditional(2, |writer| writer.block(below)),
            7 => self.guarded(|writer| writer.block(below)),
            8 => {
                let head = self.code.here();
                self.block(below);
                self.code
                    .emit(Instruction::Iinc { index: FUEL, delta: -1 })
                    .load(Kind::Int, FUEL)
                    .jump(Opcode::IFGT, head);
            }
            9 => {
                let (low, stride) = (self.pick(&[-2, 0, i32::MIN]), self.pick(&[1, 1, 3]));
                let cases: Vec<_> =
                    (0..self.choose(9) as i32).map(|case| (low + stride * case, self.code.label())).collect();
                let default = self.code.label();
                self.value(Kind::Int, 2);
                self.code.lookup_switch(&cases, default);
                for (_, label) in cases {
                    self.code.bind(label);
                    self.statement(0);
                }
                self.code.bind(default);
            }
            10 => {
                self.code.load(Kind::Reference, FIRST_ARRAY).op(Opcode::MONITORENTER);
                self.guarded(|writer| writer.block(below));
                self.code.load(Kind::Reference, FIRST_ARRAY).op(Opcode::MONITOREXIT);
            }
            _ => {
                self.value(kind, 4);
                self.code.store(kind, target);
            }
        }
    }

    /// Folds the top operand into local 0. Any NaN counts as zero, since its bits are not specified.
    fn digest(&mut self, kind: Kind) {
        match kind {
            Kind::Int => self.code.op(Opcode::I2L),
            Kind::Long => self.code,
            Kind::Float => self.code.float(1024.0).op(Opcode::FMUL).op(Opcode::F2L),
            Kind::Double => self.code.double(1024.0).op(Opcode::DMUL).op(Opcode::D2L),
            Kind::Reference => self.code.class_op(Opcode::INSTANCEOF, "U").op(Opcode::I2L),
        };
        self.code.load(Kind::Long, 0).long(1_000_003).op(Opcode::LMUL).op(Opcode::LADD).store(Kind::Long, 0);
    }

    fn method(&mut self) {
        let locals = || {
            NUMBERS
                .into_iter()
                .chain([Kind::Reference])
                .flat_map(|kind| (0..LOCALS_PER_KIND).map(move |n| (kind, local(kind, n))))
        };
        for (kind, index) in locals() {
            self.constant(kind);
            self.code.store(kind, index);
        }
        self.code
            .load(Kind::Long, 0)
            .op(Opcode::DUP2)
            .store(Kind::Long, local(Kind::Long, 1))
            .op(Opcode::L2I)
            .store(Kind::Int, local(Kind::Int, 1));
        for (storage, (element, _)) in ARRAYS.into_iter().enumerate() {
            match element {
                // So that storing a `T` fails.
                ArrayKind::Reference => self.code.int(ARRAY_LENGTH).class_op(Opcode::ANEWARRAY, "U"),
                _ => self.code.int(ARRAY_LENGTH).emit(Instruction::NewArray(element)),
            };
            self.code.store(Kind::Reference, FIRST_ARRAY + storage as u16);
            self.constant(element.kind());
            self.field(FieldOp::PutStatic, storage);
        }
        while self.script.len() > 0 && self.code.pc() < 10_000 {
            self.code.int(3).store(Kind::Int, FUEL);
            self.guarded(|writer| writer.statement(2));
            for kind in NUMBERS {
                let index = self.any_local(kind);
                self.code.load(kind, index);
                self.digest(kind);
            }
        }
        for (kind, index) in locals() {
            self.code.load(kind, index);
            self.digest(kind);
        }
        for (storage, (element, _)) in ARRAYS.into_iter().enumerate() {
            self.field(FieldOp::GetStatic, storage);
            self.digest(element.kind());
            for index in 0..ARRAY_LENGTH {
                self.code
                    .load(Kind::Reference, FIRST_ARRAY + storage as u16)
                    .int(index)
                    .emit(Instruction::ArrayLoad(element));
                self.digest(element.kind());
            }
        }
        self.code.load(Kind::Long, 0).op(Opcode::LRETURN);
    }
}

/// The interface `I`, its class `T` with the method `run`, and the subclass `U`.
pub fn classes(script: &[u8]) -> Vec<Vec<u8>> {
    use bromo_classfile::ClassFlags;
    let (mut i, mut t, mut u) =
        (ClassBuilder::new(49, "I"), ClassBuilder::new(49, "T"), ClassBuilder::new(49, "U"));
    i.flags(ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
    t.implements("I").default_constructor();
    u.extends("T").default_constructor();
    for (_, descriptor) in ARRAYS {
        t.field(FieldFlags::EMPTY, "own", descriptor).field(
            FieldFlags::STATIC | FieldFlags::VOLATILE,
            "shared",
            descriptor,
        );
    }
    for kind in NUMBERS {
        let (descriptor, leave) = (&*format!("({0}){0}", letter(kind)), Instruction::Return(Some(kind)));
        i.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, "pass", descriptor);
        t.method(MethodFlags::PUBLIC, "pass", descriptor, |code| _ = code.load(kind, 1).emit(leave));
        u.method(MethodFlags::PUBLIC, "pass", descriptor, |code| {
            _ = code.load(kind, 1).emit(Instruction::Neg(kind)).emit(leave)
        });
    }
    t.method(MethodFlags::STATIC, "run", "(J)J", |code| Writer { code, script: script.iter() }.method());
    [i, t, u].iter().map(|class| class.build().unwrap()).collect()
}

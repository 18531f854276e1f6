//! Spells out well-typed classes from arbitrary bytes, with much that javac would not write.
//!
//! `static long T.run(long)` keeps locals of each type, changes them in statements, and returns a digest.
//! It calls `T.probe` as it begins and ends. `T.inner` is a small method of the same sort, which may be inlined.

mod control;
mod members;
mod shuffles;
mod statements;
mod values;

use bromo_classfile::{
    ArrayKind, ClassBuilder, CodeBuilder, FieldOp, Instruction, InvokeKind, Kind, MethodFlags, Opcode,
};

/// A script is read in paragraphs: the first shapes the classes, the second `inner`, and each further one is a
/// statement of `run`. So one can be dropped without changing the others.
pub const PARAGRAPH: usize = 192;
/// The paragraphs before the statements of `run`.
pub const PREAMBLE: usize = 2;

const NUMBERS: [Kind; 4] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
/// There is an array, and a field of each sort, for each of these.
pub const STORAGE: [(ArrayKind, &str); 9] = [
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
const ARRAY_LENGTH: i32 = 8;
/// Leaves room within the reach of a jump.
const LONGEST_CODE: u32 = 10_000;

/// The digest, and before that the argument.
const DIGEST: u16 = 0;
/// Every backward edge uses some up. Each statement of the method's own gets more.
const FUEL: u16 = 2;
/// These hold values of any kind, and return addresses.
const SCRATCH: std::ops::Range<u16> = 3..9;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Run,
    Inner,
}

struct Writer<'a, 'c> {
    code: &'a mut CodeBuilder<'c>,
    script: std::slice::Iter<'a, u8>,
    role: Role,
    /// Where the locals begin that keep their kind. Above 255 they need `wide`.
    first_local: u16,
    /// A bit for each scratch slot whose value is yet to be read.
    busy: u16,
    /// Whether the statement at hand runs above operands. A handler would lose those.
    holds_operands: bool,
    /// Whether an object waits for its constructor. It cannot pass through a subroutine.
    holds_uninitialized: bool,
    /// How many more subroutines may be left without `ret`. Each makes the decoder copy the rest of the method.
    escapes: u32,
    /// Whether final fields are written outside initialisers.
    writes_finals: bool,
}

fn letter(kind: Kind) -> &'static str {
    STORAGE.iter().rfind(|storage| storage.0.kind() == kind).unwrap().1
}

impl<'a, 'c> Writer<'a, 'c> {
    fn new(code: &'a mut CodeBuilder<'c>, script: &'a [u8], role: Role) -> Self {
        Writer {
            code,
            script: script.iter(),
            role,
            first_local: SCRATCH.end,
            busy: 0,
            holds_operands: false,
            holds_uninitialized: false,
            escapes: 2,
            writes_finals: false,
        }
    }

    /// Once the paragraph ends every choice is the first, which is always a leaf.
    fn choose(&mut self, count: usize) -> usize {
        self.script.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.choose(count) == count - 1
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.choose(from.len())]
    }

    fn locals_per_kind(&self) -> u16 {
        if self.role == Role::Run { 3 } else { 1 }
    }

    fn local(&self, kind: Kind, number: u16) -> u16 {
        self.first_local + 2 * (kind as u16 * self.locals_per_kind() + number)
    }

    fn any_local(&mut self, kind: Kind) -> u16 {
        let number = self.choose(self.locals_per_kind().into());
        self.local(kind, number as u16)
    }

    fn locals(&self) -> Vec<(Kind, u16)> {
        let numbered = |kind| (0..self.locals_per_kind()).map(move |number| (kind, self.local(kind, number)));
        KINDS.into_iter().flat_map(numbered).collect()
    }

    /// Runs `work` with so many free scratch slots, if there are such. Says whether there were.
    fn with_scratch(&mut self, slots: u16, work: impl FnOnce(&mut Self, u16)) -> bool {
        let bits = |first: u16| ((1 << slots) - 1) << first;
        let free: Vec<u16> =
            (SCRATCH.start..=SCRATCH.end - slots).filter(|&at| self.busy & bits(at) == 0).collect();
        if free.is_empty() {
            return false;
        }
        let first = self.pick(&free);
        self.busy |= bits(first);
        work(self, first);
        self.busy &= !bits(first);
        true
    }

    fn above_operands(&mut self, work: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.holds_operands, true);
        work(self);
        self.holds_operands = before;
    }

    /// The index in [`STORAGE`] of a type whose values are of this kind.
    fn storage(&mut self, kind: Kind) -> usize {
        self.pick(&(0..STORAGE.len()).filter(|&index| STORAGE[index].0.kind() == kind).collect::<Vec<_>>())
    }

    fn array_local(&self, storage: usize) -> u16 {
        self.local(Kind::Reference, self.locals_per_kind()) + storage as u16
    }

    fn array_field(&mut self, op: FieldOp, storage: usize) {
        self.code.field(op, "T", "array", &*format!("[{}", STORAGE[storage].1));
    }

    fn array(&mut self, storage: usize) {
        match self.role {
            Role::Run => _ = self.code.load(Kind::Reference, self.array_local(storage)),
            Role::Inner => self.array_field(FieldOp::GetStatic, storage),
        }
    }

    fn call(&mut self, name: &str, descriptor: &str) {
        self.code.invoke(InvokeKind::Static, "T", name, descriptor);
    }

    /// Folds the top operand into the digest. Any NaN counts as zero, since its bits are not specified.
    fn digest(&mut self, kind: Kind) {
        match kind {
            Kind::Int => self.code.op(Opcode::I2L),
            Kind::Long => self.code,
            Kind::Float => self.code.float(1024.0).op(Opcode::FMUL).op(Opcode::F2L),
            Kind::Double => self.code.double(1024.0).op(Opcode::DMUL).op(Opcode::D2L),
            Kind::Reference => self.code.class_op(Opcode::INSTANCEOF, "U").op(Opcode::I2L),
        };
        self.code.load(Kind::Long, DIGEST).long(1_000_003).op(Opcode::LMUL).op(Opcode::LADD);
        self.code.store(Kind::Long, DIGEST);
    }

    fn begin(&mut self) {
        for (kind, index) in self.locals() {
            self.constant(kind);
            self.code.store(kind, index);
        }
        let long = self.local(Kind::Long, 0);
        let int = self.local(Kind::Int, 0);
        self.code.load(Kind::Long, DIGEST).op(Opcode::DUP2).store(Kind::Long, long);
        self.code.op(Opcode::L2I).store(Kind::Int, int);
    }

    fn refuel(&mut self) {
        let fuel = self.pick(&[3, 3, 6, 20]);
        self.code.int(fuel).store(Kind::Int, FUEL);
    }

    fn end(&mut self) {
        for (kind, index) in self.locals() {
            self.code.load(kind, index);
            self.digest(kind);
        }
    }

    fn inner(&mut self) {
        self.begin();
        self.refuel();
        self.statement(2);
        self.end();
        self.code.load(Kind::Long, DIGEST).op(Opcode::LRETURN);
    }

    fn run(&mut self, paragraphs: impl Iterator<Item = &'a [u8]>) {
        if self.one_in(8) {
            self.first_local = 240;
        }
        self.code.int(0);
        self.call("probe", "(I)V");
        self.begin();
        for (storage, (element, _)) in STORAGE.into_iter().enumerate() {
            match element {
                // So that storing a `T` fails.
                ArrayKind::Reference => self.code.int(ARRAY_LENGTH).class_op(Opcode::ANEWARRAY, "U"),
                _ => self.code.int(ARRAY_LENGTH).emit(Instruction::NewArray(element)),
            };
            let local = self.array_local(storage);
            self.code.op(Opcode::DUP).store(Kind::Reference, local);
            self.array_field(FieldOp::PutStatic, storage);
        }
        for paragraph in paragraphs {
            if self.code.pc() > LONGEST_CODE {
                break;
            }
            self.script = paragraph.iter();
            let kind = self.pick(&NUMBERS);
            let depth = self.pick(&[1, 2, 2, 3]);
            let shown = self.any_local(kind);
            self.refuel();
            self.guarded(|writer| writer.statement(depth));
            self.code.load(kind, shown);
            self.digest(kind);
        }
        self.end();
        self.code.int(1);
        self.call("probe", "(I)V");
        self.code.load(Kind::Long, DIGEST).op(Opcode::LRETURN);
    }

    /// The digest of what `run` has left in the heap. It is apart so that `run` stays small.
    fn remains(&mut self) {
        for (storage, (element, descriptor)) in STORAGE.into_iter().enumerate() {
            for name in members::STATIC_FIELDS {
                self.code.field(FieldOp::GetStatic, "T", name, descriptor);
                self.digest(element.kind());
            }
            for index in 0..ARRAY_LENGTH {
                self.array(storage);
                self.code.int(index).emit(Instruction::ArrayLoad(element));
                self.digest(element.kind());
            }
        }
        self.code.load(Kind::Long, DIGEST).op(Opcode::LRETURN);
    }
}

/// The interface `I`, its class `T` with the methods `run` and `remains`, and the subclass `U`.
pub fn classes(script: &[u8]) -> Vec<Vec<u8>> {
    let mut paragraphs = script.chunks(PARAGRAPH);
    let [shape, inner]: [&[u8]; PREAMBLE] = std::array::from_fn(|_| paragraphs.next().unwrap_or_default());
    let (settings, shape) = shape.split_at(shape.len().min(4));
    let setting = |index: usize, count: u8| settings.get(index).map_or(0, |byte| byte % count);
    // Later versions have no subroutines.
    let version = [49, 50, 46][usize::from(setting(0, 3))];
    let writes_finals = setting(1, 2) == 1;
    let flags = |index| match setting(index, 4) {
        3 => MethodFlags::STATIC | MethodFlags::SYNCHRONIZED,
        _ => MethodFlags::STATIC,
    };

    let [mut i, mut t, mut u] = ["I", "T", "U"].map(|name| ClassBuilder::new(version, name));
    let (for_members, for_run) = shape.split_at(shape.len() / 2);
    members::add([&mut i, &mut t, &mut u], for_members);
    t.method(flags(2), "inner", "(J)J", |code| {
        Writer { writes_finals, ..Writer::new(code, inner, Role::Inner) }.inner()
    });
    t.method(flags(3), "run", "(J)J", |code| {
        Writer { writes_finals, ..Writer::new(code, for_run, Role::Run) }.run(paragraphs)
    });
    t.method(MethodFlags::STATIC, "remains", "(J)J", |code| Writer::new(code, &[], Role::Inner).remains());
    [i, t, u].iter().map(|class| class.build().unwrap()).collect()
}

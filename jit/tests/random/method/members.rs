//! The fields, constructors and small methods that the generated code uses.

use bromo_classfile::{
    ClassBuilder, ClassFlags, FieldFlags, FieldOp, Instruction, InvokeKind, Kind, MethodFlags, Opcode,
};

use super::{NUMBERS, Role, STORAGE, Writer, letter};

/// Each exists with every type. The last of each list is final.
pub const STATIC_FIELDS: [&str; 3] = ["plain", "shared", "fixed"];
pub const INSTANCE_FIELDS: [&str; 2] = ["own", "kept"];
pub const NARROW_TYPES: [&str; 4] = ["Z", "B", "C", "S"];
/// Of the constructor that writes the final `int`. It gets another object, and a number.
pub const CONSTRUCTOR: &str = "(LT;I)V";

const STATIC: MethodFlags = MethodFlags::STATIC;

pub fn add([i, t, u]: [&mut ClassBuilder; 3], script: &[u8]) {
    i.flags(ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
    t.implements("I").default_constructor();
    u.extends("T").default_constructor();
    for (element, descriptor) in STORAGE {
        let flags = [FieldFlags::EMPTY, FieldFlags::VOLATILE, FieldFlags::FINAL];
        for (name, flags) in STATIC_FIELDS.into_iter().zip(flags) {
            t.field(FieldFlags::STATIC | flags, name, descriptor);
        }
        for (name, flags) in INSTANCE_FIELDS.into_iter().zip([FieldFlags::EMPTY, FieldFlags::FINAL]) {
            t.field(flags, name, descriptor);
        }
        t.field(FieldFlags::STATIC, "array", &*format!("[{descriptor}"));
        t.method(MethodFlags::FINAL, "get", &*format!("(){descriptor}"), |code| {
            code.load(Kind::Reference, 0).field(FieldOp::GetField, "T", "own", descriptor);
            code.emit(Instruction::Return(Some(element.kind())));
        });
    }
    for kind in NUMBERS {
        let descriptor = &*format!("({0}){0}", letter(kind));
        let leave = Instruction::Return(Some(kind));
        i.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, "pass", descriptor);
        t.method(MethodFlags::PUBLIC, "pass", descriptor, |code| _ = code.load(kind, 1).emit(leave));
        // It loses its receiver, but must still leave that one's monitor.
        u.method(MethodFlags::PUBLIC | MethodFlags::SYNCHRONIZED, "pass", descriptor, |code| {
            code.load(kind, 1).emit(Instruction::Neg(kind)).store(kind, 0).load(kind, 0).emit(leave);
        });
    }
    // A result is cut down to its type, and an argument is not.
    for narrow in NARROW_TYPES {
        for (name, descriptor) in [("cut", format!("(I){narrow}")), ("take", format!("({narrow})I"))] {
            t.method(STATIC, name, &*descriptor, |code| _ = code.load(Kind::Int, 0).op(Opcode::IRETURN));
        }
    }
    // Its local 0 is no longer the receiver, and may be null.
    t.method(MethodFlags::EMPTY, "become", "(LT;)I", |code| {
        code.load(Kind::Reference, 1).store(Kind::Reference, 0);
        code.int(1).invoke(InvokeKind::Static, "T", "take", "(B)I");
        code.load(Kind::Reference, 0)
            .field(FieldOp::GetField, "T", "own", "I")
            .op(Opcode::IADD)
            .op(Opcode::IRETURN);
    });
    t.declare_method(STATIC | MethodFlags::NATIVE, "gc", "()V");
    t.declare_method(STATIC | MethodFlags::NATIVE, "probe", "(I)V");
    // It writes over its arguments, and throws for every other number.
    t.method(STATIC, "risk", "(LT;LT;I)I", |code| {
        code.long(0x5555_5555_5555).store(Kind::Long, 0).int(0x7777_7777).store(Kind::Int, 1);
        code.int(9).load(Kind::Int, 2).int(1).op(Opcode::IAND).op(Opcode::IDIV).op(Opcode::IRETURN);
    });
    let (for_constructor, for_initializer) = script.split_at(script.len() / 4);
    t.method(MethodFlags::EMPTY, "<init>", CONSTRUCTOR, |code| {
        Writer::new(code, for_constructor, Role::Inner).constructor()
    });
    t.method(MethodFlags::EMPTY, "<init>", "(I)V", |code| {
        code.load(Kind::Reference, 0).invoke(InvokeKind::Special, "java/lang/Object", "<init>", "()V");
        code.load(Kind::Reference, 0).load(Kind::Int, 1).field(FieldOp::PutField, "T", "kept", "I");
        code.op(Opcode::RETURN);
    });
    t.method(STATIC, "<clinit>", "()V", |code| Writer::new(code, for_initializer, Role::Inner).initializer());
}

impl Writer<'_, '_> {
    fn initializer(&mut self) {
        for (element, descriptor) in STORAGE {
            match element.kind() {
                Kind::Reference => {
                    self.code.class_op(Opcode::NEW, "T").op(Opcode::DUP).int(17);
                    self.code.invoke(InvokeKind::Special, "T", "<init>", "(I)V");
                }
                kind => self.constant(kind),
            }
            self.code.field(FieldOp::PutStatic, "T", "fixed", descriptor);
        }
        self.code.field(FieldOp::GetStatic, "T", "fixed", "LT;").field(
            FieldOp::PutStatic,
            "T",
            "plain",
            "LT;",
        );
        self.code.op(Opcode::RETURN);
    }

    /// Adds the argument to the final `int` of the object in that local.
    fn add_to_kept(&mut self, holder: u16) {
        self.code.load(Kind::Reference, holder).op(Opcode::DUP).field(FieldOp::GetField, "T", "kept", "I");
        self.code.load(Kind::Int, 2).op(Opcode::IADD).field(FieldOp::PutField, "T", "kept", "I");
    }

    /// Writes the final `int` once, or twice, or in a loop, or that of another object.
    fn constructor(&mut self) {
        self.code.load(Kind::Reference, 0);
        if self.one_in(4) {
            self.code.int(5).invoke(InvokeKind::Special, "T", "<init>", "(I)V");
        } else {
            self.code.invoke(InvokeKind::Special, "java/lang/Object", "<init>", "()V");
        }
        self.add_to_kept(0);
        match self.choose(4) {
            1 => self.add_to_kept(0),
            2 => self.add_to_kept(1),
            3 => {
                let head = self.code.int(2).store(Kind::Int, 3).here();
                self.code.load(Kind::Reference, 0).field(FieldOp::PutStatic, "T", "shared", "LT;");
                self.add_to_kept(0);
                self.code.emit(Instruction::Iinc { index: 3, delta: -1 });
                self.code.load(Kind::Int, 3).jump(Opcode::IFGT, head);
            }
            _ => {}
        }
        self.code.op(Opcode::RETURN);
    }
}

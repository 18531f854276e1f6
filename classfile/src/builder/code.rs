//! Writes one method's instructions.

use super::{ClassBuilder, invalid};
use crate::attribute::LineNumber;
use crate::instruction::switch_padding;
use crate::wire::Fixed;
use crate::{
    Attribute, Attributes, ClassIndex, Constant, ConstantIndex, ConstantPool, DynamicIndex, FieldOp,
    Instruction, InvokeKind, Kind, MemberKind, MethodDescriptor, MethodHandleIndex, Mutf8Buf, Opcode, Table,
};

/// A place in one method's code, which may be used before it is [bound](CodeBuilder::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(super) usize);

/// A type in a [frame](CodeBuilder::frame). A `long` or `double` is one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameType<'a> {
    /// An unusable slot.
    Top,
    /// `int` and the smaller integral types.
    Int,
    /// `float`.
    Float,
    /// `long`.
    Long,
    /// `double`.
    Double,
    /// The type of `null`.
    Null,
    /// A constructor's `this`, before it has called another constructor.
    UninitializedThis,
    /// An instance of the named class or array type.
    Object(&'a str),
    /// The result of the `new` at the label, before its constructor has run.
    Uninitialized(Label),
}

/// An offset that is filled in once its label is bound.
#[derive(Debug)]
pub(super) struct Jump {
    pub pc: u32,
    pub operand: usize,
    pub is_wide: bool,
    pub target: Label,
}

/// A method's code under construction, from [`ClassBuilder::method`].
///
/// `max_stack` and `max_locals` are computed unless they are given. Stack map frames are not.
#[derive(Debug)]
pub struct CodeBuilder<'c> {
    pub(super) class: &'c mut ClassBuilder,
    pub(super) code: Vec<u8>,
    pub(super) labels: Vec<Option<u32>>,
    pub(super) jumps: Vec<Jump>,
    pub(super) handlers: Vec<([Label; 3], Option<ClassIndex>)>,
    pub(super) lines: Table<'static, LineNumber>,
    pub(super) frames: Vec<super::finish::Frame>,
    pub(super) attributes: Attributes<'static>,
    pub(super) max_stack: Option<u16>,
    pub(super) max_locals: Option<u16>,
}

impl<'c> CodeBuilder<'c> {
    pub(super) fn new(class: &'c mut ClassBuilder) -> Self {
        Self {
            class,
            code: Vec::new(),
            labels: Vec::new(),
            jumps: Vec::new(),
            handlers: Vec::new(),
            lines: Table::default(),
            frames: Vec::new(),
            attributes: Attributes::default(),
            max_stack: None,
            max_locals: None,
        }
    }

    /// The class's constant pool.
    pub fn pool(&mut self) -> &mut ConstantPool<'static> {
        self.class.pool()
    }

    /// The offset of the next instruction.
    pub fn pc(&self) -> u32 {
        self.code.len() as u32
    }

    /// Sets `max_stack`.
    pub fn max_stack(&mut self, slots: u16) -> &mut Self {
        self.max_stack = Some(slots);
        self
    }

    /// Sets `max_locals`.
    pub fn max_locals(&mut self, slots: u16) -> &mut Self {
        self.max_locals = Some(slots);
        self
    }

    /// Appends any bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.code.extend_from_slice(bytes);
        self
    }

    /// Appends an opcode that has no operands.
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        self.bytes(&[opcode.0])
    }

    /// Appends any instruction, in its shortest encoding; that may be `wide`.
    pub fn emit(&mut self, instruction: Instruction) -> &mut Self {
        self.class.or_default(instruction.encode(&mut self.code));
        self
    }

    /// Pushes a local variable.
    pub fn load(&mut self, kind: Kind, index: u16) -> &mut Self {
        self.emit(Instruction::Load { kind, index })
    }

    /// Pops into a local variable.
    pub fn store(&mut self, kind: Kind, index: u16) -> &mut Self {
        self.emit(Instruction::Store { kind, index })
    }

    /// Pushes any `int`.
    pub fn int(&mut self, value: i32) -> &mut Self {
        self.number(Instruction::IConst(value), Constant::Integer(value))
    }

    /// Pushes any `long`.
    pub fn long(&mut self, value: i64) -> &mut Self {
        self.number(Instruction::LConst(value), Constant::Long(value))
    }

    /// Pushes any `float`.
    pub fn float(&mut self, value: f32) -> &mut Self {
        self.number(Instruction::FConst(value), Constant::Float(value))
    }

    /// Pushes any `double`.
    pub fn double(&mut self, value: f64) -> &mut Self {
        self.number(Instruction::DConst(value), Constant::Double(value))
    }

    fn number(&mut self, immediate: Instruction, constant: Constant) -> &mut Self {
        if immediate.encode(&mut self.code).is_ok() {
            return self;
        }
        let index = self.pool().add(constant);
        self.emit(if constant.slots() == 2 { Instruction::Ldc2(index) } else { Instruction::Ldc(index) })
    }

    /// Pushes a string.
    pub fn string(&mut self, text: impl Into<Mutf8Buf>) -> &mut Self {
        let index = self.pool().add_string(text);
        self.emit(Instruction::Ldc(index))
    }

    /// Appends an opcode whose operand is a class: `new`, `anewarray`, `checkcast`, `instanceof` or `ldc_w`.
    pub fn class_op(&mut self, opcode: Opcode, class: impl Into<Mutf8Buf>) -> &mut Self {
        let class = self.pool().add_class(class);
        self.op(opcode).put(class)
    }

    /// Accesses a field.
    pub fn field(
        &mut self,
        op: FieldOp,
        class: impl Into<Mutf8Buf>,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let index = self.pool().add_member(MemberKind::Field, class, name, descriptor);
        self.emit(Instruction::Field { op, index })
    }

    /// Calls a method: of an interface for [`InvokeKind::Interface`], otherwise of a class.
    pub fn invoke(
        &mut self,
        kind: InvokeKind,
        class: impl Into<Mutf8Buf>,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let member =
            if kind == InvokeKind::Interface { MemberKind::InterfaceMethod } else { MemberKind::Method };
        self.invoke_as(kind, member, class, name, descriptor)
    }

    /// Calls a method through the given kind of reference, as a static or `super` call to an interface needs.
    pub fn invoke_as(
        &mut self,
        kind: InvokeKind,
        member: MemberKind,
        class: impl Into<Mutf8Buf>,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let descriptor = descriptor.into();
        let count = match MethodDescriptor::parse(descriptor.as_mutf8()) {
            Ok(parsed) if kind == InvokeKind::Interface => (parsed.parameter_slots() as u8).wrapping_add(1),
            _ => 0,
        };
        let index = self.pool().add_member(member, class, name, descriptor);
        self.emit(Instruction::Invoke { kind, index, count })
    }

    /// Appends an `invokedynamic`, with an entry of its own in `BootstrapMethods`.
    pub fn invoke_dynamic(
        &mut self,
        bootstrap: MethodHandleIndex,
        arguments: &[ConstantIndex],
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let bootstrap_method = self.class.bootstrap_method(bootstrap, arguments);
        let name_and_type = self.pool().add_name_and_type(name, descriptor);
        let index = self.pool().add(Constant::InvokeDynamic { bootstrap_method, name_and_type });
        self.emit(Instruction::InvokeDynamic(DynamicIndex(index.0)))
    }

    /// Makes a label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Makes a label that is bound to the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Binds a label to the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        let pc = self.pc();
        match self.labels.get_mut(label.0) {
            Some(place @ None) => *place = Some(pc),
            _ => self.class.or_default(Err(invalid("a label is bound twice, or in another method"))),
        }
        self
    }

    /// Appends a conditional branch, `goto`, `jsr`, `goto_w` or `jsr_w`.
    pub fn jump(&mut self, opcode: Opcode, target: Label) -> &mut Self {
        let pc = self.pc();
        self.op(opcode);
        let is_wide = matches!(opcode, Opcode::GOTO_W | Opcode::JSR_W);
        self.jumps.push(Jump { pc, operand: self.code.len(), is_wide, target });
        if is_wide { self.put(0i32) } else { self.put(0i16) }
    }

    /// Appends a `tableswitch` whose keys count up from `low`.
    pub fn table_switch(&mut self, low: i32, targets: &[Label], default: Label) -> &mut Self {
        let pc = self.start_switch(Opcode::TABLESWITCH, default);
        self.put(low).put(low.wrapping_add(targets.len() as i32 - 1));
        targets.iter().fold(self, |code, &target| code.switch_target(pc, target))
    }

    /// Appends a `lookupswitch` with the cases in the order given.
    pub fn lookup_switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let pc = self.start_switch(Opcode::LOOKUPSWITCH, default);
        self.put(cases.len() as i32);
        cases.iter().fold(self, |code, &(key, target)| code.put(key).switch_target(pc, target))
    }

    fn start_switch(&mut self, opcode: Opcode, default: Label) -> u32 {
        let pc = self.pc();
        switch_padding(&mut self.op(opcode).code);
        self.switch_target(pc, default);
        pc
    }

    fn switch_target(&mut self, pc: u32, target: Label) -> &mut Self {
        self.jumps.push(Jump { pc, operand: self.code.len(), is_wide: true, target });
        self.put(0i32)
    }

    fn put(&mut self, operand: impl Fixed) -> &mut Self {
        operand.put(&mut self.code);
        self
    }

    /// Adds a handler for the code from `start` up to `end`. With no class it catches everything.
    pub fn handler(&mut self, start: Label, end: Label, handler: Label, class: Option<&str>) -> &mut Self {
        let class = class.map(|name| self.pool().add_class(name));
        self.handlers.push(([start, end, handler], class));
        self
    }

    /// Says that a source line starts at the next instruction.
    pub fn line(&mut self, line: u16) -> &mut Self {
        self.lines.push(LineNumber { start_pc: self.pc() as u16, line });
        self
    }

    /// Adds a standard attribute to the code.
    pub fn attribute<'a>(&mut self, attribute: impl Into<Attribute<'a>>) -> &mut Self {
        let (name, bytes) = self.class.encode(attribute.into());
        self.raw_attribute(name, &bytes)
    }

    /// Adds any attribute to the code.
    pub fn raw_attribute(&mut self, name: &str, bytes: &[u8]) -> &mut Self {
        self.attributes.0.push(self.class.unknown(name, bytes));
        self
    }
}

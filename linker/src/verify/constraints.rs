//! The static constraints on instructions' operands (§4.9.1), which hold whatever the frame is.

use bromo_classfile::{
    ClassIndex, DynamicIndex, FieldOp, Instruction, InvokeKind, MemberIndex, MemberKind, Switch,
};

use super::constants::Member;
use super::types::Reference;
use super::violation::{Result, Stop, Violation};
use super::{Dialect, Verifier};

impl<'c> Verifier<'c> {
    /// Checks them all. Inference needs this pass because it does not visit unreachable code. Type checking
    /// meets each constraint in the instruction's rule.
    pub(super) fn check_operands(&mut self, instruction: Instruction<'c>) -> Result {
        use Instruction::*;
        match instruction {
            Load { kind, index } | Store { kind, index } => self.check_local(index, kind.slots()),
            Iinc { index, .. } | Ret(index) => self.check_local(index, 1),
            Ldc(index) => self.loadable_constant(index, 1).map(drop),
            Ldc2(index) => self.loadable_constant(index, 2).map(drop),
            Branch { target, .. } | Goto(target) | Jsr(target) => {
                self.check_target(target, "Illegal target of jump or branch")
            }
            TableSwitch(switch) | LookupSwitch(switch) => {
                self.check_switch(switch)?;
                self.check_target(switch.default(), "Illegal default target in switch")?;
                switch
                    .targets()
                    .try_for_each(|target| self.check_target(target, "Illegal branch in tableswitch"))
            }
            Field { op, index } => self.field_operand(op, index).map(drop),
            Invoke { kind, index, count } => self.method_operand(kind, index, count).map(drop),
            InvokeDynamic(_) if self.dialect == Dialect::Inference => {
                Err(Stop::verify("invokedynamic bytecode is not supported in this class file version"))
            }
            InvokeDynamic(index) => self.call_site_operand(index).map(drop),
            New(class) => self.new_operand(class).map(drop),
            ANewArray(component) => self.array_operand(component).map(drop),
            MultiANewArray { class, dimensions } => self.multi_array_operand(class, dimensions).map(drop),
            CheckCast(class) | InstanceOf(class) => self.class_constant(class).map(drop),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn check_local(&self, index: u16, slots: u16) -> Result {
        let fits = u32::from(index) + u32::from(slots) <= self.body.max_locals.into();
        self.ensure(fits, Violation::LocalIndex)
    }

    fn check_target(&self, target: u32, message: &str) -> Result {
        if self.body.starts_instruction(target) { Ok(()) } else { Err(Stop::verify(message)) }
    }

    pub(super) fn check_switch(&self, switch: Switch<'_>) -> Result {
        self.ensure(switch.has_zero_padding() || self.class.version().major >= 51, Violation::SwitchPadding)?;
        self.ensure(switch.cases().is_sorted_by(|a, b| a.0 < b.0), Violation::SwitchOrder)
    }

    #[inline]
    pub(super) fn field_operand(&mut self, op: FieldOp, index: MemberIndex) -> Result<Member<'c>> {
        let field = self.member_constant(index.0)?;
        self.ensure(field.kind == Some(MemberKind::Field), Violation::PoolType(index.0))?;
        let may_be_array = op.is_static() || self.dialect == Dialect::Inference;
        self.ensure(may_be_array || !field.class.is_array(), Violation::FieldOfArray(index.0))?;
        Ok(field)
    }

    #[inline]
    pub(super) fn method_operand(
        &mut self,
        kind: InvokeKind,
        index: MemberIndex,
        count: u8,
    ) -> Result<Member<'c>> {
        let method = self.member_constant(index.0)?;
        let suits = match (method.kind, kind) {
            (Some(MemberKind::Method), _) => kind != InvokeKind::Interface,
            (Some(MemberKind::InterfaceMethod), InvokeKind::Interface) => true,
            (Some(MemberKind::InterfaceMethod), InvokeKind::Special | InvokeKind::Static) => {
                self.class.version().major >= 52
            }
            _ => false,
        };
        self.ensure(suits, Violation::PoolType(index.0))?;
        if kind == InvokeKind::Interface {
            let slots = u32::from(method.descriptor.parameter_slots) + 1;
            self.ensure(slots == count.into(), Violation::InterfaceCount)?;
        }
        match method.signature.name.as_bytes() {
            b"<init>" => self.ensure(kind == InvokeKind::Special, Violation::ConstructorCall)?,
            [b'<', ..] => return Err(self.violation(Violation::InternalCall)),
            _ if kind == InvokeKind::Special => self.check_special_class(&method)?,
            _ => {}
        }
        Ok(method)
    }

    /// `invokespecial` names this class, a superclass or a direct superinterface (§4.9.2).
    fn check_special_class(&mut self, method: &Member<'_>) -> Result {
        let this = self.classes.this;
        if method.class == this {
            return Ok(());
        }
        if self.dialect == Dialect::Inference {
            return self.ensure(self.names_superclass(method.class), Violation::UnrelatedSpecial);
        }
        let mut direct = self.class.super_class().into_iter().chain(self.class.interfaces());
        if direct.any(|supertype| self.is_name_of(method.class, supertype)) {
            return Ok(());
        }
        self.require(this.into(), method.class.into(), Violation::UnrelatedSpecial)?;
        let is_class = if self.is_strict_on_special {
            self.names_superclass(method.class)
        } else {
            method.kind == Some(MemberKind::Method)
        };
        self.ensure(is_class, Violation::IndirectSpecial)
    }

    pub(super) fn call_site_operand(&mut self, index: DynamicIndex) -> Result<Member<'c>> {
        let site = self.member_constant(index.0)?;
        self.ensure(site.kind.is_none(), Violation::PoolType(index.0))?;
        self.ensure(!site.signature.name.as_bytes().starts_with(b"<"), Violation::InternalCall)?;
        Ok(site)
    }

    pub(super) fn new_operand(&mut self, index: ClassIndex) -> Result<Reference> {
        let class = self.class_constant(index)?;
        self.ensure(!class.is_array(), Violation::NewOfArray).map(|()| class)
    }

    /// The type that `anewarray` makes.
    pub(super) fn array_operand(&mut self, component: ClassIndex) -> Result<Reference> {
        let component = self.class_constant(component)?;
        let dimensions = component.dimensions.checked_add(1);
        Ok(component.with_dimensions(dimensions.ok_or_else(|| self.violation(Violation::TooManyDimensions))?))
    }

    pub(super) fn multi_array_operand(&mut self, index: ClassIndex, dimensions: u8) -> Result<Reference> {
        let array = self.class_constant(index)?;
        self.ensure(array.is_array(), Violation::NotAnArrayClass)?;
        self.ensure((1..=array.dimensions).contains(&dimensions), Violation::DimensionCount(dimensions))?;
        Ok(array)
    }
}

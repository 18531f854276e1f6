//! One call of a method.

use std::rc::Rc;

use bromo_classfile::{
    Attributes, Code, Condition, Constant, FieldOp, Instruction, InvokeKind, MemberIndex, MethodDescriptor,
    Pool, StackOp,
};

use super::{Object, Oracle, Outcome, Value, numbers, throw};
use crate::method::STORAGE;

pub struct Frame<'a> {
    oracle: &'a Oracle<'a>,
    pool: Pool<'a>,
    locals: Vec<Value>,
    /// One item for each slot.
    stack: Vec<Value>,
}

enum Next {
    Continue,
    Jump(u32),
    Return(Option<Value>),
}

impl<'a> Frame<'a> {
    pub fn new(oracle: &'a Oracle<'a>, pool: Pool<'a>, mut locals: Vec<Value>, max_locals: u16) -> Frame<'a> {
        locals.resize(max_locals.into(), Value::Filler);
        Frame { oracle, pool, locals, stack: Vec::new() }
    }

    pub fn run(mut self, code: &Code<Attributes>) -> Outcome<Option<Value>> {
        let mut pc = 0;
        loop {
            let (instruction, next) = code.instruction_at(pc).unwrap();
            pc = match self.step(instruction, next) {
                Ok(Next::Continue) => next,
                Ok(Next::Jump(target)) => target,
                Ok(Next::Return(result)) => return Ok(result),
                Err(exception) => {
                    let catches = |class| exception.is_instance_of(&self.class_name(class));
                    let handler = code.handlers.iter().find(|row| {
                        (row.start_pc..row.end_pc).contains(&(pc as u16))
                            && row.catch_type.is_none_or(catches)
                    });
                    let Some(handler) = handler else { return Err(exception) };
                    self.stack = vec![Value::Reference(Some(exception))];
                    handler.handler_pc.into()
                }
            };
        }
    }

    fn class_name(&self, class: bromo_classfile::ClassIndex) -> String {
        self.pool.class_name(class).unwrap().to_string()
    }

    fn push(&mut self, value: Value) {
        let filler = value.is_wide().then_some(Value::Filler);
        self.stack.push(value);
        self.stack.extend(filler);
    }

    fn pop(&mut self) -> Value {
        match self.stack.pop().unwrap() {
            Value::Filler => self.stack.pop().unwrap(),
            value => value,
        }
    }

    fn step(&mut self, instruction: Instruction, next: u32) -> Outcome<Next> {
        use Instruction as I;
        match instruction {
            I::Nop => {}
            I::Store { index, .. } => self.locals[usize::from(index)] = self.pop(),
            I::Iinc { index, delta } => {
                let local = &mut self.locals[usize::from(index)];
                *local = Value::Int(local.clone().int().wrapping_add(delta.into()));
            }
            I::Stack(op) => self.shuffle(op),
            I::Branch { condition, target } => {
                if self.holds(condition) {
                    return Ok(Next::Jump(target));
                }
            }
            I::Goto(target) => return Ok(Next::Jump(target)),
            I::Jsr(target) => {
                self.push(Value::ReturnAddress(next));
                return Ok(Next::Jump(target));
            }
            I::Ret(index) => match self.locals[usize::from(index)] {
                Value::ReturnAddress(target) => return Ok(Next::Jump(target)),
                ref other => panic!("{other:?} is no return address"),
            },
            I::TableSwitch(switch) | I::LookupSwitch(switch) => {
                let key = self.pop().int();
                let case = switch.cases().find(|case| case.0 == key);
                return Ok(Next::Jump(case.map_or(switch.default(), |case| case.1)));
            }
            I::Return(kind) => return Ok(Next::Return(kind.map(|_| self.pop()))),
            I::AThrow => return Err(self.pop().object()?),
            I::ArrayStore(_) => {
                let value = self.pop();
                let (array, index) = self.element()?;
                let component = &array.class[1..];
                if let Value::Reference(Some(object)) = &value
                    && !object.is_instance_of(&component[1..component.len() - 1])
                {
                    return throw("ArrayStore");
                }
                array.set(index, component, value);
            }
            I::Field { op, index } => self.field(op, index)?,
            I::Invoke { kind, index, .. } => {
                let method = self.pool.member_ref(index).unwrap();
                let parameters = MethodDescriptor::parse(method.descriptor).unwrap().parameter_slots();
                let receivers = if kind == InvokeKind::Static { 0 } else { 1 };
                let count = receivers + usize::from(parameters);
                let slots = self.stack.split_off(self.stack.len() - count);
                if let Some(result) = self.oracle.invoke(kind, method, slots)? {
                    self.push(result);
                }
            }
            I::MonitorEnter => self.pop().object()?.locks.update(|count| count + 1),
            I::MonitorExit => {
                let object = self.pop().object()?;
                let Some(left) = object.locks.get().checked_sub(1) else {
                    return throw("IllegalMonitorState");
                };
                object.locks.set(left);
            }
            _ => {
                let value = self.evaluate(instruction)?;
                self.push(value);
            }
        }
        Ok(Next::Continue)
    }

    /// The instructions that only replace their operands by a result.
    fn evaluate(&mut self, instruction: Instruction) -> Outcome<Value> {
        use Instruction as I;
        let new = |class, length| Value::Reference(Some(Object::new(class, length)));
        Ok(match instruction {
            I::AConstNull => Value::Reference(None),
            I::IConst(value) => Value::Int(value),
            I::LConst(value) => Value::Long(value),
            I::FConst(value) => Value::Float(value),
            I::DConst(value) => Value::Double(value),
            I::Ldc(index) | I::Ldc2(index) => match self.pool.get(index).unwrap() {
                Constant::Integer(value) => Value::Int(value),
                Constant::Long(value) => Value::Long(value),
                Constant::Float(value) => Value::Float(value),
                Constant::Double(value) => Value::Double(value),
                other => panic!("{other:?} is not generated"),
            },
            I::Load { index, .. } => self.locals[usize::from(index)].clone(),
            I::Arithmetic { op, .. } => {
                let right = self.pop();
                let left = self.pop();
                numbers::arithmetic(op, left, right)?
            }
            I::Compare(op) => {
                let right = self.pop();
                let left = self.pop();
                numbers::compare(op, left, right)
            }
            I::Neg(_) => numbers::negate(self.pop()),
            I::Convert { to, .. } => numbers::convert(self.pop(), to),
            I::I2B => self.pop().narrowed("B"),
            I::I2C => self.pop().narrowed("C"),
            I::I2S => self.pop().narrowed("S"),
            I::ArrayLoad(_) => {
                let (array, index) = self.element()?;
                array.get(&index, &array.class[1..])
            }
            I::New(class) => new(self.class_name(class), 0),
            I::NewArray(element) => {
                let (_, descriptor) = STORAGE.iter().find(|storage| storage.0 == element).unwrap();
                new(format!("[{descriptor}"), self.pop().int())
            }
            I::ANewArray(class) => new(format!("[L{};", self.class_name(class)), self.pop().int()),
            // Such an array is only garbage.
            I::MultiANewArray { class, dimensions } => {
                self.stack.truncate(self.stack.len() - usize::from(dimensions));
                new(self.class_name(class), 0)
            }
            I::CheckCast(class) => match self.pop().reference() {
                Some(object) if !object.is_instance_of(&self.class_name(class)) => return throw("ClassCast"),
                object => Value::Reference(object),
            },
            I::InstanceOf(class) => {
                let object = self.pop().reference();
                Value::Int(object.is_some_and(|object| object.is_instance_of(&self.class_name(class))).into())
            }
            _ => panic!("{instruction:?} is not generated"),
        })
    }

    fn shuffle(&mut self, op: StackOp) {
        // How many slots are taken, and which of them are put back, from the lowest.
        let (taken, put): (usize, &[usize]) = match op {
            StackOp::Pop => (1, &[]),
            StackOp::Pop2 => (2, &[]),
            StackOp::Dup => (1, &[0, 0]),
            StackOp::DupX1 => (2, &[1, 0, 1]),
            StackOp::DupX2 => (3, &[2, 0, 1, 2]),
            StackOp::Dup2 => (2, &[0, 1, 0, 1]),
            StackOp::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            StackOp::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            StackOp::Swap => (2, &[1, 0]),
        };
        let slots = self.stack.split_off(self.stack.len() - taken);
        self.stack.extend(put.iter().map(|&slot| slots[slot].clone()));
    }

    fn holds(&mut self, condition: Condition) -> bool {
        let top = self.pop();
        match condition {
            Condition::Zero(relation) => numbers::holds(relation, top.int(), 0),
            Condition::Ints(relation) => numbers::holds(relation, self.pop().int(), top.int()),
            Condition::Null => top.reference().is_none(),
            Condition::NonNull => top.reference().is_some(),
            Condition::Same | Condition::NotSame => {
                let left = self.pop().reference();
                let right = top.reference();
                (left.as_ref().map(Rc::as_ptr) == right.as_ref().map(Rc::as_ptr))
                    == (condition == Condition::Same)
            }
        }
    }

    /// Pops an array and an index, and gives the element's key.
    fn element(&mut self) -> Outcome<(Rc<Object>, String)> {
        let index = self.pop().int();
        let array = self.pop().object()?;
        if !(0..array.length).contains(&index) {
            return throw("ArrayIndexOutOfBounds");
        }
        Ok((array, index.to_string()))
    }

    fn field(&mut self, op: FieldOp, index: MemberIndex) -> Outcome<()> {
        let field = self.pool.member_ref(index).unwrap();
        let descriptor = field.descriptor.to_string();
        let key = format!("{}:{descriptor}", field.name);
        let stored = op.is_put().then(|| self.pop());
        let object = if op.is_static() { None } else { Some(self.pop().object()?) };
        let holder = object.as_deref().unwrap_or(&self.oracle.statics);
        match stored {
            Some(value) => holder.set(key, &descriptor, value),
            None => self.push(holder.get(&key, &descriptor)),
        }
        Ok(())
    }
}

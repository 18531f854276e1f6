//! The body of a traced method, put into words.

use bromo_classfile::attribute::{BootstrapMethods, LocalVariableTable};
use bromo_classfile::{
    ArithmeticOp, ArrayKind, Code, Condition, Constant, ConstantIndex, DynamicIndex, FieldOp, FieldType,
    Instruction, InvokeKind, Kind, Opcode, Pool, Relation, Result, StackOp,
};
use bromo_runtime::{ClassRef, MethodRef};

use super::model::{self, Body, Handler, SourceId, Variable};
use super::names;

/// `version` is the version of the method's class that runs.
pub fn body(method: MethodRef, version: ClassRef, source: Option<SourceId>) -> Option<Body> {
    let (code, pool) = (version.method(method.index()).code().ok()??, version.pool());
    let listing = Listing { class: version, pool, variables: variables(&code, pool) };
    // An instruction that cannot be decoded keeps the method from running.
    let instructions = code.instructions().flatten().map(|(pc, instruction)| {
        let next = code.instruction_at(pc).map_or(pc, |(_, next)| next);
        // One that cannot be reached may name any constant.
        let (operand, meaning) = listing.words(instruction, pc, next).unwrap_or_default();
        let is_wide = Opcode(code.code[pc as usize]) == Opcode::WIDE;
        let opcode = Opcode(code.code[pc as usize + usize::from(is_wide)]);
        model::Instruction {
            pc: pc as u16,
            line: method.line_number(pc as u16),
            op: format!("{}{opcode}", if is_wide { "wide " } else { "" }),
            operand: if repeats_opcode(instruction, next - pc) {
                operand.split_once(' ').map_or("", |(_, name)| name).to_owned()
            } else {
                operand
            },
            meaning,
            pops: instruction.stack_effect(pool).map_or(0, |(pops, _)| pops),
            stores: match instruction {
                Instruction::Store { index, .. } | Instruction::Iinc { index, .. } => Some(index),
                _ => None,
            },
            reference: listing.reference(instruction).ok().flatten(),
            returns: matches!(instruction, Instruction::Return(_)),
            successors: instruction.targets().chain(instruction.falls_through().then_some(next)).collect(),
        }
    });
    let handlers = code.handlers.to_vec().into_iter().map(|row| Handler {
        start: row.start_pc,
        end: row.end_pc,
        target: row.handler_pc,
        catches: row.catch_type.and_then(|class| pool.class_name(class).ok()).map(names::class),
    });
    Some(Body {
        source,
        argument_slots: method.argument_slots(),
        max_locals: code.max_locals,
        max_stack: code.max_stack,
        code: instructions.collect(),
        handlers: handlers.collect(),
        variables: listing.variables,
    })
}

/// Whether the number that begins the operand is part of the opcode, as in `iload_1`.
fn repeats_opcode(instruction: Instruction, length: u32) -> bool {
    length == 1
        && matches!(
            instruction,
            Instruction::Load { .. } | Instruction::Store { .. } | Instruction::IConst(_)
        )
}

fn variables(code: &Code, pool: Pool) -> Vec<Variable> {
    let rows = code.attributes.get_all::<LocalVariableTable>().flatten().flat_map(|table| table.0);
    let variable = |row: bromo_classfile::attribute::LocalVariable| -> Result<_> {
        Ok(Variable {
            slot: row.index,
            name: pool.utf8(row.name)?.to_string(),
            ty: names::field_type(FieldType::parse(pool.utf8(row.descriptor)?)?),
            start: row.start_pc.into(),
            end: u32::from(row.start_pc) + u32::from(row.length),
        })
    };
    let mut variables: Vec<_> = rows.flat_map(variable).collect();
    variables.sort_by_key(|variable| variable.start);
    variables
}

struct Listing {
    class: ClassRef,
    pool: Pool<'static>,
    variables: Vec<Variable>,
}

impl Listing {
    /// The operand, and what the instruction does.
    fn words(&self, instruction: Instruction, pc: u32, next: u32) -> Result<(String, String)> {
        use Instruction as I;
        let class = |index| self.pool.class_name(index).map(names::class);
        let plain = |meaning: &str| (String::new(), meaning.to_owned());
        let about = |operand: String, meaning: &str| {
            let meaning = meaning.replace("{}", &operand);
            (operand, meaning)
        };
        // A variable's scope begins behind its first store, and may end with its last.
        let local = |slot: u16, places: &[u32]| {
            let variable = places.iter().find_map(|&pc| Variable::find(&self.variables, slot, pc));
            variable.map_or(slot.to_string(), |variable| format!("{slot} ({})", variable.name))
        };
        Ok(match instruction {
            I::Nop => plain("Does nothing."),
            I::AConstNull => plain("Pushes null."),
            I::IConst(value) => about(value.to_string(), "Pushes the int {}."),
            I::LConst(value) => plain(&format!("Pushes the long {value}, which takes two slots.")),
            I::FConst(value) => plain(&format!("Pushes the float {value:?}.")),
            I::DConst(value) => plain(&format!("Pushes the double {value:?}, which takes two slots.")),
            I::Ldc(index) => about(self.constant(index)?, "Pushes the constant {}."),
            I::Ldc2(index) => about(self.constant(index)?, "Pushes the constant {}, which takes two slots."),
            I::Load { index, .. } => about(local(index, &[pc]), "Pushes local {}."),
            I::Store { index, .. } => about(local(index, &[next, pc]), "Pops a value into local {}."),
            I::Iinc { index, delta } => {
                let local = local(index, &[pc]);
                (format!("{local}, {delta}"), format!("Adds {delta} to local {local}."))
            }
            I::ArrayLoad(_) => plain("Pops an array and an index, and pushes that element."),
            I::ArrayStore(_) => plain("Pops an array, an index and a value, and stores that element."),
            I::Stack(StackOp::Pop) => plain("Drops the top slot."),
            I::Stack(StackOp::Pop2) => plain("Drops the top two slots."),
            I::Stack(StackOp::Dup) => plain("Pushes a copy of the top slot."),
            I::Stack(StackOp::Dup2) => plain("Pushes a copy of the top two slots."),
            I::Stack(StackOp::Swap) => plain("Swaps the top two slots."),
            I::Stack(StackOp::DupX1 | StackOp::DupX2) => {
                plain("Inserts a copy of the top slot further down.")
            }
            I::Stack(StackOp::Dup2X1 | StackOp::Dup2X2) => {
                plain("Inserts a copy of the top two slots further down.")
            }
            I::Arithmetic { op, kind } => {
                plain(&format!("Pops a and b, and pushes the {} a {} b.", kind_name(kind), operator(op)))
            }
            I::Neg(kind) => plain(&format!("Negates the {} on top.", kind_name(kind))),
            I::Convert { from, to } => {
                plain(&format!("Converts the {} on top to {}.", kind_name(from), kind_name(to)))
            }
            I::I2B => plain("Narrows the int on top to byte."),
            I::I2C => plain("Narrows the int on top to char."),
            I::I2S => plain("Narrows the int on top to short."),
            I::Compare(_) => plain("Pops a and b, and pushes -1, 0 or 1 for a < b, a == b or a > b."),
            I::Branch { condition, target } => {
                let (operands, test) = match condition {
                    Condition::Zero(relation) => ("a", format!("a {} 0", comparison(relation))),
                    Condition::Ints(relation) => ("a and b", format!("a {} b", comparison(relation))),
                    Condition::Same => ("a and b", "a == b".into()),
                    Condition::NotSame => ("a and b", "a != b".into()),
                    Condition::Null => ("a", "a == null".into()),
                    Condition::NonNull => ("a", "a != null".into()),
                };
                (target.to_string(), format!("Pops {operands}, and jumps to {target} if {test}."))
            }
            I::Goto(target) => about(target.to_string(), "Jumps to {}."),
            I::Jsr(target) => about(target.to_string(), "Pushes a return address, and jumps to {}."),
            I::Ret(index) => about(index.to_string(), "Jumps to the return address in local {}."),
            I::TableSwitch(switch) | I::LookupSwitch(switch) => {
                let cases: String =
                    switch.cases().map(|(key, target)| format!("{key}: {target}, ")).collect();
                about(format!("{cases}default: {}", switch.default()), "Pops an int, and jumps to its case.")
            }
            I::Return(None) => plain("Pops this frame."),
            I::Return(Some(_)) => {
                plain("Pops this frame, and pushes its result on the caller's operand stack.")
            }
            I::Field { op, index } => {
                let field = self.pool.member_ref(index)?;
                let meaning = match op {
                    FieldOp::GetStatic => "Pushes the static field {}.",
                    FieldOp::PutStatic => "Pops a value into the static field {}.",
                    FieldOp::GetField => "Pops an object, and pushes its field {}.",
                    FieldOp::PutField => "Pops an object and a value, and stores the field {}.",
                };
                about(format!("{}.{}", names::class(field.class_name), field.name), meaning)
            }
            I::Invoke { kind, index, .. } => {
                let method = self.pool.member_ref(index)?;
                let meaning = match kind {
                    InvokeKind::Static => "Calls a static method.",
                    InvokeKind::Special => "Calls a method that does not depend on the receiver's class.",
                    InvokeKind::Virtual => "Calls the method that the receiver's class selects.",
                    InvokeKind::Interface => {
                        "Calls the method that the receiver's class selects for the interface's."
                    }
                };
                let signature = names::signature(method.name, method.descriptor);
                about(format!("{}.{signature}", names::class(method.class_name)), meaning)
            }
            I::InvokeDynamic(index) => {
                let site = self.pool.invoke_dynamic(index)?;
                let bootstrap =
                    self.bootstrap(site.bootstrap_method).unwrap_or("its bootstrap method".into());
                (
                    names::signature(site.name, site.descriptor),
                    format!("Calls what {bootstrap} links to this site."),
                )
            }
            I::New(index) => about(class(index)?, "Pushes a new {}, on which no constructor has run."),
            I::NewArray(element) => about(element_name(element), "Pops a length, and pushes a new {}[]."),
            I::ANewArray(index) => about(class(index)?, "Pops a length, and pushes a new {}[]."),
            I::MultiANewArray { class: index, .. } => {
                about(class(index)?, "Pops the lengths, and pushes a new {}.")
            }
            I::ArrayLength => plain("Pops an array, and pushes its length."),
            I::AThrow => plain("Pops an exception, and throws it."),
            I::CheckCast(index) => {
                about(class(index)?, "Throws unless the reference on top is null or of type {}.")
            }
            I::InstanceOf(index) => {
                about(class(index)?, "Pops a reference, and pushes 1 if it is of type {}, or else 0.")
            }
            I::MonitorEnter => plain("Pops an object, and enters its monitor."),
            I::MonitorExit => plain("Pops an object, and leaves its monitor."),
        })
    }

    fn reference(&self, instruction: Instruction) -> Result<Option<String>> {
        Ok(match instruction {
            Instruction::Invoke { index, .. } => {
                let method = self.pool.member_ref(index)?;
                Some(format!("#{} {}.{}:{}", index.0, method.class_name, method.name, method.descriptor))
            }
            Instruction::InvokeDynamic(index) => {
                let site = self.pool.invoke_dynamic(index)?;
                Some(format!("#{} {}:{}", index.0, site.name, site.descriptor))
            }
            _ => None,
        })
    }

    fn bootstrap(&self, position: u16) -> Option<String> {
        let BootstrapMethods(methods) = self.class.attributes().get().ok()??;
        self.constant(methods.get(usize::from(position))?.method.into()).ok()
    }

    fn constant(&self, index: ConstantIndex) -> Result<String> {
        let pool = self.pool;
        Ok(match pool.get(index)? {
            Constant::Integer(value) => value.to_string(),
            Constant::Long(value) => value.to_string(),
            Constant::Float(value) => names::real(value),
            Constant::Double(value) => names::real(value),
            Constant::String(text) => names::literal('"', &pool.utf8(text)?.utf16().collect::<Vec<_>>()),
            Constant::Class(name) => names::class(pool.utf8(name)?) + ".class",
            Constant::MethodType(descriptor) => pool.utf8(descriptor)?.to_string(),
            Constant::MethodHandle { member, .. } => {
                let member = pool.member_ref(member)?;
                format!("{}.{}", names::class(member.class_name), member.name)
            }
            _ => pool.dynamic(DynamicIndex(index.0))?.name.to_string(),
        })
    }
}

fn kind_name(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}

fn element_name(element: ArrayKind) -> String {
    format!("{element:?}").to_lowercase()
}

fn operator(op: ArithmeticOp) -> &'static str {
    match op {
        ArithmeticOp::Add => "+",
        ArithmeticOp::Sub => "-",
        ArithmeticOp::Mul => "*",
        ArithmeticOp::Div => "/",
        ArithmeticOp::Rem => "%",
        ArithmeticOp::Shl => "<<",
        ArithmeticOp::Shr => ">>",
        ArithmeticOp::Ushr => ">>>",
        ArithmeticOp::And => "&",
        ArithmeticOp::Or => "|",
        ArithmeticOp::Xor => "^",
    }
}

fn comparison(relation: Relation) -> &'static str {
    match relation {
        Relation::Eq => "==",
        Relation::Ne => "!=",
        Relation::Lt => "<",
        Relation::Ge => ">=",
        Relation::Gt => ">",
        Relation::Le => "<=",
    }
}

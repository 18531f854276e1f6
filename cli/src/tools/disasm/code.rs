//! A method's instructions and handlers.

use bromo_classfile::{
    Attributes, Code, ConstantIndex, Handler, Instruction, InvokeKind, Method, MethodDescriptor, Opcode,
    Switch,
};
use bromo_linker::verify::{Frame, Type};

use super::constants::{text, value};
use super::listing::Listing;
use crate::tools::output::{BAD, GOOD, NOTABLE};

const OPERAND_COLUMN: usize = 20;

impl Listing<'_> {
    pub fn code(&mut self, method: &Method, code: &Code<Attributes>, frames: &[Frame]) {
        let descriptor = MethodDescriptor::parse(text(self.pool, method.descriptor));
        let arguments =
            descriptor.map_or(0, |parsed| parsed.parameters().len()) + usize::from(!method.flags.is_static());
        self.line(4, "Code:");
        self.line(
            6,
            format_args!("stack={}, locals={}, args_size={arguments}", code.max_stack, code.max_locals),
        );

        let mut instructions = code.instructions();
        let mut frames = frames.iter().peekable();
        let mut locals = None;
        while let Some(decoded) = instructions.next() {
            let (pc, instruction) = match decoded {
                Ok(decoded) => decoded,
                Err(error) => {
                    self.line(6, "").styled(BAD, error);
                    break;
                }
            };
            if let Some(frame) = frames.next_if(|frame| frame.offset == pc) {
                self.line(12, "").styled(GOOD, format_args!("stack: [{}]", types(&frame.stack)));
                if locals.replace(&frame.locals) != Some(&frame.locals) {
                    self.styled(GOOD, format_args!("  locals: [{}]", types(&frame.locals)));
                }
            }
            self.instruction(pc, &code.code[pc as usize..instructions.pc() as usize], instruction);
        }
        if !code.handlers.is_empty() {
            self.line(6, "Exception table:").line(9, "from    to  target type");
        }
        for Handler { start_pc, end_pc, handler_pc, catch_type } in &code.handlers {
            let pool = self.pool;
            self.line(9, format_args!("{start_pc:5} {end_pc:5} {handler_pc:5}   "));
            match catch_type {
                Some(class) => self.put("Class ").put(value(pool, class)),
                None => self.put("any"),
            };
        }
        self.attributes(6, &code.attributes);
    }

    fn instruction(&mut self, pc: u32, bytes: &[u8], instruction: Instruction) {
        use Instruction::*;
        self.line(6, format_args!("{pc:4}: "));
        match Opcode(bytes[0]) {
            Opcode::WIDE => self.styled(NOTABLE, format_args!("{}_w", Opcode(bytes[1]))),
            opcode => self.styled(NOTABLE, opcode),
        };
        if bytes.len() == 1 {
            return;
        }
        self.tab(OPERAND_COLUMN);
        match instruction {
            Ldc(index) | Ldc2(index) => self.constant_operand(index, None),
            Invoke { kind: InvokeKind::Interface, index, count } => {
                self.constant_operand(index.into(), Some(count))
            }
            Field { index, .. } | Invoke { index, .. } => self.constant_operand(index.into(), None),
            InvokeDynamic(index) => self.constant_operand(index.into(), Some(0)),
            New(class) | ANewArray(class) | CheckCast(class) | InstanceOf(class) => {
                self.constant_operand(class.into(), None)
            }
            MultiANewArray { class, dimensions } => self.constant_operand(class.into(), Some(dimensions)),
            IConst(number) => self.put(number),
            Load { index, .. } | Store { index, .. } | Ret(index) => self.put(index),
            Iinc { index, delta } => self.put(format_args!("{index}, {delta}")),
            Branch { target, .. } | Goto(target) | Jsr(target) => self.put(target),
            NewArray(kind) => self.put(format!("{kind:?}").to_lowercase()),
            TableSwitch(switch) => {
                let [low, high] = [switch.cases().next(), switch.cases().next_back()]
                    .map(|case| case.unwrap_or_default().0);
                self.put(format_args!("{{ // {low} to {high}")).cases(switch)
            }
            LookupSwitch(switch) => self.put("{ // ").put(switch.cases().len()).cases(switch),
            _ => self,
        };
    }

    fn constant_operand(&mut self, index: ConstantIndex, count: Option<u8>) -> &mut Self {
        self.put(index);
        if let Some(count) = count {
            self.put(",  ").put(count);
        }
        self.comment(self.described(index))
    }

    fn cases(&mut self, switch: Switch) -> &mut Self {
        for (key, target) in switch.cases() {
            self.line(12, format_args!("{key:12}: {target}"));
        }
        self.line(17, "default: ").put(switch.default()).line(12, "}")
    }
}

/// One item for each slot, so that the locals can be counted.
fn types(slots: &[Type]) -> String {
    let used = slots.iter().rposition(|slot| *slot != Type::Top).map_or(0, |last| last + 1);
    let name = |slot: &Type| if *slot == Type::SecondHalf { "_".into() } else { slot.to_string() };
    slots[..used].iter().map(name).collect::<Vec<_>>().join(", ")
}

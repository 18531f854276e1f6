//! For the tests of the stages: a made-up machine with few registers, and a builder of LIR.

use std::sync::OnceLock;

use bromo_classfile::{ClassBuilder, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::heap::StoreFacts;
use bromo_runtime::stack::{Position, Slot};
use bromo_runtime::testing;

use super::lir::*;
use super::target::{Class, Input, Register, RegisterFile, RegisterSet, Signature, Target};
use crate::code::sites::{Action, ShapeRef, Trap};

const SCRATCH: Register = Register(7);

/// Five general registers and three floating ones.
pub const REGISTERS: RegisterFile = RegisterFile {
    general: RegisterSet(0x1f),
    floating: RegisterSet(0x700),
    cycle_breaker: Register(6),
    changed_by_memory_moves: RegisterSet(1 << SCRATCH.0),
    saved_at: |register| -Slot::SIZE * (i32::from(register.0) + 2),
};

/// Its immediates have one byte, and each arithmetic operation has another kind of constraint.
pub static TARGET: Target = Target {
    registers: REGISTERS,
    signature,
    fits_immediate: |number| i8::try_from(number).is_ok(),
    has_immediate_form: |op| op == Int::Add || op.is_shift(),
    can_fold_load: |order| order == Order::Relaxed,
    method_register: Register(3),
};

fn signature(op: Op) -> Signature {
    let register = Input::new(Constraint::Register(Class::General));
    let floating = Input::new(Constraint::Register(Class::Floating));
    let or_memory = Input::new(Constraint::RegisterOrMemory(Class::General));
    let fixed = |number| Input::new(Constraint::Fixed(Register(number)));
    match op {
        Op::Int(Int::Add) => Signature::new(&[or_memory; 2], Definition::PreferablySame),
        Op::Int(Int::Sub) => Signature::new(&[Input::ANYWHERE, or_memory], Definition::SameAs(0)),
        Op::Int(Int::Mul) => Signature::new(&[or_memory; 2], Definition::SameAsEither(0, 1)),
        Op::Int(Int::Min) => {
            Signature { temporaries: &[Class::General], ..Signature::new(&[register; 2], Definition::Early) }
        }
        Op::Divide { .. } => Signature {
            clobbers: RegisterSet(1 << 2),
            ..Signature::new(&[fixed(1), Input::ANYWHERE], Definition::Fixed(Register(0)))
        },
        Op::Float(_) => Signature::new(
            &[floating, Input::new(Constraint::RegisterOrMemory(Class::Floating))],
            Definition::Late,
        ),
        Op::Lanes(..) => Signature::new(&[floating; 2], Definition::Late),
        Op::Branch(_) | Op::Guard(..) | Op::Indicate(..) => {
            Signature::new(&[or_memory, or_memory.or_immediate()], Definition::Late)
        }
        Op::New(_) => Signature::new(&[], Definition::Early),
        Op::Call | Op::CallRuntime => Signature::new(&[], Definition::Fixed(SCRATCH)),
        Op::CallLeaf(_) => Signature::new(&[fixed(1), fixed(0)], Definition::Fixed(Register(0))),
        Op::Return => Signature::new(&[fixed(SCRATCH.0)], Definition::Late),
        _ => Signature::new(&[register; 4], Definition::Late),
    }
}

/// A method's body and its class, for frame states and allocations.
pub fn sample() -> (&'static Code, ShapeRef) {
    static CODE: OnceLock<&'static Code> = OnceLock::new();
    let code = *CODE.get_or_init(|| {
        let t = testing::attach(testing::runtime(&Interpreter));
        let mut class = ClassBuilder::new(49, "T");
        class.method(MethodFlags::STATIC, "m", "()V", |code| {
            code.op(Opcode::RETURN);
        });
        let class = testing::define(&t, &[class.build().unwrap()])[0];
        testing::method(&t, class, "m").decode().unwrap()
    });
    (code, ShapeRef(code.method().class().shape()))
}

/// Adds to its last block. It gives each instruction the constraints of the target's signature.
pub struct Builder {
    target: &'static Target,
    pub function: Function,
    parameters: i32,
    open_loops: Vec<LoopId>,
}

impl Builder {
    pub fn new() -> Builder {
        Builder::for_target(&TARGET)
    }

    pub fn for_target(target: &'static Target) -> Builder {
        let mut builder =
            Builder { target, function: Function::new(Slot::LINK), parameters: 0, open_loops: Vec::new() };
        builder.begin(&[], 1.0);
        builder
    }

    pub fn current(&self) -> BlockId {
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    pub fn frequency(&self) -> f32 {
        self.function[self.current()].frequency
    }

    pub fn begin(&mut self, predecessors: &[BlockId], frequency: f32) -> BlockId {
        let start = self.function.instructions.len() as u32;
        self.function.blocks.push(Block {
            phis: Vec::new(),
            instructions: start..start,
            predecessors: predecessors.into(),
            successors: Default::default(),
            frequency,
            innermost_loop: self.open_loops.last().copied(),
        });
        let block = self.current();
        for from in predecessors {
            self.function.blocks[from.index()].successors.push(block);
        }
        for its in &self.open_loops {
            self.function.loops[its.index()].blocks.push(block);
        }
        block
    }

    pub fn parameter(&mut self, kind: Kind) -> VReg {
        self.parameters += 1;
        self.function.add_value(
            kind,
            Class::General,
            Origin::Parameter(Slot::RETURN_ADDRESS.next(-self.parameters)),
        )
    }

    pub fn word_parameter(&mut self) -> VReg {
        self.parameter(Kind::Word)
    }

    pub fn constant(&mut self, kind: Kind, constant: Constant) -> VReg {
        self.function.add_value(kind, Class::General, Origin::Constant(constant))
    }

    pub fn phi(&mut self, inputs: &[VReg]) -> VReg {
        let (block, Value { kind, class, .. }) = (self.current(), self.function[inputs[0]]);
        let result =
            self.function.add_value(kind, class, Origin::Phi(block, self.function[block].phis.len() as u32));
        self.function.blocks[block.index()].phis.push(Phi { result, inputs: inputs.into() });
        result
    }

    /// Adds an instruction without a result.
    pub fn effect(&mut self, op: Op, address: Option<Address<VReg>>, values: &[VReg]) -> &mut Instruction {
        let Signature { inputs: accepted, temporaries, clobbers, .. } = (self.target.signature)(op);
        let constraints =
            accepted.iter().map(|input| input.constraint).chain(std::iter::repeat(Constraint::Anywhere));
        let values =
            values.iter().zip(constraints).map(|(&value, constraint)| Operand::Value(value, constraint));
        let inputs = address.map(Operand::Address).into_iter().chain(values).collect();
        self.function.instructions.push(Instruction {
            op,
            inputs,
            result: None,
            temporaries,
            clobbers,
            site: None,
            point: Default::default(),
        });
        self.function.blocks.last_mut().unwrap().instructions.end += 1;
        self.last()
    }

    pub fn last(&mut self) -> &mut Instruction {
        self.function.instructions.last_mut().unwrap()
    }

    /// Gives the last instruction a result.
    pub fn result(&mut self, kind: Kind, class: Class) -> VReg {
        let result = self.function.add_value(kind, class, Origin::Computed);
        let definition = (self.target.signature)(self.last().op).result;
        self.last().result = Some((result, definition));
        result
    }

    /// Gives the last instruction a site, whose frame has these slots.
    pub fn site(&mut self, action: Action, slots: &[VReg]) {
        let state = StateId(self.function.states.len() as u32);
        let position = Position { code: sample().0, index: InsnIndex::ENTER, caller: None };
        self.function.states.push(FrameState {
            position,
            slots: slots.into(),
            caller: None,
            virtual_objects: Box::default(),
        });
        self.last().site = Some(Site { action, state });
    }

    pub fn word(&mut self, op: Op, inputs: &[VReg]) -> VReg {
        self.effect(op, None, inputs);
        self.result(Kind::Word, Class::General)
    }

    pub fn add(&mut self, a: VReg, b: VReg) -> VReg {
        self.word(Op::Int(Int::Add), &[a, b])
    }

    pub fn consume(&mut self, value: VReg) {
        self.effect(Op::Consume, None, &[value]);
    }

    pub fn poll(&mut self, slots: &[VReg]) {
        self.effect(Op::Poll, None, &[]);
        self.site(Action::Poll, slots);
    }

    pub fn guard(&mut self, value: VReg, slots: &[VReg]) {
        self.effect(Op::Guard(Test::Compare(Relation::Equal), true), None, &[value, value]);
        self.site(Action::Exit(Trap::Rare), slots);
    }

    pub fn new_object(&mut self, slots: &[VReg]) -> VReg {
        let (_, shape) = sample();
        self.effect(Op::New(shape), None, &[]);
        self.site(Action::New(shape), slots);
        self.result(Kind::Ref, Class::General)
    }

    pub fn store_reference(&mut self, address: Address<VReg>, value: VReg, facts: StoreFacts) {
        self.effect(Op::StoreReference(facts, Order::Release), Some(address), &[value]);
    }

    /// Each argument takes one slot.
    pub fn call(&mut self, arguments: &[VReg], slots: &[VReg]) {
        let method = self.constant(Kind::Wide, Constant::Bits(sample().0.method().to_bits() as i64));
        let method = Operand::Value(method, Constraint::Fixed(self.target.method_register));
        let numbers = (0..arguments.len() as u16).rev();
        let arguments = arguments
            .iter()
            .zip(numbers)
            .map(|(&value, number)| Operand::Value(value, Constraint::Argument(number)));
        self.effect(Op::Call, None, &[]).inputs = arguments.chain([method]).collect();
        self.site(Action::Call, slots);
    }

    /// These two give the block that they end.
    pub fn goto(&mut self) -> BlockId {
        self.effect(Op::Goto, None, &[]);
        self.current()
    }

    pub fn branch(&mut self, value: VReg) -> BlockId {
        self.effect(Op::Branch(Test::Compare(Relation::Less)), None, &[value, value]);
        self.current()
    }

    /// A loop with a phi for each initial value, which tests the first. The body gives their next values.
    pub fn repeat(
        &mut self,
        turns: f32,
        initial: &[VReg],
        body: impl FnOnce(&mut Builder, &[VReg]) -> Vec<VReg>,
    ) -> Vec<VReg> {
        let frequency = self.frequency();
        let entry = self.goto();
        self.open_loops.push(LoopId(self.function.loops.len() as u32));
        self.function.loops.push(Loop { blocks: Vec::new() });
        let header = self.begin(&[entry], frequency * (turns + 1.0));
        let phis: Vec<VReg> = initial.iter().map(|&value| self.phi(&[value])).collect();
        self.branch(phis[0]);
        self.begin(&[header], frequency * turns);
        let next = body(self, &phis);
        let latch = self.goto();
        self.function.blocks[latch.index()].successors.push(header);
        self.function.blocks[header.index()].predecessors.push(latch);
        for (phi, value) in self.function.blocks[header.index()].phis.iter_mut().zip(next) {
            phi.inputs.push(value);
        }
        self.open_loops.pop();
        self.begin(&[header], frequency);
        phis
    }

    pub fn finish(mut self, result: &[VReg]) -> Function {
        self.effect(Op::Return, None, result);
        self.function
    }

    /// What the checkers' tests spoil: a loop that exchanges two numbers, polls and stores into an array, and then a call.
    /// The array is the first parameter.
    pub fn loop_and_call(mut self) -> Function {
        let [array, object, a, b] =
            [Kind::Ref, Kind::Ref, Kind::Word, Kind::Word].map(|kind| self.parameter(kind));
        self.effect(Op::AddressOf, Some(Address::Field { object: array, offset: 0 }), &[]);
        let pointer = self.result(Kind::Pointer, Class::General);
        let phis = self.repeat(9.0, &[a, b], |builder, phis| {
            builder.poll(&[object, phis[0]]);
            let element = Address::Element { array: pointer, index: phis[0], shift: 2, offset: 16 };
            builder.store_reference(element, object, StoreFacts::default());
            vec![phis[1], phis[0]]
        });
        let difference = self.word(Op::Int(Int::Sub), &phis);
        self.call(&[object, object, phis[0], phis[1]], &[object, difference]);
        self.finish(&[difference])
    }
}

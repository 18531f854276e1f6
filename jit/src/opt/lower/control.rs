//! The users of tests, what has a site, and the ends of blocks.

use bromo_runtime::heap::Barrier;
use smallvec::SmallVec;

use super::{Lowering, block_id};
use crate::backend::lir::{self, Address, Constant, Constraint, Definition, Operand, Origin, Relation};
use crate::backend::target::Class;
use crate::code::sites::{Action, ShapeRef, Trap};
use crate::opt::ir::{Args, BlockId, Cases, Value};
use crate::opt::op::{Callee, Kind, Op, Test};

/// A switch with fewer cases has no table.
const FEWEST_TABLE_CASES: usize = 5;
/// Nor has one whose table would have more entries than this for each case.
const MOST_ENTRIES_PER_CASE: i64 = 8;
/// A case that is this frequent is tested for first.
const LIKELY: f32 = 0.6;

impl Lowering<'_> {
    /// A test as its user has it, with its inputs. An immediate comes second.
    fn test(&self, test: Value) -> (lir::Test, Args) {
        let Op::Test(op) = self.graph[test].op else { unreachable!("{test:?} is not a test") };
        let mut args = self.graph[test].args.clone();
        let mut compare = |relation: Relation| {
            if self.immediate(args[0]).is_some() && self.immediate(args[1]).is_none() {
                args.swap(0, 1);
                return lir::Test::Compare(relation.mirrored());
            }
            lir::Test::Compare(relation)
        };
        let test = match op {
            Test::Equal => compare(Relation::Equal),
            Test::Less => compare(Relation::Less),
            Test::Below => compare(Relation::Below),
            Test::Disjoint => lir::Test::Disjoint,
            Test::FloatEqual => lir::Test::FloatEqual,
            Test::FloatLess => lir::Test::FloatLess,
            Test::FloatAtMost => lir::Test::FloatAtMost,
            Test::Is { shape, exact, null } => lir::Test::Is { shape, exact, null },
            Test::Subtype => lir::Test::Subtype,
        };
        (test, args)
    }

    pub(super) fn select(&mut self, test: Value, then: Value, otherwise: Value) {
        let (test, mut args) = self.test(test);
        match (self.graph.constant(then), self.graph.constant(otherwise)) {
            (Some(1), Some(0)) => self.emit(lir::Op::Indicate(test, true), &args),
            (Some(0), Some(1)) => self.emit(lir::Op::Indicate(test, false), &args),
            _ => {
                // A copy for the result may come first, and would part a folded load from its null check.
                self.flush_load();
                let index_of_then = args.len() as u8;
                args.extend([then, otherwise]);
                let mut instruction = self.select_operands(self.node, lir::Op::Select(test), None, &args);
                // A constant can be made in the result's register.
                if let Some((_, definition @ Definition::SameAsEither(..))) = &mut instruction.result
                    && self.constant(then).is_some()
                {
                    *definition = Definition::SameAs(index_of_then);
                }
                self.push(instruction, None);
            }
        }
    }

    pub(super) fn assert(&mut self, test: Value, expected: bool) {
        let (test, args) = self.test(test);
        self.emit(lir::Op::Assert(test, expected), &args);
    }

    /// The object, if a test is whether that is null.
    fn compared_with_null(&self, test: Value) -> Option<Value> {
        let (Op::Test(Test::Equal), &[object, other]) = (self.graph[test].op, &*self.graph[test].args) else {
            return None;
        };
        (self.graph[object].kind == Kind::Ref && self.graph.constant(other) == Some(0)).then_some(object)
    }

    pub(super) fn guard(&mut self, test: Value, expected: bool, trap: Trap) {
        let frame = &self.graph[self.graph[self.node].state.expect("a guard has a state")];
        if !expected
            && trap == Trap::Rare
            && let Some(object) = self.compared_with_null(test)
            && (self.context.allows_implicit_null_check)(frame.code, frame.index)
        {
            self.emit_with_site(lir::Op::NullCheck, &[object], Action::Exit(Trap::Null));
        } else {
            let (test, args) = self.test(test);
            self.emit_with_site(lir::Op::Guard(test, expected), &args, Action::Exit(trap));
        }
    }

    pub(super) fn stress(&mut self) {
        let counter = Address::Absolute(self.context.stress_counter.expect("stress has been asked for"));
        let instruction = self.select_operands(self.node, lir::Op::CountDown, Some(counter), &[]);
        self.push(instruction, Some(Action::Exit(Trap::Stress)));
    }

    /// In bytes, if that is known.
    fn size_of_array(&self, shape: ShapeRef, length: Value) -> Option<usize> {
        Some(shape.array_size(self.graph.constant(length)?.try_into().ok()?))
    }

    pub(super) fn with_slow_path(&mut self, op: Op, args: &[Value]) {
        let (lowered, action) = match (op, args) {
            (Op::New(shape), _) => (lir::Op::New(shape), Action::New(shape)),
            (Op::NewArray(shape), [_]) => (lir::Op::NewArray(shape), Action::NewArray(shape)),
            (Op::NewArray(shape), _) => (lir::Op::CallRuntime, Action::NewArray(shape)),
            (Op::Lock, _) => (lir::Op::Lock, Action::Lock),
            (Op::Unlock, _) => (lir::Op::Unlock, Action::Unlock),
            (Op::IdentityHash, _) => (lir::Op::IdentityHash, Action::IdentityHash),
            (Op::Poll, _) => (lir::Op::Poll, Action::Poll),
            _ => unreachable!("{op:?} has no slow path"),
        };
        self.emit_with_site(lowered, args, action);
        let size = match lowered {
            lir::Op::New(shape) => Some(shape.instance_size as usize),
            lir::Op::NewArray(shape) => self.size_of_array(shape, args[0]),
            _ => None,
        };
        if size.is_some_and(|size| size <= Barrier::LARGEST_NEW) {
            self.new_object = Some(self.node);
        }
    }

    /// The arguments are passed as the interpreter has them: the last ends at the frame's lowest slot, and a value of
    /// two slots lies in the upper one.
    pub(super) fn call(&mut self, callee: Option<Callee>, args: &[Value]) {
        let (method, args) = match (callee, args) {
            (Some(callee), _) => {
                let origin = Origin::Constant(Constant::Bits(callee.0.to_bits() as i64));
                (self.out.add_value(lir::Kind::Wide, Class::General, origin), args)
            }
            (None, [args @ .., method]) => (self.vreg(*method), args),
            (None, []) => unreachable!("a call has a method"),
        };
        let mut left: usize = args.iter().map(|&arg| self.graph[arg].kind.slots()).sum();
        let mut inputs = SmallVec::with_capacity(args.len() + 1);
        for &arg in args {
            inputs.push(Operand::Value(self.vreg(arg), Constraint::Argument(left as u16 - 1)));
            left -= self.graph[arg].kind.slots();
        }
        inputs.push(Operand::Value(method, Constraint::Fixed(self.context.target.method_register)));
        let call = self.select_operands(self.node, lir::Op::Call, None, &[]);
        self.push(lir::Instruction { inputs, ..call }, Some(Action::Call));
    }

    pub(super) fn end_block(&mut self, block: BlockId, op: Op, args: &[Value]) {
        match op {
            Op::Goto => self.emit(lir::Op::Goto, &[]),
            Op::If => {
                let (test, args) = self.test(args[0]);
                self.emit(lir::Op::Branch(test), &args);
            }
            Op::Switch(cases) => self.switch(block, &self.graph[cases], args[0]),
            Op::Return => self.emit(lir::Op::Return, args),
            Op::Throw => self.emit_with_site(lir::Op::CallRuntime, args, Action::Throw),
            Op::Exit(trap) => self.emit_with_site(lir::Op::CallRuntime, &[], Action::Exit(trap)),
            _ => unreachable!("{op:?} ends no block"),
        }
    }

    fn switch(&mut self, block: BlockId, cases: &Cases, key: Value) {
        let graph = self.graph;
        let successors = &graph[block].successors;
        let lowered = |&(key, successor): &(i32, u32)| (key, block_id(successors[successor as usize]));
        let is_likely = |&&(_, successor): &&(i32, u32)| {
            graph[successors[successor as usize]].frequency >= LIKELY * graph[block].frequency
        };
        let likely = match Vec::from_iter(cases.0.iter().filter(is_likely))[..] {
            [only] => Some(lowered(only)),
            _ => None,
        };
        let has_table = cases.0.len() >= FEWEST_TABLE_CASES && {
            let entries = i64::from(cases.0[cases.0.len() - 1].0) - i64::from(cases.0[0].0) + 1;
            entries <= MOST_ENTRIES_PER_CASE * cases.0.len() as i64
        };
        let id = lir::SwitchId(self.out.switches.len() as u32);
        let default = block_id(successors[successors.len() - 1]);
        self.out.switches.push(lir::Switch { cases: cases.0.iter().map(lowered).collect(), default, likely });
        self.emit(if has_table { lir::Op::TableSwitch(id) } else { lir::Op::LookupSwitch(id) }, &[key]);
    }
}

//! Code for one graph is checked as it is written, and then with one thing spoilt at a time.

use bromo_classfile::{ClassBuilder, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::stack::Slot;
use bromo_runtime::{Trust, testing};

use super::*;
use crate::arch::x64::asm::operands::{Base, GENERAL, Operand, Register};
use crate::backend::{Generated, generate};
use crate::code::sites::Source;
use crate::opt::constants::Constants;
use crate::opt::ir::{Node, State};
use crate::opt::op::{Access, Alias, Callee, Int, Test};
use crate::opt::stamp::Stamp;
use crate::{Jit, Options};

struct Sample {
    graph: Graph,
    code: &'static Code,
    block: BlockId,
}

impl Sample {
    fn floating(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.graph.add_node(Node::new(op, kind, args, Stamp::any(kind)))
    }

    fn add(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        let value = self.floating(op, kind, args);
        self.graph[value].block = Some(self.block);
        let block = &mut self.graph[self.block];
        if op == Op::Phi {
            block.phis.push(value)
        } else {
            block.nodes.push(value)
        }
        value
    }

    fn add_with_state(&mut self, op: Op, args: &[Value], slots: &[Value]) {
        let (code, index) = (self.code, InsnIndex::ENTER);
        let state = self.graph.add_state(State {
            code,
            index,
            slots: slots.into(),
            caller: None,
            removed: Vec::new(),
        });
        let node = self.add(op, Kind::Void, args);
        self.graph[node].state = Some(state);
    }

    /// A loop that exchanges two numbers, polls and stores into an array, and then a call.
    fn new(code: &'static Code) -> Sample {
        let mut s = Sample { graph: Graph::default(), code, block: BlockId(0) };
        let entry = s.graph.add_block(&[], 1.0);
        let [array, object, a, b] = [(0, Kind::Ref), (1, Kind::Ref), (2, Kind::Word), (3, Kind::Word)]
            .map(|(number, kind)| s.add(Op::Param(Slot::numbered(number, 4)), kind, &[]));
        let pointer = s.add(Op::Pointer, Kind::Pointer, &[array]);
        s.add(Op::Goto, Kind::Void, &[]);

        let header = s.graph.add_block(&[entry], 10.0);
        s.block = header;
        let [x, y] = [a, b].map(|first| s.add(Op::Phi, Kind::Word, &[first]));
        s.graph[x].args.push(y);
        s.graph[y].args.push(x);
        let test = s.floating(Op::Test(Test::Less), Kind::Test, &[x, y]);
        s.add(Op::If, Kind::Void, &[test]);

        s.block = s.graph.add_block(&[header], 9.0);
        s.add_with_state(Op::Poll, &[], &[object, x]);
        let width = Width::Reference;
        let access = Access {
            alias: Alias::Element(width),
            width,
            offset: 16,
            trust: Trust::Plain,
            declared: None,
            dimensions: 0,
        };
        s.add(Op::Store(access), Kind::Void, &[pointer, x, object]);
        s.add(Op::Goto, Kind::Void, &[]);
        s.graph[s.block].successors.push(header);
        s.graph[header].predecessors.push(s.block);

        s.block = s.graph.add_block(&[header], 1.0);
        let difference = s.add(Op::Int(Int::Sub), Kind::Word, &[x, y]);
        s.add_with_state(
            Op::Call(Some(Callee(code.method()))),
            &[object, object, x, y],
            &[object, difference],
        );
        s.add(Op::Return, Kind::Void, &[difference]);
        s
    }
}

/// Spoils the code in each of its ways, which are counted from zero until `spoil` says that there are no more.
/// Gives the checker's complaints.
fn complaints(spoil: impl Fn(&mut Program, &mut Sites, usize) -> Option<()>) -> Vec<String> {
    let runtime = testing::runtime(&Interpreter);
    let jit = Jit::start(runtime, Options { verify: true, ..Options::default() }).unwrap();
    let t = testing::attach(runtime);
    let mut class = ClassBuilder::new(49, "T");
    class.method(MethodFlags::STATIC, "m", "([Ljava/lang/Object;Ljava/lang/Object;II)V", |code| {
        code.op(Opcode::RETURN);
    });
    let class = testing::define(&t, &[class.build().unwrap()])[0];
    let Sample { graph, code, .. } = Sample::new(testing::method(&t, class, "m").decode().unwrap());
    let (namings, _) = Constants::default().into_cells(&t);
    let mut complaints = Vec::new();
    loop {
        let Generated { mut sites, program, .. } =
            generate(jit, &graph, &namings, code, InsnIndex::ENTER).unwrap();
        let mut program = program.unwrap();
        assert_eq!(check(&graph, &namings, jit.stubs(), &program, &sites), Ok(()));
        if spoil(&mut program, &mut sites, complaints.len()).is_none() {
            return complaints;
        }
        let verdict = check(&graph, &namings, jit.stubs(), &program, &sites);
        complaints.push(verdict.expect_err(&format!("fault {} in {:#?}", complaints.len(), program.lines)));
    }
}

/// Those of the blocks.
fn instructions(program: &mut Program) -> impl Iterator<Item = (iced_x86::Code, &mut Item)> {
    program.lines[..program.first_slow_line].iter_mut().filter_map(|line| match line {
        Line::Item(item) if let Item::Instruction(code, ..) = *item => Some((code, item)),
        _ => None,
    })
}

fn operands(program: &mut Program) -> impl Iterator<Item = &mut Operand> {
    instructions(program).flat_map(|(_, item)| match item {
        Item::Instruction(_, _, operands) => operands.iter_mut(),
        _ => unreachable!(),
    })
}

#[test]
fn every_move_is_missed() {
    let found = complaints(|program, _, number| {
        let mut moves =
            instructions(program).filter(|(code, _)| format!("{code:?}").to_lowercase().contains("mov"));
        *moves.nth(number)?.1 = Item::Align;
        Some(())
    });
    assert!(found.len() >= 14, "{found:#?}");
    assert!(found.iter().any(|why| why.starts_with("no card is marked")), "{found:#?}");
}

#[test]
fn another_register_is_noticed() {
    let unused = Register::among(GENERAL).last().unwrap();
    let found = complaints(|program, _, number| {
        let mut registers = operands(program).filter(
            |operand| matches!(operand, Operand::Register(register) if register.bit() & GENERAL != 0),
        );
        *registers.nth(number)? = unused.into();
        Some(())
    });
    assert!(found.len() >= 20, "{found:#?}");
}

#[test]
fn another_slot_is_noticed() {
    let found = complaints(|program, _, number| {
        let mut slots = operands(program).filter_map(|operand| match operand {
            Operand::Memory(mem) if mem.base == Base::Frame => Some(mem),
            _ => None,
        });
        slots.nth(number)?.offset += Slot::SIZE;
        Some(())
    });
    assert!(found.len() >= 6, "{found:#?}");
}

#[test]
fn a_state_with_another_place_is_noticed() {
    let found = complaints(|_, sites, number| {
        match sites.lists.iter_mut().flat_map(|list| &mut list.sources).nth(number)? {
            Source::Slot(Slot(offset)) | Source::Saved(offset) => *offset -= Slot::SIZE,
            source => panic!("{source:?} is a constant"),
        }
        Some(())
    });
    assert_eq!(found.len(), 4);
}

#[test]
fn a_reference_or_pointer_that_the_map_leaves_out_is_stale() {
    let found = complaints(|_, sites, number| {
        let lists = sites.maps.iter_mut().flat_map(|map| [&mut map.references, &mut map.addresses]);
        *lists.filter(|list| !list.is_empty()).nth(number)? = Box::default();
        Some(())
    });
    assert_eq!(found.len(), 3);
}

#[test]
fn a_map_lists_only_references_and_each_once() {
    let found = complaints(|_, sites, number| {
        let map = sites.maps.get_mut(number / 2)?;
        let added = if number % 2 == 0 { map.references[0] } else { Slot::numbered(2, 4) };
        map.references = map.references.iter().copied().chain([added]).collect();
        Some(())
    });
    assert_eq!(found.len(), 4);
    assert!(found[0].contains("twice") && found[1].contains("a live Ref for the map"), "{found:#?}");
}

#[test]
fn a_map_lists_no_dead_reference() {
    let found = complaints(|_, sites, number| {
        // No safepoint lies between the entry and the array's last use, so its slot is current at the first poll.
        let poll = sites.maps.iter_mut().filter(|map| !map.addresses.is_empty()).nth(number)?;
        poll.references = poll.references.iter().copied().chain([Slot::numbered(0, 4)]).collect();
        Some(())
    });
    assert!(matches!(&found[..], [why] if why.contains("but holds [Value(Value(0))]")), "{found:#?}");
}

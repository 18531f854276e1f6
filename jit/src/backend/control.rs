//! The frame, calls, and the ends of blocks.

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::memory::{Address, PAGE};
use bromo_runtime::metadata::Method;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::POLL;

use super::Generator;
use super::registers::Held;
use crate::arch::x64::asm::listing::{Alu, Item, Label, Listing, Pooled, put};
use crate::arch::x64::asm::operands::{
    Cond, GENERAL, Mem, Operand, RAX, RBX, RDX, RSI, RSP, Register, SCRATCH_XMM, Size, ZERO,
};
use crate::code::sites::{Action, Trap};
use crate::opt::ir::{BlockId, Cases, Value};
use crate::opt::op::{Callee, Kind, Op};
use crate::slow_path::optimized;

/// A switch with fewer cases compares them one by one.
const FEWEST_TABLE_CASES: usize = 5;
/// A case that is this frequent is tested for first.
const DOMINANT: f32 = 0.6;

impl Generator<'_> {
    /// Writes the entry and the returns, and gives the frame's lowest slot.
    pub(super) fn make_frame(&mut self, code: &'static Code, entry: InsnIndex) -> Slot {
        let is_bare = self.tables.is_empty()
            && self.homes.lowest == Slot::LINK
            && !self.graph.nodes.iter().any(|node| node.op.is_call());
        // What is pushed for a moment must not touch the link.
        let is_bare = is_bare && !self.blocks.iter().flatten().any(|item| matches!(item, Item::Call(_)));
        let floor = if is_bare { Slot::RETURN_ADDRESS } else { self.homes.lowest.next(self.outgoing as i32) };
        let size = Slot::RETURN_ADDRESS.0 - floor.0;
        let out = &mut self.out;
        for block in self.graph.block_ids().filter(|&block| self.graph.last(block).op == Op::Return) {
            if size > 0 {
                out.alu(Alu::Add, Size::Wide, RSP, size);
            }
            put!(out, Size::Wide, Retnq);
            self.blocks[block.index()].append(&mut out.items);
        }
        let mut interpret = |undo: i32| {
            out.aside(|out| {
                out.alu(Alu::Add, Size::Wide, RSP, undo);
                out.mov(Size::Wide, RBX, Operand::Immediate(code.method().to_bits() as i64));
                out.items.push(Item::JumpTo(self.jit.stubs().interpret));
            })
        };
        match size {
            _ if entry != InsnIndex::ENTER => out.alu(Alu::Sub, Size::Wide, RSP, code.floor().0 - floor.0),
            0 => {}
            // A signal handler must find room below `rsp` even if the frame does not fit.
            _ if size >= PAGE as i32 => {
                let interpret = interpret(0);
                out.lea(Size::Wide, RAX, Mem::at(RSP, -size));
                out.alu(Alu::Cmp, Size::Wide, RAX, Mem::thread(POLL));
                out.jump_if(Cond::Below, interpret);
                out.mov(Size::Wide, RSP, RAX);
            }
            _ if self.tables.needs_room => {
                let interpret = interpret(size);
                out.alu(Alu::Sub, Size::Wide, RSP, size);
                out.alu(Alu::Cmp, Size::Wide, RSP, Mem::thread(POLL));
                out.jump_if(Cond::Below, interpret);
            }
            _ => out.alu(Alu::Sub, Size::Wide, RSP, size),
        }
        floor
    }

    pub(super) fn control(&mut self, block: BlockId) {
        let (node, successors) = (&self.graph[self.node], &self.graph[block].successors);
        match (node.op, &*node.args) {
            (Op::Call(callee), args) => self.call(callee, args),
            (Op::Selection, &[shape, method]) => {
                self.call_function(optimized::selection as *const (), [(RSI, shape), (RDX, method)]);
                self.take_result(RAX);
            }
            (Op::Poll, _) => {
                let (slow, back) = self.act_aside(Action::Poll);
                self.out.alu(Alu::Cmp, Size::Wide, RSP, Mem::thread(POLL));
                self.out.jump_if(Cond::Below, slow);
                self.out.bind(back);
            }
            (Op::Stress, _) => {
                let (exit, countdown) =
                    (self.exit(Trap::Stress), self.jit.stress.countdown().expect("there is stress"));
                self.out.alu(Alu::Sub, Size::Word, Mem::at(ZERO, countdown.address()), 1);
                self.out.jump_if(Cond::Less, exit);
            }
            (Op::If, &[test]) => {
                let cond = self.flags(test);
                self.out.jump_if(cond, Generator::label_of(successors[0]));
                self.out.jump(Generator::label_of(successors[1]));
            }
            (Op::Switch(cases), &[key]) => self.switch(block, &self.graph[cases], key),
            (Op::Return, &[result]) => {
                let place = self.place(result);
                self.out.mov(self.size(result), RAX, place);
            }
            (Op::Return, _) => {}
            (op, _) => {
                let call = self.act(if let Op::Exit(trap) = op { Action::Exit(trap) } else { Action::Throw });
                self.out.items.extend(call);
            }
        }
    }

    fn call(&mut self, callee: Option<Callee>, args: &[Value]) {
        let passed = &args[..args.len() - usize::from(callee.is_none())];
        let mut left: usize = passed.iter().map(|&arg| self.graph[arg].kind.slots()).sum();
        self.outgoing = self.outgoing.max(left);
        self.save_for_call();
        for &arg in passed {
            let place = self.place(arg);
            self.out.transfer(self.size(arg), Mem::at(RSP, (left as i32 - 1) * Slot::SIZE).into(), place);
            left -= self.graph[arg].kind.slots();
        }
        let method = callee.map_or_else(
            || self.place(args[passed.len()]),
            |callee| Operand::Immediate(callee.0.to_bits() as i64),
        );
        self.out.mov(Size::Wide, RBX, method);
        put!(self.out, Size::Wide, Call_rm64, Mem::at(RBX, std::mem::offset_of!(Method, entry) as i32));
        (self.held, self.pinned) = (Held::default(), 0);
        let site = self.site(Action::Call, &[]);
        self.out.items.push(site);
        if self.graph[self.node].kind != Kind::Void {
            self.take_result(RAX);
        }
    }

    /// The function neither collects nor looks at the stack.
    pub(super) fn call_function(&mut self, function: *const (), [first, second]: [(Register, Value); 2]) {
        self.save_for_call();
        let places = [self.place(first.1), self.place(second.1)];
        let aside = if second.0.is_xmm() { SCRATCH_XMM } else { RAX };
        self.out.mov(self.size(second.1), aside, places[1]);
        self.out.mov(self.size(first.1), first.0, places[0]);
        self.out.mov(self.size(second.1), second.0, aside);
        self.out.mov(Size::Wide, RAX, Operand::Immediate(Address::of(function).0 as i64));
        self.out.items.push(Item::Call(self.jit.stubs().function));
        (self.held, self.pinned) = (Held::default(), 0);
    }

    pub(super) fn take_result(&mut self, from: Register) {
        if self.schedule.steps.last().is_some_and(|step| step.next != super::DEAD) {
            let to = self.result();
            self.out.mov(self.size(self.node), to, from);
        }
    }

    fn switch(&mut self, block: BlockId, cases: &Cases, key: Value) {
        let (graph, successors) = (self.graph, &self.graph[block].successors);
        let label = |successor: usize| Generator::label_of(successors[successor]);
        let all: Vec<(i32, Label)> =
            cases.0.iter().map(|&(key, successor)| (key, label(successor as usize))).collect();
        let (key, default) = (self.gpr(key), label(successors.len() - 1));
        let span =
            all.first().zip(all.last()).map_or(0, |(first, last)| i64::from(last.0) - i64::from(first.0) + 1);
        let table = (all.len() >= FEWEST_TABLE_CASES && span <= 8 * all.len() as i64)
            .then(|| self.temporary(GENERAL));

        let out = &mut self.out;
        let is_dominant = |case: &&(i32, u32)| {
            graph[successors[case.1 as usize]].frequency >= DOMINANT * graph[block].frequency
        };
        if let [&(value, successor)] = cases.0.iter().filter(is_dominant).collect::<Vec<_>>()[..] {
            out.alu(Alu::Cmp, Size::Word, key, value);
            out.jump_if(Cond::Equal, label(successor as usize));
        }
        let Some(table) = table else { return search(out, key, &all, default) };
        let first = out.pool.len();
        out.pool.extend((0..span).map(|_| Pooled::Case(default)));
        all.iter().for_each(|&(value, to)| out.pool[first + (value - all[0].0) as usize] = Pooled::Case(to));
        out.lea(Size::Word, RAX, Mem::at(key, all[0].0.wrapping_neg()));
        out.alu(Alu::Cmp, Size::Word, RAX, span as i32);
        out.jump_if(Cond::AboveOrEqual, default);
        out.lea(Size::Wide, table, Listing::pool_at(0));
        put!(
            out,
            Size::Wide,
            Movsxd_r64_rm32,
            RAX,
            Mem::indexed(table, RAX, 2, Listing::pool_at(first).offset)
        );
        out.alu(Alu::Add, Size::Wide, RAX, table);
        put!(out, Size::Wide, Jmp_rm64, RAX);
    }
}

fn search(out: &mut Listing, key: Register, cases: &[(i32, Label)], default: Label) {
    if cases.len() < FEWEST_TABLE_CASES {
        for &(value, label) in cases {
            out.alu(Alu::Cmp, Size::Word, key, value);
            out.jump_if(Cond::Equal, label);
        }
        return out.jump(default);
    }
    let ((lower, upper), above) = (cases.split_at(cases.len() / 2), out.label());
    out.alu(Alu::Cmp, Size::Word, key, upper[0].0);
    out.jump_if(Cond::GreaterOrEqual, above);
    search(out, key, lower, default);
    out.bind(above);
    search(out, key, upper, default);
}

//! Machine code for allocated LIR. Each step becomes a short sequence, which depends on no other.
//!
//! The upper half of a general register that holds a word or a reference is zero. `rsp` stays at the frame's lowest
//! slot, where the arguments of calls are put. Slow paths lie out of line, behind all blocks.

pub mod check;
mod conditions;
mod control;
mod floats;
mod frame;
mod integers;
mod memory;
mod target;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::Range;

use bromo_runtime::MethodRef;
use bromo_runtime::stack::Slot;

pub use target::TARGET;

use super::Stubs;
use super::asm::encode::encode;
use super::asm::listing::{Item, Label, Listing, put};
use super::asm::operands::{Mem, Operand, RSP, Register, Size, ZERO};
use crate::backend::allocation::{Allocation, CodePositions, Move, Place, Placed, SiteId, Step};
use crate::backend::block_order::BlockOrder;
use crate::backend::lir::{Address, BlockId, Constant, Function, Instruction, Kind, Op};
use crate::backend::target as described;
use crate::code::blob::Assembly;
use crate::code::places::{Mark, Point};

/// How the code is entered.
#[derive(Clone, Copy)]
pub enum Entry {
    /// By a call of this method.
    Call(MethodRef),
    /// By on-stack replacement, with `rsp` at the function's entry floor.
    Osr,
}

/// What the code is made from.
pub struct Allocated<'u> {
    pub function: &'u Function,
    pub allocation: &'u Allocation,
    pub order: &'u BlockOrder,
    pub entry: Entry,
    pub stubs: &'u Stubs,
}

/// Instructions that are not encoded yet.
pub struct Emitted {
    listing: Listing,
    /// The items of each step, in the order of the blocks in memory.
    spans: Vec<Range<u32>>,
    /// The slot that `rsp` points to.
    floor: Slot,
    /// The points of the steps, each with the index of its first item.
    marks: Vec<(u32, Mark)>,
}

impl Emitted {
    pub fn encode(self) -> (Assembly, CodePositions) {
        let encoded = encode(self.listing, self.floor, &self.marks);
        let sites = encoded.sites.into_iter().map(|(offset, index)| (offset, SiteId(index))).collect();
        (encoded.assembly, CodePositions { floor: self.floor, sites, faults: encoded.faults })
    }
}

struct Emitter<'u> {
    source: &'u Allocated<'u>,
    out: Listing,
    floor: Slot,
    /// The out-of-line code of each exit that has been written.
    exits: Vec<Option<Label>>,
}

/// An instruction with its places.
#[derive(Clone, Copy)]
struct Operands<'u> {
    function: &'u Function,
    instruction: &'u Instruction,
    placed: &'u Placed,
}

pub fn emit(source: &Allocated) -> Emitted {
    if frame::may_go_without(source) {
        let emitted = emit_with_floor(source, Slot::RETURN_ADDRESS);
        // The return address of a stub would overwrite the frame's link.
        let Listing { items, aside, .. } = &emitted.listing;
        if !items.iter().chain(aside).any(|item| matches!(item, Item::Call(_))) {
            return emitted;
        }
    }
    emit_with_floor(source, source.allocation.floor)
}

fn emit_with_floor(source: &Allocated, floor: Slot) -> Emitted {
    let Allocated { function, allocation, order, .. } = *source;
    let steps: usize = allocation.blocks.iter().map(Vec::len).sum();
    let out = Listing {
        items: Vec::with_capacity(2 * steps),
        labels: function.blocks.len() as u32,
        ..Listing::default()
    };
    let mut emitter = Emitter { source, out, floor, exits: vec![None; allocation.tables.sites.len()] };
    let mut spans = Vec::with_capacity(steps);
    let (mut marks, mut marks_aside) = (Vec::with_capacity(steps), vec![(0, Mark::At(Point(0)))]);
    emitter.prologue();
    for &block in &order.blocks {
        if order.is_aligned(block) {
            emitter.out.items.push(Item::Align);
        }
        emitter.out.bind(Label(block.0));
        // A move counts for the instruction before it, or for the block's first.
        let mut point = function.instructions_of(block)[0].point;
        marks.push((emitter.out.items.len() as u32, Mark::At(point)));
        for step in &allocation.blocks[block.index()] {
            let (start, start_aside) = (emitter.out.items.len() as u32, emitter.out.aside.len());
            match step {
                &Step::Move(Move { kind, to, from }) => {
                    emitter.out.transfer(size(kind), operand(to), operand(from))
                }
                Step::Instruction(placed) => {
                    let instruction = &function[placed.instruction];
                    emitter.instruction(block, Operands { function, instruction, placed });
                    if instruction.point != point {
                        point = instruction.point;
                        marks.push((start, Mark::Behind(point)));
                    }
                    if emitter.out.aside.len() > start_aside {
                        marks_aside.push((start_aside as u32, Mark::At(point)));
                    }
                }
            }
            spans.push(start..emitter.out.items.len() as u32);
        }
    }
    let in_line = emitter.out.items.len() as u32;
    marks.extend(marks_aside.into_iter().map(|(index, mark)| (in_line + index, mark)));
    Emitted { listing: emitter.out, spans, floor, marks }
}

const fn physical(register: described::Register) -> Register {
    Register(register.0)
}

const fn allocated(register: Register) -> described::Register {
    described::Register(register.0)
}

fn size(kind: Kind) -> Size {
    match kind {
        Kind::Word | Kind::Ref => Size::Word,
        Kind::Wide | Kind::Pointer => Size::Wide,
        Kind::Vector => Size::Vector,
    }
}

fn memory(address: Address<described::Register>) -> Mem {
    match address.map(physical) {
        Address::Field { object, offset } => Mem::field(object, offset),
        Address::Element { array, index, shift, offset } => Mem::indexed(array, index, shift, offset),
        Address::Raw { object, offset } => Mem::indexed(offset, object, 3, 0),
        Address::Based { base, offset } => Mem::at(base, offset),
        Address::Absolute(address) => Mem::at(ZERO, address),
        Address::Thread(offset) => Mem::thread(offset as usize),
    }
}

fn operand(place: Place) -> Operand {
    match place {
        Place::Register(register) => physical(register).into(),
        Place::Slot(slot) => Mem::slot(slot).into(),
        Place::Argument(number) => Mem::at(RSP, i32::from(number) * Slot::SIZE).into(),
        Place::Constant(Constant::Bits(bits)) => Operand::Immediate(bits),
        Place::Constant(Constant::Cell(cell)) => Mem::at(ZERO, cell as i32).into(),
        Place::Memory(address) => memory(address).into(),
    }
}

impl Operands<'_> {
    fn input(self, index: usize) -> Operand {
        operand(self.placed.inputs[index])
    }

    fn register(self, index: usize) -> Register {
        physical(self.placed.inputs[index].register().expect("the signature asks for a register"))
    }

    fn address(self) -> Mem {
        match self.placed.inputs[0] {
            Place::Memory(address) => memory(address),
            other => unreachable!("an access has {other:?} for its address"),
        }
    }

    fn temporary(self, index: usize) -> Register {
        physical(self.placed.temporaries[index])
    }

    fn result(self) -> Register {
        physical(self.placed.result.expect("the instruction has a result"))
    }

    fn input_size(self, index: usize) -> Size {
        size(self.function.kind_of(self.instruction.inputs[index]))
    }

    fn result_size(self) -> Size {
        size(self.function[self.instruction.defined().expect("the instruction has a result")].kind)
    }
}

impl Emitter<'_> {
    fn label_of(&self, block: BlockId) -> Label {
        Label(self.source.order.destination(block).0)
    }

    fn instruction(&mut self, block: BlockId, it: Operands) {
        match it.instruction.op {
            Op::Int(op) => self.int(op, it),
            Op::IntImmediate(op, number) => self.int_immediate(op, number as i32, it),
            Op::Divide { op, may_be_minus_one } => self.divide(op, may_be_minus_one, it),
            Op::Unary(op) => self.unary(op, it),
            Op::Float(op) => self.float(op, it),
            Op::CompareLongs => self.compare_longs(it),
            Op::CompareFloats(nan) => self.compare_floats(nan, it),
            Op::Select(test) => self.select(test, it),
            Op::Indicate(test, expected) => self.indicate(test, expected, it),
            Op::Assert(test, expected) => self.assert(test, expected, it),
            Op::Lanes(op, lane) => self.lanes(op, lane, it),
            Op::EndVectors => put!(self.out, Size::Vector, VEX_Vzeroupper),
            Op::Consume => {}
            Op::AddressOf
            | Op::Load(..)
            | Op::LoadUnsignedByte
            | Op::LoadWeak(_)
            | Op::Store(..)
            | Op::StoreReference(..)
            | Op::CompareAndExchange(..)
            | Op::GetAndAdd(_)
            | Op::Fence(_)
            | Op::InterfaceMethod(..) => self.access(it),
            Op::New(_) | Op::NewArray(_) | Op::Lock | Op::Unlock | Op::IdentityHash | Op::Poll => {
                self.with_slow_path(it)
            }
            Op::Call => self.call(it),
            Op::CallLeaf(leaf) => self.call_leaf(leaf),
            Op::CallRuntime => self.call_runtime(it),
            Op::Guard(test, expected) => self.guard(test, expected, it),
            Op::NullCheck => self.null_check(it),
            Op::CountDown => self.count_down(it),
            Op::Goto => self.goto(block),
            Op::Branch(test) => self.branch(block, test, it),
            Op::LookupSwitch(switch) => self.lookup_switch(&it.function[switch], it),
            Op::TableSwitch(switch) => self.table_switch(&it.function[switch], it),
            Op::Return => self.epilogue(),
        }
    }
}

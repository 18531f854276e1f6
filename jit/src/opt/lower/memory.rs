//! Accesses of memory: their address modes, their barriers, and the folding of a load into its user.
//!
//! A load is held back until the next instruction is made. It becomes an operand of that one if this is its only use and
//! the signature takes memory there. No other access lies between the two, so the order of accesses stays as it was.

use std::mem::offset_of;

use bromo_runtime::heap::{MirrorPrefix, StoreFacts};
use bromo_runtime::object::raw::LENGTH_OFFSET;
use bromo_runtime::object::{Shape, TableEntry, VTABLE_OFFSET};
use bromo_runtime::thread::offsets::OBJECT;
use bromo_runtime::{Trust, Width};

use super::{Lowering, kind};
use crate::backend::lir::{self, Address, Constant, Operand, Order, VReg};
use crate::backend::target::Class;
use crate::opt::ir::Value;
use crate::opt::op::{Access, Kind, Metadata, Op};

pub struct PendingLoad {
    node: Value,
    op: lir::Op,
    address: Address<VReg>,
}

impl Lowering<'_> {
    /// Adds a load, or holds it back if it reads a whole value as a memory operand would.
    pub(super) fn load(&mut self, op: lir::Op, address: Address<VReg>) {
        let is_foldable = match op {
            lir::Op::Load(width, order) => width.shift() >= 2 && (self.context.target.can_fold_load)(order),
            lir::Op::Lanes(lir::Lanes::Load(element), lane) => element.shift() == lane.shift(),
            _ => false,
        };
        if is_foldable && self.use_counts.is_single(self.node) {
            self.flush_load();
            self.pending_load = Some(PendingLoad { node: self.node, op, address });
        } else {
            self.emit_access(op, address, &[]);
        }
    }

    pub(super) fn is_pending_load(&self, value: Value) -> bool {
        self.pending_load.as_ref().is_some_and(|load| load.node == value)
    }

    pub(super) fn fold_load(&mut self, value: Value, class: Class) -> Option<Operand> {
        let load =
            self.pending_load.take_if(|load| load.node == value && self.classes.of_value(value) == class)?;
        Some(Operand::Load(kind(self.graph[value].kind), load.address))
    }

    /// Makes the load that was held back an instruction of its own.
    pub(super) fn flush_load(&mut self) {
        if let Some(PendingLoad { node, op, address }) = self.pending_load.take() {
            let instruction = self.select_operands(node, op, Some(address), &[]);
            if self.context.verify {
                self.verify(node, &instruction);
            }
            self.out.instructions.push(instruction);
        }
    }

    fn field(&mut self, object: Value, offset: i32) -> Address<VReg> {
        Address::Field { object: self.vreg(object), offset }
    }

    pub(super) fn address(&mut self, access: Access, place: &[Value]) -> Address<VReg> {
        match *place {
            [array, index] => Address::Element {
                array: self.vreg(array),
                index: self.vreg(index),
                shift: access.width.shift(),
                offset: access.offset,
            },
            _ => self.field(place[0], access.offset),
        }
    }

    fn immediate_offset(&self, value: Value) -> Option<i32> {
        self.immediate(value)?.try_into().ok()
    }

    fn raw_address(&mut self, object: Value, offset: Value) -> Address<VReg> {
        match self.immediate_offset(offset) {
            _ if self.graph.constant(object) == Some(0) => {
                Address::Based { base: self.vreg(offset), offset: 0 }
            }
            Some(offset) => self.field(object, offset),
            None => Address::Raw { object: self.vreg(object), offset: self.vreg(offset) },
        }
    }

    fn in_shape(&mut self, shape: Value, offset: usize) -> Address<VReg> {
        match self.immediate_offset(shape) {
            Some(word) => Address::Absolute(word + offset as i32),
            None => Address::Based { base: self.vreg(shape), offset: offset as i32 },
        }
    }

    pub(super) fn metadata(&mut self, metadata: Metadata, of: Value) {
        let load = |width| lir::Op::Load(width, Order::Relaxed);
        let (op, offset) = match metadata {
            Metadata::ShapeOfMirror => {
                let address = self.field(of, MirrorPrefix::OFFSET + offset_of!(MirrorPrefix, subject) as i32);
                self.load(load(Width::Word), address);
                return;
            }
            Metadata::Interface(interface, index) => {
                self.emit(lir::Op::InterfaceMethod(interface, index), &[of]);
                return;
            }
            Metadata::Component => (load(Width::Word), offset_of!(Shape, component)),
            Metadata::Mirror => (load(Width::Reference), offset_of!(Shape, mirror)),
            Metadata::Virtual(index) => {
                (load(Width::Wide), VTABLE_OFFSET + index as usize * size_of::<TableEntry>())
            }
            Metadata::Layout => (lir::Op::LoadUnsignedByte, offset_of!(Shape, layout)),
            Metadata::ElementShift => (lir::Op::LoadUnsignedByte, offset_of!(Shape, element_shift)),
            Metadata::ByteMask => (lir::Op::LoadUnsignedByte, offset_of!(Shape, byte_mask)),
            Metadata::HasFinalizer => (lir::Op::LoadUnsignedByte, offset_of!(Shape, has_finalizer)),
        };
        let address = self.in_shape(of, offset);
        self.load(op, address);
    }

    fn store(&mut self, width: Width, order: Order, object: Value, address: Address<VReg>, value: Value) {
        let op = if width == Width::Reference {
            let facts = StoreFacts {
                value_is_null: self.constant(value) == Some(Constant::Bits(0)),
                object_is_new: self.new_object == Some(object),
            };
            lir::Op::StoreReference(facts, order)
        } else {
            lir::Op::Store(width, order)
        };
        self.emit_access(op, address, &[value]);
    }

    pub(super) fn access(&mut self, op: Op, args: &[Value]) {
        let order = op.order();
        match (op, args) {
            (Op::Pointer, &[array]) => {
                let address = self.field(array, 0);
                self.emit_access(lir::Op::AddressOf, address, &[]);
            }
            (Op::Length | Op::ShapeOf, &[object]) => {
                let address = self.field(object, if op == Op::Length { LENGTH_OFFSET as i32 } else { 0 });
                self.load(lir::Op::Load(Width::Word, order), address);
            }
            (Op::CurrentThread, _) => {
                self.load(lir::Op::Load(Width::Reference, order), Address::Thread(OBJECT as i32))
            }
            (Op::Load(access), place) => {
                let address = self.address(access, place);
                let is_weak = access.trust == Trust::Weak;
                self.load(
                    if is_weak { lir::Op::LoadWeak(order) } else { lir::Op::Load(access.width, order) },
                    address,
                );
            }
            (Op::Store(access), [place @ .., value]) => {
                let is_element = self.graph[place[0]].kind == Kind::Pointer;
                let object = if is_element { self.graph[place[0]].args[0] } else { place[0] };
                let address = self.address(access, place);
                self.store(access.width, order, object, address, *value);
            }
            (Op::RawLoad(width, _), &[object, offset]) => {
                // It is never folded: a signal from a mapped file steps over the instruction.
                let address = self.raw_address(object, offset);
                self.emit_access(lir::Op::Load(width, order), address, &[]);
            }
            (Op::RawLoadWeak(_), &[object, offset]) => {
                let address = self.raw_address(object, offset);
                self.emit_access(lir::Op::LoadWeak(order), address, &[]);
            }
            (Op::RawStore(width, _), &[object, offset, value]) => {
                let address = self.raw_address(object, offset);
                self.store(width, order, object, address, value);
            }
            (Op::CompareAndExchange(width), &[object, offset, expected, value]) => {
                let address = self.raw_address(object, offset);
                self.emit_access(lir::Op::CompareAndExchange(width, order), address, &[expected, value]);
            }
            (Op::GetAndAdd(_), &[object, offset, addend]) => {
                let address = self.raw_address(object, offset);
                self.emit_access(lir::Op::GetAndAdd(order), address, &[addend]);
            }
            (Op::OrderingFence | Op::FullFence, _) => self.emit(lir::Op::Fence(order), &[]),
            _ => unreachable!("{op:?} is not a node of a block, or has other arguments"),
        }
    }
}

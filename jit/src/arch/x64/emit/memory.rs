//! Loads, stores, atomics and fences.
//!
//! On x86-64 every load acquires, every store releases, and a locked instruction is sequentially consistent. The only
//! order that takes an instruction is that of a store before a later load.

use bromo_runtime::Width;

use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::put;
use crate::arch::x64::asm::operands::Size;
use crate::backend::lir::{Op, Order};

impl Emitter<'_> {
    pub(super) fn access(&mut self, it: Operands) {
        let (out, stubs) = (&mut self.out, self.source.stubs);
        let op = it.instruction.op;
        match op {
            Op::AddressOf => out.lea(Size::Wide, it.result(), it.address()),
            Op::Load(width, _) => out.load(width, it.result(), it.address()),
            Op::LoadUnsignedByte => put!(out, Size::Word, Movzx_r32_rm8, it.result(), it.address()),
            Op::LoadWeak(_) => out.load_weak_reference(it.result(), it.address(), stubs),
            Op::Store(width, _) => out.store(width, it.address(), it.input(1)),
            Op::StoreReference(facts, _) => out.store_reference(it.address(), it.input(1), facts, stubs),
            Op::CompareAndExchange(Width::Reference, _) => {
                out.compare_exchange_reference(it.address(), it.input(1), it.register(2), stubs);
            }
            Op::CompareAndExchange(..) => {
                out.compare_exchange(it.input_size(2), it.address(), it.input(1), it.register(2))
            }
            Op::GetAndAdd(_) => out.get_and_add(it.input_size(1), it.address(), it.input(1)),
            Op::InterfaceMethod(interface, index) => {
                out.load_interface_method(it.result(), it.input(0), &interface, index as usize);
            }
            Op::Fence(_) => out.ordering_fence(),
            _ => unreachable!("{op:?} is no access"),
        }
        if let Op::Store(_, order) | Op::StoreReference(_, order) | Op::Fence(order) = op
            && order == Order::Sequential
        {
            out.full_fence();
        }
    }
}

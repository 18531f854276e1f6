//! Loads and stores.

use bromo_runtime::Width;
use bromo_runtime::heap::{BarrierCode, StoreFacts};
use bromo_runtime::object::raw::LENGTH_OFFSET;
use bromo_runtime::thread::offsets::OBJECT;

use super::Generator;
use crate::arch::x64::asm::listing::{Alu, Item, put};
use crate::arch::x64::asm::operands::{Mem, Operand, RAX, RSP, Size};
use crate::opt::ir::Value;
use crate::opt::op::{Access, Kind, Op};

struct CardMark<'a> {
    out: &'a mut crate::arch::x64::asm::listing::Listing,
    field: Mem,
}

impl BarrierCode for CardMark<'_> {
    fn access(&mut self) {}

    fn set_table_byte(&mut self, table: bromo_runtime::memory::Address, shift: u32, value: u8) {
        self.out.lea(Size::Wide, RAX, self.field);
        put!(self.out, Size::Wide, Shr_rm64_imm8, RAX, shift as i32);
        self.out.store(Width::Byte, Mem::at(RAX, table.0 as i32), i32::from(value).into());
    }
}

impl Generator<'_> {
    pub(super) fn address(&mut self, access: Access, place: &[Value]) -> Mem {
        match *place {
            [pointer, index] => {
                Mem::indexed(self.gpr(pointer), self.gpr(index), access.width.shift(), access.offset)
            }
            _ => Mem::field(self.gpr(place[0]), access.offset),
        }
    }

    /// With a null object the offset is the address.
    fn raw_address(&mut self, object: Value, offset: Value) -> Mem {
        match self.immediate(offset) {
            _ if self.graph.constant(object) == Some(0) => Mem::at(self.gpr(offset), 0),
            Some(offset) => Mem::field(self.gpr(object), offset),
            None => Mem::indexed(self.gpr(offset), self.gpr(object), 3, 0),
        }
    }

    pub(super) fn load(&mut self, width: Width, from: Mem) {
        let to = self.result();
        self.out.load(width, to, from);
        self.last_load = (width.shift() >= 2).then_some((self.node, self.out.items.len()));
    }

    fn store(&mut self, width: Width, object: Value, to: Mem, value: Value) {
        let is_floating =
            width.shift() >= 2 && self.held.find(value).is_some_and(|register| register.is_xmm());
        let from = if is_floating { self.xmm(value).into() } else { self.register_or_immediate(value) };
        self.out.store(width, to, from);
        // An immediate is null or a mirror, and neither is young.
        if width == Width::Reference
            && !matches!(from, Operand::Immediate(_))
            && self.held.fresh != Some(object)
        {
            self.mark_card(to);
        }
    }

    fn mark_card(&mut self, field: Mem) {
        self.jit
            .runtime
            .heap()
            .barrier()
            .emit_store(StoreFacts::default(), &mut CardMark { out: &mut self.out, field });
    }

    pub(super) fn access(&mut self, op: Op, args: &[Value]) {
        match (op, args) {
            (Op::Pointer, &[array]) => {
                let (array, to) = (self.gpr(array), self.result());
                self.out.lea(Size::Wide, to, Mem::field(array, 0));
            }
            (Op::Length | Op::ShapeOf, &[object]) => {
                let from =
                    Mem::field(self.gpr(object), if op == Op::Length { LENGTH_OFFSET as i32 } else { 0 });
                self.load(Width::Word, from);
            }
            (Op::CurrentThread, _) => self.load(Width::Reference, Mem::thread(OBJECT)),
            (Op::Load(access), place) => {
                let from = self.address(access, place);
                self.load(access.width, from);
            }
            (Op::Store(access), [place @ .., value]) => {
                let object = if self.graph[place[0]].kind == Kind::Pointer {
                    self.graph[place[0]].args[0]
                } else {
                    place[0]
                };
                let to = self.address(access, place);
                self.store(access.width, object, to, *value);
            }
            (Op::RawLoad(width, _), &[object, offset]) => {
                let from = self.raw_address(object, offset);
                self.load(width, from);
                // A fault in a mapped file steps over the instruction, which should do nothing else.
                self.last_load = None;
            }
            (Op::RawStore(width, _), &[object, offset, value]) => {
                let to = self.raw_address(object, offset);
                self.store(width, object, to, value);
            }
            (Op::CompareAndExchange(width), &[object, offset, expected, value]) => {
                let (at, size, value) = (self.raw_address(object, offset), self.size(value), self.gpr(value));
                // No collection can come between the barrier and the store.
                if width == Width::Reference {
                    self.mark_card(at);
                }
                let expected = self.place(expected);
                self.out.mov(size, RAX, expected);
                self.out.items.push(Item::Lock);
                put!(self.out, size, Cmpxchg_rm32_r32 | Cmpxchg_rm64_r64, at, value);
                self.take_result(RAX);
            }
            (Op::GetAndAdd(_), &[object, offset, value]) => {
                let (at, size, value) =
                    (self.raw_address(object, offset), self.size(value), self.place(value));
                self.out.mov(size, RAX, value);
                self.out.items.push(Item::Lock);
                put!(self.out, size, Xadd_rm32_r32 | Xadd_rm64_r64, at, RAX);
                self.take_result(RAX);
            }
            (Op::Acquire, _) => {}
            (Op::Fence, _) => {
                self.out.items.push(Item::Lock);
                self.out.alu(Alu::Add, Size::Word, Mem::at(RSP, -64), 0);
            }
            _ => unreachable!("{op:?} is not a node of a block, or has other arguments"),
        }
    }
}

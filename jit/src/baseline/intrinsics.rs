//! Code in place of the methods that the class library has marked.

use std::mem::offset_of;

use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::object::Shape;
use bromo_runtime::object::raw::{HASH_SHIFT, MARK_OFFSET};
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::OBJECT;
use bromo_runtime::{Intrinsic, Width};

use super::Generator;
use super::slow::Way;
use crate::arch::x64::dynasm::{Cond, Gpr, Mem, RAX, RCX, RDX, RSI, Size, sized, x64};

fn size(width: Width) -> Size {
    if width == Width::Wide { Size::S64 } else { Size::S32 }
}

fn slots(width: Width) -> i32 {
    if width == Width::Wide { 2 } else { 1 }
}

impl Generator<'_> {
    /// The arguments begin at `first`, and a receiver is not null. Says whether there is code for it.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        first: Slot,
        a: Slot,
        fall_back: impl Fn() -> Way,
    ) -> bool {
        use Intrinsic::*;
        macro_rules! count {
            ($op:ident, $feature:tt, $width:expr) => {{
                if !std::arch::is_x86_feature_detected!($feature) {
                    return false;
                }
                let from = self.gpr(first);
                self.define(a, |asm, to| sized!(asm, size($width), $op, to, from));
            }};
        }
        match intrinsic {
            GetClass => {
                let object = self.gpr(first);
                self.asm.load(Width::Word, RAX, Mem::Field(object, 0));
                x64!(self.asm; mov eax, [rax + offset_of!(Shape, mirror) as i32]; test eax, eax);
                self.defer_if(Cond::Equal, fall_back());
                self.define_non_null(a, |asm, to| asm.mov(Size::S32, to, RAX));
            }
            IdentityHash => {
                let object = self.gpr(first);
                let slow = self.defer(fall_back());
                x64!(self.asm; test Rd(object), Rd(object); jz =>slow);
                self.asm.load(Width::Word, RAX, Mem::field(object, MARK_OFFSET));
                x64!(self.asm; shr eax, HASH_SHIFT as i8; jz =>slow);
                self.define_from(a, RAX);
            }
            CurrentThread => self.define(a, |asm, to| asm.load(Width::Reference, to, Mem::thread(OBJECT))),
            ArrayCopy => {
                self.flush();
                self.forget_registers();
                self.asm.lea(RSI, self.slot(first));
                self.asm.call(self.stubs.copy_array);
                x64!(self.asm; test al, al);
                self.defer_if(Cond::Equal, fall_back());
            }
            IsInstance => {
                let (mirror, object, done) = (self.gpr(first), self.gpr(first.next(1)), self.asm.label());
                x64!(self.asm; cmp Rd(object), 1; jb BYTE =>done);
                self.subject(RCX, mirror);
                self.asm.load(Width::Word, RAX, Mem::Field(object, 0));
                self.asm.call(self.stubs.is_subtype);
                self.asm.bind(done);
                self.define_condition(a, Cond::Equal);
            }
            IsArray => {
                let mirror = self.gpr(first);
                self.subject(RCX, mirror);
                self.asm.compare_word(Mem::at(RCX, offset_of!(Shape, component)), 0);
                self.define_condition(a, Cond::NotEqual);
            }
            SameBits => self.copy(a, first),
            SquareRoot => {
                let from = self.xmm(first);
                self.update_xmm(a, from, |asm, to| x64!(asm; sqrtsd Rx(to), Rx(to)));
            }
            BitCount(width) => count!(popcnt, "popcnt", width),
            LeadingZeros(width) => count!(lzcnt, "lzcnt", width),
            TrailingZeros(width) => count!(tzcnt, "bmi1", width),
            Min(width) | Max(width) => {
                let (left, right) = (self.gpr(first), self.gpr(first.next(slots(width))));
                self.update(a, left, |asm, to| {
                    sized!(asm, size(width), cmp, to, right);
                    match intrinsic {
                        Min(_) => sized!(asm, size(width), cmovg, to, right),
                        _ => sized!(asm, size(width), cmovl, to, right),
                    }
                });
            }
            GetUtf16 | PutUtf16 => {
                let (array, index) = (self.gpr(first), self.gpr(first.next(1)));
                let element = self.element(array, index, Width::Char);
                self.access(Width::Char, element, a, (intrinsic == PutUtf16).then_some(first.next(2)));
            }
            UnsafeGet(width) | UnsafeGetOrdered(width) => {
                let at = self.unsafe_address(first);
                self.access(width, at, a, None);
            }
            UnsafePut(width) | UnsafePutVolatile(width) => {
                let at = self.unsafe_address(first);
                self.access(width, at, a, Some(first.next(4)));
                if intrinsic == UnsafePutVolatile(width) {
                    self.asm.fence();
                }
            }
            UnsafeCompareAndSet(width) | UnsafeCompareAndExchange(width) => {
                let at = self.unsafe_address(first);
                // No collection can come between the barrier and the store.
                if width == Width::Reference {
                    self.mark_card(at);
                }
                self.fetch(RAX, first.next(4));
                self.fetch(RDX, first.next(4 + slots(width)));
                match size(width) {
                    Size::S32 => x64!(self.asm; lock cmpxchg [rcx], edx),
                    Size::S64 => x64!(self.asm; lock cmpxchg [rcx], rdx),
                }
                if intrinsic == UnsafeCompareAndSet(width) {
                    self.define_condition(a, Cond::Equal)
                } else {
                    self.define_from(a, RAX)
                }
            }
            UnsafeGetAndAdd(width) => {
                self.unsafe_address(first);
                self.fetch(RAX, first.next(4));
                match size(width) {
                    Size::S32 => x64!(self.asm; lock xadd [rcx], eax),
                    Size::S64 => x64!(self.asm; lock xadd [rcx], rax),
                }
                self.define_from(a, RAX);
            }
            // This compiler keeps every access in order, and so does the processor but for stores before loads.
            OrderingFence => self.consume(),
            FullFence => {
                self.asm.fence();
                self.consume();
            }
            // The rest is left to the optimiser.
            _ => return false,
        }
        true
    }

    /// Loads the shape that a `java.lang.Class` stands for.
    fn subject(&mut self, to: Gpr, mirror: Gpr) {
        self.asm.load(
            Width::Word,
            to,
            Mem::Field(mirror, MirrorPrefix::OFFSET + offset_of!(MirrorPrefix, subject) as i32),
        );
    }

    /// Leaves it in `rcx`. With a null object the offset is the address.
    fn unsafe_address(&mut self, first: Slot) -> Mem {
        let (object, offset) = (self.gpr(first.next(1)), self.gpr(first.next(2)));
        x64!(self.asm; lea rcx, [Rq(offset) + Rq(object) * 8]);
        Mem::Base(RCX, 0)
    }

    fn access(&mut self, width: Width, at: Mem, a: Slot, stored: Option<Slot>) {
        match stored {
            Some(value) => self.put(width, at, value),
            None => self.define(a, |asm, to| asm.load(width, to, at)),
        }
    }
}

//! Code in place of the methods that the class library has marked.

use std::mem::offset_of;

use bromo_runtime::object::Shape;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::OBJECT;
use bromo_runtime::{Intrinsic, Width};

use super::Generator;
use super::slow_paths::Slow;
use crate::arch::masm::{Alu, Bits, Cond, Mem, RESULT, Size, TEMPS};

/// The argument that follows one of this width.
fn after(slot: Slot, width: Width) -> Slot {
    slot.next(if width == Width::Wide { 2 } else { 1 })
}

impl Generator<'_> {
    /// The arguments begin at `first`, and a receiver is not null. Says whether there is code for it.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, first: Slot, a: Slot, fallback: Slow) -> bool {
        use Intrinsic::*;
        // Those of `Unsafe` begin with the receiver, an object and a `long` offset.
        let unsafe_operand = first.next(4);
        match intrinsic {
            GetClass => {
                let object = self.general(first);
                let no_mirror = self.slow_path(fallback);
                self.asm.load(Width::Word, RESULT, Mem::shape_of(object));
                self.asm.load(Width::Reference, RESULT, Mem::in_shape(RESULT, offset_of!(Shape, mirror)));
                self.asm.jump_if_zero(Size::Word, RESULT, no_mirror);
                self.define_object(a);
            }
            IdentityHash => {
                let object = self.general(first);
                let slow = self.slow_path(fallback);
                self.asm.jump_if_zero(Size::Word, object, slow);
                self.asm.identity_hash(object, slow);
                self.define_from(a, RESULT);
            }
            CurrentThread => self.get(Width::Reference, a, Mem::thread(OBJECT)),
            ArrayCopy => {
                self.flush();
                self.forget_registers();
                let is_refused = self.asm.copy_array(first, self.stubs);
                self.slow_path_if(is_refused, fallback);
            }
            IsInstance => {
                let mirror = self.general(first);
                let object = self.general(first.next(1));
                self.asm.test_instance_of_mirror(object, mirror, self.stubs);
                self.define_condition(a, Cond::Equal);
            }
            IsArray => {
                let mirror = self.general(first);
                self.asm.test_mirror_is_no_array(mirror);
                self.define_condition(a, Cond::NotEqual);
            }
            SameBits => self.copy(a, first),
            SquareRoot => {
                let from = self.floating(first);
                self.update(a, from, |asm, to| asm.square_root(to));
            }
            BitCount(width) => return self.count_bits(Bits::Ones, width, first, a),
            LeadingZeros(width) => return self.count_bits(Bits::LeadingZeros, width, first, a),
            TrailingZeros(width) => return self.count_bits(Bits::TrailingZeros, width, first, a),
            Min(width) => self.take_second_if(Cond::Greater, width, first, a),
            Max(width) => self.take_second_if(Cond::Less, width, first, a),
            GetUtf16 => {
                let element = self.utf16_address(first);
                self.get(Width::Char, a, element);
            }
            PutUtf16 => {
                let element = self.utf16_address(first);
                self.put(Width::Char, element, first.next(2));
            }
            UnsafeGet(width) | UnsafeGetOrdered(width) => {
                let at = self.unsafe_address(first);
                // The field may be a referent.
                if width == Width::Reference { self.get_weak(a, at) } else { self.get(width, a, at) }
            }
            UnsafePut(width) | UnsafePutVolatile(width) => {
                let at = self.unsafe_address(first);
                self.put(width, at, unsafe_operand);
                if intrinsic == UnsafePutVolatile(width) {
                    self.asm.full_fence();
                }
            }
            UnsafeCompareAndSet(width) => {
                self.compare_exchange(width, first, unsafe_operand);
                self.define_condition(a, Cond::Equal);
            }
            UnsafeCompareAndExchange(width) => {
                self.compare_exchange(width, first, unsafe_operand);
                self.define_from(a, RESULT);
            }
            UnsafeGetAndAdd(width) => {
                let at = self.unsafe_address(first);
                let addend = self.general(unsafe_operand);
                self.asm.get_and_add(Size::holding(width), at, addend.into());
                self.define_from(a, RESULT);
            }
            OrderingFence => {
                self.asm.ordering_fence();
                self.consume();
            }
            FullFence => {
                self.asm.full_fence();
                self.consume();
            }
            // The rest is left to the optimiser.
            _ => return false,
        }
        true
    }

    /// Says whether the processor can.
    fn count_bits(&mut self, kind: Bits, width: Width, first: Slot, a: Slot) -> bool {
        if !kind.is_supported() {
            return false;
        }
        let from = self.general(first);
        self.define(a, |asm, to| asm.count_bits(kind, Size::holding(width), to, from));
        true
    }

    /// The result is the second argument if the first has the relation `cond` to it, and otherwise the first.
    fn take_second_if(&mut self, cond: Cond, width: Width, first: Slot, a: Slot) {
        let size = Size::holding(width);
        let left = self.general(first);
        let right = self.general(after(first, width));
        self.update(a, left, |asm, to| {
            asm.alu(Alu::Cmp, size, to, right);
            asm.move_if(cond, size, to, right);
        });
    }

    fn utf16_address(&mut self, first: Slot) -> Mem {
        let array = self.general(first);
        let index = self.general(first.next(1));
        self.asm.element_address(array, index, Width::Char)
    }

    /// The address is in the first of [`TEMPS`].
    fn unsafe_address(&mut self, first: Slot) -> Mem {
        let object = self.general(first.next(1));
        let offset = self.general(first.next(2));
        self.asm.unsafe_address(TEMPS[0], object, offset)
    }

    /// Leaves what was there in [`RESULT`], and compares equal if that was `expected`.
    fn compare_exchange(&mut self, width: Width, first: Slot, expected: Slot) {
        let at = self.unsafe_address(first);
        let value = self.general(after(expected, width));
        let expected = self.general(expected).into();
        match width {
            Width::Reference => self.asm.compare_exchange_reference(at, expected, value, self.stubs),
            _ => self.asm.compare_exchange(Size::holding(width), at, expected, value),
        }
    }
}

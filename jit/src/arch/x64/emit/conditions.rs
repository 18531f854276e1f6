//! Tests, each of which ends in the flags, and their users.

use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Cond, Operand, RAX, SCRATCH_XMM, Size};
use crate::arch::x64::masm::{OnNull, SupertypeSearch};
use crate::backend::lir::{BlockId, Null, Relation, Test};

/// The predicate of `vcmpsd` for equality, which a NaN fails.
const EQUAL_ORDERED: i32 = 0;

impl Emitter<'_> {
    /// Gives the condition under which the test gives the `expected` result.
    fn test(&mut self, test: Test, expected: bool, it: Operands) -> Cond {
        let (size, left) = (it.input_size(0), it.input(0));
        let search = SupertypeSearch::Preserving(self.source.stubs);
        let holds = match test {
            Test::Compare(relation) => {
                match (left, it.input(1)) {
                    (Operand::Register(left), Operand::Immediate(0)) => self.out.test(size, left),
                    (_, right) => self.out.alu(Alu::Cmp, size, left, right),
                }
                match relation {
                    Relation::Equal => Cond::Equal,
                    Relation::Less => Cond::Less,
                    Relation::Greater => Cond::Greater,
                    Relation::Below => Cond::Below,
                    Relation::Above => Cond::Above,
                }
            }
            Test::Disjoint => {
                match it.input(1) {
                    mask @ Operand::Immediate(_) => {
                        put!(self.out, size, Test_rm32_imm32 | Test_rm64_imm32, left, mask)
                    }
                    mask => put!(self.out, size, Test_rm32_r32 | Test_rm64_r64, left, mask),
                }
                Cond::Equal
            }
            Test::FloatEqual => {
                use iced_x86::Code::{VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, VEX_Vcmpss_xmm_xmm_xmmm32_imm8};
                let code = if size == Size::Wide {
                    VEX_Vcmpsd_xmm_xmm_xmmm64_imm8
                } else {
                    VEX_Vcmpss_xmm_xmm_xmmm32_imm8
                };
                put!(self.out, size, (code), SCRATCH_XMM, left, it.input(1), EQUAL_ORDERED);
                self.out.mov(Size::Word, RAX, SCRATCH_XMM);
                self.out.test(Size::Word, RAX);
                Cond::NotEqual
            }
            Test::FloatLess | Test::FloatAtMost => {
                self.compare_unordered(it, 1, 0);
                if test == Test::FloatLess { Cond::Above } else { Cond::AboveOrEqual }
            }
            Test::Is { shape, exact, null } => {
                let on_null = match null {
                    Null::Absent => OnNull::Absent,
                    Null::Passes => OnNull::Passes,
                    Null::Fails => OnNull::Fails,
                };
                self.out.test_instance(it.register(0), &shape, exact, on_null, search);
                Cond::Equal
            }
            Test::Subtype => {
                self.out.test_subtype(left, it.input(1), search);
                Cond::Equal
            }
        };
        if expected { holds } else { !holds }
    }

    pub(super) fn branch(&mut self, block: BlockId, test: Test, it: Operands) {
        let successors = &it.function[block].successors;
        let holds = self.test(test, true, it);
        self.out.jump_if(holds, self.label_of(successors[0]));
        self.out.jump(self.label_of(successors[1]));
    }

    pub(super) fn guard(&mut self, test: Test, expected: bool, it: Operands) {
        let fails = self.test(test, !expected, it);
        let exit = self.exit(it);
        self.out.jump_if(fails, exit);
    }

    pub(super) fn assert(&mut self, test: Test, expected: bool, it: Operands) {
        let fails = self.test(test, !expected, it);
        let crash = self.out.aside(|out| out.trap());
        self.out.jump_if(fails, crash);
    }

    pub(super) fn indicate(&mut self, test: Test, expected: bool, it: Operands) {
        let to = it.result();
        let cond = self.test(test, expected, it);
        put!(self.out, Size::Byte, (cond.set()), to);
        put!(self.out, Size::Word, Movzx_r32_rm8, to, to.part(Size::Byte));
    }

    /// The result's register holds one of the two already.
    pub(super) fn select(&mut self, test: Test, it: Operands) {
        let (size, to) = (it.result_size(), it.result());
        let (then, otherwise) = (it.input(test.input_count()), it.input(test.input_count() + 1));
        let holds_otherwise = otherwise == to.into();
        let takes_other = self.test(test, holds_otherwise, it);
        put!(self.out, size, (takes_other.choose(size)), to, if holds_otherwise { then } else { otherwise });
    }
}

//! Tests, each of which ends in the flags, and their users.

use std::mem::offset_of;

use bromo_runtime::object::{DISPLAY_DEPTH, ItableRow, Shape};

use super::Generator;
use crate::arch::x64::asm::listing::{Alu, Item, put};
use crate::arch::x64::asm::operands::{
    Cond, FLOATING, GENERAL, Mem, Operand, RAX, RCX, RDX, SCRATCH_XMM, Size,
};
use crate::code::sites::{ShapeRef, Trap};
use crate::opt::ir::Value;
use crate::opt::op::{Kind, Null, Op, Test};
use crate::opt::stamp::is_interface;
use crate::tiering::unit::Unit;

const ROW: i32 = size_of::<ItableRow>() as i32;

impl Generator<'_> {
    /// Gives the condition under which the test holds.
    pub(super) fn flags(&mut self, test: Value) -> Cond {
        let (Op::Test(op), args) = (self.graph[test].op, &*self.graph[test].args) else {
            unreachable!("it is not a test")
        };
        let size = self.size(args[0]);
        match op {
            Test::Equal => self.compare(Cond::Equal, args[0], args[1]),
            Test::Less => self.compare(Cond::Less, args[0], args[1]),
            Test::Below => self.compare(Cond::Below, args[0], args[1]),
            Test::Disjoint => {
                match (self.register_or_immediate(args[1]), self.gpr(args[0])) {
                    (mask @ Operand::Immediate(_), bits) => {
                        put!(self.out, size, Test_rm32_imm32 | Test_rm64_imm32, bits, mask)
                    }
                    (mask, bits) => put!(self.out, size, Test_rm32_r32 | Test_rm64_r64, bits, mask),
                }
                Cond::Equal
            }
            Test::FloatEqual => {
                let (left, right) = (self.xmm(args[0]), self.xmm(args[1]));
                put!(
                    self.out,
                    size,
                    VEX_Vcmpss_xmm_xmm_xmmm32_imm8 | VEX_Vcmpsd_xmm_xmm_xmmm64_imm8,
                    SCRATCH_XMM,
                    left,
                    right,
                    0
                );
                self.out.mov(Size::Word, RAX, SCRATCH_XMM);
                self.out.test(Size::Word, RAX);
                Cond::NotEqual
            }
            Test::FloatLess | Test::FloatAtMost => {
                self.compare_floating(args[1], args[0]);
                if op == Test::FloatLess { Cond::Above } else { Cond::AboveOrEqual }
            }
            Test::Is { shape, exact, null } => self.is(args[0], shape, exact, null),
            Test::Subtype => {
                let (sub, of, done) = (
                    self.register_or_immediate(args[0]),
                    self.register_or_immediate(args[1]),
                    self.out.label(),
                );
                self.out.mov(Size::Word, RAX, sub);
                self.out.alu(Alu::Cmp, Size::Word, RAX, of);
                self.out.jump_if(Cond::Equal, done);
                self.search_supertypes(of);
                self.out.bind(done);
                Cond::Equal
            }
        }
    }

    fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Cond {
        let size = self.size(a);
        if a != b
            && self.immediate(b).is_none()
            && (self.immediate(a).is_some() || self.last_load.is_some_and(|load| load.0 == a))
        {
            let (right, left) = (self.operand(a), self.gpr(b));
            self.out.alu(Alu::Cmp, size, left, right);
            return cond.mirrored();
        }
        let right = if a == b { self.gpr(b).into() } else { self.operand(b) };
        match (
            if matches!(right, Operand::Memory(_)) { self.gpr(a).into() } else { self.source(GENERAL, a) },
            right,
        ) {
            (Operand::Register(left), Operand::Immediate(0)) => self.out.test(size, left),
            (left, _) => self.out.alu(Alu::Cmp, size, left, right),
        }
        cond
    }

    /// With a NaN, the flags say both below and equal.
    pub(super) fn compare_floating(&mut self, a: Value, b: Value) {
        let (left, right) = self.floating_pair(a, b);
        put!(self.out, self.size(a), VEX_Vucomiss_xmm_xmmm32 | VEX_Vucomisd_xmm_xmmm64, left, right);
    }

    pub(super) fn floating_pair(&mut self, a: Value, b: Value) -> (super::Register, Operand) {
        let right = if a == b { self.xmm(b).into() } else { self.source(FLOATING, b) };
        (self.xmm(a), right)
    }

    /// Sets the zero flag if the shape `eax` is a subtype.
    fn search_supertypes(&mut self, of: Operand) {
        [RCX, RDX].into_iter().for_each(|kept| put!(self.out, Size::Wide, Push_r64, kept));
        self.out.mov(Size::Word, RCX, of);
        self.out.items.push(Item::Call(self.jit.stubs().is_subtype));
        [RDX, RCX].into_iter().for_each(|kept| put!(self.out, Size::Wide, Pop_r64, kept));
    }

    fn is(&mut self, object: Value, shape: ShapeRef, exact: bool, null: Null) -> Cond {
        let (object, word, done) = (self.gpr(object), shape.word() as i32, self.out.label());
        let (out, header) = (&mut self.out, Mem::field(object, 0));
        if null != Null::Absent {
            // Null is below one, which clears the zero flag.
            out.alu(Alu::Cmp, Size::Word, object, i32::from(null == Null::Fails));
            out.jump_if(if null == Null::Fails { Cond::Below } else { Cond::Equal }, done);
        }
        if exact {
            out.alu(Alu::Cmp, Size::Word, header, word);
            out.bind(done);
            return Cond::Equal;
        }
        out.mov(Size::Word, RAX, header);
        if usize::from(shape.depth) < DISPLAY_DEPTH {
            let entry = offset_of!(Shape, display) + usize::from(shape.depth) * size_of::<u32>();
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, entry as i32), word);
        } else if is_interface(&shape) {
            out.mov(Size::Word, RAX, Mem::at(RAX, offset_of!(Shape, itable) as i32));
            let again = out.here();
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, 0), word);
            out.jump_if(Cond::Equal, done);
            out.alu(Alu::Add, Size::Word, RAX, ROW);
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, -ROW), 1);
            out.jump_if(Cond::AboveOrEqual, again);
        } else {
            out.alu(Alu::Cmp, Size::Word, RAX, word);
            out.jump_if(Cond::Equal, done);
            self.search_supertypes(word.into());
        }
        self.out.bind(done);
        Cond::Equal
    }

    /// Whether null has not come here often enough to be worth a test.
    fn may_fault(&self) -> bool {
        let frame = &self.graph[self.graph[self.node].state.expect("a guard has a state")];
        self.jit.options.implicit_null_checks
            && Unit::of(frame.code).is_none_or(|unit| !unit.history.lock().traps.has(frame.index, Trap::Null))
    }

    pub(super) fn guard(&mut self, test: Value, expected: bool, trap: Trap) {
        if let (Op::Test(Test::Equal), &[object, other], false, Trap::Rare) =
            (self.graph[test].op, &*self.graph[test].args, expected, trap)
            && self.graph[object].kind == Kind::Ref
            && self.graph.constant(other) == Some(0)
            && self.may_fault()
        {
            let check = Item::NullCheck(self.gpr(object), self.exit(Trap::Null));
            return self.out.items.push(check);
        }
        let (cond, exit) = (self.flags(test), self.exit(trap));
        self.out.jump_if(if expected { !cond } else { cond }, exit);
    }

    pub(super) fn assert(&mut self, test: Value, expected: bool) {
        let cond = self.flags(test);
        let crash = self.out.aside(|out| put!(out, Size::Word, Ud2));
        self.out.jump_if(if expected { !cond } else { cond }, crash);
    }

    pub(super) fn select(&mut self, test: Value, then: Value, otherwise: Value) {
        // What the test looks at may be needed again.
        self.last_load = None;
        let (cond, size) = (self.flags(test), self.size(self.node));
        if let (Some(one @ (0 | 1)), Some(other @ (0 | 1))) =
            (self.graph.constant(then), self.graph.constant(otherwise))
            && one != other
        {
            let to = self.result();
            put!(self.out, Size::Byte, (if one == 1 { cond.set() } else { (!cond).set() }), to);
            return put!(self.out, Size::Word, Movzx_r32_rm8, to, to.part(Size::Byte));
        }
        let (first, second) = if self.graph[then].block.is_none() {
            (then, otherwise)
        } else {
            self.overwritable_first(otherwise, then)
        };
        let (from, to) = (self.source(GENERAL, second), self.result_from(first));
        put!(
            self.out,
            size,
            (if second == then { cond.choose(size) } else { (!cond).choose(size) }),
            to,
            from
        );
    }

    pub(super) fn three_way(&mut self, a: Value, b: Value) {
        let (right, left) = (self.register_or_immediate(b), self.gpr(a));
        self.out.alu(Alu::Cmp, Size::Wide, left, right);
        let to = self.result();
        put!(self.out, Size::Byte, Setg_rm8, to);
        put!(self.out, Size::Byte, Setl_rm8, RAX);
        put!(self.out, Size::Byte, Sub_r8_rm8, to, RAX);
        put!(self.out, Size::Word, Movsx_r32_rm8, to, to.part(Size::Byte));
    }

    pub(super) fn floating_three_way(&mut self, nan: i8, a: Value, b: Value) {
        if nan < 0 {
            self.compare_floating(a, b)
        } else {
            self.compare_floating(b, a)
        }
        let to = self.result();
        put!(self.out, Size::Byte, Seta_rm8, to);
        put!(self.out, Size::Word, Movzx_r32_rm8, to, to.part(Size::Byte));
        put!(self.out, Size::Word, Sbb_rm32_imm8, to, 0);
        if nan > 0 {
            put!(self.out, Size::Word, Neg_rm32, to);
        }
    }
}

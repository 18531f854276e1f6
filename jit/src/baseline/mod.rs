//! The baseline compiler: one pass over the decoded instructions, with the rare ways behind the method.
//!
//! `rax`, `rcx`, `rdx` and `rbx` are scratch within an instruction. The other registers hold [`slots`].

mod arithmetic;
mod calls;
mod control;
mod intrinsics;
mod objects;
mod profiling;
mod slots;
mod slow;

use bromo_runtime::code::{Code, Insn, InsnIndex, Op, Operands};
use bromo_runtime::heap::Barrier;
use bromo_runtime::stack::Slot;
use bromo_runtime::{ClassRef, Width};

use crate::Commands;
use crate::arch::x64::Stubs;
use crate::arch::x64::dynasm::{Asm, Label, Mem, RAX, RSP, x64};
use crate::code::blob::{BaselineTables, CodeOffset, Compilation, Tier};
use crate::tiering::profile::Profile;
use crate::tiering::unit::Unit;
use control::Target;
use slots::Registers;
use slow::{Deferred, Way};

struct Generator<'a> {
    asm: Asm,
    code: &'static Code,
    profile: Option<&'static Profile>,
    stubs: &'a Stubs,
    commands: &'a Commands,
    barrier: Barrier,
    /// The instruction that is being compiled.
    index: InsnIndex,
    registers: Registers,
    /// One for each instruction.
    targets: Vec<Target>,
    deferred: Vec<Deferred>,
    /// Where the current instruction's slow ways rejoin, and which of `deferred` they are.
    rejoin: Option<(Label, usize)>,
    calls: Vec<(CodeOffset, InsnIndex)>,
    entries: Vec<(InsnIndex, CodeOffset)>,
    inlined: Vec<ClassRef>,
}

pub fn compile(unit: &'static Unit, stubs: &Stubs, barrier: Barrier, commands: &Commands) -> Compilation {
    let code = unit.code;
    let mut g = Generator {
        asm: Asm::new(),
        code,
        profile: unit.profile.as_ref(),
        stubs,
        commands,
        barrier,
        index: InsnIndex::ENTER,
        registers: Registers::default(),
        targets: control::targets(code),
        deferred: Vec::new(),
        rejoin: None,
        calls: Vec::new(),
        entries: Vec::new(),
        inlined: Vec::new(),
    };
    let mut falls_in = false;
    while let Some(insn) = code.insns().get(g.index.0 as usize) {
        g.begin_instruction(falls_in);
        // Another thread may link the instruction at any time, so it is read once.
        let (op, bc) = (insn.op(), insn.bc());
        g.instruction(insn, op, bc);
        g.end_instruction();
        falls_in = op.falls_through();
        g.index = g.index.next();
    }
    g.emit_deferred();
    let tables = BaselineTables { calls: g.calls.into(), entries: g.entries.into() };
    Compilation { assembly: g.asm.finish(), inlined: g.inlined, tier: Tier::Baseline(tables) }
}

impl Generator<'_> {
    fn slot(&self, slot: Slot) -> Mem {
        Mem::Base(RSP, slot.0 - self.code.floor().0)
    }

    fn instruction(&mut self, insn: &Insn, op: Op, bc: Operands) {
        use Op::*;
        let (a, b) = (insn.a(), bc.b_slot());
        match op {
            Enter => self.enter(),
            Loop => self.poll(),
            Goto => self.jump(None, self.index.jump(bc.c())),
            IfEq | IfNe | IfLt | IfGe | IfGt | IfLe | IfEqImm | IfNeImm | IfLtImm | IfGeImm | IfGtImm
            | IfLeImm => self.branch(op, a, bc),
            Switch => self.switch(a, bc),
            Return => self.leave(Some(a)),
            ReturnVoid => self.leave(None),

            Move => self.copy(a, b),
            Const => self.define_constant(a, bc.0),
            ConstRef => {
                self.asm.constant(RAX, bc.0);
                self.define_non_null(a, |asm, to| asm.load(Width::Reference, to, Mem::Base(RAX, 0)));
            }

            ArrayLength | LoadByte | LoadChar | LoadShort | LoadWord | LoadWide | StoreByte | StoreShort
            | StoreWord | StoreWide | StoreRef => self.array(op, a, bc),
            GetWord | GetWide | GetNarrow | GetWeak | PutWord | PutWide | PutRef | PutNarrow
            | PutVolatile | GetStatic | GetFinal | PutStatic | PutStaticVolatile => {
                self.field(op, insn.width(), a, bc)
            }
            New => self.new_instance(a, bc),
            Construct => self.construct(a, Way::Perform),
            NewArray => self.new_array(a, bc),
            CheckCast => self.check_cast(bc),
            InstanceOf => self.instance_of(a, bc),
            Lock => self.lock(a),
            Unlock => self.unlock(a),

            Native => self.native(a),
            Observe => {}
            Unlinked => self.perform(self.stubs.perform_unlinked),
            Throw | Fail => {
                self.perform(self.stubs.perform);
                x64!(self.asm; ud2);
            }
            FRem | DRem | NewNestedArray => self.perform(self.stubs.perform),
            _ if op.is_call() => self.call(insn, op, bc),
            _ => self.arithmetic(op, a, bc),
        }
    }
}

//! The baseline compiler: one pass over the decoded instructions, with the slow paths behind the method.
//!
//! It knows the processor only through the macro assembler. That has some registers to change within an instruction,
//! and the others cache the frame's [`slots`].

mod arithmetic;
mod calls;
mod control;
mod intrinsics;
mod objects;
mod profiling;
mod register_cache;
mod slots;
mod slow_paths;

use bromo_runtime::code::{Code, Insn, InsnIndex, Op, Operands};
use bromo_runtime::{ClassRef, Width};

use crate::Commands;
use crate::arch::Stubs;
use crate::arch::masm::{Label, MacroAssembler, Mem, RESULT};
use crate::code::blob::{BaselineTables, Compilation, Tier};
use crate::code::places::{Mark, Point};
use crate::code::profile::Profile;
use crate::code::unit::Unit;
use control::Target;
use register_cache::{Entry, RegisterCache};
use slow_paths::{Slow, SlowPath};

struct Generator<'a> {
    asm: MacroAssembler,
    code: &'static Code,
    profile: Option<&'static Profile>,
    stubs: &'a Stubs,
    commands: &'a Commands,
    /// The instruction that is being compiled.
    index: InsnIndex,
    registers: RegisterCache,
    /// One for each instruction.
    targets: Vec<Target>,
    slow_paths: Vec<SlowPath>,
    /// Entries of `registers` as they were at some point, for the slow paths.
    saved: Vec<Entry>,
    /// Where the current instruction's slow paths rejoin, and the index of the first of them.
    rejoin: Option<(Label, usize)>,
    /// Where the code can be entered with nothing in registers.
    entries: Vec<(InsnIndex, Label)>,
    inlined: Vec<ClassRef>,
}

pub fn compile(unit: &'static Unit, stubs: &Stubs, commands: &Commands) -> Compilation {
    let code = unit.code;
    let mut g = Generator {
        asm: MacroAssembler::new(code.floor()),
        code,
        profile: unit.profile.as_ref(),
        stubs,
        commands,
        index: InsnIndex::ENTER,
        registers: RegisterCache::default(),
        targets: control::targets(code),
        slow_paths: Vec::with_capacity(code.insns().len() / 2 + 2),
        saved: Vec::new(),
        rejoin: None,
        entries: Vec::new(),
        inlined: Vec::new(),
    };
    let mut falls_in = false;
    while let Some(insn) = code.insns().get(g.index.0 as usize) {
        g.begin_instruction(falls_in);
        g.mark_instruction();
        // Another thread may link the instruction at any time, so it is read once.
        let (op, bc) = (insn.op(), insn.bc());
        let aside = g.asm.aside.len();
        g.instruction(insn, op, bc);
        g.asm.mark_aside(aside, Mark::At(Point(g.index.0)));
        g.end_instruction();
        falls_in = op.falls_through();
        g.index = g.index.next();
    }
    g.emit_slow_paths();
    let layout = g.asm.lay_out();
    let tables = BaselineTables {
        calls: layout.sites().map(|(offset, index)| (offset, InsnIndex(index))).collect(),
        entries: g.entries.iter().map(|&(index, label)| (index, layout.offset_of(label))).collect(),
    };
    Compilation { assembly: layout.finish(), inlined: g.inlined, tier: Tier::Baseline(tables) }
}

impl Generator<'_> {
    /// The code that follows is that of the current instruction.
    fn mark_instruction(&mut self) {
        self.asm.mark(Mark::At(Point(self.index.0)));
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
                self.asm.load_constant(RESULT, bc.0);
                self.define_non_null(a, |asm, to| asm.load(Width::Reference, to, Mem::at(RESULT, 0)));
            }

            ArrayLength => self.array_length(a, b),
            LoadByte => self.load_element(Width::Byte, a, bc),
            LoadChar => self.load_element(Width::Char, a, bc),
            LoadShort => self.load_element(Width::Short, a, bc),
            LoadWord => self.load_element(Width::Word, a, bc),
            LoadWide => self.load_element(Width::Wide, a, bc),
            StoreByte => self.store_element(Width::Byte, a, bc),
            StoreShort => self.store_element(Width::Short, a, bc),
            StoreWord => self.store_element(Width::Word, a, bc),
            StoreWide => self.store_element(Width::Wide, a, bc),
            StoreRef => self.store_element(Width::Reference, a, bc),
            GetWord | GetWide | GetNarrow | GetWeak | PutWord | PutWide | PutRef | PutNarrow
            | PutVolatile | GetStatic | GetFinal | PutStatic | PutStaticVolatile => {
                self.field(op, insn.width(), a, bc)
            }
            New => self.new_instance(a),
            Construct => self.construct(a, Slow::Perform),
            NewArray => self.new_array(a, bc),
            CheckCast => self.check_cast(bc),
            InstanceOf => self.instance_of(a, bc),
            Lock => self.lock(a),
            Unlock => self.unlock(a),

            Native => self.native(a),
            Observe => unreachable!("an observed body is not compiled"),
            Unlinked => self.perform(self.stubs.perform_unlinked),
            Throw | Fail => {
                self.perform(self.stubs.perform);
                self.asm.trap();
            }
            FRem | DRem | NewNestedArray => self.perform(self.stubs.perform),
            _ if op.is_call() => self.call(insn, op, bc),
            _ => self.arithmetic(op, a, bc),
        }
    }
}

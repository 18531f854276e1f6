//! Calls, slow paths, exits and switches.

use bromo_runtime::memory::Address;

use super::{Emitter, Operands};
use crate::arch::x64::asm::listing::{Alu, Item, Label};
use crate::arch::x64::asm::operands::{Cond, Operand, RAX, Register, Size};
use crate::backend::allocation::SiteId;
use crate::backend::lir::{BlockId, Leaf, Op, Switch};
use crate::code::leaf_calls;

impl Operands<'_> {
    fn site(self) -> SiteId {
        self.placed.site.expect("the instruction has a site")
    }
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, it: Operands) {
        self.out.call_method(0, it.site().0);
    }

    pub(super) fn call_leaf(&mut self, leaf: Leaf) {
        let function = match leaf {
            Leaf::FloatRemainder => leaf_calls::float_remainder as *const (),
            Leaf::DoubleRemainder => leaf_calls::double_remainder as *const (),
            Leaf::Selection => leaf_calls::selection as *const (),
        };
        self.out.mov(Size::Wide, RAX, Operand::Immediate(Address::of(function).0 as i64));
        self.out.call(self.source.stubs.function);
    }

    /// Has the runtime perform the site's action. A result comes in `rax`.
    fn runtime_call(&self, it: Operands) -> [Item; 2] {
        [Item::Call(self.source.stubs.act), Item::Site(it.site().0)]
    }

    pub(super) fn call_runtime(&mut self, it: Operands) {
        let call = self.runtime_call(it);
        self.out.items.extend(call);
    }

    /// Where to jump in order to leave the code.
    pub(super) fn exit(&mut self, it: Operands) -> Label {
        let call = self.runtime_call(it);
        *self.exits[it.site().index()].get_or_insert_with(|| self.out.aside(|out| out.items.extend(call)))
    }

    pub(super) fn null_check(&mut self, it: Operands) {
        let exit = self.exit(it);
        self.out.items.push(Item::NullCheck(it.register(0), exit));
    }

    pub(super) fn count_down(&mut self, it: Operands) {
        let exit = self.exit(it);
        self.out.alu(Alu::Sub, Size::Word, it.address(), 1);
        self.out.jump_if(Cond::Less, exit);
    }

    /// A fast path, and out of line a call of the runtime that does the same. Both leave a result in `rax`.
    pub(super) fn with_slow_path(&mut self, it: Operands) {
        let call = self.runtime_call(it);
        let out = &mut self.out;
        let done = out.label();
        let slow = out.aside(|out| {
            out.items.extend(call);
            out.jump(done);
        });
        match it.instruction.op {
            Op::New(shape) => out.allocate_instance(&shape, it.result(), slow),
            Op::NewArray(shape) => out.allocate_array(&shape, it.input(0), it.result(), slow),
            Op::Lock => out.monitor_enter(it.register(0), it.temporary(0), slow),
            Op::Unlock => out.monitor_exit(it.register(0), [it.temporary(0), it.temporary(1)], slow),
            Op::IdentityHash => out.identity_hash(it.register(0), slow),
            Op::Poll => out.poll(slow),
            other => unreachable!("{other:?} has no slow path"),
        }
        out.bind(done);
        if it.placed.result.is_some() {
            out.mov(it.result_size(), it.result(), RAX);
        }
    }

    pub(super) fn goto(&mut self, block: BlockId) {
        self.out.jump(self.label_of(self.source.function[block].successors[0]));
    }

    /// Tests for the likely case, and gives the labels of all cases and of the default.
    fn begin_switch(&mut self, switch: &Switch, key: Register) -> (Vec<(i32, Label)>, Label) {
        if let Some((value, to)) = switch.likely {
            self.out.alu(Alu::Cmp, Size::Word, key, value);
            self.out.jump_if(Cond::Equal, self.label_of(to));
        }
        let cases = switch.cases.iter().map(|&(value, to)| (value, self.label_of(to)));
        (cases.collect(), self.label_of(switch.default))
    }

    pub(super) fn lookup_switch(&mut self, switch: &Switch, it: Operands) {
        let (cases, default) = self.begin_switch(switch, it.register(0));
        self.out.switch_by_search(it.register(0), &cases, default);
    }

    pub(super) fn table_switch(&mut self, switch: &Switch, it: Operands) {
        let (cases, default) = self.begin_switch(switch, it.register(0));
        self.out.switch_by_table(it.register(0), &cases, default, it.temporary(0));
    }
}

//! The stubs that search a shape's supertypes, an inline cache or a type profile.

use std::mem::offset_of;

use bromo_runtime::code::{CACHED_RECEIVERS, CachedReceiver, CallSite};
use bromo_runtime::object::{DEPTH_OF_INTERFACE, DISPLAY_DEPTH, ItableRow, Layout, Shape};

use crate::arch::x64::asm::listing::{Alu, Label, put};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RBX, RCX, RDI, RDX, RSI, Size};
use crate::arch::x64::masm::MacroAssembler;
use crate::code::profile::{Cell, TYPE_ROWS};

/// Compares two words.
fn branch(
    asm: &mut MacroAssembler,
    left: impl Into<Operand>,
    cond: Cond,
    right: impl Into<Operand>,
    label: Label,
) {
    asm.alu(Alu::Cmp, Size::Word, left, right);
    asm.jump_if(cond, label);
}

fn ret(asm: &mut MacroAssembler) {
    put!(asm, Size::Wide, Retnq);
}

/// A row is a shape and its count. A new shape takes the first empty row, and when there is none, the cell behind
/// the rows counts it.
pub fn count_type(asm: &mut MacroAssembler) {
    let cell = |index: usize| Mem::at(RCX, (index * size_of::<Cell>()) as i32);
    for row in 0..TYPE_ROWS {
        let next = asm.label();
        branch(asm, RAX, Cond::NotEqual, cell(2 * row), next);
        put!(asm, Size::Word, Inc_rm32, cell(2 * row + 1));
        ret(asm);
        asm.bind(next);
    }
    for row in 0..TYPE_ROWS {
        let next = asm.label();
        branch(asm, cell(2 * row), Cond::NotEqual, 0, next);
        asm.mov(Size::Word, cell(2 * row), RAX);
        ret(asm);
        asm.bind(next);
    }
    put!(asm, Size::Word, Inc_rm32, cell(2 * TYPE_ROWS));
    ret(asm);
}

/// As [`Shape::is_subtype_of`].
pub fn is_subtype(asm: &mut MacroAssembler) {
    let (sub, of, depth) = (RAX, RCX, RDX);
    let [not_in_display, not_interface, superclass, done] = [(); 4].map(|()| asm.label());

    let again = asm.here();
    put!(asm, Size::Word, Movzx_r32_rm8, depth, Mem::in_shape(of, offset_of!(Shape, depth)));
    branch(asm, depth, Cond::AboveOrEqual, DISPLAY_DEPTH as i32, not_in_display);
    asm.alu(Alu::Cmp, Size::Word, of, Mem::indexed(sub, depth, 2, offset_of!(Shape, display) as i32));
    ret(asm);

    asm.bind(not_in_display);
    branch(asm, sub, Cond::Equal, of, done);
    branch(asm, depth, Cond::NotEqual, i32::from(DEPTH_OF_INTERFACE), not_interface);
    asm.search_itable(RDX, sub.into(), of.into(), done);
    asm.bind(done);
    ret(asm);

    // Arrays of references are related as their components are.
    asm.bind(not_interface);
    for (shape, otherwise) in [(of, superclass), (sub, done)] {
        let layout = Mem::in_shape(shape, offset_of!(Shape, layout));
        put!(asm, Size::Byte, Cmp_rm8_imm8, layout, Layout::References as i32);
        asm.jump_if(Cond::NotEqual, otherwise);
    }
    for shape in [sub, of] {
        asm.mov(Size::Word, shape, Mem::in_shape(shape, offset_of!(Shape, component)));
    }
    asm.jump(again);

    asm.bind(superclass);
    asm.mov(Size::Word, sub, Mem::in_shape(sub, offset_of!(Shape, parent)));
    branch(asm, sub, Cond::Equal, of, done);
    // The root's parent is zero, which is below one and so clears the zero flag.
    branch(asm, sub, Cond::AboveOrEqual, 1, superclass);
    ret(asm);
}

/// As [`CallSite::target`], except that it leaves filling the cache to the runtime.
pub fn select(asm: &mut MacroAssembler) {
    let (shape, site, declarer, entry, method) = (RAX, RCX, RSI, RDI, RBX);
    let [implements, found, missing] = [(); 3].map(|()| asm.label());
    let cached = |index: usize, field: usize| {
        Mem::at(site, (offset_of!(CallSite, cache) + index * size_of::<CachedReceiver>() + field) as i32)
    };
    for index in 0..CACHED_RECEIVERS {
        let next = asm.label();
        branch(asm, shape, Cond::NotEqual, cached(index, offset_of!(CachedReceiver, shape)), next);
        asm.mov(Size::Wide, method, cached(index, offset_of!(CachedReceiver, method)));
        ret(asm);
        asm.bind(next);
    }
    branch(asm, cached(CACHED_RECEIVERS - 1, offset_of!(CachedReceiver, shape)), Cond::Equal, 0, missing);

    // The receiver must implement the interface that the call names, which need not declare the method.
    let (named, row) = (site, method);
    asm.mov(Size::Word, named, Mem::at(site, offset_of!(CallSite, interface) as i32));
    asm.search_itable(row, shape.into(), named.into(), implements);
    asm.bind(missing);
    asm.alu(Alu::Xor, Size::Word, method, method);
    ret(asm);

    asm.bind(implements);
    branch(asm, named, Cond::Equal, declarer, found);
    asm.jump_if_zero(Size::Word, declarer, missing);
    asm.search_itable(row, shape.into(), declarer.into(), found);
    asm.jump(missing);

    asm.bind(found);
    asm.mov(Size::Word, method, Mem::at(row, offset_of!(ItableRow, entries) as i32));
    asm.mov(Size::Wide, method, Mem::indexed(method, entry, 0, 0));
    ret(asm);
}

//! Code that all compiled methods share.

use std::mem::offset_of;

use bromo_runtime::code::{CACHED_RECEIVERS, CachedReceiver, CallSite};
use bromo_runtime::memory::Address;
use bromo_runtime::object::{DEPTH_OF_INTERFACE, DISPLAY_DEPTH, ItableRow, Layout, Shape};
use bromo_runtime::stack::transfer;
use bromo_runtime::thread::offsets::NATIVE_SP;

use super::asm::{Asm, Gpr, Label, RAX, RBX, RCX, RDX, RSI, x64};
use crate::{Baseline, helpers};

const ROW: i32 = size_of::<ItableRow>() as i32;

pub struct Stubs {
    /// The [`helpers`] of these names, with the instruction's index in `esi`. They change every register.
    pub perform: Address,
    pub perform_unlinked: Address,
    pub null_pointer: Address,
    /// [`helpers::copy_array`] of `rsi`. It changes every register.
    pub copy_array: Address,
    /// Lets the interpreter begin the method `rbx`.
    pub interpret: Address,
    /// Sets the zero flag if the shape `eax` is a subtype of the shape `ecx`. It changes those and `rdx`.
    pub is_subtype: Address,
    /// Finds in `rbx` the method or null, for a receiver of shape `eax` at the call site `rcx`. `esi` is
    /// the interface that declares the method, or zero, and `edi` the offset of its itable entry.
    pub select: Address,
}

impl Stubs {
    pub fn generate(start: Address, baseline: &'static Baseline) -> (Stubs, Vec<u8>) {
        let asm = &mut Asm::at(start);
        let stubs = Stubs {
            perform: helper(asm, helpers::perform, baseline),
            perform_unlinked: helper(asm, helpers::perform_unlinked, baseline),
            null_pointer: helper(asm, helpers::null_pointer, baseline),
            copy_array: stub(asm, |asm| {
                on_native_stack(asm, Address::of(helpers::copy_array as *const ()));
                x64!(asm; mov rsp, rbx; ret);
            }),
            interpret: stub(asm, |asm| far_jump(asm, transfer::interpreter_entry())),
            is_subtype: stub(asm, is_subtype),
            select: stub(asm, select),
        };
        (stubs, std::mem::replace(asm, Asm::at(start)).finish())
    }
}

fn stub(asm: &mut Asm, body: impl FnOnce(&mut Asm)) -> Address {
    x64!(asm; .align 16);
    let start = asm.here();
    body(asm);
    start
}

fn far_jump(asm: &mut Asm, target: Address) {
    asm.constant(RCX, target.0 as u64);
    x64!(asm; jmp rcx);
}

/// Leaves the Java stack pointer in `rbx`.
fn on_native_stack(asm: &mut Asm, function: Address) {
    asm.constant(RAX, function.0 as u64);
    x64!(asm; mov rbx, rsp; mov rsp, [r15 + NATIVE_SP as i32]; mov rdi, r15; call rax);
}

fn helper(asm: &mut Asm, function: helpers::Helper, baseline: &'static Baseline) -> Address {
    stub(asm, |asm| {
        asm.constant(RCX, Address::of(baseline).0 as u64);
        x64!(asm; mov rdx, rsp);
        on_native_stack(asm, Address::of(function as *const ()));
        x64!(asm; test edx, edx; jnz >leave; mov rsp, rbx; ret; leave:);
        far_jump(asm, transfer::leave());
    })
}

/// Leaves in `row` the itable row of the shape `eax` for `interface`, with the zero flag set.
fn find_row(asm: &mut Asm, row: Gpr, interface: Gpr, missing: Label) {
    x64!(asm
        ; mov Rd(row), [rax + offset_of!(Shape, itable) as i32]
        ; sub Rd(row), ROW
        ; next:
        ; add Rd(row), ROW
        ; cmp DWORD [Rq(row)], 0
        ; je =>missing
        ; cmp [Rq(row)], Rd(interface)
        ; jne <next
    );
}

/// As [`Shape::is_subtype_of`].
fn is_subtype(asm: &mut Asm) {
    let no = asm.label();
    let (layout, component) = (offset_of!(Shape, layout) as i32, offset_of!(Shape, component) as i32);
    x64!(asm
        ; again:
        ; movzx edx, BYTE [rcx + offset_of!(Shape, depth) as i32]
        ; cmp edx, DISPLAY_DEPTH as i32
        ; jae >unlisted
        ; cmp ecx, [rax + rdx * 4 + offset_of!(Shape, display) as i32]
        ; ret
        ; unlisted:
        ; cmp eax, ecx
        ; je >done
        ; cmp edx, i32::from(DEPTH_OF_INTERFACE)
        ; jne >not_interface
    );
    find_row(asm, RDX, RCX, no);
    x64!(asm
        ; done:
        ; ret
        ; not_interface:
        ; cmp BYTE [rcx + layout], Layout::References as i8
        ; jne >superclass
        ; cmp BYTE [rax + layout], Layout::References as i8
        ; jne <done
        ; mov eax, [rax + component]
        ; mov ecx, [rcx + component]
        ; jmp <again
        ; superclass:
        ; mov eax, [rax + offset_of!(Shape, parent) as i32]
        ; cmp eax, ecx
        ; je <done
        ; test eax, eax
        ; jnz <superclass
        ; =>no
        ; test ecx, ecx
        ; ret
    );
}

/// As [`CallSite::target`], except that it leaves filling the cache to the runtime.
fn select(asm: &mut Asm) {
    let missing = asm.label();
    let cached = |index: usize| (offset_of!(CallSite, cache) + index * size_of::<CachedReceiver>()) as i32;
    let (shape, method) =
        (offset_of!(CachedReceiver, shape) as i32, offset_of!(CachedReceiver, method) as i32);
    for index in 0..CACHED_RECEIVERS {
        x64!(asm; cmp eax, [rcx + cached(index) + shape]; jne >next; mov rbx, [rcx + cached(index) + method]; ret; next:);
    }
    x64!(asm
        ; cmp DWORD [rcx + cached(CACHED_RECEIVERS - 1) + shape], 0
        ; je =>missing
        ; mov ecx, [rcx + offset_of!(CallSite, interface) as i32]
    );
    find_row(asm, RBX, RCX, missing);
    x64!(asm; cmp ecx, esi; je >found);
    find_row(asm, RBX, RSI, missing);
    x64!(asm
        ; found:
        ; mov ebx, [rbx + offset_of!(ItableRow, entries) as i32]
        ; mov rbx, [rbx + rdi]
        ; ret
        ; =>missing
        ; xor ebx, ebx
        ; ret
    );
}

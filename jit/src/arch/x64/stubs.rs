//! Code that all compiled methods share.

use std::mem::offset_of;

use bromo_runtime::code::{CACHED_RECEIVERS, CachedReceiver, CallSite};
use bromo_runtime::memory::Address;
use bromo_runtime::object::{DEPTH_OF_INTERFACE, DISPLAY_DEPTH, ItableRow, Layout, Shape};
use bromo_runtime::stack::transfer;
use bromo_runtime::thread::offsets::NATIVE_SP;

use super::asm::operands::{Register, SAVE_AREA};
use super::dynasm::{Asm, Gpr, Label, RAX, RBX, RCX, RDX, RSI, x64};
use crate::Jit;
use crate::code::cache::CodeCache;
use crate::slow_path::{Helper, baseline, optimized};
use crate::tiering::profile::{Cell, TYPE_ROWS};

const ROW: i32 = size_of::<ItableRow>() as i32;

pub struct Stubs {
    /// The [`baseline`] helpers of these names, with the instruction's index in `esi`. They change every register.
    pub perform: Address,
    pub perform_unlinked: Address,
    pub null_pointer: Address,
    pub hot: Address,
    /// Calls the function `rax` with the thread and `rsi`. It changes what C may, and `rbx`.
    pub function: Address,
    /// [`baseline::copy_array`] of `rsi`. It changes every register.
    pub copy_array: Address,
    /// Lets the interpreter begin the method `rbx`.
    pub interpret: Address,
    /// Sets the zero flag if the shape `eax` is a subtype of the shape `ecx`. It changes those and `rdx`.
    pub is_subtype: Address,
    /// Finds in `rbx` the method or null, for a receiver of shape `eax` at the call site `rcx`. `esi` is
    /// the interface that declares the method, or zero, and `edi` the offset of its itable entry.
    pub select: Address,
    /// Counts the shape `eax` in the rows at `rcx`.
    pub count_type: Address,
    /// [`optimized::act`]. It changes only `rax` and the flags, but keeps no vector.
    pub act: Address,
    /// [`optimized::returned`] of `rax`.
    pub returned: Address,
}

impl Stubs {
    /// `None` if the cache is too small.
    pub fn generate(jit: &'static Jit, cache: &mut CodeCache) -> Option<Stubs> {
        let mut stub = |name: &str, body: &dyn Fn(&mut Asm)| {
            let mut asm = Asm::new();
            body(&mut asm);
            let assembly = asm.finish();
            let start = cache.allocate(assembly.bytes.len())?;
            cache.fill(start, &assembly);
            jit.report.code(start, assembly.bytes.len(), || format!("stub {name}"));
            Some(start)
        };
        let plain = |function: Helper| move |asm: &mut Asm| helper(asm, function, jit);
        Some(Stubs {
            perform: stub("perform", &plain(baseline::perform))?,
            perform_unlinked: stub("perform_unlinked", &plain(baseline::perform_unlinked))?,
            null_pointer: stub("null_pointer", &plain(baseline::null_pointer))?,
            hot: stub("hot", &plain(baseline::hot))?,
            copy_array: stub("copy_array", &|asm| {
                asm.constant(RAX, Address::of(baseline::copy_array as *const ()).0 as u64);
                call_function(asm);
            })?,
            function: stub("function", &call_function)?,
            interpret: stub("interpret", &|asm| far_jump(asm, transfer::interpreter_entry()))?,
            is_subtype: stub("is_subtype", &is_subtype)?,
            select: stub("select", &select)?,
            count_type: stub("count_type", &count_type)?,
            act: stub("act", &|asm| act(asm, jit))?,
            returned: stub("returned", &|asm| {
                x64!(asm; mov rsi, rax);
                helper(asm, optimized::returned, jit);
            })?,
        })
    }
}

fn far_jump(asm: &mut Asm, target: Address) {
    asm.constant(RCX, target.0 as u64);
    x64!(asm; jmp rcx);
}

/// Calls `rax`, and leaves the Java stack pointer in `rbx`.
fn on_native_stack(asm: &mut Asm) {
    x64!(asm; mov rbx, rsp; mov rsp, [r15 + NATIVE_SP as i32]; mov rdi, r15; call rax);
}

fn call_function(asm: &mut Asm) {
    on_native_stack(asm);
    x64!(asm; mov rsp, rbx; ret);
}

/// `rdx` points to the return address. Goes on only if the helper stays in compiled code.
fn call_helper(asm: &mut Asm, function: Helper, jit: &'static Jit) {
    asm.constant(RCX, Address::of(jit).0 as u64);
    asm.constant(RAX, Address::of(function as *const ()).0 as u64);
    on_native_stack(asm);
    x64!(asm; test edx, edx; jz >stay);
    far_jump(asm, transfer::leave());
    x64!(asm; stay:; mov rsp, rbx);
}

fn helper(asm: &mut Asm, function: Helper, jit: &'static Jit) {
    x64!(asm; mov rdx, rsp);
    call_helper(asm, function, jit);
    x64!(asm; ret);
}

fn act(asm: &mut Asm, jit: &'static Jit) {
    let places =
        || Register::allocatable().map(|register| (register, SAVE_AREA as i32 + register.saved_at()));
    x64!(asm; sub rsp, SAVE_AREA as i32);
    for (register, at) in places() {
        match register.is_xmm() {
            false => x64!(asm; mov [rsp + at], Rq(register)),
            true => x64!(asm; movsd [rsp + at], Rx(register)),
        }
    }
    x64!(asm; lea rdx, [rsp + SAVE_AREA as i32]);
    call_helper(asm, optimized::act, jit);
    for (register, at) in places() {
        match register.is_xmm() {
            false => x64!(asm; mov Rq(register), [rsp + at]),
            true => x64!(asm; movsd Rx(register), [rsp + at]),
        }
    }
    x64!(asm; add rsp, SAVE_AREA as i32; ret);
}

fn count_type(asm: &mut Asm) {
    let row = |index: usize| (2 * index * size_of::<Cell>()) as i32;
    let count = size_of::<Cell>() as i32;
    for index in 0..TYPE_ROWS {
        x64!(asm; cmp eax, [rcx + row(index)]; jne >next; inc DWORD [rcx + row(index) + count]; ret; next:);
    }
    for index in 0..TYPE_ROWS {
        x64!(asm; cmp DWORD [rcx + row(index)], 0; jne >next; mov [rcx + row(index)], eax; ret; next:);
    }
    x64!(asm; inc DWORD [rcx + row(TYPE_ROWS)]; ret);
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

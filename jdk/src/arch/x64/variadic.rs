//! C's variable arguments, by the System V convention for x86-64 (section 3.5.7).

const INTEGERS_END: u32 = 48;
const VECTORS_END: u32 = 176;

/// What a `va_list` parameter points to.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct VaList {
    next_integer: u32,
    next_vector: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    /// The next integer or pointer, or the bits of the next `double`.
    ///
    /// # Safety
    /// The caller must have passed one more argument, of that class.
    pub unsafe fn next(&mut self, floating: bool) -> u64 {
        let (offset, end, size) = if floating {
            (&mut self.next_vector, VECTORS_END, 16)
        } else {
            (&mut self.next_integer, INTEGERS_END, 8)
        };
        // SAFETY: the caller's promise.
        unsafe {
            if *offset < end {
                *offset += size;
                self.registers.add((*offset - size) as usize).cast::<u64>().read()
            } else {
                self.stack = self.stack.add(1);
                self.stack.sub(1).read()
            }
        }
    }
}

/// Defines a C function with `fixed` integer parameters and an ellipsis, which stable Rust cannot. It calls a twin that
/// has a `va_list` in place of the ellipsis, and returns that one's result.
///
/// The twin is a `function`, or has the index `table_slot` in the table that the first argument points to a pointer to.
macro_rules! variadic {
    ($name:ident, fixed = $fixed:tt, function = $twin:path) => {
        variadic!(@register $fixed, $name, ["call {}"], sym $twin);
    };
    ($name:ident, fixed = $fixed:tt, table_slot = $slot:expr) => {
        variadic!(@register $fixed, $name, ["mov rax, [rdi]", "call [rax + {}]"], const 8 * $slot);
    };
    // The `va_list` goes in the register after the fixed parameters. The first three registers are not saved.
    (@register 3, $($rest:tt)*) => { variadic!(@define 3, "rcx", $($rest)*); };
    (@register 4, $($rest:tt)*) => { variadic!(@define 4, "r8", $($rest)*); };
    (@define $fixed:literal, $register:literal, $name:ident, [$($call:literal),*], $($operand:tt)*) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 200",
                ".cfi_def_cfa_offset 208",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movq qword ptr [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                concat!("mov dword ptr [rsp + 176], 8 * ", $fixed),
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 208]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $register, ", [rsp + 176]"),
                $($call,)*
                "add rsp, 200",
                ".cfi_def_cfa_offset 8",
                "ret",
                ".cfi_endproc",
                $($operand)*
            )
        }
    };
}
pub(crate) use variadic;

#[cfg(test)]
mod tests {
    use super::*;

    unsafe extern "C" fn weigh(a: u64, b: u64, pairs: u64, list: &mut VaList) -> f64 {
        // SAFETY: the test passes that many pairs.
        let pair = |index| unsafe {
            (list.next(false) * index) as f64 + f64::from_bits(list.next(true)) * index as f64
        };
        (1..=pairs).map(pair).sum::<f64>() + (a + b) as f64
    }

    variadic!(stub, fixed = 3, function = weigh);

    #[test]
    fn arguments_come_from_registers_and_then_from_the_stack() {
        // SAFETY: this is the stub's real signature.
        let sum = unsafe {
            let stub: unsafe extern "C" fn(u64, u64, u64, ...) -> f64 =
                std::mem::transmute(stub as *const ());
            stub(
                1000, 2000, 9, 1u64, 0.5, 2u64, 0.5, 3u64, 0.5, 4u64, 0.5, 5u64, 0.5, 6u64, 0.5, 7u64, 0.5,
                8u64, 0.5, 9u64, 1.5,
            )
        };
        assert_eq!(sum, 3000.0 + 285.0 + 18.0 + 13.5);
    }
}

//! Names and properties of the processor, and single instructions.

/// `e_machine` in an ELF header.
pub const ELF_MACHINE: u16 = libc::EM_X86_64;

/// Whether a load or a store may be at any address.
pub const HAS_UNALIGNED_ACCESS: bool = true;

/// Where the JDKs of Linux distributions look for the native libraries of programs.
pub const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
                                /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

/// Writes the cache line that holds `address` back to memory.
///
/// # Safety
/// The address must be mapped.
#[inline]
pub unsafe fn write_back_cache_line(address: *const u8) {
    // SAFETY: the caller's promise.
    unsafe { std::arch::x86_64::_mm_clflush(address) }
}

/// Defines a symbol that leads to a function, and that no other library sees.
#[doc(hidden)]
#[macro_export]
macro_rules! __define_hidden_alias {
    ($symbol:literal, $function:path) => {
        std::arch::global_asm!(
            concat!(".globl ", $symbol),
            concat!(".hidden ", $symbol),
            concat!($symbol, ": jmp {function}"),
            function = sym $function,
        );
    };
}
pub use __define_hidden_alias as define_hidden_alias;

//! The entry point of `bromo`.

#![deny(unsafe_code)]
// Rust's own start calls `signal`, of which the JDK's `libjsig` warns on standard output.
#![no_main]

bromo_vm::internal::register_thread_locals_without_the_loader!();

#[expect(unsafe_code)]
// SAFETY: there is no other `main`, and a C function may leave its arguments out.
#[unsafe(export_name = "main")]
extern "C" fn start() -> std::ffi::c_int {
    bromo_cli::main()
}

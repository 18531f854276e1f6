//! The registers of a thread that a signal has interrupted.

use std::ffi::{c_int, c_void};

use bromo_runtime::memory::Address;
use bromo_runtime::stack::sample::Registers;

/// The integer registers, in the order of their numbers in machine code.
#[rustfmt::skip]
const BY_NUMBER: [c_int; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

/// In the kernel's order.
const NAMES: &str = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip";

/// A change takes effect when the handler returns.
pub struct Context<'a>(&'a mut [libc::greg_t]);

impl Context<'_> {
    /// # Safety
    /// `context` must be the third argument of a running signal handler, and not be used otherwise meanwhile.
    pub unsafe fn of(context: *mut c_void) -> Self {
        // SAFETY: the caller's promise.
        Context(unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs })
    }

    pub fn pc(&self) -> Address {
        Address(self.0[libc::REG_RIP as usize] as usize)
    }

    pub fn sp(&self) -> Address {
        Address(self.0[libc::REG_RSP as usize] as usize)
    }

    /// Timers that are due at one tick send their signals together. The kernel then stacks their handlers, and the last
    /// finds the first at its entry. This gives what that one has interrupted.
    fn below_unstarted_handler(&self) -> Option<Context<'_>> {
        /// The kernel's, which is shorter than the C library's.
        const CONTEXT_SIZE: usize = 304;
        let [signal, info, context] =
            [libc::REG_RDI, libc::REG_RSI, libc::REG_RDX].map(|it| self.0[it as usize] as usize);
        if context != self.sp().0.wrapping_add(size_of::<usize>())
            || info != context.wrapping_add(CONTEXT_SIZE)
        {
            return None;
        }
        // SAFETY: zero is a valid `sigaction`, which the call only fills in. A handler that is entered with these
        // arguments has its context there, and does not run before ours has returned.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            let is_known = libc::sigaction(signal as c_int, std::ptr::null(), &mut action) == 0;
            (is_known && action.sa_sigaction == self.pc().0).then(|| Context::of(Address(context).as_ptr()))
        }
    }

    pub fn for_sample(&self) -> Registers {
        if let Some(interrupted) = self.below_unstarted_handler() {
            return interrupted.for_sample();
        }
        let integers = BY_NUMBER.map(|index| self.0[index as usize] as usize);
        Registers { pc: self.pc(), sp: self.sp(), integers }
    }

    pub fn set_pc(&mut self, pc: Address) {
        self.0[libc::REG_RIP as usize] = pc.0 as libc::greg_t;
    }

    /// Sets the integer register that has this number in machine code to zero.
    pub fn clear_register(&mut self, number: u8) {
        self.0[BY_NUMBER[usize::from(number)] as usize] = 0;
    }

    /// The integer registers and the program counter, with their names.
    pub fn registers(&self) -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.split(' ').zip(self.0.iter().map(|&value| value as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_clears_the_register_that_it_means_in_machine_code() {
        let names = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(' ');
        for (number, name) in (0..).zip(names) {
            let mut context = Context(&mut [1; 23]);
            context.clear_register(number);
            let cleared: Vec<_> = context.registers().filter(|&(_, value)| value == 0).collect();
            assert_eq!(cleared, [(name, 0)]);
        }
    }
}

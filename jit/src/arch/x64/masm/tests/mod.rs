//! Each fast path is run as a function of its own, and held to what the runtime does in Rust.

#![expect(unsafe_code)]

mod allocation;
mod barriers;
mod monitors;
mod types;

use std::sync::LazyLock;

use bromo_interp::Interpreter;
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::loading;
use bromo_runtime::object::allocate;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::Attached;
use bromo_runtime::{ClassRef, Obj, Thread, testing};
use parking_lot::{Mutex, MutexGuard};

use super::{Alu, Cond, Label, MacroAssembler, Register, Size};
use crate::arch::x64::asm::listing::put;
use crate::arch::x64::asm::operands::{RAX, RBX, RCX, RDI, RDX, RSI, THREAD, ZERO};
use crate::{Jit, Options};

/// Where a routine finds its arguments.
const ARGUMENTS: [Register; 3] = [RDI, RSI, Register(8)];
const SLOW: u64 = u64::MAX;

struct Rig {
    jit: &'static Jit,
    t: Attached,
    /// One test runs at a time, so no other thread collects or marks cards.
    _turn: MutexGuard<'static, &'static Jit>,
}

struct Routine<'t> {
    t: &'t Thread,
    start: Address,
}

impl Rig {
    fn new() -> Rig {
        // A process has addresses for only a few runtimes.
        static SHARED: LazyLock<Mutex<&Jit>> =
            LazyLock::new(|| Jit::start(testing::runtime(&Interpreter), Options::default()).unwrap().into());
        let turn = SHARED.lock();
        Rig { jit: *turn, t: testing::attach(turn.runtime), _turn: turn }
    }

    fn root(&self) -> ClassRef {
        loading::boot_class(&self.t, "java/lang/Object").unwrap()
    }

    fn object(&self) -> Obj<'_> {
        allocate::instance(&self.t, self.root()).unwrap()
    }

    /// `body` gets the slow label, and leaves a result in `rax`. It must leave `rbp`, `r12` and `r13` alone.
    fn routine(&self, body: impl FnOnce(&mut MacroAssembler, Label)) -> Routine<'_> {
        let mut asm = MacroAssembler::new(Slot(0));
        let (slow, done) = (asm.label(), asm.label());
        for register in [RBX, ZERO, THREAD] {
            put!(asm, Size::Wide, Push_r64, register);
        }
        asm.alu(Alu::Xor, Size::Word, ZERO, ZERO);
        asm.copy(THREAD, RDX);
        asm.copy(ARGUMENTS[2], RCX);
        body(&mut asm, slow);
        asm.jump(done);
        asm.bind(slow);
        asm.load_constant(RAX, SLOW);
        asm.bind(done);
        for register in [THREAD, ZERO, RBX] {
            put!(asm, Size::Wide, Pop_r64, register);
        }
        asm.leave_frame(0);
        let assembly = asm.lay_out().finish();
        let cache = &mut self.jit.installed.lock().cache;
        let start = cache.allocate(assembly.bytes.len()).unwrap();
        cache.fill(start, &assembly);
        Routine { t: &self.t, start }
    }

    /// A routine that gives one if `body` sets the zero flag.
    fn predicate(&self, body: impl FnOnce(&mut MacroAssembler)) -> Routine<'_> {
        self.routine(|asm, _| {
            body(asm);
            asm.set_if(Cond::Equal, RAX);
        })
    }

    /// The address that the thread has at one of `thread::offsets`.
    fn thread_word(&self, offset: usize) -> Address {
        // SAFETY: the tests name only addresses, which only this thread uses.
        unsafe { (Address::of(&*self.t) + offset).read() }
    }
}

impl Routine<'_> {
    /// `None` if it took the slow path.
    fn run(&self, arguments: &[u32]) -> Option<u64> {
        let argument = |index: usize| u64::from(arguments.get(index).copied().unwrap_or(0));
        // SAFETY: the code follows C's convention, and each test passes what its fast path asks for.
        let function = unsafe {
            std::mem::transmute::<usize, extern "C" fn(u64, u64, Address, u64) -> u64>(self.start.0)
        };
        Some(function(argument(0), argument(1), Address::of(self.t), argument(2)))
            .filter(|&bits| bits != SLOW)
    }

    fn holds(&self, arguments: &[u32]) -> bool {
        self.run(arguments) == Some(1)
    }
}

fn reference(object: Obj) -> u32 {
    object.raw_unchecked().0
}

//! The table of instructions that may fault, which the linker gathers from every use of `guarded!`.

use crate::memory::Address;

/// The template of instructions that access memory, which enters their bounds in the table of [`Guarded`] code.
macro_rules! guarded {
    ($($instruction:expr),+) => {
        concat!(
            "2:\n", $($instruction, "\n",)+ "3:\n",
            ".pushsection bromo_guarded, \"aR\", @progbits\n.balign 4\n.long 2b - ., 3b - 2b\n.popsection",
        )
    };
}
pub(crate) use guarded;

#[repr(C)]
struct Guarded {
    /// From this entry to the first instruction.
    distance: i32,
    size: u32,
}

/// Where to go on, if the instruction at `pc` is a guarded access. A signal handler may ask.
pub fn after_fault(pc: Address) -> Option<Address> {
    unsafe extern "C" {
        static __start_bromo_guarded: [Guarded; 0];
        static __stop_bromo_guarded: [Guarded; 0];
    }
    let table = Address::of(&raw const __start_bromo_guarded)..Address::of(&raw const __stop_bromo_guarded);
    (table.start.0..table.end.0).step_by(size_of::<Guarded>()).find_map(|at| {
        // SAFETY: the linker has put these symbols around the entries, which are constant.
        let entry = unsafe { &*Address(at).as_ptr::<Guarded>() };
        let start = Address(at).offset(entry.distance as isize);
        let end = start + entry.size as usize;
        (start..end).contains(&pc).then_some(end)
    })
}

//! Code that all compiled methods share.

mod barriers;
mod runtime_calls;
mod searches;

use std::ops::Range;

use bromo_runtime::heap::Tables;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::{Slot, transfer};

use super::asm::operands::{RAX, RSI, SAVE_AREA};
use super::masm::MacroAssembler;
use crate::code::cache::CodeCache;
use crate::code::report::Report;
use runtime_calls::{call_function, call_helper, call_helper_keeping_registers, far_jump};

/// The Rust functions that the stubs of the same names call.
pub struct Helpers {
    /// The last argument of all but `copy_array`.
    pub context: Address,
    pub perform: Address,
    pub perform_unlinked: Address,
    pub null_pointer: Address,
    pub hot: Address,
    pub copy_array: Address,
    pub act: Address,
    pub returned: Address,
}

pub struct Stubs {
    /// The [`Helpers`] of these names, with the instruction's index in `esi`. They change every register.
    pub perform: Address,
    pub perform_unlinked: Address,
    pub null_pointer: Address,
    pub hot: Address,
    /// Calls the function `rax` with the thread and `rsi`. It changes what C may, and `rbx`.
    pub function: Address,
    /// [`Helpers::copy_array`] of `rsi`. It changes every register.
    pub copy_array: Address,
    /// Lets the interpreter begin the method `rbx`.
    pub interpret: Address,
    /// Sets the zero flag if the shape `eax` is a subtype of the shape `ecx`. It changes those and `rdx`.
    pub is_subtype: Address,
    /// Finds in `rbx` the method or null, for a receiver of shape `eax` at the call site `rcx`. `esi` is
    /// the interface that declares the method, or zero, and `edi` the offset of its itable entry.
    pub select: Address,
    /// Counts the shape `eax` in the rows at `rcx`. It changes only the flags.
    pub count_type: Address,
    /// The write barrier for the card with the number `rax`, and the value at [`STORED_VALUE`](super::masm::STORED_VALUE).
    /// It changes only `rax` and the flags.
    pub remember: Address,
    /// Gives in `rax` what a weak load of the slot `rax` gives while there is a filter. It changes only the flags.
    pub load_filtered: Address,
    /// Those that the two were made for.
    pub tables: Tables,
    /// [`Helpers::act`]. It changes only `rax` and the flags, but keeps no vector.
    pub act: Address,
    /// [`Helpers::returned`] of `rax`.
    pub returned: Address,
    /// They lie side by side.
    all: Range<Address>,
    /// The instructions of `act` between its first and its `ret`, at which `rsp` lies below the save area.
    saving: Range<Address>,
}

impl Stubs {
    /// `None` if the cache is too small.
    pub fn generate(
        helpers: &Helpers,
        tables: Tables,
        cache: &mut CodeCache,
        report: &Report,
    ) -> Option<Stubs> {
        let mut stub = |name: &'static str, body: &dyn Fn(&mut MacroAssembler)| {
            // A stub has no frame, so its slots are counted from `rsp`.
            let mut asm = MacroAssembler::new(Slot(0));
            body(&mut asm);
            let assembly = asm.lay_out().finish();
            let start = cache.allocate(assembly.bytes.len())?;
            cache.fill(start, &assembly);
            report.stub(bromo_runtime::Stub { name, start, size: assembly.bytes.len() });
            Some(start)
        };
        let plain =
            |helper: Address| move |asm: &mut MacroAssembler| call_helper(asm, helper, helpers.context);
        let mut stubs = Stubs {
            all: Address::NULL..Address::NULL,
            saving: Address::NULL..Address::NULL,
            perform: stub("perform", &plain(helpers.perform))?,
            perform_unlinked: stub("perform_unlinked", &plain(helpers.perform_unlinked))?,
            null_pointer: stub("null_pointer", &plain(helpers.null_pointer))?,
            hot: stub("hot", &plain(helpers.hot))?,
            copy_array: stub("copy_array", &|asm| {
                asm.load_constant(RAX, helpers.copy_array.0 as u64);
                call_function(asm);
            })?,
            function: stub("function", &call_function)?,
            interpret: stub("interpret", &|asm| far_jump(asm, transfer::interpreter_entry()))?,
            is_subtype: stub("is_subtype", &searches::is_subtype)?,
            select: stub("select", &searches::select)?,
            count_type: stub("count_type", &searches::count_type)?,
            remember: stub("remember", &|asm| barriers::remember(asm, tables))?,
            load_filtered: stub("load_filtered", &|asm| barriers::load_filtered(asm, tables))?,
            tables,
            act: stub("act", &|asm| call_helper_keeping_registers(asm, helpers.act, helpers.context))?,
            returned: stub("returned", &|asm| {
                asm.copy(RSI, RAX);
                call_helper(asm, helpers.returned, helpers.context);
            })?,
        };
        for bromo_runtime::Stub { start, size, .. } in report.stubs() {
            stubs.all = stubs.perform..start + size;
            if start == stubs.act {
                stubs.saving = start + 1..start + (size - 1);
            }
        }
        Some(stubs)
    }

    /// Where the return address lies, if `pc` is in a stub and `sp` in the Java stack.
    pub fn return_address(&self, pc: Address, sp: Address) -> Option<Address> {
        self.all.contains(&pc).then(|| if self.saving.contains(&pc) { sp + SAVE_AREA } else { sp })
    }
}

//! The incubating foreign linker of JDK 17, which Bromo reports as unsupported. Memory segments work without it.

use bromo_runtime::{JResult, Thread};

use crate::bind::{Natives, natives, unsupported};

// Each of these classes registers its natives as it is initialised, so the others are never reached.
pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/invoke/NativeEntryPoint" {
        static "registerNatives" "()V" => refuse;
    }
    class "jdk/internal/foreign/abi/ProgrammableInvoker" {
        static "registerNatives" "()V" => refuse;
    }
    class "jdk/internal/foreign/abi/ProgrammableUpcallHandler" {
        static "registerNatives" "()V" => refuse;
    }
};

fn refuse(t: &Thread) -> JResult<()> {
    Err(unsupported(t, "jdk.incubator.foreign.CLinker"))
}

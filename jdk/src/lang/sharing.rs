//! Class data sharing, which Bromo reports as unavailable.

use bromo_runtime::{JResult, Thread};

use crate::native::{Ignored, Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/CDS" {
        static "isDumpingClassList0" "()Z" => is_off;
        static "isDumpingArchive0" "()Z" => is_off;
        static "isSharingEnabled0" "()Z" => is_off;
        static "getRandomSeedForDumping" "()J" => no_seed;
        static "initializeFromArchive" "(Ljava/lang/Class;)V" => nothing_is_archived;
        static "dumpClassList" "(Ljava/lang/String;)V" => refuse_to_dump;
        static "dumpDynamicArchive" "(Ljava/lang/String;)V" => refuse_to_dump;
    }
};

fn is_off(_: &Thread) -> bool {
    false
}

fn no_seed(_: &Thread) -> i64 {
    0
}

fn nothing_is_archived(_: &Thread, _: Ignored) {}

fn refuse_to_dump(t: &Thread, _: Ignored) -> JResult<()> {
    Err(super::throwable::unsupported(t, "class data sharing"))
}

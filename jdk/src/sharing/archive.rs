//! Class data sharing, which Bromo reports as unavailable.

use bromo_runtime::{JResult, Thread};

use crate::bind::{Ignored, Natives, natives, unsupported};

pub(crate) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/CDS" {
        static "isDumpingClassList0" "()Z" => is_off;
        static "isDumpingArchive0" "()Z" => is_off;
        static "isSharingEnabled0" "()Z" => is_off;
        static "initializeFromArchive" "(Ljava/lang/Class;)V" => nothing_is_archived;
    }
    export JVM_IsDumpingClassList => is_off;
    export JVM_IsCDSDumpingEnabled => is_off;
    export JVM_IsSharingEnabled => is_off;
    export JVM_InitializeFromArchive => nothing_is_archived;
    export JVM_NeedsClassInitBarrierForCDS => is_off;
    export JVM_DefineArchivedModules => refuse;
    export JVM_DumpClassListToFile => refuse;
    export JVM_DumpDynamicArchive => refuse;
    export JVM_LogLambdaFormInvoker => refuse;
    export JVM_LookupLambdaProxyClassFromArchive => refuse;
    export JVM_RegisterLambdaProxyClassForArchiving => refuse;
    raw JVM_GetRandomSeedForDumping => zero;
    raw JVM_GetCDSConfigStatus => zero;
};

fn is_off(_: &Thread) -> bool {
    false
}

extern "C" fn zero() -> i64 {
    0
}

fn nothing_is_archived(_: &Thread, _: Ignored) {}

fn refuse(t: &Thread) -> JResult<()> {
    Err(unsupported(t, "class data sharing"))
}

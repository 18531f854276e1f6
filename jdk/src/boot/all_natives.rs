//! The list of every native that the VM has.

use crate::bind::{Natives, natives};

pub(crate) static ALL: Natives = natives! {
    include crate::foreign::NATIVES;
    include crate::jni::NATIVES;
    include crate::jvmti::async_trace::NATIVES;
    include crate::management::NATIVES;
    include crate::natives::NATIVES;
    include crate::os::NATIVES;
    include crate::recorder::NATIVES;
    include crate::sharing::NATIVES;
};

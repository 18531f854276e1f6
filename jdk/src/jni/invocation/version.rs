//! The versions of the JNI that the VM supports.

use crate::bind::env::Env;
use crate::config::Release;
use crate::jni::{ERROR, OK};

const VERSION_1_1: i32 = 0x1_0001;
pub(super) const VERSION_1_2: i32 = 0x1_0002;

/// The JNI's versions, and the release that each needs.
const VERSIONS: [(i32, Release); 11] = {
    use Release::*;
    [
        (VERSION_1_1, Jdk17),
        (VERSION_1_2, Jdk17),
        (0x1_0004, Jdk17),
        (0x1_0006, Jdk17),
        (0x1_0008, Jdk17),
        (9 << 16, Jdk17),
        (10 << 16, Jdk17),
        (19 << 16, Jdk21),
        (20 << 16, Jdk21),
        (21 << 16, Jdk21),
        (24 << 16, Jdk25),
    ]
};

/// Until a JDK has been chosen, those of every release.
fn versions() -> impl Iterator<Item = i32> {
    let release = crate::config::try_config().map(|config| config.home.release());
    VERSIONS.into_iter().filter(move |row| release.is_none_or(|release| row.1 <= release)).map(|row| row.0)
}

pub(in crate::jni) extern "C" fn version(_: &Env) -> i32 {
    versions().max().unwrap_or_default()
}

pub extern "C" fn is_supported(version: i32) -> u32 {
    versions().any(|known| known == version).into()
}

/// `JNI_GetDefaultJavaVMInitArgs`. The arguments begin with their version; those of JNI 1.1 have another layout and
/// are refused. There are no defaults to fill in.
pub extern "C" fn check_arguments(version: Option<&i32>) -> i32 {
    if version.is_some_and(|&version| version != VERSION_1_1 && is_supported(version) != 0) {
        OK
    } else {
        ERROR
    }
}

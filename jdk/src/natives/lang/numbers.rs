//! Numeric natives that are too small to be worth a JNI call, and queries about the processor.

use bromo_runtime::{JResult, Obj, Thread};

use crate::bind::{Ignored, Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Float" {
        static "floatToRawIntBits" "(F)I" => identity::<i32>;
        static "intBitsToFloat" "(I)F" => identity::<i32>;
    }
    class "java/lang/Double" {
        static "doubleToRawLongBits" "(D)J" => identity::<i64>;
        static "longBitsToDouble" "(J)D" => identity::<i64>;
    }
    class "java/lang/StrictMath" {
        static "sqrt" "(D)D" => square_root;
    }
    class "java/lang/StringUTF16" {
        static "isBigEndian" "()Z" => is_big_endian;
    }
    class "jdk/internal/vm/vector/VectorSupport" {
        static "registerNatives" "()I" => register_natives;
        static "getMaxLaneCount" "(Ljava/lang/Class;)I" => max_lane_count;
        static "getCPUFeatures" "()Ljava/lang/String;" => vector_features;
    }
    raw JVM_SupportsCX8 => has_long_compare_and_set;
};

/// Slots are untagged, so the bits need no conversion.
fn identity<T>(_: &Thread, bits: T) -> T {
    bits
}

fn square_root(_: &Thread, value: f64) -> f64 {
    value.sqrt()
}

fn is_big_endian(_: &Thread) -> bool {
    cfg!(target_endian = "big")
}

extern "C" fn has_long_compare_and_set() -> bool {
    cfg!(target_has_atomic = "64")
}

fn register_natives(_: &Thread) -> i32 {
    0
}

/// No compiler uses vector registers for the Vector API, which then runs its own scalar code.
fn max_lane_count(_: &Thread, _element: Ignored) -> i32 {
    -1
}

/// Those that a compiler would use for the Vector API.
fn vector_features(t: &Thread) -> JResult<Obj<'_>> {
    crate::bind::text::new_string(t, "")
}

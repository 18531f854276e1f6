//! Functions that optimised code calls without showing its frame. None collects, blocks or throws.

use bromo_runtime::object::Shape;
use bromo_runtime::{MethodRef, Thread};

pub extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
    left % right
}

pub extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
    left % right
}

pub extern "C" fn selection(_: &Thread, receiver: &'static Shape, method: MethodRef) -> Option<MethodRef> {
    method.cached_selection(receiver)
}

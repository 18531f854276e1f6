//! The functions of `Math` that need not give `StrictMath`'s bits, and the natives of `StrictMath`.
//!
//! HotSpot's results for `Math` are nearly always the correctly rounded ones, and so are the C library's. These decline by
//! their arguments alone, so that a function gives the same result however it is called.

use std::ffi::CString;
use std::sync::OnceLock;

use super::declare::{ClassIntrinsics, intrinsics};
use crate::arch::kernels::arithmetic;
use crate::os::Library;

/// `libjava`'s own functions for these natives. They use neither their `JNIEnv` nor their class.
/// It is a cache of addresses, which an intrinsic must reach with one load.
static STRICT: OnceLock<[Option<Strict>; STRICT_NAMES.len()]> = OnceLock::new();

/// A function of one number ignores the register of the second.
type Strict = extern "C" fn(env: usize, class: usize, f64, f64) -> f64;

const STRICT_NAMES: [&str; 15] = [
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "log",
    "log10",
    "sinh",
    "cosh",
    "tanh",
    "expm1",
    "log1p",
    "atan2",
    "IEEEremainder",
];

/// Call it before any Java code runs. Later releases have no such functions.
pub fn find_strict_functions(libjava: &Library) {
    let find = |name| {
        let function = libjava.find(&CString::new(format!("Java_java_lang_StrictMath_{name}")).ok()?)?;
        // SAFETY: this is its JNI signature.
        Some(unsafe { std::mem::transmute::<*const (), Strict>(function) })
    };
    STRICT.get_or_init(|| STRICT_NAMES.map(find));
}

const fn strict_index(name: &str) -> usize {
    let mut index = 0;
    while !STRICT_NAMES[index].eq_ignore_ascii_case(name) {
        index += 1;
    }
    index
}

macro_rules! strict {
    ($name:literal, $x:expr, $y:expr) => {
        Some(STRICT.get()?[const { strict_index($name) }]?(0, 0, $x, $y))
    };
}

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/lang/Math" {
        "sin" "(D)D" => |x: f64| of_angle(x, x.sin()), writes None;
        "cos" "(D)D" => |x: f64| of_angle(x, x.cos()), writes None;
        "tan" "(D)D" => |x: f64| of_angle(x, x.tan()), writes None;
        "exp" "(D)D" => |x: f64| Some(x.exp()), writes None;
        "log" "(D)D" => |x: f64| Some(x.ln()), writes None;
        // The C library's may be off by more than Java allows.
        "log10" "(D)D" => |x| Some(arithmetic::log10(x)), writes None;
        "pow" "(DD)D" => pow, writes None;
        // These are exact. The compilers have instructions for them, and the interpreter would run long Java code.
        "sqrt" "(D)D" => |x: f64| Some(x.sqrt()), writes None;
        "fma" "(DDD)D" => |x: f64, y: f64, z: f64| Some(x.mul_add(y, z)), writes None;
    }
    class "java/lang/StrictMath" {
        "sqrt" "(D)D" => |x: f64| Some(x.sqrt()), writes None;
        native "sin" "(D)D" => |x| strict!("sin", x, 0.0), writes None;
        native "cos" "(D)D" => |x| strict!("cos", x, 0.0), writes None;
        native "tan" "(D)D" => |x| strict!("tan", x, 0.0), writes None;
        native "asin" "(D)D" => |x| strict!("asin", x, 0.0), writes None;
        native "acos" "(D)D" => |x| strict!("acos", x, 0.0), writes None;
        native "atan" "(D)D" => |x| strict!("atan", x, 0.0), writes None;
        native "log" "(D)D" => |x| strict!("log", x, 0.0), writes None;
        native "log10" "(D)D" => |x| strict!("log10", x, 0.0), writes None;
        native "sinh" "(D)D" => |x| strict!("sinh", x, 0.0), writes None;
        native "cosh" "(D)D" => |x| strict!("cosh", x, 0.0), writes None;
        native "tanh" "(D)D" => |x| strict!("tanh", x, 0.0), writes None;
        native "expm1" "(D)D" => |x| strict!("expm1", x, 0.0), writes None;
        native "log1p" "(D)D" => |x| strict!("log1p", x, 0.0), writes None;
        native "atan2" "(DD)D" => |x, y| strict!("atan2", x, y), writes None;
        native "IEEEremainder" "(DD)D" => |x, y| strict!("IEEEremainder", x, y), writes None;
    }
};

/// The C library reduces a huge angle with too few bits, which shows near a zero or a pole.
fn of_angle(angle: f64, result: f64) -> Option<f64> {
    (angle.abs() < 1e8 || (1e-9..1e9).contains(&result.abs())).then_some(result)
}

fn pow(base: f64, exponent: f64) -> Option<f64> {
    Some(match exponent {
        2.0 => base * base,
        0.5 if base > 0.0 => base.sqrt(),
        // In C these are 1.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        // C makes an exception for a signalling NaN.
        0.0 => 1.0,
        _ => base.powf(exponent),
    })
}

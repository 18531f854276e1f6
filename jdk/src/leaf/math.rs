//! The functions of `Math` that need not give `StrictMath`'s bits, and for which HotSpot does not.
//!
//! HotSpot's results are nearly always the correctly rounded ones, and so are the C library's. None of these
//! declines, so that a function gives the same result however it is called.

use super::declare::{ClassLeaves, leaves};

pub static LEAVES: &[ClassLeaves] = leaves! {
    class "java/lang/Math" {
        "sin" "(D)D" => |x: f64| Some(x.sin()), writes None;
        "cos" "(D)D" => |x: f64| Some(x.cos()), writes None;
        "tan" "(D)D" => |x: f64| Some(x.tan()), writes None;
        "exp" "(D)D" => |x: f64| Some(x.exp()), writes None;
        "log" "(D)D" => |x: f64| Some(x.ln()), writes None;
        "log10" "(D)D" => log10, writes None;
        "pow" "(DD)D" => pow, writes None;
    }
};

/// The C library's may be off by more than Java allows. Eleven more bits keep this within it.
fn log10(mut x: f64) -> Option<f64> {
    // SAFETY: the instructions touch only `x`, and leave the register stack empty.
    unsafe {
        std::arch::asm!(
            "fldlg2", "fld qword ptr [{0}]", "fyl2x", "fstp qword ptr [{0}]", in(reg) &raw mut x,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    Some(x)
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

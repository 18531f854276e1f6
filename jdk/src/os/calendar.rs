//! Dates as text.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::time::SystemTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Local,
    Utc,
}

/// A time as `strftime` writes it.
pub fn calendar(time: SystemTime, zone: Zone, format: &CStr) -> String {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    let mut text = [0u8; 64];
    // SAFETY: zero is a valid `tm`, and `strftime` writes no more than the room that it is told of.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        (if zone == Zone::Utc { libc::gmtime_r } else { libc::localtime_r })(&(seconds as _), &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into()
}

/// Such as `2026-01-31T12:00:00.000+0100`.
pub fn timestamp(time: SystemTime, zone: Zone) -> String {
    let millis = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_millis();
    format!("{}.{millis:03}{}", calendar(time, zone, c"%FT%T"), calendar(time, zone, c"%z"))
}

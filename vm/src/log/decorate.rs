//! What stands in brackets before a logged message.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::time::{Duration, SystemTime};

use tracing::Level;

/// In the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    Host,
    Process,
    Thread,
    Level,
    Tags,
}

/// What the decorators tell of.
pub struct Occasion {
    pub uptime: Duration,
    pub level: Level,
    pub tags: &'static str,
}

impl Decorator {
    pub const USUAL: [Decorator; 3] = [Decorator::Uptime, Decorator::Level, Decorator::Tags];

    pub fn parse_list(list: &str) -> Result<Vec<Decorator>, String> {
        let list = list.to_lowercase();
        let names = list.split(',').filter(|&name| name != "none");
        let mut decorators = names.map(Decorator::named).collect::<Result<Vec<_>, _>>()?;
        decorators.sort();
        decorators.dedup();
        Ok(decorators)
    }

    fn named(name: &str) -> Result<Decorator, String> {
        Ok(match name {
            "time" | "t" => Decorator::Time,
            "utctime" | "utc" => Decorator::UtcTime,
            "uptime" | "u" => Decorator::Uptime,
            "timemillis" | "tm" => Decorator::TimeMillis,
            "uptimemillis" | "um" => Decorator::UptimeMillis,
            "timenanos" | "tn" => Decorator::TimeNanos,
            "uptimenanos" | "un" => Decorator::UptimeNanos,
            "hostname" | "hn" => Decorator::Host,
            "pid" | "p" => Decorator::Process,
            "tid" | "ti" => Decorator::Thread,
            "level" | "l" => Decorator::Level,
            "tags" | "tg" => Decorator::Tags,
            _ => return Err(format!("there is no decorator `{name}`")),
        })
    }

    pub fn text(self, occasion: &Occasion) -> String {
        match self {
            Decorator::Time | Decorator::UtcTime => {
                let now = since_epoch();
                let part = |format| calendar(now, self == Decorator::UtcTime, format);
                format!("{}.{:03}{}", part(c"%FT%T"), now.subsec_millis(), part(c"%z"))
            }
            Decorator::Uptime => format!("{:.3}s", occasion.uptime.as_secs_f64()),
            Decorator::TimeMillis => format!("{}ms", since_epoch().as_millis()),
            Decorator::UptimeMillis => format!("{}ms", occasion.uptime.as_millis()),
            Decorator::TimeNanos => format!("{}ns", since_epoch().as_nanos()),
            Decorator::UptimeNanos => format!("{}ns", occasion.uptime.as_nanos()),
            Decorator::Host => host(),
            Decorator::Process => std::process::id().to_string(),
            Decorator::Thread => rustix::thread::gettid().as_raw_pid().to_string(),
            Decorator::Level if occasion.level == Level::WARN => "warning".into(),
            Decorator::Level => occasion.level.as_str().to_lowercase(),
            Decorator::Tags => occasion.tags.into(),
        }
    }
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

pub fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A time as `strftime` writes it.
pub fn calendar(time: Duration, utc: bool, format: &CStr) -> String {
    let mut text = [0u8; 64];
    // SAFETY: zero is a valid `tm`, and `strftime` writes no more than the room that it is told of.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        (if utc { libc::gmtime_r } else { libc::localtime_r })(&(time.as_secs() as _), &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into()
}

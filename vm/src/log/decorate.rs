//! What stands in brackets before a logged message.

use std::time::{Duration, SystemTime};

use bromo_jdk::{Zone, timestamp};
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

/// Each with its name and its abbreviation.
pub const DECORATORS: [(Decorator, &str, &str); 12] = [
    (Decorator::Time, "time", "t"),
    (Decorator::UtcTime, "utctime", "utc"),
    (Decorator::Uptime, "uptime", "u"),
    (Decorator::TimeMillis, "timemillis", "tm"),
    (Decorator::UptimeMillis, "uptimemillis", "um"),
    (Decorator::TimeNanos, "timenanos", "tn"),
    (Decorator::UptimeNanos, "uptimenanos", "un"),
    (Decorator::Host, "hostname", "hn"),
    (Decorator::Process, "pid", "p"),
    (Decorator::Thread, "tid", "ti"),
    (Decorator::Level, "level", "l"),
    (Decorator::Tags, "tags", "tg"),
];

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
        let row = DECORATORS.iter().find(|row| name == row.1 || name == row.2);
        row.map(|row| row.0).ok_or_else(|| format!("there is no decorator `{name}`"))
    }

    pub fn name(self) -> &'static str {
        DECORATORS.iter().find(|row| row.0 == self).expect("each has a row").1
    }

    pub fn text(self, occasion: &Occasion) -> String {
        match self {
            Decorator::Time => timestamp(SystemTime::now(), Zone::Local),
            Decorator::UtcTime => timestamp(SystemTime::now(), Zone::Utc),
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

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

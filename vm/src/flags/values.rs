//! The value of each flag in one VM.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bromo_jdk::{Jdk, OptionValue as Value, Origin, VmOption, VmOptions};

use super::print::as_flag;
use super::table::{self, Effect, Flag, Kind};

/// Holds only what differs from the table, so that a flag that is not given costs nothing.
#[derive(Clone, Debug, Default)]
pub struct Values {
    given: Vec<(Flag, Value, Origin)>,
    /// What the VM uses, whatever was given.
    settled: Vec<(&'static str, Value)>,
    /// What stands in for the table's default.
    suggested: Vec<(&'static str, Value)>,
}

impl Values {
    pub(super) fn give(&mut self, flag: Flag, value: Value, origin: Origin) {
        self.given.retain(|given| given.0.name != flag.name);
        self.given.push((flag, value, origin));
    }

    pub fn settle(&mut self, name: &'static str, value: impl Into<Value>) {
        self.settled.push((name, value.into()));
    }

    pub fn suggest(&mut self, name: &'static str, value: impl Into<Value>) {
        self.suggested.push((name, value.into()));
    }

    pub fn given(&self, name: &str) -> Option<(&Value, Origin)> {
        self.given.iter().find(|given| given.0.name == name).map(|given| (&given.1, given.2))
    }

    /// For a switch that is off by default.
    pub fn is_on(&self, name: &str) -> bool {
        self.given(name).is_some_and(|(value, _)| value.is_on())
    }

    /// The value that holds. The origin of one that was given and then changed by the VM is still where it was given.
    pub(super) fn get(&self, flag: Flag) -> (Value, Origin) {
        let among = |list: &[(&str, Value)]| Some(list.iter().find(|pair| pair.0 == flag.name)?.1.clone());
        match self.given(flag.name) {
            Some(_) if matches!(flag.effect(), Effect::Lacks(_)) => (flag.default(), Origin::Default),
            Some((value, origin)) => (among(&self.settled).unwrap_or_else(|| value.clone()), origin),
            None => match among(&self.settled).or_else(|| among(&self.suggested)) {
                Some(value) if value != flag.default() => (value, Origin::Ergonomic),
                _ => (flag.default(), Origin::Default),
            },
        }
    }

    /// Says on standard error which flags ask for what Bromo lacks.
    pub fn warn_of_what_is_lacking(&self) {
        for (flag, value, _) in self.given.iter() {
            self.warn_if_lacking(*flag, value);
        }
    }

    fn warn_if_lacking(&self, flag: Flag, value: &Value) {
        if let Effect::Lacks(why) = flag.effect()
            && *value != flag.default()
        {
            self.warn(&format!("{} has no effect: {why}", as_flag(flag, value)));
        }
    }

    pub fn warn(&self, warning: &str) {
        if self.given("PrintWarnings").is_none_or(|(value, _)| value.is_on()) {
            bromo_runtime::complain!("bromo: warning: {warning}");
        }
    }

    /// Lets the program read them, and set some.
    pub fn share_with(self, jdk: &'static Jdk) {
        jdk.set_options(Box::new(Shared { values: Mutex::new(self), jdk }));
    }
}

struct Shared {
    values: Mutex<Values>,
    jdk: &'static Jdk,
}

impl Shared {
    fn values(&self) -> MutexGuard<'_, Values> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn describe(&self, flag: Flag) -> VmOption {
        let (value, origin) = self.values().get(flag);
        VmOption { name: flag.name, value, origin, is_writable: flag.is_manageable() }
    }
}

fn manageable(name: &str) -> Result<Flag, String> {
    match table::find(name) {
        Some(flag) if flag.is_manageable() => Ok(flag),
        Some(_) => Err(format!("{name} cannot be changed while the VM runs")),
        None => Err(format!("there is no flag {name}")),
    }
}

impl VmOptions for Shared {
    fn all(&self) -> Vec<VmOption> {
        let mut options: Vec<_> = table::all().map(|flag| self.describe(flag)).collect();
        options.sort_unstable_by_key(|option| option.name);
        options
    }

    fn get(&self, name: &str) -> Option<VmOption> {
        table::find(name).map(|flag| self.describe(flag))
    }

    fn set(&self, name: &str, value: Value, origin: Origin) -> Result<(), String> {
        let flag = manageable(name)?;
        flag.check(&value).map_err(|refusal| refusal.explain(name))?;
        let mut values = self.values();
        if let Effect::Adjusts(adjust) = flag.effect() {
            self.jdk.adjust(|adjustable| adjust(adjustable, &value));
        }
        values.warn_if_lacking(flag, &value);
        values.give(flag, value, origin);
        Ok(())
    }

    fn set_from_text(&self, name: &str, text: &str, origin: Origin) -> Result<(), String> {
        let flag = manageable(name)?;
        // `jinfo` sends digits for + and -.
        let text = match (flag.kind(), text) {
            (Kind::Bool, "1") => "true",
            (Kind::Bool, "0") => "false",
            _ => text,
        };
        self.set(name, flag.parse(text).map_err(|refusal| refusal.explain(name))?, origin)
    }

    fn as_flag(&self, name: &str) -> Option<String> {
        table::find(name).map(|flag| as_flag(flag, &self.values().get(flag).0))
    }

    fn changed(&self) -> String {
        self.values().changed()
    }

    fn table(&self) -> String {
        self.values().table()
    }
}

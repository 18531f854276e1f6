//! `-XX:+Name`, `-XX:-Name` and `-XX:Name=value`.

use bromo_jdk::{OptionValue as Value, Origin};

use super::table::{self, Effect, Flag, Kind};
use super::{Outcome, Refusal};
use crate::Options;

impl Options {
    /// Takes what follows `-XX:`.
    pub(super) fn apply_advanced(&mut self, text: &str, origin: Origin) -> Outcome {
        // The flight recorder's flags may have their options after a colon, and one may have none.
        for name in ["StartFlightRecording", "FlightRecorderOptions"] {
            let rest = text.strip_prefix(name);
            if let Some(options) =
                rest.and_then(|rest| rest.strip_prefix([':', '=']).or(rest.is_empty().then_some("")))
            {
                return self.assign(table::named(name), Value::Text(options.into()), origin);
            }
        }
        // A known flag in the wrong form is an error even where unknown ones are ignored.
        let form = |flag: Flag| {
            Refusal::Needs(if flag.kind() == Kind::Bool { "+ or - before its name" } else { "=VALUE" })
        };
        let find = |name, is_switch| match table::find(name) {
            Some(flag) if (flag.kind() == Kind::Bool) == is_switch => Ok(flag),
            found => Err(found.map_or(Refusal::Unrecognized, form)),
        };
        if let Some((sign @ ("+" | "-"), name)) = text.split_at_checked(1) {
            return self.assign(find(name, true)?, Value::Switch(sign == "+"), origin);
        }
        let (name, text) =
            text.split_once('=').ok_or_else(|| table::find(text).map_or(Refusal::Unrecognized, form))?;
        // `:=` replaces a list, where `=` adds to it.
        let flag = find(name.strip_suffix(':').unwrap_or(name), false)?;
        let mut value = flag.parse(text)?;
        if flag.kind() == Kind::List && !name.ends_with(':') {
            let (earlier, _) = self.unstable.values.get(flag);
            let lines: Vec<_> = [earlier.text(), text].into_iter().filter(|line| !line.is_empty()).collect();
            value = Value::Text(lines.join("\n"));
        }
        self.assign(flag, value, origin)
    }

    /// For an older flag that stands for `name`. As in HotSpot, that counts as the command line wherever it was.
    pub(super) fn imply(&mut self, name: &str, value: impl Into<Value>) -> Outcome {
        let (flag, value) = (table::named(name), value.into());
        flag.check(&value)?;
        self.assign(flag, value, Origin::CommandLine)
    }

    fn assign(&mut self, flag: Flag, value: Value, origin: Origin) -> Outcome {
        match flag.effect() {
            Effect::Sets(set) => set(self, &value),
            Effect::Tries(set) => set(self, &value)?,
            Effect::Adjusts(adjust) => adjust(&mut self.unstable.jdk.adjustable, &value),
            Effect::IsAsked | Effect::Lacks(_) | Effect::Tunes => {}
        }
        self.unstable.values.give(flag, value, origin);
        Ok(())
    }
}

//! Giving a method baseline code, on the thread that calls it.

use std::time::Instant;

use bromo_runtime::Inlining;
use bromo_runtime::code::Code;
use bromo_runtime::decisions::Compilation;
use bromo_runtime::memory::MB;

use crate::code::blob::Blob;
use crate::code::profile::Profile;
use crate::code::unit::Unit;
use crate::tiering::installed::Installed;
use crate::{Jit, baseline};

/// With less code than this, no thread is started just to sweep.
const WORTH_SWEEPING: usize = 4 * MB;

impl Jit {
    fn unit_in(&self, installed: &mut Installed, code: &'static Code) -> &'static Unit {
        Unit::of(code).unwrap_or_else(|| {
            let method = code.method();
            let is_eligible = !method.flags().is_native() && method.traits().inlining != Inlining::KeepsFrame;
            let space = installed.profiles.as_mut().filter(|_| is_eligible);
            let unit = Unit::create(code, space.and_then(|space| Profile::new(code, space)));
            installed.units.push(unit);
            self.warm_up(unit, self.options.threshold);
            unit
        })
    }

    pub(crate) fn unit_of(&self, code: &'static Code) -> &'static Unit {
        Unit::of(code).unwrap_or_else(|| self.unit_in(&mut self.installed.lock(), code))
    }

    /// Makes baseline code if the newest is still `outdated`. Says whether there is a newer one then.
    pub(crate) fn replace(&self, code: &'static Code, outdated: Option<&Blob>) -> bool {
        let installed = &mut *self.installed.lock();
        let unit = self.unit_in(installed, code);
        if unit.baseline.get().map(std::ptr::from_ref) != outdated.map(std::ptr::from_ref) {
            unit.publish();
            return true;
        }
        let start = Instant::now();
        let blob = if installed.is_full {
            unit.history.lock().has_lacked_room = true;
            None
        } else {
            let compilation = baseline::compile(unit, self.stubs(), &self.options.commands);
            let blob = installed.add(self, unit, compilation);
            let compilation = Compilation {
                method: code.method(),
                number: blob.map_or(0, |blob| blob.number),
                is_optimized: false,
                is_osr: false,
                code_size: blob.map_or(0, |blob| blob.size),
                own_bytes: code.bytecode_size(),
                inlined_bytes: 0,
                time: start.elapsed(),
                refusal: None,
            };
            installed.account(self, compilation);
            blob
        };
        let is_done = blob.is_some();
        let this = self.this.get().expect("it is set first");
        if !is_done {
            this.worker.ask_for_room(this);
        } else if installed.cache.occupancy().used > WORTH_SWEEPING {
            this.worker.start(this);
        }
        is_done
    }
}

//! From samples to a profile.

use std::cmp::Reverse;
use std::time::Duration;

use bromo_runtime::decisions::Standing;
use bromo_runtime::memory::Address;
use bromo_runtime::{ClassRef, MethodRef, Obj, Thread};
use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::model::{Frame, FrameId, Kind, Measure, Note, Profile};
use super::tally::{Hit, Shares, Tally};
use super::tree::{MAX_NODES, Tree};
use super::{names, words};
use crate::bind::known::thread;
use crate::bind::text;
use crate::natives::lang::virtual_thread;
use crate::sampling::{MAX_DEPTH, Sample, SampledFrame, State, Tier, Weight};

/// With fewer samples of its own, a method's tiers are those of all the samples that it is in.
const TELLING_SAMPLES: u64 = 10;
/// A share of a method's samples, in per cent, that needs explaining.
const NOTABLE: u64 = 10;

/// What is known of one frame so far.
#[derive(Default)]
struct Record {
    /// Only its names are filled in.
    frame: Frame,
    own: Tally,
    total: Tally,
    own_tiers: [u64; 5],
    all_tiers: [u64; 5],
    /// The part of its own weight that the VM has spent on its behalf.
    in_vm: u64,
    users: Shares,
    allocates: Shares,
    is_native: bool,
    /// By a library intrinsic.
    is_replaced: bool,
    /// `None` if there are no compilers.
    standing: Option<Standing>,
    setbacks: Vec<Note>,
}

#[derive(Default)]
pub struct Collector {
    records: Vec<Record>,
    /// Classes of one name in several loaders count as one.
    by_name: FxHashMap<(Kind, String), FrameId>,
    /// Of methods and classes. It holds for as long as the count of unloaded classes is `unloaded`.
    by_address: FxHashMap<Address, FrameId>,
    unloaded: u64,
    tree: Tree,
    calls: Calls,
    all: Tally,
    truncated: u64,
}

/// Its place in [`super::TIERS`].
fn index_of(tier: Tier) -> u8 {
    match tier {
        Tier::Interpreted => 0,
        Tier::Baseline => 1,
        Tier::Optimized => 2,
        Tier::Inlined => 3,
        Tier::Native => 4,
    }
}

impl Collector {
    pub fn add(&mut self, t: &Thread, sample: &Sample) {
        let unloaded = t.runtime().unloaded_class_count();
        if std::mem::replace(&mut self.unloaded, unloaded) != unloaded {
            self.by_address.clear();
        }
        let (weight, class) = match sample.weight {
            Weight::Processor(time) => (time.as_micros() as u64, None),
            Weight::Allocation { class, bytes, .. } => (bytes, Some(self.class(class))),
        };
        let hit = Hit { number: self.all.samples + 1, weight };
        self.all.add(hit);
        let methods: Vec<FrameId> = sample.frames.iter().map(|frame| self.method(frame.method())).collect();
        for (depth, (frame, id)) in sample.frames.iter().zip(&methods).enumerate() {
            self.records[id.0 as usize].add(t, frame, hit, depth == 0);
        }
        self.calls.add(t, sample.frames, &methods, hit, self.all.weight);

        let mut stack = vec![(self.thread(t, sample.thread), None)];
        if sample.is_truncated {
            self.truncated += weight;
            stack.push((self.named(Kind::Marker, "[older frames]"), None));
        }
        let tiers = sample.frames.iter().map(|frame| Some(index_of(frame.tier())));
        stack.extend(methods.iter().copied().zip(tiers).rev());
        let newest = &mut self.records[methods[0].0 as usize];
        let is_user = |frame: &SampledFrame| {
            !frame.method().class().loader().is_boot() && !frame.method().traits().hidden
        };
        if sample.frames[0].method().class().loader().is_boot()
            && let Some(user) = sample.frames.iter().position(is_user)
        {
            newest.users.add(methods[user], hit);
        }
        if let Some(class) = class {
            newest.allocates.add(class, hit);
            stack.push((class, None));
        } else if sample.state == State::Vm && sample.frames[0].tier() != Tier::Native {
            newest.in_vm += weight;
            stack.push((self.named(Kind::Marker, "[in the VM]"), None));
        }
        let rest = self.named(Kind::Marker, "[more stacks]");
        self.tree.add(&stack, weight, rest);
    }

    fn intern(&mut self, key: String, frame: Frame) -> FrameId {
        *self.by_name.entry((frame.kind, key)).or_insert_with(|| {
            self.records.push(Record { frame, ..Record::default() });
            FrameId(self.records.len() as u32 - 1)
        })
    }

    fn named(&mut self, kind: Kind, name: &str) -> FrameId {
        self.intern(name.into(), Frame { kind, name: name.into(), ..Frame::default() })
    }

    fn method(&mut self, method: MethodRef) -> FrameId {
        self.at_address(Address::of(method), || Frame {
            kind: Kind::Method,
            name: names::method(method),
            package: names::split(method.class()).0,
            signature: method.linked().to_string(),
            ..Frame::default()
        })
    }

    fn class(&mut self, class: ClassRef) -> FrameId {
        self.at_address(Address::of(class), || {
            let (package, name) = names::split(class);
            Frame { kind: Kind::Class, name, package, signature: class.type_name(), ..Frame::default() }
        })
    }

    fn at_address(&mut self, address: Address, describe: impl FnOnce() -> Frame) -> FrameId {
        if let Some(&id) = self.by_address.get(&address) {
            return id;
        }
        let frame = describe();
        let id = self.intern(frame.signature.clone(), frame);
        self.by_address.insert(address, id);
        id
    }

    fn thread(&mut self, t: &Thread, object: Option<Obj>) -> FrameId {
        let name = t.scope(|t| Some(text::to_string(t, thread::NAME.get(t, object?)?)));
        match name.filter(|name| !name.is_empty()) {
            // There may be no end to new names.
            Some(name)
                if self.tree.is_full() && !self.by_name.contains_key(&(Kind::Thread, name.clone())) =>
            {
                self.named(Kind::Thread, "other threads")
            }
            Some(name) => self.named(Kind::Thread, &name),
            None if object.is_some_and(virtual_thread::is_virtual) => {
                self.named(Kind::Thread, "virtual threads")
            }
            None => self.named(Kind::Thread, "unnamed threads"),
        }
    }

    pub fn profile(&self, measure: Measure, program: String, time: Duration) -> Profile {
        let Tally { samples, weight: total, .. } = self.all;
        let mut frames: Vec<Frame> = self.records.iter().map(Record::frame).collect();
        for (caller, call) in self.calls.hot(total) {
            frames[caller.0 as usize].calls.push(call);
        }
        for frame in &mut frames {
            frame.calls.sort_by_key(|call| Reverse(call.weight));
        }
        let mut remarks = Vec::new();
        let share = |part: u64| (100 * part).div_ceil(total);
        if self.truncated > 0 {
            let share = share(self.truncated);
            remarks
                .push(format!("In {share}% of the profile, only the newest {MAX_DEPTH} frames are known."));
        }
        if self.tree.cut > 0 {
            let share = share(self.tree.cut);
            remarks.push(format!(
                "The graph was full at {MAX_NODES} frames, so it cuts {share}% of the stacks short."
            ));
        }
        let (seconds, nodes) = (time.as_secs_f64(), self.tree.nodes.clone());
        Profile { measure, program, seconds, samples, total, remarks, frames, nodes }
    }
}

impl Record {
    fn add(&mut self, t: &Thread, frame: &SampledFrame, hit: Hit, is_newest: bool) {
        if !self.total.add(hit) {
            return;
        }
        let tier = usize::from(index_of(frame.tier()));
        self.all_tiers[tier] += hit.weight;
        if is_newest {
            self.own.add(hit);
            self.own_tiers[tier] += hit.weight;
        }
        self.is_native = frame.method().flags().is_native();
        self.is_replaced = frame.method().traits().library_intrinsic.is_some();
        if self.total.is_due()
            && let Some((compiler, code)) =
                t.runtime().compiler().zip(frame.code().or(frame.method().decoded()))
        {
            let history = compiler.method_history(code);
            self.standing = Some(history.standing);
            self.setbacks = words::setbacks(&history.setbacks);
        }
    }

    fn frame(&self) -> Frame {
        let tiers = if self.own.samples >= TELLING_SAMPLES { self.own_tiers } else { self.all_tiers };
        let is_notable = |part: u64, whole: u64| part > 0 && 100 * part >= NOTABLE * whole;
        let [interpreted, baseline, ..] = tiers;
        let mut notes = Vec::new();
        if self.is_replaced && !self.is_native {
            notes.push(words::replaced());
        } else if !self.is_native && is_notable(interpreted + baseline, tiers.iter().sum()) {
            // Setbacks say better why a method that has optimised code runs without it.
            let is_explained = self.standing == Some(Standing::Optimized) && !self.setbacks.is_empty();
            notes.extend((!is_explained).then(|| words::standing(self.standing)));
        }
        notes.extend(self.setbacks.iter().cloned());
        if is_notable(self.in_vm, self.own.weight) && self.own.samples >= TELLING_SAMPLES {
            notes.push(words::in_vm(100 * self.in_vm / self.own.weight));
        }
        let (users, allocates) = (self.users.heaviest_first(), self.allocates.heaviest_first());
        Frame {
            own: self.own.weight,
            total: self.total.weight,
            tiers,
            notes,
            users,
            allocates,
            ..self.frame.clone()
        }
    }
}

//! The calls in the samples, and what the compilers say of them.
//!
//! A call may be compiled many times: in its own method, and wherever that is inlined. Each such copy is counted apart.
//! So that what is said of a method's calls fits together, they are described from one copy of the method where possible.

use std::hash::Hash;

use bromo_runtime::Thread;
use bromo_runtime::decisions::{Binding, CallHistory, CallPlace, Hindrance, Outcome};
use rustc_hash::FxHashMap;

use super::model::{Call, FrameId};
use super::tally::{Hit, Shares, Tally};
use super::{names, words};
use crate::sampling::{SampledFrame, Tier};

/// A call is left out of a profile unless it has one part in so many.
const LEAST_SHOWN: u64 = 500;
/// The compilers are not asked about a copy that has less than this so far.
const LEAST_ASKED: u64 = 10 * LEAST_SHOWN;
/// A call is described from its method's leading body, unless it scores so many times as much in another.
const LEADER_BONUS: f64 = 10.0;

/// A method, and an offset in its bytecode.
type Site = (FrameId, u16);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CopyId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CopyKey {
    /// The call that its method is inlined at.
    outer: Option<CopyId>,
    site: Site,
    is_optimized: bool,
    inlines: bool,
}

/// One copy of a method: its unoptimised code, its optimised code, or that which is inlined at a call.
type Body = (FrameId, Option<CopyId>, bool);

impl CopyKey {
    fn body(&self) -> Body {
        (self.site.0, self.outer, self.is_optimized)
    }
}

struct CopyRecord {
    key: CopyKey,
    tally: Tally,
    /// Its weight, in which later samples count for more, so that new code soon overtakes what it has replaced.
    score: f64,
    answer: Option<Box<Call>>,
}

impl CopyRecord {
    fn new(key: CopyKey) -> CopyRecord {
        CopyRecord { key, tally: Tally::default(), score: 0.0, answer: None }
    }

    fn add(&mut self, hit: Hit) {
        self.tally.add(hit);
        self.score += hit.weight as f64 * (hit.number as f64).powi(2);
    }
}

#[derive(Default)]
struct SiteRecord {
    all: Tally,
    callees: Shares,
    /// The samples that one of its copies has got.
    credited: Tally,
}

#[derive(Default)]
pub struct Calls {
    sites: FxHashMap<Site, SiteRecord>,
    ids: FxHashMap<CopyKey, CopyId>,
    copies: Vec<CopyRecord>,
}

impl Calls {
    /// `frames` and `methods` are in step, the newest first. `total` is the weight of all samples so far.
    pub fn add(&mut self, t: &Thread, frames: &[SampledFrame], methods: &[FrameId], hit: Hit, total: u64) {
        let mut copies = vec![CopyId(0); frames.len()];
        for at in (1..frames.len()).rev() {
            let (tier, site) = (frames[at].tier(), (methods[at], frames[at].bci()));
            let key = CopyKey {
                outer: copies.get(at + 1).copied().filter(|_| tier == Tier::Inlined),
                site,
                is_optimized: is_optimized(&frames[at]),
                inlines: frames[at - 1].tier() == Tier::Inlined,
            };
            copies[at] = *self.ids.entry(key).or_insert_with(|| {
                self.copies.push(CopyRecord::new(key));
                CopyId(self.copies.len() as u32 - 1)
            });
        }
        for at in 1..frames.len() {
            let site = self.sites.entry((methods[at], frames[at].bci())).or_default();
            if site.all.add(hit) {
                site.callees.add(methods[at - 1], hit);
            }
        }
        // Of a recursion one call counts: the newest that optimised code really makes, or else the newest. The oldest
        // may have begun before the method was compiled.
        let is_made = |&at: &usize| is_optimized(&frames[at]) && frames[at - 1].tier() != Tier::Inlined;
        for at in (1..frames.len()).filter(is_made).chain(1..frames.len()) {
            let copy = &mut self.copies[copies[at].0 as usize];
            if !self.sites.entry(copy.key.site).or_default().credited.add(hit) {
                continue;
            }
            copy.add(hit);
            if copy.tally.is_due()
                && copy.tally.weight >= total / LEAST_ASKED
                && let Some(call) = describe(t, frames, at)
            {
                copy.answer = Some(Box::new(call));
            }
        }
    }

    /// Each with the method that makes it.
    pub fn hot(&self, total: u64) -> impl Iterator<Item = (FrameId, Call)> {
        speakers(&self.copies).into_iter().filter_map(move |(site, call)| {
            let SiteRecord { all, callees, .. } =
                self.sites.get(&site).filter(|site| site.all.weight >= total / LEAST_SHOWN)?;
            Some((site.0, Call { weight: all.weight, callees: callees.heaviest_first(), ..call.clone() }))
        })
    }
}

/// What is to be said of each call.
fn speakers(copies: &[CopyRecord]) -> FxHashMap<Site, &Call> {
    let mut bodies = FxHashMap::<Body, f64>::default();
    for copy in copies {
        *bodies.entry(copy.key.body()).or_default() += copy.score;
    }
    let leaders = best(bodies.into_iter().map(|(body, score)| (body.0, score, body)));
    best(copies.iter().filter_map(|copy| {
        let (site, leads) = (copy.key.site, leaders[&copy.key.site.0] == copy.key.body());
        Some((site, if leads { LEADER_BONUS * copy.score } else { copy.score }, copy.answer.as_deref()?))
    }))
}

/// For each key, the value with the highest score.
fn best<K: Eq + Hash, V>(candidates: impl Iterator<Item = (K, f64, V)>) -> FxHashMap<K, V> {
    let mut candidates = Vec::from_iter(candidates);
    candidates.sort_by(|a, b| a.1.total_cmp(&b.1));
    candidates.into_iter().map(|(key, _, value)| (key, value)).collect()
}

/// The call that the frame `at` is at. The newest frame comes first.
fn describe(t: &Thread, frames: &[SampledFrame], at: usize) -> Option<Call> {
    let (caller, callee, mut history) = (frames[at], frames[at - 1].method(), ask(t, frames, at)?);
    let mut target = names::method(history.resolved.or(history.ways[0].callee).unwrap_or(callee));
    // What matters of a call of a method handle is decided within its adapters.
    if is_adapter(&frames[at - 1]) && !is_adapter(&caller) {
        let is_variable = callee.class().name().as_bytes().starts_with(b"java/lang/invoke/VarHandle");
        target = if is_variable { "a VarHandle" } else { "a method handle" }.into();
        for inner in (1..at).rev().take_while(|&inner| is_adapter(&frames[inner])) {
            let way = history.ways[0];
            if way.outcome != Outcome::Inlined || way.binding != Binding::Direct {
                break;
            }
            history = ask(t, frames, inner)?;
        }
    }
    // Optimising the caller would not help with these.
    if let [way] = &mut *history.ways
        && way.outcome == Outcome::Called(Hindrance::CallerNotOptimized)
        && way.callee == Some(callee)
        && callee.traits().intrinsic.is_none()
    {
        if callee.traits().library_intrinsic.is_some() {
            way.outcome = Outcome::Called(Hindrance::LibraryIntrinsic);
        } else if callee.flags().is_native() {
            way.outcome = Outcome::Called(Hindrance::Native);
        }
    }
    let receivers = history.receivers.iter().map(|&(class, count)| (names::receiver(class), count.into()));
    let others =
        (history.other_receivers > 0).then(|| ("other classes".into(), history.other_receivers.into()));
    Some(Call {
        target,
        place: names::line(caller.method(), caller.bci()),
        receivers: receivers.chain(others).collect(),
        ways: words::ways(&history.ways),
        ..Call::default()
    })
}

fn is_optimized(frame: &SampledFrame) -> bool {
    matches!(frame.tier(), Tier::Optimized | Tier::Inlined)
}

fn is_adapter(frame: &SampledFrame) -> bool {
    frame.method().traits().hidden && frame.method().class().package() == "java/lang/invoke"
}

fn ask(t: &Thread, frames: &[SampledFrame], at: usize) -> Option<CallHistory> {
    let root = at + frames[at..].iter().position(|frame| frame.tier() != Tier::Inlined)?;
    if frames[at].tier() == Tier::Native {
        return None;
    }
    let path = frames[at..=root].iter().rev().map(|frame| Some((frame.code()?, frame.bci())));
    let place = CallPlace {
        path: &path.collect::<Option<Vec<_>>>()?,
        is_optimized: frames[root].tier() == Tier::Optimized,
        inlines: frames[at - 1].tier() == Tier::Inlined,
    };
    match t.runtime().compiler() {
        Some(compiler) => compiler.call_history(place),
        None => place.unoptimized(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A method runs unoptimised and then optimised. Each phase has a cycle of the offsets that its samples are at.
    fn phases_quoted(phases: [(usize, &[u16]); 2]) -> Vec<String> {
        let (mut copies, mut numbers) = (Vec::new(), 1..);
        for ((samples, cycle), name) in phases.into_iter().zip(["old", "new"]) {
            let mut phase = [0, 1].map(|bci| {
                let site = (FrameId(0), bci);
                CopyRecord::new(CopyKey { outer: None, site, is_optimized: name == "new", inlines: false })
            });
            for (&bci, number) in cycle.iter().cycle().take(samples).zip(&mut numbers) {
                let copy = &mut phase[usize::from(bci)];
                copy.add(Hit { number, weight: 1 });
                copy.answer = Some(Box::new(Call { target: name.into(), ..Call::default() }));
            }
            copies.extend(phase);
        }
        let said = speakers(&copies);
        [0, 1].map(|bci| said[&(FrameId(0), bci)].target.clone()).into()
    }

    #[test]
    fn a_method_s_calls_are_described_from_its_newest_well_sampled_code() {
        // The second call has more samples in the old code, by either count.
        assert_eq!(phases_quoted([(700, &[0, 1]), (300, &[0, 0, 0, 0, 1])]), ["new", "new"]);
        assert_eq!(phases_quoted([(990, &[0, 1]), (10, &[0, 1])]), ["old", "old"]);
        assert_eq!(phases_quoted([(500, &[0, 1]), (500, &[0])]), ["new", "old"]);
    }
}

//! The steps that drive cycles, and those that make life hard for them.

use bromo_runtime::heap::{Cause, Effort, Goal, Heap, Phase, Progress};
use bromo_runtime::object::{RawRef, Strength};

use super::graph::{Id, Kind};
use super::objects::{STRENGTHS, read};
use super::situation::PHASES;
use super::{CARRIED, FINALIZED, Model, NEW, NULL, Situation};

/// The choices of a link's edges: the next link, its item, and a reference to that.
const NEXT: u8 = 0;
const ITEM: u8 = 1;
const REFERENCE: u8 = 2;
/// The heap is verified after each of the first slices of a round, and then at each change of phase.
const VERIFIED_SLICES: usize = 3;
/// A program that does nothing cannot keep the collector going for longer.
const MOST_PAUSES: usize = 100;
const MOST_SLICES: usize = 1_000_000;

impl Model {
    /// One round. It ends early when there is no work, or when a pause is needed and none is allowed.
    fn work_until(&mut self, may_pause: bool, mut is_over: impl FnMut(&Heap) -> bool) {
        self.round(|model, round| {
            let (mut pauses, mut slices) = (0, 0);
            while !is_over(&model.heap) {
                let phase = model.heap.phase();
                match model.slice(round) {
                    Progress::Worked => slices += 1,
                    Progress::NeedsPause(_) if may_pause => {
                        model.pause(round, Goal::YoungRoom(0));
                        pauses += 1;
                        continue;
                    }
                    _ => break,
                }
                if slices <= VERIFIED_SLICES || model.heap.phase() != phase {
                    model.verify();
                    round.is_verified = true;
                }
                assert!(pauses < MOST_PAUSES && slices < MOST_SLICES, "{phase:?} does not end");
            }
        });
    }

    fn work(&mut self, slices: usize, may_pause: bool) {
        let mut turns = 0..slices;
        self.work_until(may_pause, |_| turns.next().is_none());
    }

    fn request(&mut self, effort: Effort) {
        let ticket = self.heap.request_cycle(Cause::Program, effort);
        if effort > Effort::Usual {
            self.awaited = Some(ticket);
        }
    }

    /// Stops at the next later phase if that one is left out.
    fn advance_to(&mut self, phase: Phase, effort: Effort) {
        if self.heap.phase() > phase || self.heap.phase() == Phase::Idle {
            self.request(effort);
            let cycle = self.heap.current_cycle();
            self.work_until(true, |heap| heap.current_cycle() != cycle);
        }
        let cycle = self.heap.current_cycle();
        self.work_until(true, |heap| heap.phase() >= phase || heap.current_cycle() != cycle);
    }

    pub(super) fn run_thorough_cycle(&mut self) {
        self.request(Effort::Thorough);
        let ticket = self.awaited.expect("it has been asked for");
        self.work_until(true, |heap| heap.has_swept(ticket));
        assert!(self.heap.has_swept(ticket));
    }

    /// Makes room without a full collection, or says that it cannot.
    pub(super) fn stall(&mut self, size: usize) -> bool {
        if self.collect(&[Goal::YoungRoom(size)]) {
            return true;
        }
        let cycle = self.heap.current_cycle();
        self.work_until(true, |heap| heap.has_swept(cycle));
        let has_room = self.collect(&[Goal::YoungRoom(size)]);
        self.note(Situation::Stalled, has_room);
        has_room
    }

    /// Lengthens the list in `root`. Some of its items have references and weak handles.
    pub(super) fn build(&mut self, root: usize, count: usize, variant: usize) {
        for index in 0..count {
            let kind = match (index + variant) % 4 {
                0 => Kind::Bytes(index * variant * 37 % 12_000),
                1 => Kind::Array(index * variant % 700 + 1),
                _ => Kind::Instance,
            };
            if !self.push(root, |model| model.allocate(kind)) {
                break;
            }
            self.set_root(CARRIED, self.root(NEW));
            if index % 5 == 0 {
                self.add_weak_handle(CARRIED);
                (self.roots.weak, self.graph.weak_root) = self.root(CARRIED);
            }
            let strength = STRENGTHS[(index / 2 + variant) % 4];
            // Many cycles should have no finaliser.
            let strength =
                if strength == Strength::Final && variant % 4 > 1 { Strength::Weak } else { strength };
            if self.refer_to(CARRIED, strength) {
                self.store(root, REFERENCE, NEW);
            }
            // A finaliser may bring back an object that has references of its own.
            if strength == Strength::Final && self.allocate(Kind::Instance) {
                self.set_root(FINALIZED, self.root(NEW));
                if self.refer_to(FINALIZED, STRENGTHS[index / 8 % 4]) {
                    self.store(CARRIED, REFERENCE, NEW);
                }
                self.set_root(FINALIZED, NULL);
            }
            // The item of the next link gets a second reference, and is held by this one's.
            if index % 3 == 2
                && let Some((item, id)) = self.follow(root, 1).and_then(|link| self.edge_of(link, ITEM))
            {
                self.set_root(NEW, (item, Some(id)));
                self.store(CARRIED, ITEM, NEW);
                self.set_root(CARRIED, self.root(NEW));
                self.push(root, |model| model.refer_to(CARRIED, Strength::Weak));
            }
        }
        self.set_root(CARRIED, NULL);
    }

    fn edge_of(&self, (object, id): (RawRef, Id), choice: u8) -> Option<(RawRef, Id)> {
        let offset = self.graph[id].kind.edge(choice)?;
        self.graph[id].edges.get(&offset).map(|&target| (read(object, offset), target))
    }

    /// The links of the list in this root. It may be a ring.
    fn links(&self, root: usize) -> impl Iterator<Item = (RawRef, Id)> {
        let (object, id) = self.root(root);
        std::iter::successors(id.map(|id| (object, id)), |&link| self.edge_of(link, NEXT)).take(500)
    }

    /// So many links on, or the last.
    fn follow(&self, root: usize, depth: usize) -> Option<(RawRef, Id)> {
        self.links(root).take(depth + 1).last()
    }

    /// The root with the longest list, if this one's is short.
    fn list_near(&self, root: usize) -> usize {
        let length = |root: &usize| self.links(*root).count();
        if length(&root) > 8 { root } else { (0..super::NAMED).max_by_key(length).unwrap_or(root) }
    }

    /// Gives what the edge has led to.
    fn cut(&mut self, link: (RawRef, Id), choice: u8) -> Option<(RawRef, Id)> {
        let (target, offset) = (self.edge_of(link, choice)?, self.graph[link.1].kind.edge(choice)?);
        self.write(link.0, offset, RawRef::NULL);
        self.graph.set_edge(link.1, offset, None);
        Some(target)
    }

    /// Drops some items of a list, which leaves holes and references that are due.
    fn thin(&mut self, root: usize, first: usize, step: usize) {
        for link in Vec::from_iter(self.links(root).skip(first).step_by(step)) {
            self.cut(link, ITEM);
        }
    }

    /// Takes an object from deep in a list, where the marker may not have been, to where it may have been.
    fn hide(&mut self, from: usize, to: usize, depth: usize, way: usize) {
        let with_items = Vec::from_iter(self.links(from).filter(|&link| self.edge_of(link, ITEM).is_some()));
        let Some(&link) = with_items.iter().rev().nth(depth % 8) else { return };
        let Some((item, id)) = self.cut(link, ITEM) else { return };
        self.set_root(CARRIED, (item, Some(id)));
        let choice = if depth.is_multiple_of(2) { ITEM } else { depth as u8 };
        match way % 9 {
            0 | 1 => self.store(to, choice, CARRIED),
            2 => self.exchange(to, choice, CARRIED, false),
            3 => self.fill(to, CARRIED, depth, way),
            4 | 5 if self.allocate(Kind::Array(3)) => {
                self.store(NEW, 0, CARRIED);
                if way % 9 == 4 {
                    self.copy(NEW, to, depth, way);
                } else {
                    self.set_root(CARRIED, self.root(NEW));
                    self.copy_to_new(CARRIED, to, self.max / 60);
                }
            }
            6 => self.add_strong_handle(CARRIED),
            7 => self.wake(depth, CARRIED),
            _ if self.push(to, |model| model.allocate(Kind::Instance)) => self.store(NEW, ITEM, CARRIED),
            _ => {}
        }
        self.set_root(CARRIED, NULL);
    }

    /// One of the references in a list. Those are preferred that alone hold an object, or that are about to be cleared.
    fn reference_in(&self, root: usize, choice: usize) -> Option<(RawRef, Id)> {
        let all = self.links(root).filter_map(|link| Some((self.edge_of(link, REFERENCE)?, link)));
        let rank = |&((_, id), link): &((RawRef, Id), (RawRef, Id))| {
            let is_alone = self.graph[id].referent.is_some() && self.edge_of(link, ITEM).is_none();
            (self.owed.contains(&id), is_alone, (id as usize * (choice + 1)) % 251)
        };
        all.max_by_key(rank).map(|(reference, _)| reference)
    }

    /// Lets a cycle find tenured references due, and stops it before it has cleared them all.
    fn doom(&mut self, root: usize, phase: Phase, variant: usize) {
        self.build(root, 16, variant);
        self.advance_to(Phase::Sweeping, Effort::Usual);
        self.advance_to(Phase::Marking, Effort::Thorough);
        self.advance_to(Phase::Sweeping, Effort::Usual);
        self.thin(root, 0, 1);
        self.advance_to(phase, Effort::Thorough);
    }

    /// What a program may do in any phase. It keeps what it loads.
    fn meddle(&mut self, list: usize, root: usize, choice: usize) {
        self.load_weak_handle(choice, CARRIED, false);
        self.push(root, |model| {
            model.set_root(NEW, model.root(CARRIED));
            true
        });
        self.reference_in(list, choice).into_iter().for_each(|reference| self.get(reference, CARRIED));
        self.reference_in(list, choice + 1).into_iter().for_each(|reference| self.clear(reference));
        match choice / 8 % 8 {
            0 => _ = self.collect(&[Goal::Full]),
            1 => self.walk(choice.is_multiple_of(2)),
            2 => self.make(root, Kind::Array(self.max / 60)),
            3 if self.allocate(Kind::Bytes(choice)) => self.pin(NEW),
            4 => _ = self.collect(&[Goal::Young]),
            _ => {}
        }
    }

    pub(super) fn step_for_cycles(
        &mut self,
        action: u8,
        [first, second]: [usize; 2],
        variant: usize,
        amount: usize,
    ) {
        let effort = [Effort::Usual, Effort::Usual, Effort::Thorough, Effort::Shrinking][variant % 4];
        let list = self.list_near(first);
        match action % 88 {
            0..=7 => self.work(1 + amount % 6, variant.is_multiple_of(2)),
            8..=10 => self.work(amount, variant.is_multiple_of(2)),
            11..=13 => self.advance_to(PHASES[1 + amount % 6], effort),
            14..=16 => {
                self.advance_to([Phase::Sweeping, Phase::Evacuating][amount % 2], effort);
                self.meddle(list, second, amount);
            }
            17..=18 => {
                self.doom(first, [Phase::Finalizing, Phase::Clearing][amount % 2], variant);
                self.meddle(first, second, amount);
            }
            19 => self.request(effort),
            20 if amount < 64 => self.run_thorough_cycle(),
            20 => _ = self.heap.report_dirtied(100 * amount),
            21..=22 => self.walk(amount.is_multiple_of(2)),
            23..=24 => _ = self.collect(&[Goal::YoungRoom(0)]),
            25..=29 => self.build(first, amount / 3, variant),
            30..=34 => self.thin(list, amount % 40, 1 + variant % 9),
            35..=49 => self.hide(list, second, amount, variant),
            50..=56 => {
                self.reference_in(list, amount).into_iter().for_each(|reference| self.get(reference, CARRIED))
            }
            57..=58 => {
                self.reference_in(list, amount).into_iter().for_each(|reference| self.clear(reference))
            }
            59..=63 => self.load_weak_handle(amount, CARRIED, false),
            64 => self.load_weak_handle(amount, first, true),
            65 => self.keep(CARRIED, (self.roots.weak, self.graph.weak_root)),
            66 => self.load_loader(CARRIED),
            67..=68 => {
                // Nothing else holds the loader, or what its classes hold.
                if self.allocate(Kind::Instance) {
                    self.set_root(CARRIED, self.root(NEW));
                    self.allocate(Kind::Array(amount));
                    self.define_classes(CARRIED, NEW);
                    self.set_root(NEW, NULL);
                }
            }
            69 => self.add_strong_handle(first),
            70..=71 => self.drop_strong_handle(amount, CARRIED),
            72..=73 => self.add_weak_handle(first),
            74..=75 => self.wake(amount, first),
            76..=77 => self.copy(first, second, amount, variant),
            78 => self.fill(first, second, amount, variant),
            79 => self.exchange(first, amount as u8, second, variant >= 128),
            80 => self.copy_to_new(first, second, amount * self.max / 4096),
            81..=82 => {
                self.set_root(CARRIED, self.root(FINALIZED));
                self.set_root(FINALIZED, NULL);
            }
            83 => {
                // The marking has traced the classes, and waits for its last pause.
                self.advance_to(Phase::Marking, effort);
                self.work_until(false, |_| false);
                self.collect(&[Goal::Full]);
            }
            84 => self.make(first, Kind::Array(self.max / 60 + amount)),
            _ => {
                if let Some((item, id)) = self.follow(list, amount).and_then(|link| self.edge_of(link, ITEM))
                {
                    self.set_root(NEW, (item, Some(id)));
                    self.pin(NEW);
                }
            }
        }
        // What has been loaded is dropped, stored, or kept in a root.
        if self.graph.roots[CARRIED].is_some() {
            match variant / 16 % 4 {
                0 => {}
                1 => self.set_root(second, self.root(CARRIED)),
                _ => self.store(second, ITEM, CARRIED),
            }
            self.set_root(CARRIED, NULL);
        }
    }
}

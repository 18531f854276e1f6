//! Writing down where the values of a state are, and calling the runtime.

use bromo_runtime::stack::{FrameMap, Position, Slot};
use rustc_hash::FxHashMap;

use super::Generator;
use super::distances::DEAD;
use crate::arch::x64::asm::encode::Encoded;
use crate::arch::x64::asm::listing::{Item, Label};
use crate::arch::x64::asm::operands::Register;
use crate::code::blob::{Assembly, CodeOffset};
use crate::code::sites::{Action, List, ListIndex, MapIndex, Site, Sites, Source, Trap, VirtualObject};
use crate::opt::constants::Naming;
use crate::opt::ir::{Snapshot, StateId, Value};
use crate::opt::op::{Kind, Op};

#[derive(Default)]
pub struct Tables {
    sites: Vec<Site>,
    lists: FxHashMap<List, ListIndex>,
    /// The references and the addresses.
    maps: FxHashMap<[Vec<Source>; 2], MapIndex>,
    large: Vec<u64>,
    callers: FxHashMap<StateId, &'static Position>,
    exits: FxHashMap<(StateId, Trap, ListIndex), Label>,
    /// Some site may run Java code, or rebuild a frame that does. Then the entry must check the stack.
    pub needs_room: bool,
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    pub fn finish(self, encoded: Encoded, floor: Slot) -> (Assembly, Sites) {
        fn in_order<T, I: Ord>(table: FxHashMap<T, I>) -> impl Iterator<Item = T> {
            let mut all: Vec<_> = table.into_iter().collect();
            all.sort_unstable_by(|a, b| a.1.cmp(&b.1));
            all.into_iter().map(|entry| entry.0)
        }
        let slots =
            |sources: Vec<Source>| sources.into_iter().filter_map(|source| source.slot(floor)).collect();
        let maps = in_order(self.maps).map(|[references, addresses]| FrameMap {
            floor,
            references: slots(references),
            addresses: slots(addresses),
        });
        let mut sites: Vec<Option<Site>> = self.sites.into_iter().map(Some).collect();
        let take = |&(offset, index): &(CodeOffset, u32)| {
            (offset, sites[index as usize].take().expect("a site is placed once"))
        };
        let (offsets, sites): (Vec<_>, Vec<_>) = encoded.sites.iter().map(take).unzip();
        let (lists, faults) = (in_order(self.lists).collect(), encoded.faults.into());
        (
            encoded.assembly,
            Sites {
                floor,
                offsets: offsets.into(),
                sites: sites.into(),
                lists,
                maps: maps.collect(),
                large: self.large.into(),
                faults,
            },
        )
    }
}

fn saved(register: Register) -> Source {
    Source::Saved(register.saved_at() - Slot::SIZE)
}

impl Generator<'_> {
    fn constant_source(&mut self, bits: i64) -> Source {
        bits.try_into().map(Source::Small).unwrap_or_else(|_| {
            let large = &mut self.tables.large;
            Source::Large(large.iter().position(|&known| known == bits as u64).unwrap_or_else(|| {
                large.push(bits as u64);
                large.len() - 1
            }) as u32)
        })
    }

    fn source_of(&mut self, value: Value, removed: &[Snapshot]) -> Source {
        match value.some().map_or(Op::Const(0), |value| self.graph[value].op) {
            Op::Const(bits) => self.constant_source(bits),
            Op::Object(id) => match self.namings.of(id) {
                Naming::Fixed(reference) => self.constant_source(reference.0.into()),
                Naming::Cell(cell) => Source::Cell(cell.0 as u32),
            },
            Op::Virtual => Source::Virtual(
                removed.iter().position(|object| object.object == value).expect("it has a snapshot") as u32,
            ),
            _ => self.held.find(value).map_or_else(|| Source::Slot(self.homes.slot(value)), saved),
        }
    }

    fn list(&mut self, values: &[Value], removed: &[Snapshot], next: Option<ListIndex>) -> ListIndex {
        let sources = values.iter().map(|&value| self.source_of(value, removed)).collect();
        let new = ListIndex(self.tables.lists.len() as u32);
        *self.tables.lists.entry(List { sources, next }).or_insert(new)
    }

    fn frames(&mut self, state: StateId, removed: &[Snapshot]) -> ListIndex {
        let next = self.graph[state].caller.map(|caller| self.frames(caller, removed));
        self.list(&self.graph[state].slots, removed, next)
    }

    fn position(&mut self, state: StateId) -> Position {
        let caller = self.graph[state].caller.map(|caller| {
            self.tables.callers.get(&caller).copied().unwrap_or_else(|| {
                let kept = self.jit.positions.keep(self.position(caller));
                *self.tables.callers.entry(caller).or_insert(kept)
            })
        });
        Position { code: self.graph[state].code, index: self.graph[state].index, caller }
    }

    fn map(&mut self, action: Action) -> MapIndex {
        let (graph, mut map) = (self.graph, [Vec::new(), Vec::new()]);
        // No collection starts at an exit.
        if !matches!(action, Action::Exit(_)) {
            self.references.retain(|value| self.next[value.index()] != DEAD);
            let class =
                |value: Value| [Kind::Ref, Kind::Pointer].iter().position(|&kind| kind == graph[value].kind);
            for register in Register::among(self.held.taken) {
                class(self.held.value(register)).inspect(|&class| map[class].push(saved(register)));
            }
            for &value in &self.references {
                // The callee is to decide how long its arguments live.
                let is_handed_over =
                    || self.uses().iter().any(|known| known.value == value) && self.dies(value);
                if self.held.find(value).is_none_or(|register| !self.held.is_dirty(register))
                    && !(action == Action::Call && is_handed_over())
                {
                    map[class(value).expect("it is listed for its kind")]
                        .push(Source::Slot(self.homes.slot(value)));
                }
            }
            (self.held.fresh, self.tables.needs_room) = (None, true);
        }
        let new = MapIndex(self.tables.maps.len() as u32);
        *self.tables.maps.entry(map).or_insert(new)
    }

    fn state(&self) -> StateId {
        self.graph[self.node].state.expect("a node that shows the frame has a state")
    }

    fn site_with(&mut self, slots: ListIndex, action: Action, operands: &[Value]) -> Item {
        let snapshots = &self.graph[self.state()].removed;
        let describe = |object: &Snapshot| {
            let fields = object
                .fields
                .iter()
                .map(|&(offset, width, value)| (offset, width, self.source_of(value, snapshots)));
            VirtualObject {
                shape: object.shape,
                length: object.length,
                fields: fields.collect(),
                locks: object.locks,
            }
        };
        let removed = snapshots.iter().map(describe).collect();
        let operands = (!operands.is_empty()).then(|| self.list(operands, &[], None));
        let (position, map) = (self.position(self.state()), self.map(action));
        // A rebuilt frame is past its own check, and may call this code again.
        let mut frames = std::iter::successors(Some(&position), |frame| frame.caller);
        self.tables.needs_room = self.tables.needs_room
            || frames.any(|frame| frame.code.insns().iter().any(|insn| insn.op().is_call()));
        self.tables.sites.push(Site { position, action, operands, slots, map, virtuals: removed });
        Item::Site(self.tables.sites.len() as u32 - 1)
    }

    /// Describes the current node's state, with the registers as they are now.
    pub(super) fn site(&mut self, action: Action, operands: &[Value]) -> Item {
        let slots = self.frames(self.state(), &self.graph[self.state()].removed);
        self.site_with(slots, action, operands)
    }

    /// Has the runtime do the current node's work. A result comes in `rax`.
    pub(super) fn act(&mut self, action: Action) -> [Item; 2] {
        [Item::Call(self.jit.stubs().act), self.site(action, &self.graph[self.node].args)]
    }

    /// Gives the start of a rare way that acts, and the label at which it comes back.
    pub(super) fn act_aside(&mut self, action: Action) -> (Label, Label) {
        let (call, back) = (self.act(action), self.out.label());
        let start = self.out.aside(|out| {
            out.items.extend(call);
            out.jump(back);
        });
        (start, back)
    }

    /// Where to jump in order to leave the code.
    pub(super) fn exit(&mut self, trap: Trap) -> Label {
        let (state, removed) = (self.state(), &self.graph[self.state()].removed);
        let key = (state, trap, self.frames(state, removed));
        if let Some(&known) = self.tables.exits.get(&key).filter(|_| removed.is_empty()) {
            return known;
        }
        let call = [Item::Call(self.jit.stubs().act), self.site_with(key.2, Action::Exit(trap), &[])];
        let label = self.out.aside(|out| out.items.extend(call));
        self.tables.exits.insert(key, label);
        label
    }
}

//! The tables of each site: where the values of its frame state are, and which places hold references.

use bromo_runtime::stack::{FrameMap, Position, Slot};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Allocator;
use super::next_use::DEAD;
use crate::backend::allocation::{SiteId, SiteTables};
use crate::backend::lir::{self, Constant, Instruction, Kind, Op, Origin, StateId, VReg};
use crate::backend::target::Register;
use crate::code::sites::{Action, List, ListIndex, MapIndex, Site, Source, VirtualObject};

/// The slots of a [`FrameMap`], before the size of the frame is known.
#[derive(Default, PartialEq, Eq, Hash)]
struct ReferenceMap {
    references: Vec<Source>,
    addresses: Vec<Source>,
}

impl ReferenceMap {
    fn add(&mut self, kind: Kind, source: Source) {
        match kind {
            Kind::Ref => self.references.push(source),
            Kind::Pointer => self.addresses.push(source),
            Kind::Word | Kind::Wide | Kind::Vector => {}
        }
    }
}

/// Equal lists, maps and constants are kept once.
#[derive(Default)]
pub struct TableBuilder {
    sites: Vec<Site>,
    lists: IndexSet<List, FxBuildHasher>,
    maps: IndexSet<ReferenceMap, FxBuildHasher>,
    large: IndexSet<u64, FxBuildHasher>,
    /// The exits on slow paths, which are shared while the values of their state stay where they are.
    exits: FxHashMap<(StateId, Action, ListIndex), SiteId>,
    pub needs_stack_check: bool,
}

impl TableBuilder {
    pub fn finish(self, floor: Slot) -> SiteTables {
        let slots =
            |sources: Vec<Source>| sources.into_iter().filter_map(|source| source.slot(floor)).collect();
        let frame_map = |map: ReferenceMap| FrameMap {
            floor,
            references: slots(map.references),
            addresses: slots(map.addresses),
        };
        SiteTables {
            sites: self.sites,
            lists: self.lists.into_iter().collect(),
            maps: self.maps.into_iter().map(frame_map).collect(),
            large: self.large.into_iter().collect(),
        }
    }
}

fn has_calls(position: &Position) -> bool {
    let mut frames = std::iter::successors(Some(position), |frame| frame.caller);
    frames.any(|frame| frame.code.insns().iter().any(|insn| insn.op().is_call()))
}

impl Allocator<'_> {
    /// Describes a site with the values where they are now.
    pub(super) fn describe(&mut self, instruction: &Instruction, site: lir::Site) -> SiteId {
        let state = &self.function[site.state];
        let objects = &state.virtual_objects;
        let slots = self.frame_lists(site.state, objects);
        let id = SiteId(self.tables.sites.len() as u32);
        if !site.is_safepoint() && instruction.op != Op::CallRuntime && objects.is_empty() {
            let shared = *self.tables.exits.entry((site.state, site.action, slots)).or_insert(id);
            if shared != id {
                return shared;
            }
        }
        let virtuals = objects.iter().map(|object| self.virtual_object(object, objects)).collect();
        let operands = (site.has_operands() && !instruction.inputs.is_empty())
            .then(|| self.list(instruction.inputs.iter().filter_map(|input| input.value()), &[], None));
        let map = if site.is_safepoint() { self.reference_map(site.action) } else { ReferenceMap::default() };
        let map = MapIndex(self.tables.maps.insert_full(map).0 as u32);
        // A rebuilt frame is past its own check of the stack, and may call this code again.
        if !self.tables.needs_stack_check && (site.is_safepoint() || has_calls(&state.position)) {
            self.tables.needs_stack_check = true;
        }
        self.tables.sites.push(Site {
            position: state.position,
            action: site.action,
            operands,
            slots,
            map,
            virtuals,
        });
        id
    }

    fn saved(&self, register: Register) -> Source {
        Source::Saved((self.file.saved_at)(register))
    }

    fn source(&mut self, value: VReg, objects: &[lir::VirtualObject]) -> Source {
        match self.function[value].origin {
            Origin::Constant(Constant::Bits(bits)) => match bits.try_into() {
                Ok(small) => Source::Small(small),
                Err(_) => Source::Large(self.tables.large.insert_full(bits as u64).0 as u32),
            },
            Origin::Constant(Constant::Cell(cell)) => Source::Cell(cell),
            Origin::Virtual => {
                let index = objects.iter().position(|object| object.object == value);
                Source::Virtual(index.expect("the state describes its virtual objects") as u32)
            }
            _ => match self.contents.find(value) {
                Some(register) => self.saved(register),
                None => Source::Slot(self.slots.of(value)),
            },
        }
    }

    fn list(
        &mut self,
        values: impl Iterator<Item = VReg>,
        objects: &[lir::VirtualObject],
        next: Option<ListIndex>,
    ) -> ListIndex {
        let sources = values.map(|value| self.source(value, objects)).collect();
        ListIndex(self.tables.lists.insert_full(List { sources, next }).0 as u32)
    }

    fn frame_lists(&mut self, state: StateId, objects: &[lir::VirtualObject]) -> ListIndex {
        let frame = &self.function[state];
        let next = frame.caller.map(|caller| self.frame_lists(caller, objects));
        self.list(frame.slots.iter().copied(), objects, next)
    }

    fn virtual_object(
        &mut self,
        object: &lir::VirtualObject,
        objects: &[lir::VirtualObject],
    ) -> VirtualObject {
        let fields =
            object.fields.iter().map(|&(offset, width, value)| (offset, width, self.source(value, objects)));
        VirtualObject {
            shape: object.shape,
            length: object.length,
            fields: fields.collect(),
            locks: object.locks,
        }
    }

    /// Lists every copy of each live reference that may be read again: its register, and its spill slot if it is there.
    fn reference_map(&mut self, action: Action) -> ReferenceMap {
        let mut map = ReferenceMap::default();
        for register in self.contents.taken.iter() {
            map.add(self.function[self.contents.value(register)].kind, self.saved(register));
        }
        self.traced.retain(|value| self.next[value.index()] != DEAD);
        for &value in &self.traced {
            // The callee decides how long its arguments live.
            let is_handed_over = action == Action::Call && self.dies(value);
            if !is_handed_over && !self.contents.is_unstored(value) {
                map.add(self.function[value].kind, Source::Slot(self.slots.of(value)));
            }
        }
        map
    }
}

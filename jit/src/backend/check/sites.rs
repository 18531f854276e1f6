//! Holding the finished tables of a site against the facts there.

use bromo_runtime::stack::{FrameMap, Slot};

use super::facts::{Name, Place};
use super::{Checker, Flow, Verdict};
use crate::arch::x64::asm::operands::{RAX, Register};
use crate::code::sites::{Action, Site, Source};
use crate::opt::ir::{Snapshot, Value};
use crate::opt::op::{Kind, Op};

impl Checker<'_> {
    /// Below the frame lie the return address, and then the registers that the `act` stub has saved.
    fn place_in_frame(&self, slot: Slot) -> Place {
        let return_address = self.sites.floor.next(1);
        let saved = Register::allocatable().find(|register| return_address.0 + register.saved_at() == slot.0);
        saved.map_or(Place::Slot(slot), Place::of)
    }

    fn check_source(&mut self, source: Source, value: Value, removed: &[Snapshot]) -> Verdict {
        let is_right = match (source, value.some()) {
            // The collector may take a dead slot of an interpreted frame for a reference.
            (_, None) => source == Source::Small(0),
            (Source::Slot(_) | Source::Saved(_), _) => {
                let slot = source.slot(self.sites.floor).expect("it is in the frame");
                return self.expect(self.place_in_frame(slot), value);
            }
            (Source::Small(bits), _) => self.name_of(value) == Name::Bits(i64::from(bits) as u64),
            (Source::Large(index), _) => self.name_of(value) == Name::Bits(self.sites.large[index as usize]),
            (Source::Cell(cell), _) => self.name_of(value) == Name::Cell(cell),
            (Source::Virtual(index), _) => {
                removed.get(index as usize).is_some_and(|object| object.object == value)
            }
        };
        if is_right { Ok(()) } else { Err(format!("{source:?} is not {value:?}")) }
    }

    fn check_sources(&mut self, sources: &[Source], values: &[Value], removed: &[Snapshot]) -> Verdict {
        if sources.len() != values.len() {
            return Err(format!("{sources:?} are listed for {values:?}"));
        }
        sources.iter().zip(values).try_for_each(|(&source, &value)| self.check_source(source, value, removed))
    }

    fn check_state(&mut self, site: &Site) -> Verdict {
        let (graph, sites) = (self.graph, self.sites);
        let state = graph[self.step.node].state.ok_or("the node has no state")?;
        let removed = &graph[state].removed;
        let (mut list, mut position) = (Some(site.slots), Some(&site.position));
        for frame in graph.frames(state) {
            let (slots, at) = list.map(|list| sites.list(list)).zip(position).ok_or("a frame is missing")?;
            if !std::ptr::eq(at.code, frame.code) || at.index != frame.index {
                return Err("a frame is at another instruction".into());
            }
            self.check_sources(&slots.sources, &frame.slots, removed)?;
            (list, position) = (slots.next, at.caller);
        }
        if list.is_some() || position.is_some() || site.virtuals.len() != removed.len() {
            return Err("the site has other frames or objects than its state".into());
        }
        for (object, snapshot) in site.virtuals.iter().zip(removed) {
            let sources: Vec<Source> = object.fields.iter().map(|field| field.2).collect();
            let values: Vec<Value> = snapshot.fields.iter().map(|field| field.2).collect();
            self.check_sources(&sources, &values, removed)?;
        }
        Ok(())
    }

    fn belongs_in_map(&self, name: Name, kind: Kind) -> bool {
        match name {
            Name::Value(value) => {
                self.graph[value].kind == kind && self.lifetimes.is_needed(self.graph, value, self.step.node)
            }
            _ => kind == Kind::Ref && self.constant_references.contains(&name),
        }
    }

    /// The places of one list of a map. The collector would move an object twice if one were listed twice.
    fn listed(&self, slots: &[Slot], kind: Kind) -> Verdict<Vec<Place>> {
        let mut places: Vec<Place> = slots.iter().map(|&slot| self.place_in_frame(slot)).collect();
        places.sort_unstable();
        if let Some(pair) = places.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the map lists {:?} twice", pair[0]));
        }
        let is_wrong =
            |&&place: &&Place| !self.facts.names(place).any(|name| self.belongs_in_map(name, kind));
        match places.iter().find(is_wrong) {
            Some(&place) => Err(self.complaint(place, format_args!("a live {kind:?} for the map"))),
            None => Ok(places),
        }
    }

    /// Every object moves, and only what the map lists follows it. The classes of the others may be unloaded.
    fn collect(&mut self, map: &FrameMap) -> Verdict {
        let (references, pointers) =
            (self.listed(&map.references, Kind::Ref)?, self.listed(&map.addresses, Kind::Pointer)?);
        let graph = self.graph;
        let kept: Vec<Name> = references.iter().flat_map(|&place| self.facts.names(place)).collect();
        self.facts.retain(|place, name| match name {
            _ if !place.is_storage() => place == Place::Read,
            // It may be an address within an object.
            Name::Scratch => false,
            Name::Cell(_) => references.binary_search(&place).is_ok(),
            Name::Value(value) if graph[value].kind == Kind::Ref => references.binary_search(&place).is_ok(),
            Name::Value(value) if graph[value].kind == Kind::Pointer => {
                pointers.binary_search(&place).is_ok()
            }
            Name::Value(shape) if let Some(keeper) = graph.keeper_of(shape) => {
                kept.contains(&Name::Value(keeper))
            }
            _ => true,
        });
        Ok(())
    }

    pub(super) fn site(&mut self, site: &Site) -> Verdict<Flow> {
        if (site.action == Action::Call) != matches!(self.op(), Op::Call(_)) {
            return Err(format!("the site is for {:?}", site.action));
        }
        // No collection starts at an exit.
        if let Action::Exit(_) = site.action {
            self.check_state(site)?;
            return Ok(Flow::Ends);
        }
        if site.action != Action::Call {
            let operands = site.operands.map_or(&[][..], |list| &self.sites.list(list).sources);
            self.check_sources(operands, &self.graph[self.step.node].args, &[])?;
        }
        // The frame may be rebuilt after a collection.
        self.collect(self.sites.map_of(site))?;
        self.check_state(site)?;
        self.facts.write(Place::of(RAX));
        Ok(if site.action == Action::Throw { Flow::Ends } else { Flow::Continues })
    }
}

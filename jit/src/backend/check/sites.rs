//! Holding the tables of a site against the facts there.

use bromo_runtime::stack::{FrameMap, Slot};

use super::facts::{Location, Name};
use super::{Checker, Verdict};
use crate::backend::allocation::{Placed, SiteId};
use crate::backend::lir::{
    self, Constant, Instruction, InstructionId, Kind, Origin, StateId, VReg, VirtualObject,
};
use crate::code::sites::{Site, Source};

impl Checker<'_> {
    pub(super) fn site(
        &mut self,
        instruction: &Instruction,
        placed: &Placed,
        wanted: lir::Site,
        id: SiteId,
    ) -> Verdict {
        let tables = &self.allocation.tables;
        let site = &tables.sites[id.index()];
        if site.action != wanted.action {
            return Err(format!("the site is for {:?}", site.action));
        }
        if wanted.has_operands() {
            let sources = site.operands.map_or(&[][..], |list| &tables.lists[list.0 as usize].sources);
            self.check_sources(
                sources,
                &Vec::from_iter(instruction.inputs.iter().filter_map(|it| it.value())),
                &[],
            )?;
        }
        // The frame may be rebuilt after a collection.
        if wanted.is_safepoint() {
            self.collect(&tables.maps[site.map.0 as usize], placed.instruction)?;
            self.forget_vectors_in_registers();
        }
        self.check_state(site, wanted.state)
    }

    /// Below the frame lie the registers that a slow path has saved.
    fn location_in_frame(&self, slot: Slot) -> Location {
        let mut registers = self.file.allocatable().iter();
        let saved =
            registers.find(|&register| self.allocation.floor.0 + (self.file.saved_at)(register) == slot.0);
        saved.map_or(Location::Slot(slot), Location::Register)
    }

    fn check_source(&self, source: Source, value: VReg, objects: &[VirtualObject]) -> Verdict {
        let is_constant = |constant| self.function[value].origin == Origin::Constant(constant);
        let is_right = match source {
            Source::Slot(_) | Source::Saved(_) => {
                let slot = source.slot(self.allocation.floor).expect("it is in the frame");
                return self.expect_at(self.location_in_frame(slot), value);
            }
            Source::Small(bits) => is_constant(Constant::Bits(bits.into())),
            Source::Large(index) => {
                is_constant(Constant::Bits(self.allocation.tables.large[index as usize] as i64))
            }
            Source::Cell(cell) => is_constant(Constant::Cell(cell)),
            Source::Virtual(index) => {
                objects.get(index as usize).is_some_and(|object| object.object == value)
            }
        };
        if is_right { Ok(()) } else { Err(format!("{source:?} is not {value:?}")) }
    }

    fn check_sources(&self, sources: &[Source], values: &[VReg], objects: &[VirtualObject]) -> Verdict {
        if sources.len() != values.len() {
            return Err(format!("{sources:?} are listed for {values:?}"));
        }
        sources.iter().zip(values).try_for_each(|(&source, &value)| self.check_source(source, value, objects))
    }

    fn check_state(&self, site: &Site, state: StateId) -> Verdict {
        let objects = &self.function[state].virtual_objects;
        let mut next = Some(site.slots);
        let mut position = Some(&site.position);
        for frame in self.function.frames(state) {
            let (list, at) = next.zip(position).ok_or("a frame is missing")?;
            if !std::ptr::eq(at.code, frame.position.code) || at.index != frame.position.index {
                return Err("a frame is at another instruction".into());
            }
            let list = &self.allocation.tables.lists[list.0 as usize];
            self.check_sources(&list.sources, &frame.slots, objects)?;
            next = list.next;
            position = at.caller;
        }
        if next.is_some() || position.is_some() || site.virtuals.len() != objects.len() {
            return Err("the site has other frames or objects than its state".into());
        }
        for (described, object) in site.virtuals.iter().zip(objects) {
            let sources: Vec<Source> = described.fields.iter().map(|field| field.2).collect();
            let values: Vec<VReg> = object.fields.iter().map(|field| field.2).collect();
            self.check_sources(&sources, &values, objects)?;
        }
        Ok(())
    }

    fn belongs_in_map(&self, name: Name, kind: Kind, at: InstructionId) -> bool {
        match name {
            Name::Value(value) => {
                self.function[value].kind == kind && self.lifetimes.is_needed(value, self.block, at)
            }
            _ => kind == Kind::Ref && self.constant_references.contains(&name),
        }
    }

    /// The locations of one list of a map, sorted. The collector would move an object twice if one were listed twice.
    fn listed(&self, slots: &[Slot], kind: Kind, at: InstructionId) -> Verdict<Vec<Location>> {
        let mut locations: Vec<Location> = slots.iter().map(|&slot| self.location_in_frame(slot)).collect();
        locations.sort_unstable();
        if let Some(pair) = locations.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the map lists {:?} twice", pair[0]));
        }
        for &location in &locations {
            if !self.facts.names(location).any(|name| self.belongs_in_map(name, kind, at)) {
                return Err(self.complaint(location, format_args!("a live {kind:?} for the map")));
            }
        }
        Ok(locations)
    }

    /// Every object moves, and only what the map lists follows it. The classes of the others may be unloaded.
    fn collect(&mut self, map: &FrameMap, at: InstructionId) -> Verdict {
        let references = self.listed(&map.references, Kind::Ref, at)?;
        let pointers = self.listed(&map.addresses, Kind::Pointer, at)?;
        let kept: Vec<Name> = references.iter().flat_map(|&location| self.facts.names(location)).collect();
        let function = self.function;
        self.facts.retain(|location, name| match name {
            _ if location == Location::New => false,
            Name::Bits { .. } => true,
            Name::Cell(_) => references.binary_search(&location).is_ok(),
            Name::Value(value) => match (function[value].kind, function[value].keeper) {
                (Kind::Ref, _) => references.binary_search(&location).is_ok(),
                (Kind::Pointer, _) => pointers.binary_search(&location).is_ok(),
                (_, Some(keeper)) => kept.contains(&Name::Value(keeper)),
                _ => true,
            },
        });
        Ok(())
    }
}

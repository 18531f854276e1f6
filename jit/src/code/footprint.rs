//! The bytes that the tables of compiled code take from the C heap.

use crate::code::blob::{Blob, Tier};
use crate::code::profile::Profile;
use crate::code::sites::Sites;
use crate::code::unit::Unit;

pub fn of_unit(unit: &Unit) -> usize {
    size_of::<Unit>() + unit.profile.as_ref().map_or(0, Profile::index_size)
}

pub fn of_blob(blob: &Blob) -> usize {
    let tables = match &blob.tier {
        Tier::Baseline(tables) => size_of_val(&*tables.calls) + size_of_val(&*tables.entries),
        Tier::Optimized(tables) => {
            size_of_val(&**tables)
                + size_of_val(&*tables.constants)
                + size_of_val(&*tables.assumptions)
                + of_sites(&tables.sites)
        }
    };
    size_of::<Blob>() + size_of_val(&*blob.inlined) + tables
}

fn of_sites(sites: &Sites) -> usize {
    let Sites { offsets, sites, lists, maps, large, faults, .. } = sites;
    let virtuals = sites.iter().flat_map(|site| &site.virtuals);
    let virtuals = virtuals.map(|object| size_of_val(object) + size_of_val(&*object.fields));
    let lists = lists.iter().map(|list| size_of_val(list) + size_of_val(&*list.sources));
    let maps = maps
        .iter()
        .map(|map| size_of_val(map) + size_of_val(&*map.references) + size_of_val(&*map.addresses));
    let flat =
        size_of_val(&**offsets) + size_of_val(&**sites) + size_of_val(&**large) + size_of_val(&**faults);
    flat + virtuals.chain(lists).chain(maps).sum::<usize>()
}

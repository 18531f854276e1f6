//! The heap checker of the stress mode.

use rustc_hash::FxHashSet;

use super::{MirrorPrefix, Roots, Spaces, scan};
use crate::memory::Address;
use crate::object::{Layout, RawRef, ShapeSpace};

/// # Safety
/// The world must be stopped.
pub unsafe fn run(
    spaces: &Spaces,
    eden_top: Address,
    roots: &mut dyn Roots,
    shapes: &ShapeSpace,
) -> Result<(), String> {
    let filled = [
        spaces.eden.start..eden_top,
        spaces.survivors.start..spaces.survivors.top,
        spaces.old.start..spaces.old.top,
    ];
    let mut seen = FxHashSet::default();
    let mut work: Vec<(RawRef, RawRef)> =
        spaces.pending.iter().map(|&object| (object, RawRef::NULL)).collect();
    roots.strong(&mut |root| work.push((*root, RawRef::NULL)));
    roots.weak(&mut |root| work.push((*root, RawRef::NULL)));
    roots.of_classes(&mut |root| work.push((*root, RawRef::NULL)));
    // SAFETY: an object is read only once it is known to lie in a space and to have a shape.
    unsafe {
        let mirrors = spaces.fixed.objects().filter(|&object| MirrorPrefix::of(object).subject != 0);
        work.extend(mirrors.map(|mirror| (mirror, RawRef::NULL)));
        while let Some((object, holder)) = work.pop() {
            if object.is_null() || !seen.insert(object) {
                continue;
            }
            let at = object.address();
            let fault = |what: &str| match holder {
                RawRef::NULL => Err(format!("{at:?}, held by a root, {what}")),
                _ => Err(format!("{at:?}, held by {:?}, {what}", holder.address())),
            };
            let space = filled.iter().find(|space| space.contains(&at));
            if space.is_none() && !spaces.fixed.contains(object) {
                return fault("is in no space");
            }
            if !shapes.contains(at.read()) {
                return fault("has no shape");
            }
            if space.is_some_and(|space| at + object.size() > space.end) {
                return fault("ends beyond its space");
            }
            let whole = object.shape().layout != Layout::References;
            let mut covered = true;
            scan::all_slots(object, |slot| {
                let target: RawRef = slot.read();
                if !target.is_null() {
                    if at >= spaces.old.start && target.address() < spaces.old.start {
                        covered &= spaces.cards.is_dirty(slot) || whole && spaces.cards.is_dirty(at);
                    }
                    work.push((target, object));
                }
            });
            if !covered {
                return fault("refers to a young object from a clean card");
            }
        }
    }
    Ok(())
}

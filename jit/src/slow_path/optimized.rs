//! What optimised code calls. Its site says what for.

use bromo_runtime::code::Writes;
use bromo_runtime::gc::overdraft;
use bromo_runtime::heap::Barrier;
use bromo_runtime::memory::Address;
use bromo_runtime::object::{RawRef, allocate};
use bromo_runtime::stack::transfer::Reason;
use bromo_runtime::stack::{Anchor, FramePointer, Position, Slot};
use bromo_runtime::{JResult, Obj, Thread, monitor};
use smallvec::SmallVec;

use super::Outcome;
use crate::Jit;
use crate::arch::x64;
use crate::code::blob::Blob;
use crate::code::deopt::{Resume, Stop};
use crate::code::sites::Action;

/// `sp` is just under the frame, and `pc` one of its code's sites.
fn stop_at(sp: Address, pc: Address, jit: &Jit) -> (&'static Blob, Stop<'static>) {
    let blob = jit.blobs.containing(pc);
    let (sites, site) = blob.site_at(pc);
    let frame = FramePointer(sp.offset((Slot::SIZE - sites.map_of(site).floor.0) as isize));
    (blob, Stop { frame, sites, site })
}

/// Every register has been saved under the return address, and is taken back from there.
pub unsafe extern "C" fn act(t: &Thread, _: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: optimised code has just pushed the address of a site, and its frame is the newest.
    unsafe {
        let pc = sp.read();
        let (blob, stop) = stop_at(sp, pc, jit);
        t.set_anchor(Anchor { frame: stop.frame, pc, floor: sp - x64::SAVE_AREA });
        let evictions = blob.evictions();
        let resume = match stop.site.action {
            Action::Exit(trap) => {
                jit.trapped(t, blob, stop.site.position, trap);
                Resume::Before
            }
            action => match t.scope(|t| perform(t, action, &stop.operands())) {
                Err(_) => return Outcome::leave(Reason::Throw),
                Ok(word) if !blob.is_discarded() && blob.evictions() == evictions => {
                    return Outcome::stay(word);
                }
                Ok(_) if action == Action::Poll => Resume::Before,
                Ok(word) => Resume::After(word),
            },
        };
        stop.rebuild(t, resume);
    }
    overdraft::limit(t);
    Outcome::interpret(t)
}

unsafe fn perform(t: &Thread, action: Action, operands: &[u64]) -> JResult<u64> {
    // SAFETY: these actions have a reference, which is current.
    let object =
        || unsafe { t.handle_unchecked(RawRef(operands[0] as u32)) }.expect("the code has checked for null");
    let bits = |object: Obj| {
        // It may not be young.
        let (reference, size) = (object.raw_unchecked(), object.size().min(Barrier::LARGEST_NEW));
        // SAFETY: the range is in the object.
        unsafe { t.barrier().admit_as_new(reference.address()..reference.address() + size) };
        u64::from(reference.0)
    };
    match action {
        Action::Poll => t.poll().map(|()| 0),
        Action::New(shape) => allocate::instance(t, shape.class()).map(bits),
        Action::NewArray(shape) => {
            let lengths: SmallVec<[i32; 2]> = operands.iter().map(|&length| length as i32).collect();
            allocate::nested_array(t, shape.class(), &lengths).map(bits)
        }
        Action::Lock => monitor::enter_or_pause(t, object()).map(|()| 0),
        Action::Unlock => monitor::exit(t, object()).map(|()| 0),
        Action::Throw => Err(t.throw(object())),
        Action::IdentityHash => Ok(u64::from(object().identity_hash(t) as u32)),
        Action::Exit(_) | Action::Call => unreachable!("{action:?} is not the runtime's to perform"),
    }
}

/// A callee has returned `result` into discarded code, where a call of this has been put.
pub unsafe extern "C" fn returned(t: &Thread, mut result: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: the call that leads here begins at a site, and its frame is the newest.
    unsafe {
        let pc = sp.read::<Address>() - x64::CALL_SIZE;
        let (_, stop) = stop_at(sp, pc, jit);
        t.set_anchor(Anchor { frame: stop.frame, pc, floor: sp });
        let Position { code, index, .. } = stop.site.position;
        let has_room = stop.site.virtuals.is_empty()
            || t.scope(|t| {
                // Asking may move the result.
                let is_reference = code.origin(index).writes == Writes::Reference;
                let object = if is_reference { t.handle_unchecked(RawRef(result as u32)) } else { None };
                let has_room = overdraft::may_rebuild(t, 0);
                result = object.map_or(result, |object| object.raw_unchecked().0.into());
                has_room
            });
        if !has_room {
            let _pending = overdraft::throw_for_frame(t);
            return Outcome::leave(Reason::Throw);
        }
        stop.rebuild(t, Resume::After(result));
    }
    overdraft::limit(t);
    Outcome::interpret(t)
}

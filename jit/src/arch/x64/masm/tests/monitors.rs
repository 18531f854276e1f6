use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bromo_runtime::monitor::{self, LockEntry};
use bromo_runtime::object::raw::{CONTENDED, LOCKED};
use bromo_runtime::thread::offsets::{LOCKS_END, LOCKS_TOP};

use super::*;

fn mark(object: Obj<'_>) -> &AtomicU32 {
    // SAFETY: nothing collects while a test holds this.
    unsafe { object.raw_unchecked().mark() }
}

/// The mark word, the top of the lock stack, and the entry there.
fn state(rig: &Rig, object: Obj) -> (u32, Address, u64) {
    let top = rig.thread_word(LOCKS_TOP);
    // SAFETY: there is always an entry under the top.
    (mark(object).load(Relaxed), top, unsafe { (top - size_of::<LockEntry>()).read() })
}

fn routines(rig: &Rig) -> [Routine<'_>; 2] {
    let enter = rig.routine(|asm, slow| {
        asm.monitor_enter(ARGUMENTS[0], RCX, slow);
        asm.load_constant(RAX, 0);
    });
    let exit = rig.routine(|asm, slow| {
        asm.monitor_exit(ARGUMENTS[0], [RCX, RDX], slow);
        asm.load_constant(RAX, 0);
    });
    [enter, exit]
}

#[test]
fn every_nesting_of_three_monitors_leaves_what_the_runtime_would() {
    let rig = Rig::new();
    let (t, [enter, exit]) = (&*rig.t, routines(&rig));
    let objects = [rig.object(), rig.object(), rig.object()];
    objects[1].identity_hash(t);
    for number in 0..3usize.pow(4) {
        let nesting = [1, 3, 9, 27].map(|digit| objects[number / digit % 3]);
        let states = |enter: &dyn Fn(Obj), exit: &dyn Fn(Obj)| {
            let mut states = Vec::new();
            for object in nesting {
                enter(object);
                states.push(state(&rig, object));
            }
            for object in nesting.into_iter().rev() {
                exit(object);
                states.push(state(&rig, object));
            }
            states
        };
        let expected =
            states(&|object| monitor::enter(t, object), &|object| monitor::exit(t, object).unwrap());
        let fast = |routine: &Routine, object: Obj| assert!(routine.run(&[reference(object)]).is_some());
        assert_eq!(states(&|object| fast(&enter, object), &|object| fast(&exit, object)), expected);
    }
}

#[test]
fn the_rest_is_left_to_the_runtime_with_nothing_changed() {
    let rig = Rig::new();
    let (t, [enter, exit]) = (&*rig.t, routines(&rig));
    let (held, other) = (rig.object(), rig.object());
    let is_refused = |routine: &Routine, object: Obj, why: &str| {
        let before = state(&rig, object);
        assert_eq!((routine.run(&[reference(object)]), state(&rig, object)), (None, before), "{why}");
    };
    is_refused(&exit, held, "nothing is held");

    monitor::enter(t, held);
    mark(other).fetch_or(LOCKED, Relaxed);
    is_refused(&enter, other, "another thread holds it");
    is_refused(&exit, other, "another thread holds it");
    mark(other).fetch_and(!LOCKED, Relaxed);

    mark(held).fetch_or(CONTENDED, Relaxed);
    is_refused(&exit, held, "a thread is queued");
    mark(held).fetch_and(!CONTENDED, Relaxed);

    while rig.thread_word(LOCKS_TOP) != rig.thread_word(LOCKS_END) {
        assert!(enter.run(&[reference(other)]).is_some());
    }
    is_refused(&enter, other, "the lock stack is full");
    is_refused(&exit, held, "it is not on top");
}

#[test]
fn an_identity_hash_is_read_once_the_runtime_has_made_it() {
    let rig = Rig::new();
    let hash = rig.routine(|asm, slow| asm.identity_hash(ARGUMENTS[0], slow));
    let object = rig.object();
    monitor::enter(&rig.t, object);
    assert_eq!(hash.run(&[reference(object)]), None);
    let expected = object.identity_hash(&rig.t);
    assert_eq!(hash.run(&[reference(object)]), Some(expected as u64));
}

//! Cycles on the collector's own thread, beside threads that run or sleep.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Once};
use std::time::{Duration, Instant};

use bromo_classfile::ClassBuilder;
use bromo_linker::Primitive;
use bromo_runtime::heap::{Cause, Effort, Goal, Kind, Phase, Restless};
use bromo_runtime::memory::MB;
use bromo_runtime::metadata::loading;
use bromo_runtime::object::allocate;
use bromo_runtime::{Config, Global, Obj, Thread, Verification, WeakGlobal, gc, testing};

use crate::{NoEngine, ints, on_threads};

/// Runs `work` on a heap that is verified after each pause, and that needs no full collection.
fn beside_cycles(evacuates: bool, work: impl FnOnce(&Thread)) {
    abort_on_damage();
    let config =
        Config { verification: Verification { before: false, after: true }, ..testing::config(8 * MB) };
    let t = &*testing::attach(testing::runtime_with(&NoEngine, &config));
    let heap = t.runtime().heap();
    heap.set_pause_goal(Duration::from_millis(1));
    if evacuates {
        heap.set_restless(Restless { slice_steps: 20 });
    }
    work(t);
    assert_eq!(heap.usage().full.count, 0);
    // A restless heap would go on with cycles.
    gc::collect(t, Goal::Full);
}

/// The verifier panics while the world is stopped, after which the other threads would wait for ever.
fn abort_on_damage() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if panic.payload_as_str().is_some_and(|text| text.starts_with("the heap is damaged")) {
                _ = writeln!(std::io::stderr(), "{panic}");
                std::process::abort();
            }
            usual(panic);
        }));
    });
}

fn bytes(t: &Thread, length: usize) -> Obj<'_> {
    allocate::array(t, t.runtime().primitive(Primitive::Byte).array_class(t).unwrap(), length as i32).unwrap()
}

fn objects(t: &Thread, length: usize) -> Obj<'_> {
    let class = loading::boot_class(t, "java/lang/Object").unwrap().array_class(t).unwrap();
    allocate::array(t, class, length as i32).unwrap()
}

/// Repeats `step` until it has run in the marking of so many cycles. It is given its number.
fn through_markings(t: &Thread, count: usize, mut step: impl FnMut(&Thread, usize)) {
    let (heap, mut cycles) = (t.runtime().heap(), Vec::new());
    for number in 0.. {
        t.scope(|t| step(t, number));
        t.poll().unwrap();
        if heap.phase() == Phase::Idle {
            heap.request_cycle(Cause::Program, Effort::Usual);
            gc::collect(t, Goal::Young);
        }
        if heap.phase() == Phase::Marking && cycles.last() != Some(&heap.current_cycle()) {
            cycles.push(heap.current_cycle());
        }
        if cycles.len() > count {
            return;
        }
    }
}

#[test]
fn threads_cannot_hide_objects_from_the_marker() {
    const PLACES: usize = 5000;
    let hide = |t: &Thread| {
        on_threads(t, 3, ints(t, &[]), |t, thread, _| {
            let table = objects(t, PLACES);
            let (mut numbers, mut weak) = (Vec::from_iter(0..PLACES), Vec::new());
            for place in 0..PLACES {
                t.scope(|t| {
                    let (cell, item) = (objects(t, 1), ints(t, &[thread, place as i32]));
                    cell.set_ref_element(t, 0, Some(item));
                    table.set_ref_element(t, place, Some(cell));
                    weak.push(WeakGlobal::new(t, item));
                });
            }
            through_markings(t, 12, |t, step| {
                let places = [step % PLACES, step * 7919 / 13 % PLACES];
                let cells = places.map(|place| table.ref_element(t, place).unwrap());
                // Each item leaves its cell, and comes back from a weak handle or from the stack.
                let items = [cells[0].ref_element(t, 0), weak[numbers[places[1]]].get(t)];
                for ((cell, item), place) in cells.into_iter().zip(items.into_iter().rev()).zip([1, 0]) {
                    assert_eq!(item.unwrap().to_vec::<i32>(), [thread, numbers[places[place]] as i32]);
                    cell.set_ref_element(t, 0, item);
                }
                numbers.swap(places[0], places[1]);
                bytes(t, 40);
            });
        });
    };
    // A store of an object that is to be evacuated has its card rescanned for that reason too.
    beside_cycles(false, hide);
    beside_cycles(true, hide);
}

#[test]
fn what_sleeping_threads_hold_is_marked_and_evacuated() {
    const THREADS: usize = 40;
    // The region at the top is never evacuated.
    let have_moved = |moves: &[usize]| moves.iter().filter(|&&count| count >= 3).count() >= THREADS / 2;
    beside_cycles(true, |t| {
        let (asleep, awake) = (Barrier::new(THREADS + 1), Barrier::new(THREADS + 1));
        let (runtime, held, intact) = (t.runtime(), parking_lot::Mutex::new(Vec::new()), AtomicUsize::new(0));
        let sleep = |number: i32| {
            let t = &*testing::attach(runtime);
            let array = ints(t, &[number; 6000]);
            let weak = WeakGlobal::new(t, array);
            held.lock().push(weak);
            t.blocking(|| [&asleep, &awake].map(Barrier::wait));
            intact.fetch_add(usize::from(array.to_vec::<i32>() == [number; 6000]), Relaxed);
        };
        let moves = std::thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..THREADS as i32).map(|number| scope.spawn(move || sleep(number))));
            t.blocking(|| asleep.wait());
            gc::run_cycle(t, Cause::Program);
            let held = std::mem::take(&mut *held.lock());
            let place = |weak: &WeakGlobal| t.scope(|t| weak.get(t).map(Obj::raw_unchecked));
            let (mut places, mut moves) = (Vec::from_iter(held.iter().map(place)), [0; THREADS]);
            let start = Instant::now();
            while !have_moved(&moves) && start.elapsed() < Duration::from_secs(60) {
                t.blocking(|| std::thread::sleep(Duration::from_millis(1)));
                gc::collect(t, Goal::Young);
                for ((weak, last), count) in held.iter().zip(&mut places).zip(&mut moves) {
                    *count += usize::from(std::mem::replace(last, place(weak)) != *last);
                }
            }
            t.blocking(|| {
                awake.wait();
                threads.into_iter().for_each(|thread| thread.join().unwrap());
            });
            moves
        });
        assert!(have_moved(&moves), "{moves:?}");
        assert_eq!(intact.into_inner(), THREADS);
    });
}

#[test]
fn a_class_lives_through_markings_for_as_long_as_an_instance() {
    const KEPT: usize = 16;
    beside_cycles(true, |t| {
        let (runtime, instances, mut loaders) = (t.runtime(), objects(t, KEPT), Vec::new());
        let class_file = ClassBuilder::new(52, "Plugin").build().unwrap();
        through_markings(t, 10, |t, step| {
            if step.is_multiple_of(200) || step < KEPT {
                let class = testing::define_mortal(t, std::slice::from_ref(&class_file))[0];
                let instance = allocate::instance(t, class).unwrap();
                instances.set_ref_element(t, loaders.len() % KEPT, Some(instance));
                loaders.push(class.loader().id());
            } else {
                // A new instance takes the place of one that the marker may not have seen.
                let class = instances.ref_element(t, step % KEPT).unwrap().class();
                instances.set_ref_element(t, step % KEPT, Some(allocate::instance(t, class).unwrap()));
            }
            assert!(loaders.iter().rev().take(KEPT).all(|&loader| runtime.try_loader(loader).is_some()));
        });
        (0..KEPT / 2).for_each(|index| instances.set_ref_element(t, index, None));
        gc::run_cycle(t, Cause::Program);
        let is_kept = |index: usize| index + KEPT >= loaders.len() && index % KEPT >= KEPT / 2;
        for (index, &loader) in loaders.iter().enumerate() {
            assert_eq!(runtime.try_loader(loader).is_some(), is_kept(index), "loader {index}");
        }
    });
}

#[test]
fn a_thread_without_room_waits_for_a_cycle_unless_the_heap_is_small() {
    for (goal, is_small) in [(1, false), (10, true)] {
        let t = &*testing::attach(testing::runtime_with_heap(&NoEngine, 32 * MB));
        t.runtime().heap().set_pause_goal(Duration::from_millis(goal));
        let kept =
            Vec::from_iter((0..400).map(|number| t.scope(|t| Global::new(t, ints(t, &[number; 2500])))));
        // No two of these fit.
        (0..6).for_each(|_| t.scope(|t| assert_eq!(bytes(t, 15 * MB).length(), 15 * MB)));
        assert_eq!(t.runtime().heap().usage().full.count > 0, is_small);
        assert!(kept.iter().zip(0..).all(|(array, number)| array.get(t).element::<i32>(2499) == number));
    }
}

#[test]
fn many_dirty_cards_bring_a_pause_if_it_needs_them() {
    const CARDS: usize = 30_000;
    const PER_CARD: usize = 128;
    for (cards, is_young, pauses) in [(CARDS, true, true), (CARDS / 2, true, false), (CARDS, false, false)] {
        let t = &*testing::attach(testing::runtime_with_heap(&NoEngine, 64 * MB));
        let (heap, table) = (t.runtime().heap(), objects(t, CARDS * PER_CARD));
        let (value, before) = (if is_young { ints(t, &[7]) } else { table }, heap.collections());
        for card in 0..cards {
            table.set_ref_element(t, card * PER_CARD, Some(value));
            t.poll().unwrap();
        }
        assert_eq!(heap.collections() > before, pauses, "{cards} cards");
        assert_eq!(
            heap.last_collection(Kind::Young).is_some_and(|last| last.cause == Cause::DirtyCards),
            pauses
        );
        assert!((0..cards).all(|card| t.scope(|t| table.ref_element(t, card * PER_CARD) == Some(value))));
    }
}

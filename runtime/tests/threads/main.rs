//! Handles, monitors and safepoints on real threads, with no engine.

mod cycles;

use std::time::Duration;

use bromo_linker::Primitive;
use bromo_runtime::heap::{Goal, Kind};
use bromo_runtime::memory::MB;
use bromo_runtime::object::allocate;
use bromo_runtime::stack::FramePointer;
use bromo_runtime::thread::Wakeup;
use bromo_runtime::{
    Executor, Global, JResult, MethodRef, Obj, Runtime, Thread, WeakGlobal, gc, monitor, testing,
};

struct NoEngine;

impl Executor for NoEngine {
    unsafe fn run(&self, _: &Thread, method: MethodRef, _: FramePointer) -> JResult<u64> {
        panic!("these tests run no method, but {method} was called")
    }

    unsafe fn resume(&self, _: &Thread) -> JResult<u64> {
        panic!("these tests have no frames")
    }
}

fn runtime() -> &'static Runtime {
    testing::runtime(&NoEngine)
}

fn ints<'t>(t: &'t Thread, values: &[i32]) -> Obj<'t> {
    allocate::array_of(t, t.runtime().primitive(Primitive::Int).array_class(t).unwrap(), values).unwrap()
}

/// Runs `work` on several new threads, with a number for each and an array that they share.
fn on_threads(t: &Thread, count: i32, shared: Obj, work: impl Fn(&Thread, i32, Obj) + Sync) {
    let (runtime, shared) = (t.runtime(), Global::new(t, shared));
    let run = |number| {
        let t = &*testing::attach(runtime);
        work(t, number, shared.get(t));
    };
    t.blocking(|| {
        std::thread::scope(|scope| (0..count).for_each(|number| drop(scope.spawn(move || run(number)))))
    });
}

#[test]
fn a_moved_object_keeps_its_contents_hash_and_monitor() {
    let t = &*testing::attach(runtime());
    let array = ints(t, &[1, 2, 3]);
    let (before, hash) = (array.raw_unchecked(), array.identity_hash(t));
    monitor::enter(t, array);
    gc::collect(t, Goal::Young);
    gc::collect(t, Goal::Full);
    assert_ne!(array.raw_unchecked(), before);
    assert_eq!((array.to_vec::<i32>(), array.identity_hash(t)), (vec![1, 2, 3], hash));
    assert_eq!(monitor::exit(t, array), Ok(()));
    assert!(!monitor::is_held_by(t, array));
}

#[test]
fn a_handle_ends_with_its_scope() {
    let t = &*testing::attach(runtime());
    let weak = t.scope(|t| {
        let weak = WeakGlobal::new(t, ints(t, &[7]));
        gc::collect(t, Goal::Full);
        assert_eq!(weak.get(t).unwrap().element::<i32>(0), 7);
        weak
    });
    gc::collect(t, Goal::Full);
    assert_eq!(weak.get(t), None);
}

#[test]
fn monitors_nest_and_are_left_in_any_order() {
    let t = &*testing::attach(runtime());
    let objects: Vec<Obj> = (0..40).map(|number| ints(t, &[number])).collect();
    objects.iter().chain(&objects).for_each(|&object| monitor::enter(t, object));
    for &object in &objects {
        monitor::exit(t, object).unwrap();
        assert!(monitor::is_held_by(t, object));
        monitor::exit(t, object).unwrap();
        assert!(monitor::exit(t, object).is_err());
        assert!(t.catch("java/lang/IllegalMonitorStateException").is_some());
    }
}

#[test]
fn a_monitor_excludes_other_threads_while_they_collect() {
    let t = &*testing::attach(runtime());
    let counter = ints(t, &[0]);
    on_threads(t, 4, counter, |t, _, counter| {
        for _ in 0..5000 {
            monitor::enter(t, counter);
            let seen: i32 = counter.element(0);
            t.scope(|t| assert_eq!(ints(t, &[seen; 200]).element::<i32>(199), seen));
            counter.set_element(0, seen + 1);
            monitor::exit(t, counter).unwrap();
            t.safepoint();
        }
    });
    assert_eq!(counter.element::<i32>(0), 20_000);
    assert!(t.runtime().heap().collections() > 10);
}

#[test]
fn threads_take_turns_through_wait_and_notify() {
    let t = &*testing::attach(runtime());
    let turn = ints(t, &[0]);
    on_threads(t, 3, turn, |t, number, turn| {
        monitor::enter(t, turn);
        for round in 0..300 {
            while turn.element::<i32>(0) != 3 * round + number {
                assert_eq!(monitor::wait(t, turn, None, || false), Ok(Wakeup::Signalled));
            }
            turn.set_element(0, 3 * round + number + 1);
            if round % 50 == 0 {
                gc::collect(t, Goal::Young);
            }
            monitor::notify(t, turn, usize::MAX).unwrap();
        }
    });
    assert_eq!(turn.element::<i32>(0), 900);
}

#[test]
fn a_wait_ends_on_time_or_on_an_interrupt_with_every_entry_restored() {
    let t = &*testing::attach(runtime());
    let object = ints(t, &[]);
    monitor::enter(t, object);
    monitor::enter(t, object);
    assert_eq!(monitor::wait(t, object, Some(Duration::from_millis(1)), || false), Ok(Wakeup::TimedOut));
    assert_eq!(monitor::wait(t, object, None, || true), Ok(Wakeup::Interrupted));
    assert_eq!(
        [monitor::exit(t, object).is_ok(), monitor::exit(t, object).is_ok(), monitor::is_held_by(t, object)],
        [true, true, false]
    );
}

#[test]
fn a_pause_counts_from_the_request_to_stop() {
    let t = &*testing::attach(runtime());
    let runtime = t.runtime();
    // On a busy machine, the other thread may be gone before the request.
    let has_waited = |_| {
        let (running, is_running) = std::sync::mpsc::channel();
        let other = std::thread::spawn(move || {
            let _t = testing::attach(runtime);
            running.send(()).unwrap();
            std::thread::sleep(Duration::from_millis(20));
            std::time::Instant::now()
        });
        is_running.recv().unwrap();
        gc::collect(t, Goal::Full);
        let pause = runtime.heap().last_collection(Kind::Full).unwrap();
        (pause.start..pause.end).contains(&other.join().unwrap())
    };
    assert!((0..100).any(has_waited));
}

#[test]
fn a_permit_is_kept_for_one_park() {
    let t = &*testing::attach(runtime());
    t.control().unpark();
    t.control().unpark();
    assert_eq!(
        [t.park(None, || false), t.park(Some(Duration::ZERO), || false)],
        [Wakeup::Signalled, Wakeup::TimedOut]
    );
}

#[test]
fn short_lived_large_arrays_come_to_die_young() {
    let t = &*testing::attach(testing::runtime_with_heap(&NoEngine, 256 * MB));
    // Eden does not grow after pauses that miss the goal, as any may on a busy machine.
    t.runtime().heap().set_pause_goal(Duration::from_secs(60));
    let bytes = t.runtime().primitive(Primitive::Byte).array_class(t).unwrap();
    let is_young = || {
        t.scope(|t| {
            t.runtime()
                .heap()
                .tables()
                .is_young(allocate::array(t, bytes, 3 * MB as i32).unwrap().raw_unchecked())
        })
    };
    assert!(!is_young());
    let heap = t.runtime().heap();
    assert!((0..100).any(|_| is_young()));
    let cycle = heap.current_cycle();
    assert!((0..100).all(|_| is_young()));
    assert_eq!((heap.current_cycle(), heap.usage().full.count), (cycle, 0));
}

#[test]
fn tags_follow_their_objects_and_keep_none_alive() {
    let t = &*testing::attach(runtime());
    let (tags, others) = (gc::Tags::new(t), gc::Tags::new(t));
    // The dead lie between the living, which slide to where those were.
    let globals = |number| t.scope(|t| Global::new(t, ints(t, &[number])));
    let mut objects: Vec<_> = (1..=300).map(|number| (i64::from(number), globals(number))).collect();
    for (tag, object) in &objects {
        t.scope(|t| tags.set(object.get(t), *tag));
    }
    let mut drop_some_and_collect = |divisor: i64, goal| {
        let dropped =
            Vec::from_iter(objects.extract_if(.., |(tag, _)| *tag % divisor == 0).map(|(tag, _)| tag));
        gc::collect(t, goal);
        t.scope(|t| {
            assert!(objects.iter().all(|(tag, object)| tags.get(object.get(t)) == *tag));
            assert!(objects.iter().all(|(_, object)| others.get(object.get(t)) == 0));
            assert!(
                tags.find(t, |_| true)
                    .unwrap()
                    .iter()
                    .all(|&(object, tag)| object.element::<i32>(0) == tag as i32)
            );
        });
        let mut freed = tags.take_freed();
        freed.sort_unstable();
        (dropped, freed)
    };
    for (divisor, goal) in [(7, Goal::Young), (5, Goal::Young), (3, Goal::Full), (2, Goal::Full)] {
        let (dropped, freed) = drop_some_and_collect(divisor, goal);
        assert_eq!((dropped.is_empty(), dropped), (false, freed));
    }
    let (dropped, freed) = drop_some_and_collect(11, Goal::Young);
    assert_eq!(freed, [], "the tenured objects wait for a full collection");
    assert_eq!(drop_some_and_collect(1000, Goal::Full).1, dropped);

    let first = objects[0].1.get(t);
    tags.set(first, 0);
    assert_eq!((tags.get(first), tags.find_tags(|_| true).len()), (0, objects.len() - 1));
}

#[test]
fn a_walk_of_all_objects_shows_the_dead_too() {
    let t = &*testing::attach(runtime());
    let numbers = || {
        let mut numbers = Vec::new();
        let note = |object: Obj| {
            numbers.extend((object.class().name() == "[I").then(|| object.element::<i32>(0)));
            Ok::<_, ()>(())
        };
        bromo_runtime::thread::stop_the_world(t, |world| gc::try_for_all_objects(world, note)).unwrap();
        numbers.sort_unstable();
        numbers
    };
    t.scope(|t| {
        ints(t, &[1]);
        gc::collect(t, Goal::Full);
    });
    ints(t, &[2]);
    gc::collect(t, Goal::Young);
    on_threads(t, 2, ints(t, &[3]), |t, number, _| assert_eq!(ints(t, &[4 + number]).length(), 1));
    t.scope(|t| assert_eq!(ints(t, &[6]).length(), 1));
    assert_eq!(numbers(), [1, 2, 3, 4, 5, 6]);
    gc::collect(t, Goal::Full);
    assert_eq!(numbers(), [2, 3]);
}

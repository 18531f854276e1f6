use super::*;

const MILLI: Duration = Duration::from_millis(1);

/// A pause of so many milliseconds, in which `work` happens.
fn pause(history: &mut History, cause: Cause, millis: u32, work: impl FnOnce(&mut History)) -> Pause {
    history.pause = Some(OpenPause { cause, is_for_cycle: cause == Cause::Cycle, ..OpenPause::default() });
    work(history);
    history.note_collection(PauseFacts { is_full: cause == Cause::Command, ..PauseFacts::default() });
    let end = Instant::now();
    history.end_pause(end - millis * MILLI..end, Pools::default())
}

#[test]
fn a_cycle_has_the_pauses_that_it_has_asked_for_and_no_others() {
    let history = &mut History::default();
    let pauses = [
        pause(history, Cause::Allocation, 1, |history| history.begin_cycle(Cause::Growth)),
        pause(history, Cause::Allocation, 2, |_| {}),
        pause(history, Cause::Cycle, 8, |history| history.enter(Phase::Clearing)),
        pause(history, Cause::Cycle, 4, |history| {
            history.end_cycle(Pools::default());
            history.begin_cycle(Cause::Program);
            history.enter(Phase::Marking);
        }),
    ];
    assert_eq!(pauses.map(|pause| pause.collection.id), [0, 2, 1, 1]);
    assert_eq!(pauses.map(|pause| pause.begun.map(|cycle| cycle.id)), [Some(1), None, None, Some(3)]);
    let [cycle] = &history.ended[..] else { panic!("{:?}", history.ended) };
    assert_eq!((cycle.pauses.count, cycle.pauses.time, cycle.pauses.longest), (2, 12 * MILLI, 8 * MILLI));
    assert_eq!(Vec::from_iter(cycle.phases().map(|phase| phase.0)), [Phase::Marking, Phase::Clearing]);
    assert_eq!(cycle.collection.end, pauses[3].collection.end);
    assert_eq!(history.pauses.map(|tally| tally.time), [3, 0, 12].map(|millis| millis * MILLI));
    assert_eq!([history.total(Kind::Young).count, history.total(Kind::Cycle).count], [4, 1]);
    assert_eq!(history.total(Kind::Young).time, 15 * MILLI);
}

#[test]
fn an_abandoned_cycle_is_announced_but_not_counted() {
    let history = &mut History::default();
    let first = pause(history, Cause::Cycle, 2, |history| history.begin_cycle(Cause::Program));
    let full = pause(history, Cause::Command, 9, |history| history.abandon_cycle(Pools::default()));
    assert_eq!([first.collection.id, first.begun.unwrap().id, full.collection.id], [0, 0, 1]);
    assert!(history.ended[0].is_abandoned && history.ended[0].pauses.time == 2 * MILLI);
    assert_eq!([history.total(Kind::Cycle).count, history.total(Kind::Full).count], [0, 1]);
}

//! The queue of samples, and a walk over frames that have been spoilt.

use std::sync::Mutex;
use std::time::Duration;

use bromo_classfile::{ClassBuilder, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::heap::Goal;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::sample::{self, Failure, MAX_DEPTH, Registers, State, Tier};
use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{ClassRef, Thread, Value, gc, object, testing};

const WEIGHT: Duration = Duration::from_millis(3);

/// `descend(n)` calls itself n times, and then `bottom`.
fn class(t: &Thread, bottom: impl Fn(&Thread) + Send + Sync + 'static) -> ClassRef {
    let mut class = ClassBuilder::new(49, "T");
    class.declare_method(MethodFlags::STATIC | MethodFlags::NATIVE, "bottom", "()V");
    class.method(MethodFlags::STATIC, "descend", "(I)V", |code| {
        let deeper = code.label();
        code.load(Kind::Int, 0).jump(Opcode::IFNE, deeper);
        code.invoke(InvokeKind::Static, "T", "bottom", "()V").op(Opcode::RETURN).bind(deeper);
        code.load(Kind::Int, 0).int(1).op(Opcode::ISUB).invoke(InvokeKind::Static, "T", "descend", "(I)V");
        code.op(Opcode::RETURN);
    });
    let class = testing::define(t, &[class.build().unwrap()])[0];
    testing::method(t, class, "bottom").set_native(Some(Box::new(move |t, _| {
        bottom(t);
        Ok(Value::Void)
    })));
    class
}

/// As if a signal had come in the caller.
fn here() -> Registers {
    let local = 0usize;
    Registers { pc: Address::NULL, sp: Address::of(std::hint::black_box(&local)), integers: [0; 16] }
}

fn take(t: &Thread) {
    // SAFETY: the thread is the current one, and is in the runtime.
    unsafe { t.runtime().open_samples().unwrap().take(t, &here(), WEIGHT) }
}

#[test]
fn a_sample_follows_its_thread_through_collections_and_is_cut_off_at_the_limit() {
    let t = &*testing::attach(testing::runtime(&Interpreter));
    let class = class(t, take);
    let thread = object::allocate::instance(t, class).unwrap();
    t.set_object(Some(thread));
    for calls in [0, MAX_DEPTH - 2, MAX_DEPTH - 1] {
        testing::call(t, class, "descend", &[(calls as i32).into()]).unwrap();
    }
    let before = thread.raw_unchecked();
    gc::collect(t, Goal::Young);
    assert!(thread.raw_unchecked() != before);
    let mut found = Vec::new();
    t.runtime().samples().unwrap().drain(t, |_, sample| {
        assert!(sample.thread.unwrap().raw_unchecked() == thread.raw_unchecked());
        let newest = sample.frames[..2].iter().map(|frame| (frame.tier(), frame.bci()));
        assert_eq!(Vec::from_iter(newest), [(Tier::Native, 0), (Tier::Interpreted, 4)]);
        assert_eq!((sample.state, sample.weight), (State::Vm, WEIGHT));
        found.push((sample.frames.len(), sample.is_truncated));
    });
    assert_eq!(found, [(2, false), (MAX_DEPTH, false), (MAX_DEPTH, true)]);
}

#[test]
fn what_is_asked_for_while_the_world_is_stopped_is_taken_at_the_end_and_a_full_queue_loses() {
    let t = &*testing::attach(testing::runtime(&Interpreter));
    let queue = t.runtime().open_samples().unwrap();
    let stopping = class(t, move |t| {
        stop_the_world(t, |_| {
            take(t);
            let in_interpreter = Registers { pc: t.runtime().executor().instructions().start, ..here() };
            // SAFETY: the thread is the current one.
            unsafe { queue.take(t, &in_interpreter, WEIGHT) };
            assert!(!t.runtime().samples().unwrap().has_samples());
        })
    });
    testing::call(t, stopping, "descend", &[1.into()]).unwrap();
    let mut found = Vec::new();
    queue.drain(t, |_, sample| found.push((sample.frames.len(), sample.weight)));
    assert_eq!((found, queue.lost()), (vec![(3, 2 * WEIGHT)], 0));

    testing::call(t, class(t, |t| (0..2000).for_each(|_| take(t))), "descend", &[0.into()]).unwrap();
    let mut kept = 0;
    queue.drain(t, |_, _| kept += 1);
    assert!(queue.lost() > 0 && kept + queue.lost() == 2000, "{kept}");
}

extern "C" fn skip_probe(_: libc::c_int, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes the context.
    let pc = unsafe { &mut (*context).uc_mcontext.gregs[libc::REG_RIP as usize] };
    *pc = sample::after_fault(Address(*pc as usize)).unwrap_or_else(|| std::process::abort()).0 as i64;
}

/// Puts other words in each place of the stack in turn, and counts the walks that succeed and those that fail.
fn spoil(t: &Thread, counts: &mut [u32; 2]) {
    let first = t.anchor().frame.0 - 16;
    let words = (0..40).map(|index| first + 8 * index);
    // SAFETY: the stack has more words than these, and each is put back before a frame uses it.
    unsafe {
        let others = Vec::from_iter(words.clone().map(|at| at.read::<usize>()));
        for at in words {
            let own = at.read::<usize>();
            let odd = [0, 8, 1 << 20, 1 << 46, 1 << 63, usize::MAX - 7, own ^ 1, own.wrapping_add(16), at.0];
            for word in odd.into_iter().chain(others.iter().copied()) {
                at.write(word);
                let outcome = sample::walk(t, &here(), 100, &mut |_, frame| _ = (frame.bci(), frame.tier()));
                at.write(own);
                assert!(matches!(outcome, Ok(_) | Err(Failure::Unwalkable)));
                counts[usize::from(outcome.is_err())] += 1;
            }
        }
    }
}

#[test]
fn a_walk_over_spoilt_frames_fails_and_does_no_harm() {
    static COUNTS: Mutex<Option<[u32; 2]>> = Mutex::new(None);
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that its flags promise.
    unsafe {
        let action = libc::sigaction {
            sa_sigaction: skip_probe as *const () as usize,
            sa_flags: libc::SA_SIGINFO,
            ..std::mem::zeroed()
        };
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
    let options = Options { eager: true, foreground: true, threshold: 20, ..Options::default() };
    for options in [None, Some(Options { optimizes: false, ..options.clone() }), Some(options)] {
        let runtime = testing::runtime(&Interpreter);
        if let Some(options) = options {
            Jit::install(runtime, options).unwrap();
        }
        let t = &*testing::attach(runtime);
        let class = class(t, |t| COUNTS.lock().unwrap().iter_mut().for_each(|counts| spoil(t, counts)));
        for _ in 0..30 {
            testing::call(t, class, "descend", &[6.into()]).unwrap();
        }
        *COUNTS.lock().unwrap() = Some([0, 0]);
        testing::call(t, class, "descend", &[60.into()]).unwrap();
        let [walked, failed] = COUNTS.lock().unwrap().take().unwrap();
        assert!(walked > 500 && failed > 100, "{walked} and {failed}");
    }
}

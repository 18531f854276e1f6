//! Watching a running VM: `java.lang.management`, tools that attach, and dumps of threads and of the heap.
//!
//! This file has the table of functions that the JDK's `libmanagement` libraries call.

pub mod attach;
mod attributes;
pub mod commands;
pub mod counters;
pub mod heap_dump;
mod hprof;
mod memory;
mod native_memory;
mod notifier;
mod options;
mod snapshot;
mod state;
pub mod thread_dump;
mod thread_snapshot;
mod threads;

use std::sync::LazyLock;

use bromo_runtime::{JResult, Obj, Thread, throw};
pub use notifier::wake as wake_notifier;

use crate::bind::{Body, Natives, natives};
use crate::config::Release;

pub(crate) static NATIVES: Natives = natives! {
    include attach::NATIVES;
    include commands::NATIVES;
    include counters::NATIVES;
    include thread_snapshot::NATIVES;
    raw JVM_GetManagement => table;
};

const VERSION_3: i32 = 0x2003_0000;
/// From JDK 21.
const VERSION_4: i32 = 0x2004_0000;

macro_rules! slots {
    ($($index:literal => $function:path,)*) => {{
        let mut table = [0; 40];
        $(table[$index] = Body::c_function($function) as usize;)*
        table
    }};
}

/// That of version 3. The slots that are left out are reserved, or no library of the JDK calls them.
/// It never changes once it is built, and C keeps its address.
static TABLE: LazyLock<[usize; 40]> = LazyLock::new(|| {
    slots! {
        2 => version,
        3 => optional_support,
        4 => threads::fill_infos,
        5 => memory::pools,
        6 => memory::managers,
        7 => memory::pool_usage,
        8 => memory::peak_usage,
        9 => threads::allocated_by_one,
        10 => threads::allocated_by_each,
        11 => memory::total_usage,
        12 => attributes::number,
        13 => attributes::switch,
        14 => attributes::set_switch,
        16 => threads::deadlocked_on_monitors,
        18 => options::names,
        19 => options::describe,
        20 => threads::internal_times,
        21 => attributes::reset,
        22 => notifier::set_sensor,
        23 => notifier::set_threshold,
        24 => memory::usage_after_collection,
        25 => memory::describe_extra_attribute,
        26 => memory::last_collection,
        27 => threads::cpu_time_of_one,
        28 => threads::cpu_time_of_each,
        29 => dump_heap,
        30 => threads::deadlocked,
        31 => options::set,
        32 => threads::allocated_by_all,
        33 => threads::dump,
        34 => notifier::set_listening,
        38 => commands::execute_for_c,
    }
});

extern "C" fn table(version: i32) -> *const usize {
    // Version 4 inserts the total of allocated bytes at slot 9. Version 3 has it in slot 32, which was reserved.
    // As `TABLE`, it never changes once it is built.
    static TABLE_4: LazyLock<Vec<usize>> =
        LazyLock::new(|| [&TABLE[..9], &[TABLE[32]], &TABLE[9..]].concat());
    match version {
        VERSION_3 => TABLE.as_ptr(),
        VERSION_4 => TABLE_4.as_ptr(),
        _ => std::ptr::null(),
    }
}

fn version(_: &Thread) -> i32 {
    if Release::current() == Release::Jdk17 { VERSION_3 } else { VERSION_4 }
}

/// The bits are for memory thresholds, compilation time, contention, the current and other threads' processor
/// time, held monitors, held synchronizers, allocated bytes and diagnostic commands.
#[expect(unsafe_code)]
fn optional_support(_: &Thread, bits: *mut u32) -> i32 {
    // SAFETY: the library passes a word to fill in.
    unsafe { bits.write(0x1ff) };
    0
}

fn dump_heap(t: &Thread, path: Obj, live: bool) -> JResult<i32> {
    let extent = if live { heap_dump::Extent::Live } else { heap_dump::Extent::All };
    let path = crate::bind::text::to_string(t, path);
    let failed = |error| throw::named(t, "java/io/IOException", Some(&format!("{path}: {error}")), None);
    heap_dump::write(t, path.as_ref(), extent, None).map(|_| 0).map_err(failed)
}

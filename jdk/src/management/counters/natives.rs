//! `jdk.internal.perf.Perf`: the class library's own counters, and its view of any VM's.

use bromo_runtime::{Exception, JResult, Obj, Thread, Thrown, throw};
use memmap2::MmapRaw;
use parking_lot::Mutex;

use super::region::{Region, Units, Variability, hidden_number, hidden_text, ticks};
use super::table::uptime;
use super::{await_counters, others};
use crate::bind::{Ignored, Natives, natives, nothing_to_register, text};
use crate::management::state::STATE;
use crate::natives::nio::{direct_buffer_address, new_direct_buffer};

pub(crate) static NATIVES: Natives = natives! {
    class "jdk/internal/perf/Perf" {
        static "registerNatives" "()V" => nothing_to_register;
        "createLong" "(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" => create_number;
        "createByteArray" "(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => create_text;
        "attach" "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;" => attach_as;
        "attach0" "(I)Ljava/nio/ByteBuffer;" => attach;
        "detach" "(Ljava/nio/ByteBuffer;)V" => detach;
        "highResCounter" "()J" => current_ticks;
        "highResFrequency" "()J" => ticks_per_second;
    }
};

pub(super) struct Library {
    /// Those of the counters that the library has made.
    names: Mutex<Vec<String>>,
    /// The counters of other VMs that it reads.
    attached: Mutex<Vec<MmapRaw>>,
}

impl Library {
    pub const fn new() -> Library {
        Library { names: Mutex::new(Vec::new()), attached: Mutex::new(Vec::new()) }
    }
}

fn refuse(t: &Thread, why: impl Into<String>) -> Thrown {
    throw::new(t, Exception::IllegalArgument, why.into())
}

/// Takes the name for a new counter, and gives the region if there is one.
fn claim(t: &Thread, name: Obj) -> JResult<(String, Option<&'static Region>)> {
    let name = text::to_string(t, name);
    let region = await_counters(t).map(|counters| &counters.region);
    let mut names = STATE.counters.library.names.lock();
    if names.contains(&name) {
        drop(names);
        return Err(refuse(t, format!("a counter named {name} exists")));
    }
    names.push(name.clone());
    region.inspect(|region| region.stamp(uptime()));
    Ok((name, region))
}

fn create_number<'t>(
    t: &'t Thread,
    _: Ignored,
    name: Obj,
    variability: i32,
    units: i32,
    value: i64,
) -> JResult<Obj<'t>> {
    let (Some(variability), Some(units)) = (Variability::numbered(variability), Units::numbered(units))
    else {
        return Err(refuse(t, format!("no counter has the variability {variability} and the units {units}")));
    };
    let number = match claim(t, name)? {
        (name, Some(region)) => region.number(&name, variability, units, value),
        (_, None) => hidden_number(value),
    };
    new_direct_buffer(t, number.address() as i64, size_of::<i64>() as i64)
}

fn create_text<'t>(
    t: &'t Thread,
    _: Ignored,
    name: Obj,
    variability: i32,
    units: i32,
    value: Obj,
    room: i32,
) -> JResult<Obj<'t>> {
    let variability = Variability::numbered(variability).filter(|&kind| kind != Variability::Monotonic);
    let (Some(variability), Some(Units::Text), Ok(room)) =
        (variability, Units::numbered(units), usize::try_from(room))
    else {
        return Err(refuse(t, "a counter of bytes is a constant or variable string, with a length"));
    };
    // As on HotSpot there is a byte more, which stays zero.
    let (value, room) = (value.to_vec::<u8>(), room + 1);
    let text = match claim(t, name)? {
        (name, Some(region)) => region.text(&name, variability, &value, room),
        (_, None) => hidden_text(&value, room),
    };
    new_direct_buffer(t, text.address() as i64, room as i64)
}

/// On JDK 17. The user's name would only shorten the search.
fn attach_as(t: &Thread, this: Ignored, _user: Ignored, process: i32, mode: i32) -> JResult<Obj<'_>> {
    const READ_ONLY: i32 = 0;
    if mode != READ_ONLY && !is_own(process) {
        return Err(refuse(t, "the counters of another process can only be read"));
    }
    attach(t, this, process)
}

fn is_own(process: i32) -> bool {
    process == 0 || process as u32 == std::process::id()
}

fn attach(t: &Thread, _: Ignored, process: i32) -> JResult<Obj<'_>> {
    if is_own(process) {
        let Some(counters) = await_counters(t) else { return new_direct_buffer(t, 0, 0) };
        counters.serve_own_reader();
        let (start, size) = counters.region.start_and_size();
        return new_direct_buffer(t, start as i64, size as i64);
    }
    let memory = t.blocking(|| others::map(process)).map_err(|error| refuse(t, error.to_string()))?;
    let buffer = new_direct_buffer(t, memory.as_ptr() as i64, memory.len() as i64)?;
    STATE.counters.library.attached.lock().push(memory);
    Ok(buffer)
}

fn detach(t: &Thread, _: Ignored, buffer: Option<Obj>) -> JResult<()> {
    let start = direct_buffer_address(t, buffer)?;
    STATE.counters.library.attached.lock().retain(|memory| memory.as_ptr() as i64 != start);
    Ok(())
}

fn current_ticks(_: &Thread, _: Ignored) -> i64 {
    ticks(uptime()) as i64
}

fn ticks_per_second(_: &Thread, _: Ignored) -> i64 {
    ticks(std::time::Duration::from_secs(1)) as i64
}

//! The class library's performance counters. They count, but no other process can read them.

use bromo_runtime::{Exception, JResult, Obj, Thread, throw};

use super::lang::system;
use super::nio::new_direct_buffer;
use crate::bind::{Ignored, Natives, natives, nothing_to_register};

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/perf/Perf" {
        static "registerNatives" "()V" => nothing_to_register;
        "createLong" "(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" => create_long;
        "createByteArray" "(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => create_bytes;
        "attach" "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;" => attach_as;
        "attach0" "(I)Ljava/nio/ByteBuffer;" => attach;
        "highResCounter" "()J" => ticks;
        "highResFrequency" "()J" => ticks_per_second;
    }
};

/// A counter lasts as long as the VM.
fn counter(t: &Thread, contents: Vec<u8>) -> JResult<Obj<'_>> {
    let memory = contents.leak();
    new_direct_buffer(t, memory.as_mut_ptr() as i64, memory.len() as i64)
}

fn create_long<'t>(t: &'t Thread, _: Ignored, _name: Obj, _: i32, _: i32, value: i64) -> JResult<Obj<'t>> {
    counter(t, value.to_ne_bytes().into())
}

fn create_bytes<'t>(
    t: &'t Thread,
    _: Ignored,
    _name: Obj,
    _: i32,
    _: i32,
    value: Obj,
    size: i32,
) -> JResult<Obj<'t>> {
    let mut contents = value.to_vec();
    contents.resize(size.max(0) as usize, 0);
    counter(t, contents)
}

fn attach_as(t: &Thread, this: Ignored, _user: Ignored, process: i32, _mode: i32) -> JResult<()> {
    attach(t, this, process)
}

fn attach(t: &Thread, _: Ignored, _process: i32) -> JResult<()> {
    Err(throw::new(t, Exception::IllegalArgument, "Bromo cannot attach to a VM's performance counters"))
}

fn ticks(t: &Thread, _: Ignored) -> i64 {
    system::nano_time(t)
}

fn ticks_per_second(_: &Thread, _: Ignored) -> i64 {
    1_000_000_000
}

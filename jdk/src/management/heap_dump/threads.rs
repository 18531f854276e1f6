//! The stack traces of a heap dump, and the roots in them.

use std::io;

use bromo_runtime::stack::Frame;
use bromo_runtime::thread::World;
use bromo_runtime::{ClassRef, Obj};
use rustc_hash::FxHashSet;

use super::{Dump, NO_TRACE, id};
use crate::bind::source_file;
use crate::management::hprof::{Bytes, Id, Record, SubRecord};
use crate::natives::lang::continuation;
use crate::natives::lang::virtual_thread::{self, virtual_thread as fields};

const UNKNOWN_LINE: i64 = -1;
const NATIVE_LINE: i64 = -3;

/// What has been written so far.
#[derive(Default)]
struct Stacks {
    roots: Bytes,
    threads: usize,
    frames: u64,
}

impl Dump<'_> {
    /// Writes the stack traces, and gives the roots. A virtual thread has a trace of its own, apart from its carrier's.
    pub(super) fn threads(&mut self, world: &World, virtual_class: Option<ClassRef>) -> io::Result<Bytes> {
        let (mut stacks, mut mounted) = (Stacks::default(), FxHashSet::default());
        for stopped in world.threads() {
            let Some(object) = stopped.object() else { continue };
            match stopped.carried().filter(|&(carried, _)| carried != object) {
                Some((carried, frames)) => {
                    mounted.insert(carried.raw_unchecked());
                    self.thread(world, &mut stacks, object, &Vec::from_iter(stopped.frames()))?;
                    self.thread(world, &mut stacks, carried, &Vec::from_iter(frames))?;
                }
                None => self.thread(world, &mut stacks, object, &Vec::from_iter(stopped.all_frames()))?,
            }
        }
        for object in virtual_class.map(|class| world.instances_of(class)).unwrap_or_default() {
            if mounted.contains(&object.raw_unchecked()) || virtual_thread::status(self.t, object).is_none() {
                continue;
            }
            self.t.scope(|t| {
                let Some(paused) = fields::CONTINUATION.get(t, object) else { return Ok(()) };
                let mut parts = continuation::inspect_within(t, paused);
                let frames = Vec::from_iter(parts.iter_mut().flat_map(|part| part.frames_with_slots(world)));
                self.thread(world, &mut stacks, object, &frames)
            })?;
        }
        Ok(stacks.roots)
    }

    /// The slots of `frames` must be readable: they are a stopped thread's, or have been restored.
    #[expect(unsafe_code)]
    fn thread(
        &mut self,
        world: &World,
        stacks: &mut Stacks,
        object: Obj,
        frames: &[Frame],
    ) -> io::Result<()> {
        stacks.threads += 1;
        let (serial, mut trace) = (stacks.threads, Bytes::default());
        trace.word(NO_TRACE + serial).word(serial).word(frames.len());
        stacks
            .roots
            .sub_record(SubRecord::ThreadRoot)
            .id(id(Some(object)))
            .word(serial)
            .word(NO_TRACE + serial);
        for (depth, &frame) in frames.iter().enumerate() {
            stacks.frames += 1;
            self.frame(Id(stacks.frames), frame)?;
            trace.id(Id(stacks.frames));
            self.t.scope(|_| {
                // SAFETY: both callers pass such frames, and the world is stopped.
                for (_, local) in unsafe { frame.references(world) } {
                    stacks
                        .roots
                        .sub_record(SubRecord::FrameRoot)
                        .id(id(Some(local)))
                        .word(serial)
                        .word(depth);
                }
            });
        }
        self.out.record(Record::Trace, &trace)
    }

    fn frame(&mut self, own: Id, frame: Frame) -> io::Result<()> {
        let method = frame.method();
        let mut body = Bytes::default();
        body.id(own);
        for text in [
            method.name().as_bytes(),
            method.descriptor().as_bytes(),
            source_file(method.version()).map_or(b"Unknown Source", |source| source.as_bytes()),
        ] {
            body.id(self.out.string(text)?);
        }
        let line = if method.flags().is_native() {
            NATIVE_LINE
        } else {
            method.line_number(frame.bci()).map_or(UNKNOWN_LINE, i64::from)
        };
        body.word(self.declare(method.class())?).number(4, line as u64);
        self.out.record(Record::Frame, &body)
    }
}

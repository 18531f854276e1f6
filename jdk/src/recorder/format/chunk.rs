//! One chunk, which others may read while it grows.
//!
//! A reader goes no further than the header says. So each flush appends its events, their constants, perhaps the
//! metadata, and a copy of the new header for remote readers, and only then rewrites the header.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::{Pools, Segment, TypeId, Types, put_event, put_number};
use crate::natives::lang::activity::Ticks;

const HEADER_SIZE: usize = 68;
const STATE_POSITION: usize = 64;
/// Any other state counts the flushes.
const FINISHED: u8 = 0;
const UPDATING: u8 = 255;
const COMPRESSED_NUMBERS: u8 = 1;
const FINAL_CHUNK: u8 = 2;

const METADATA_EVENT: u64 = 0;
const CHECKPOINT_EVENT: u64 = 1;
/// The kinds of checkpoint.
const CONSTANTS: u8 = 0;
const FLUSH_WITH_HEADER: u8 = 3;

/// One time by both clocks.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Since 1970.
    pub nanos: i64,
    pub ticks: Ticks,
}

/// The description of all types, as `jdk.jfr` has encoded it.
#[derive(Default)]
pub struct Metadata {
    /// Readers keep what they have while this stays the same.
    pub version: u64,
    pub bytes: Vec<u8>,
}

/// How far a chunk has got. An offset is zero while there is no such event.
#[derive(Clone, Copy, Default)]
struct Progress {
    size: u64,
    checkpoint: u64,
    metadata: u64,
    metadata_version: u64,
}

pub struct Chunk {
    file: File,
    start: Moment,
    written: Progress,
    /// What the header says.
    published: Progress,
    state: u8,
    /// No further chunk will come into its folder.
    pub is_final: bool,
    /// A stream forgets its strings when the metadata changes, so they are then written again.
    strings: Pools,
    string_type: TypeId,
    header_type: TypeId,
}

impl Chunk {
    pub fn begin(file: File, start: Moment, types: &Types) -> io::Result<Chunk> {
        let empty = Progress { size: HEADER_SIZE as u64, ..Progress::default() };
        let chunk = Chunk {
            file,
            start,
            written: empty,
            published: empty,
            state: 1,
            is_final: false,
            strings: Pools::default(),
            string_type: types.named("java.lang.String").id,
            header_type: types.named("jdk.types.ChunkHeader").id,
        };
        chunk.file.write_all_at(&chunk.header(empty, start), 0)?;
        Ok(chunk)
    }

    pub fn size(&self) -> u64 {
        self.written.size
    }

    /// If this fails, none of the events is in the chunk.
    pub fn append(&mut self, segment: &Segment, now: Moment) -> io::Result<()> {
        self.strings.add_from(&segment.pools, self.string_type);
        if segment.pools.size() > 0 {
            self.append_constants(&segment.pools, now)?;
        }
        let mut size = self.written.size;
        for block in &segment.blocks {
            self.file.write_all_at(block, size)?;
            size += block.len() as u64;
        }
        self.written.size = size;
        Ok(())
    }

    /// Lets readers see all that has been appended.
    pub fn flush(&mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        self.state = self.state % (UPDATING - 1) + 1;
        self.publish(metadata, now)
    }

    /// If this fails, the chunk ends with its last flush, and is empty if it had none.
    pub fn finish(mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        self.state = FINISHED;
        let outcome = self.publish(metadata, now);
        let size = if self.published.metadata == 0 { 0 } else { self.published.size };
        if outcome.is_err() && size > 0 {
            self.rewrite_header(now)?;
        }
        // A device has no length.
        if self.file.metadata()?.len() > size {
            self.file.set_len(size)?;
        }
        outcome
    }

    fn publish(&mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        if self.written.metadata_version != metadata.version {
            if self.published.metadata != 0 && self.strings.size() > 0 {
                self.append_constants(&self.strings.clone(), now)?;
            }
            let mut body = Vec::new();
            for number in [METADATA_EVENT, now.ticks as u64, 0, metadata.version] {
                put_number(&mut body, number);
            }
            body.extend_from_slice(&metadata.bytes);
            let mut event = Vec::new();
            put_event(&mut event, &body);
            self.written.metadata = self.write(&event)?;
            self.written.metadata_version = metadata.version;
        }

        let mut copy = Vec::new();
        put_number(&mut copy, HEADER_SIZE as u64);
        copy.extend_from_slice(&[0; HEADER_SIZE]);
        let mut pools = Pools::default();
        pools.add(self.header_type, 1, &copy);
        let mut event = self.checkpoint(FLUSH_WITH_HEADER, &pools, now);
        let size = self.written.size + event.len() as u64;
        let progress = Progress { size, checkpoint: self.written.size, ..self.written };
        event.truncate(event.len() - HEADER_SIZE);
        event.extend(self.header(progress, now));
        self.write(&event)?;
        (self.written, self.published) = (progress, progress);
        self.rewrite_header(now)
    }

    /// A reader takes the header only if it finds the same state before and after.
    fn rewrite_header(&self, now: Moment) -> io::Result<()> {
        let mut header = self.header(self.published, now);
        header[STATE_POSITION] = UPDATING;
        self.file.write_all_at(&[UPDATING], STATE_POSITION as u64)?;
        self.file.write_all_at(&header, 0)?;
        self.file.write_all_at(&[self.state], STATE_POSITION as u64)
    }

    fn header(&self, progress: Progress, now: Moment) -> Vec<u8> {
        const TICKS_PER_SECOND: i64 = 1_000_000_000;
        let mut header = b"FLR\0\0\x02\0\x01".to_vec();
        header.extend([progress.size, progress.checkpoint, progress.metadata].map(u64::to_be_bytes).concat());
        let times = [self.start.nanos, now.nanos - self.start.nanos, self.start.ticks, TICKS_PER_SECOND];
        header.extend(times.map(i64::to_be_bytes).concat());
        header.extend([self.state, 0, 0, COMPRESSED_NUMBERS | if self.is_final { FINAL_CHUNK } else { 0 }]);
        header
    }

    /// Each checkpoint gives the distance to the one before it.
    fn checkpoint(&self, kind: u8, pools: &Pools, now: Moment) -> Vec<u8> {
        let Progress { size, checkpoint, .. } = self.written;
        let distance = if checkpoint == 0 { 0 } else { checkpoint.wrapping_sub(size) };
        let (mut body, mut event) = (Vec::new(), Vec::new());
        for number in [CHECKPOINT_EVENT, now.ticks as u64, 0, distance] {
            put_number(&mut body, number);
        }
        body.push(kind);
        pools.put(&mut body);
        put_event(&mut event, &body);
        event
    }

    fn append_constants(&mut self, pools: &Pools, now: Moment) -> io::Result<()> {
        self.written.checkpoint = self.write(&self.checkpoint(CONSTANTS, pools, now))?;
        Ok(())
    }

    /// Gives the event's offset.
    fn write(&mut self, event: &[u8]) -> io::Result<u64> {
        let offset = self.written.size;
        self.file.write_all_at(event, offset)?;
        self.written.size += event.len() as u64;
        Ok(offset)
    }
}

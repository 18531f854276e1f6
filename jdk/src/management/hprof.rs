//! The records of the HPROF format, version 1.0.2.

use std::io::{self, Write};
use std::time::SystemTime;

use bromo_classfile::FieldType;
use bromo_runtime::memory::MB;
use rustc_hash::FxHashMap;

/// Names an object, a class, a string or a frame. Zero is null.
#[derive(Clone, Copy, Default)]
pub struct Id(pub u64);

#[derive(Clone, Copy)]
pub enum Record {
    String = 0x01,
    Class = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

/// The tags of the sub-records of a heap dump segment.
#[derive(Clone, Copy)]
pub enum SubRecord {
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    UnknownRoot = 0xff,
}

/// The format's number for a type, and the size of a value.
pub fn type_of(declared: FieldType) -> (u8, usize) {
    match declared {
        FieldType::Object(_) | FieldType::Array(_) => (2, size_of::<Id>()),
        FieldType::Boolean => (4, 1),
        FieldType::Char => (5, 2),
        FieldType::Float => (6, 4),
        FieldType::Double => (7, 8),
        FieldType::Byte => (8, 1),
        FieldType::Short => (9, 2),
        FieldType::Int => (10, 4),
        FieldType::Long => (11, 8),
    }
}

/// Numbers, most significant byte first.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn number(&mut self, size: usize, value: u64) -> &mut Bytes {
        self.0.extend(&value.to_be_bytes()[size_of::<u64>() - size..]);
        self
    }

    pub fn sub_record(&mut self, sub_record: SubRecord) -> &mut Bytes {
        self.number(1, sub_record as u64)
    }

    pub fn word(&mut self, value: usize) -> &mut Bytes {
        self.number(4, value as u64)
    }

    pub fn id(&mut self, id: Id) -> &mut Bytes {
        self.number(size_of::<Id>(), id.0)
    }
}

pub struct Writer<W> {
    out: W,
    strings: FxHashMap<Vec<u8>, Id>,
    /// Complete sub-records that are not written yet.
    pub segment: Bytes,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> io::Result<Writer<W>> {
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        out.write_all(
            &Bytes(b"JAVA PROFILE 1.0.2\0".into()).word(size_of::<Id>()).number(8, millis as u64).0,
        )?;
        Ok(Writer { out, strings: FxHashMap::default(), segment: Bytes::default() })
    }

    fn begin(&mut self, record: Record, length: usize) -> io::Result<()> {
        self.out.write_all(&Bytes::default().number(1, record as u64).word(0).word(length).0)
    }

    pub fn record(&mut self, record: Record, body: &Bytes) -> io::Result<()> {
        self.begin(record, body.0.len())?;
        self.out.write_all(&body.0)
    }

    /// Some readers want all strings before the first segment.
    pub fn string(&mut self, text: &[u8]) -> io::Result<Id> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let (id, mut body) = (Id(self.strings.len() as u64 + 1), Bytes::default());
        body.id(id).0.extend(text);
        self.strings.insert(text.into(), id);
        self.record(Record::String, &body)?;
        Ok(id)
    }

    /// Ends a sub-record with `count` elements of `size` bytes. Once the segment is large it is written out, and the
    /// elements are streamed after it, so that a large array is never copied.
    pub fn end_sub_record(
        &mut self,
        count: usize,
        size: usize,
        element: impl Fn(usize) -> u64,
    ) -> io::Result<()> {
        let length = self.segment.0.len() + count * size;
        if length < MB {
            for index in 0..count {
                self.segment.number(size, element(index));
            }
            return Ok(());
        }
        self.begin(Record::Segment, length)?;
        self.out.write_all(&std::mem::take(&mut self.segment).0)?;
        for index in 0..count {
            self.out.write_all(&element(index).to_be_bytes()[size_of::<u64>() - size..])?;
        }
        Ok(())
    }

    /// A record's length has 32 bits, so a longer array is cut off.
    pub fn max_elements(size: usize) -> usize {
        (u32::MAX as usize - 2 * MB) / size
    }

    pub fn finish(mut self) -> io::Result<()> {
        let segment = std::mem::take(&mut self.segment);
        if !segment.0.is_empty() {
            self.record(Record::Segment, &segment)?;
        }
        self.begin(Record::End, 0)?;
        self.out.flush()
    }
}

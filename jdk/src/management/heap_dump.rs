//! Writing the reachable objects and the threads' stacks to an HPROF file.

use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use bromo_classfile::FieldType;
use bromo_runtime::memory::MB;
use bromo_runtime::thread::{World, stop_the_world};
use bromo_runtime::{ClassRef, FieldOffset, FieldRef, Obj, Thread};
use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashMap;

use super::hprof::{Bytes, Id, Part, Record, Writer, type_of};
use crate::bind::source_file;

/// The number of a stack trace with no frames, which stands for where each object was made.
const NO_TRACE: usize = 1;

/// The file must be new, and only its owner may read it. Gives its size.
pub fn write(t: &Thread, path: &Path, gzip_level: Option<NonZeroU32>) -> io::Result<u64> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
    match gzip_level {
        Some(level) => {
            let mut packed = GzEncoder::new(&file, Compression::new(level.get()));
            write_to(t, &mut packed)?;
            packed.finish()?;
        }
        None => write_to(t, &mut file)?,
    }
    Ok(file.metadata()?.len())
}

fn write_to(t: &Thread, out: &mut dyn Write) -> io::Result<()> {
    let out = Writer::new(BufWriter::with_capacity(MB, out as &mut dyn Write))?;
    stop_the_world(t, |world| Dump { t, out, classes: FxHashMap::default() }.write(world))
}

struct Described {
    class: ClassRef,
    serial: usize,
    /// An instance's fields: the class's own, and then those of each superclass.
    fields: Vec<(FieldOffset, FieldType<'static>)>,
}

struct Dump<'a> {
    t: &'a Thread,
    out: Writer<BufWriter<&'a mut dyn Write>>,
    /// By the word of their shapes.
    classes: FxHashMap<u32, Described>,
}

fn id(object: Option<Obj>) -> Id {
    Id(Obj::raw_or_null(object).address().0 as u64)
}

fn fields(class: ClassRef, is_static: bool) -> impl Iterator<Item = (FieldRef, FieldType<'static>)> {
    let all = class
        .fields()
        .filter(move |field| field.flags().is_static() == is_static)
        .map(move |field| class.field_at(field.index()));
    all.filter_map(|field| Some((field, FieldType::parse(field.linked().descriptor()).ok()?)))
}

fn value(t: &Thread, object: Obj, offset: FieldOffset, declared: FieldType) -> u64 {
    match (declared, type_of(declared).1) {
        (FieldType::Object(_) | FieldType::Array(_), _) => t.scope(|t| id(object.get_ref(t, offset)).0),
        (_, 1) => object.get::<u8>(offset).into(),
        (_, 2) => object.get::<u16>(offset).into(),
        (_, 4) => object.get::<u32>(offset).into(),
        _ => object.get(offset),
    }
}

impl Dump<'_> {
    /// A class that has no `Class` object yet is named by its shape, which is not in the heap.
    fn class_id(&self, class: ClassRef) -> Id {
        self.t.scope(|t| {
            class.existing_mirror(t).map_or(Id(class.shape().word().into()), |mirror| id(Some(mirror)))
        })
    }

    /// Gives the class's number.
    fn declare(&mut self, class: ClassRef) -> io::Result<usize> {
        if let Some(known) = self.classes.get(&class.shape().word()) {
            return Ok(known.serial);
        }
        class.super_class().map(|parent| self.declare(parent)).transpose()?;
        class.fields().try_for_each(|field| self.out.string(field.name().as_bytes()).map(drop))?;
        let (serial, name) = (self.classes.len() + 1, self.out.string(class.name().as_bytes())?);
        self.out.record(
            Record::Class,
            Bytes::default().word(serial).id(self.class_id(class)).word(NO_TRACE).id(name),
        )?;
        let fields = class
            .superclasses()
            .flat_map(|class| fields(class, false))
            .map(|(field, declared)| (field.offset(), declared));
        self.classes.insert(class.shape().word(), Described { class, serial, fields: fields.collect() });
        Ok(serial)
    }

    fn write(mut self, world: &World) -> io::Result<()> {
        let subject = |object: Obj| object.as_class().filter(|class| class.primitive().is_none());
        world.try_for_each_object(|object| {
            self.declare(subject(object).unwrap_or(object.class())).map(drop)
        })?;
        self.out.record(Record::Trace, Bytes::default().word(NO_TRACE).word(0).word(0))?;
        let roots = self.threads(world)?;
        let mut classes: Vec<_> = self.classes.values().map(|known| (known.serial, known.class)).collect();
        classes.sort_unstable_by_key(|entry| entry.0);
        classes.into_iter().try_for_each(|(_, class)| self.class(class))?;
        world.try_for_each_object(
            |object| if subject(object).is_none() { self.object(object) } else { Ok(()) },
        )?;
        self.out.segment.0.extend(roots.0);
        world.for_each_global_root(|root| _ = self.out.segment.part(Part::OtherRoot).id(id(Some(root))));
        self.out.finish()
    }

    /// Writes the stack traces, and gives the roots.
    fn threads(&mut self, world: &World) -> io::Result<Bytes> {
        let (mut roots, mut frames) = (Bytes::default(), 0);
        for (serial, thread) in (1..).zip(world.threads().filter(|thread| thread.object().is_some())) {
            let mut trace = Bytes::default();
            trace.word(NO_TRACE + serial).word(serial).word(thread.all_frames().count());
            for frame in thread.all_frames() {
                let method = frame.method();
                let (source, line) = (source_file(method.class()), method.line_number(frame.bci()));
                frames += 1;
                let mut body = Bytes::default();
                body.id(Id(frames));
                for text in [
                    method.name().as_bytes(),
                    method.descriptor().as_bytes(),
                    source.map_or(b"Unknown Source", |source| source.as_bytes()),
                ] {
                    body.id(self.out.string(text)?);
                }
                let line = if method.flags().is_native() { -3 } else { line.map_or(-1, i64::from) };
                body.word(self.declare(method.class())?).number(4, line as u64);
                self.out.record(Record::Frame, &body)?;
                trace.id(Id(frames));
            }
            self.out.record(Record::Trace, &trace)?;
            roots.part(Part::ThreadRoot).id(id(thread.object())).word(serial).word(NO_TRACE + serial);
            thread.for_each_local(|depth, object| {
                _ = roots.part(Part::FrameRoot).id(id(Some(object))).word(serial).word(depth)
            });
        }
        Ok(roots)
    }

    fn class(&mut self, class: ClassRef) -> io::Result<()> {
        self.t.scope(|t| {
            let (own, parent) =
                (self.class_id(class), class.super_class().map(|parent| self.class_id(parent)));
            let size: usize =
                self.classes[&class.shape().word()].fields.iter().map(|field| type_of(field.1).1).sum();
            let mut body = Bytes::default();
            body.part(Part::Class)
                .id(own)
                .word(NO_TRACE)
                .id(parent.unwrap_or_default())
                .id(id(class.loader().object(t)));
            // No signers, protection domain, reserved words or constants.
            (0..4).fold(&mut body, |body, _| body.id(Id(0))).word(size).number(2, 0);
            for is_static in [true, false] {
                body.number(2, fields(class, is_static).count() as u64);
                for (field, declared) in fields(class, is_static) {
                    let (number, size) = type_of(declared);
                    body.id(self.out.string(field.name().as_bytes())?).number(1, number.into());
                    if is_static {
                        body.number(
                            size,
                            class
                                .existing_mirror(t)
                                .map_or(0, |mirror| value(t, mirror, field.offset(), declared)),
                        );
                    }
                }
            }
            if class.owner().is_lasting() {
                body.part(Part::ClassRoot).id(own);
            }
            self.out.segment.0.extend(body.0);
            self.out.end_part(0, 0, |_| 0)
        })
    }

    fn object(&mut self, object: Obj) -> io::Result<()> {
        let (t, class) = (self.t, self.class_id(object.class()));
        let Some(element) = object
            .class()
            .component()
            .and_then(|element| FieldType::parse(element.descriptor().as_mutf8()).ok().map(type_of))
        else {
            let fields = &self.classes[&object.shape().word()].fields;
            let body = self.out.segment.part(Part::Instance).id(id(Some(object))).word(NO_TRACE).id(class);
            body.word(fields.iter().map(|field| type_of(field.1).1).sum());
            fields.iter().for_each(|&(offset, declared)| {
                _ = body.number(type_of(declared).1, value(t, object, offset, declared))
            });
            return self.out.end_part(0, 0, |_| 0);
        };
        let ((number, size), is_primitive) =
            (element, object.class().component().is_some_and(|element| element.primitive().is_some()));
        let count = object.length().min(Writer::<Vec<u8>>::most_elements(size));
        let body = self.out.segment.part(if is_primitive { Part::Primitives } else { Part::References });
        body.id(id(Some(object))).word(NO_TRACE).word(count);
        if is_primitive {
            body.number(1, number.into())
        } else {
            body.id(class)
        };
        self.out.end_part(count, size, |index| match size {
            _ if !is_primitive => t.scope(|t| id(object.ref_element(t, index)).0),
            1 => object.element::<u8>(index).into(),
            2 => object.element::<u16>(index).into(),
            4 => object.element::<u32>(index).into(),
            _ => object.element(index),
        })
    }
}

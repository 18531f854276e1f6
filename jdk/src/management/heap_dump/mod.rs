//! Writing the heap's objects and the threads' stacks to an HPROF file.
//!
//! The world is stopped throughout and nothing is allocated in the heap, so an object's address serves as its id. The
//! objects are walked twice. The first walk writes the names and the `LOAD CLASS` records, which readers want
//! before any segment. Then come the stack traces, the class dumps, the second walk with the objects, and the roots.

mod threads;

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use bromo_classfile::FieldType;
use bromo_runtime::heap::Cause;
use bromo_runtime::memory::MB;
use bromo_runtime::thread::{World, stop_the_world};
use bromo_runtime::{ClassRef, FieldOffset, FieldRef, Obj, Thread, gc};
use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashMap;

use super::hprof::{Bytes, Id, Record, SubRecord, Writer, type_of};
use crate::natives::lang::virtual_thread::is_virtual;

/// The serial number of an empty stack trace, which is given as the allocation site of every object.
const NO_TRACE: usize = 1;

/// Which objects a tool is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Those that a full collection leaves.
    Live,
    /// Those that are reachable now, if only weakly.
    Reachable,
    /// Also those that have died and are not collected yet.
    All,
}

impl Extent {
    /// Stops the world for `work`, after any collection that is due.
    pub fn inspect<R>(self, t: &Thread, cause: Cause, work: impl FnOnce(&World) -> R) -> R {
        if self == Extent::Live {
            gc::collect_fully(t, cause);
        }
        stop_the_world(t, |world| work(world))
    }

    pub fn try_for_each<E>(self, world: &World, visit: impl FnMut(Obj) -> Result<(), E>) -> Result<(), E> {
        match self {
            Extent::Live | Extent::Reachable => world.try_for_each_object(visit),
            Extent::All => gc::try_for_all_objects(world, visit),
        }
    }
}

/// The file must be new, and only its owner may read it. Gives its size.
pub fn write(t: &Thread, path: &Path, extent: Extent, gzip_level: Option<NonZeroU32>) -> io::Result<u64> {
    write_into(
        t,
        &OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?,
        extent,
        gzip_level,
    )
}

pub fn write_into(
    t: &Thread,
    mut file: &File,
    extent: Extent,
    gzip_level: Option<NonZeroU32>,
) -> io::Result<u64> {
    match gzip_level {
        Some(level) => {
            let mut encoder = GzEncoder::new(file, Compression::new(level.get()));
            write_to(t, &mut encoder, extent)?;
            encoder.finish()?;
        }
        None => write_to(t, &mut file, extent)?,
    }
    Ok(file.metadata()?.len())
}

fn write_to(t: &Thread, out: &mut dyn Write, extent: Extent) -> io::Result<()> {
    let out = Writer::new(BufWriter::with_capacity(MB, out as &mut dyn Write))?;
    extent.inspect(t, Cause::HeapDump, |world| {
        Dump { t, out, classes: FxHashMap::default() }.write(world, extent)
    })
}

struct DumpedClass {
    class: ClassRef,
    serial: usize,
    /// An instance's fields: the class's own, and then those of each superclass.
    fields: Vec<(FieldOffset, FieldType<'static>)>,
}

struct Dump<'a> {
    t: &'a Thread,
    out: Writer<BufWriter<&'a mut dyn Write>>,
    /// By the word of their shapes.
    classes: FxHashMap<u32, DumpedClass>,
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

    /// Writes the `LOAD CLASS` records of the class and its superclasses, once each. Gives the class's serial number.
    fn declare(&mut self, class: ClassRef) -> io::Result<usize> {
        if let Some(known) = self.classes.get(&class.shape().word()) {
            return Ok(known.serial);
        }
        if let Some(parent) = class.super_class() {
            self.declare(parent)?;
        }
        for field in class.fields() {
            self.out.string(field.name().as_bytes())?;
        }
        let serial = self.classes.len() + 1;
        let name = self.out.string(class.name().as_bytes())?;
        self.out.record(
            Record::Class,
            Bytes::default().word(serial).id(self.class_id(class)).word(NO_TRACE).id(name),
        )?;
        let fields = class
            .superclasses()
            .flat_map(|class| fields(class, false))
            .map(|(field, declared)| (field.offset(), declared));
        self.classes.insert(class.shape().word(), DumpedClass { class, serial, fields: fields.collect() });
        Ok(serial)
    }

    fn write(mut self, world: &World, extent: Extent) -> io::Result<()> {
        let mirrored_class = |object: Obj| object.as_class().filter(|class| class.primitive().is_none());
        let mut virtual_class = None;
        extent.try_for_each(world, |object| {
            if virtual_class.is_none() && is_virtual(object) {
                virtual_class = Some(object.class());
            }
            self.declare(mirrored_class(object).unwrap_or(object.class())).map(drop)
        })?;
        self.out.record(Record::Trace, Bytes::default().word(NO_TRACE).word(0).word(0))?;
        // These come first, since the search for threads makes handles, which are no roots of the program.
        let mut roots = Bytes::default();
        world.for_each_global_root(|root| {
            roots.sub_record(SubRecord::UnknownRoot).id(id(Some(root)));
        });
        roots.0.extend(self.threads(world, virtual_class)?.0);
        let mut classes: Vec<_> = self.classes.values().map(|known| (known.serial, known.class)).collect();
        classes.sort_unstable_by_key(|entry| entry.0);
        for (_, class) in classes {
            self.class(class)?;
        }
        extent.try_for_each(world, |object| {
            if mirrored_class(object).is_none() { self.object(object) } else { Ok(()) }
        })?;
        self.out.segment.0.extend(roots.0);
        self.out.finish()
    }

    fn class(&mut self, class: ClassRef) -> io::Result<()> {
        self.t.scope(|t| {
            let (own, parent) =
                (self.class_id(class), class.super_class().map(|parent| self.class_id(parent)));
            let size: usize =
                self.classes[&class.shape().word()].fields.iter().map(|field| type_of(field.1).1).sum();
            let mut body = Bytes::default();
            body.sub_record(SubRecord::Class)
                .id(own)
                .word(NO_TRACE)
                .id(parent.unwrap_or_default())
                .id(id(class.loader().object(t)));
            // No signers, protection domain, reserved words or constants.
            for _ in 0..4 {
                body.id(Id(0));
            }
            body.word(size).number(2, 0);
            for is_static in [true, false] {
                body.number(2, fields(class, is_static).count() as u64);
                for (field, declared) in fields(class, is_static) {
                    let (number, size) = type_of(declared);
                    body.id(self.out.string(field.name().as_bytes())?).number(1, number.into());
                    if is_static {
                        body.number(
                            size,
                            field
                                .existing_holder(t)
                                .map_or(0, |holder| value(t, holder, field.offset(), declared)),
                        );
                    }
                }
            }
            if class.owner().is_lasting() {
                body.sub_record(SubRecord::ClassRoot).id(own);
            }
            self.out.segment.0.extend(body.0);
            self.out.end_sub_record(0, 0, |_| 0)
        })
    }

    fn object(&mut self, object: Obj) -> io::Result<()> {
        let Some(component) = object.class().component() else { return self.instance(object) };
        let descriptor = component.descriptor();
        match FieldType::parse(descriptor.as_mutf8()) {
            Ok(element) => self.array(object, element),
            Err(_) => self.instance(object),
        }
    }

    fn instance(&mut self, object: Obj) -> io::Result<()> {
        let class = self.class_id(object.class());
        let fields = &self.classes[&object.shape().word()].fields;
        let body =
            self.out.segment.sub_record(SubRecord::Instance).id(id(Some(object))).word(NO_TRACE).id(class);
        body.word(fields.iter().map(|field| type_of(field.1).1).sum());
        for &(offset, declared) in fields {
            body.number(type_of(declared).1, value(self.t, object, offset, declared));
        }
        self.out.end_sub_record(0, 0, |_| 0)
    }

    fn array(&mut self, object: Obj, element: FieldType) -> io::Result<()> {
        let t = self.t;
        let class = self.class_id(object.class());
        let (type_code, size) = type_of(element);
        let is_primitive = !matches!(element, FieldType::Object(_) | FieldType::Array(_));
        let count = object.length().min(Writer::<Vec<u8>>::max_elements(size));
        let body = self.out.segment.sub_record(if is_primitive {
            SubRecord::PrimitiveArray
        } else {
            SubRecord::ObjectArray
        });
        body.id(id(Some(object))).word(NO_TRACE).word(count);
        if is_primitive {
            body.number(1, type_code.into());
        } else {
            body.id(class);
        }
        self.out.end_sub_record(count, size, |index| match size {
            _ if !is_primitive => t.scope(|t| id(object.ref_element(t, index)).0),
            1 => object.element::<u8>(index).into(),
            2 => object.element::<u16>(index).into(),
            4 => object.element::<u32>(index).into(),
            _ => object.element(index),
        })
    }
}

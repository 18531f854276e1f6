//! A known field, and the types that one can hold.

use super::Class;
use bromo_runtime::object::Shape;
use bromo_runtime::{ClassRef, FieldOffset, JResult, Obj, Thread};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The type of a field that holds a reference.
pub enum Ref {}

/// What a field can hold.
pub trait FieldValue {
    const DESCRIPTOR: &'static str;
    type Value<'t>;

    fn load<'t>(t: &'t Thread, object: Obj, offset: FieldOffset) -> Self::Value<'t>;
    fn store(t: &Thread, object: Obj, offset: FieldOffset, value: Self::Value<'_>);
}

impl FieldValue for Ref {
    const DESCRIPTOR: &'static str = "Ljava/lang/Object;";
    type Value<'t> = Option<Obj<'t>>;

    #[inline]
    fn load<'t>(t: &'t Thread, object: Obj, offset: FieldOffset) -> Option<Obj<'t>> {
        object.get_ref(t, offset)
    }

    #[inline]
    fn store(t: &Thread, object: Obj, offset: FieldOffset, value: Option<Obj>) {
        object.set_ref(t, offset, value);
    }
}

macro_rules! primitive_values {
    ($($type:ty = $descriptor:literal as $stored:ty, $convert:expr;)*) => {$(
        impl FieldValue for $type {
            const DESCRIPTOR: &'static str = $descriptor;
            type Value<'t> = $type;

            #[inline]
            fn load(_: &Thread, object: Obj, offset: FieldOffset) -> $type {
                $convert(object.get::<$stored>(offset))
            }

            #[inline]
            fn store(_: &Thread, object: Obj, offset: FieldOffset, value: $type) {
                object.set(offset, <$stored>::from(value));
            }
        }
    )*};
}

primitive_values! {
    bool = "Z" as u8, |byte| byte != 0;
    i8 = "B" as i8, i8::from;
    u16 = "C" as u16, u16::from;
    i16 = "S" as i16, i16::from;
    i32 = "I" as i32, i32::from;
    i64 = "J" as i64, i64::from;
    f32 = "F" as f32, f32::from;
    f64 = "D" as f64, f64::from;
}

/// An instance field. The caller vouches that an object has it. A volatile write needs a fence afterwards.
pub struct Field<T> {
    class: &'static Class,
    name: &'static str,
    /// Zero until it is found. No field lies there, since the header does.
    offset: AtomicU32,
    value: PhantomData<fn() -> T>,
}

impl<T: FieldValue> Field<T> {
    pub const fn new(class: &'static Class, name: &'static str) -> Self {
        Field { class, name, offset: AtomicU32::new(0), value: PhantomData }
    }

    /// The first call loads the class, and panics if this JDK has no such field.
    #[inline]
    pub fn offset(&self, t: &Thread) -> FieldOffset {
        match self.offset.load(Relaxed) {
            0 => self.load_and_find(t),
            offset => FieldOffset(offset),
        }
    }

    /// For library intrinsics: the class is among the superclasses of `shape`, so nothing is loaded, allocated or
    /// thrown. `None` if this JDK has no such field.
    #[inline(always)]
    pub fn offset_in(&self, shape: impl FnOnce() -> &'static Shape) -> Option<FieldOffset> {
        match self.offset.load(Relaxed) {
            0 => self.find_above(shape().class()),
            offset => Some(FieldOffset(offset)),
        }
    }

    /// The field in the linker's form of its class, for when the runtime has yet to make its own.
    pub fn declared_in<'c>(&self, class: &'c bromo_linker::Class) -> Option<bromo_linker::Field<'c>> {
        declared_field(class, self.name, T::DESCRIPTOR)
    }

    #[cold]
    fn load_and_find(&self, t: &Thread) -> FieldOffset {
        let class = self.class.get(t).unwrap_or_else(|_| panic!("{} cannot be loaded", self.class.name()));
        self.find(class).unwrap_or_else(|| {
            panic!("this JDK has no field {class}.{} of type {}", self.name, T::DESCRIPTOR)
        })
    }

    #[cold]
    fn find_above(&self, subclass: ClassRef) -> Option<FieldOffset> {
        self.find(subclass.superclasses().find(|&class| self.class.is(class))?)
    }

    fn find(&self, class: ClassRef) -> Option<FieldOffset> {
        let offset = class.field_at(self.declared_in(class)?.index()).offset();
        self.offset.store(offset.0, Relaxed);
        Some(offset)
    }

    #[inline]
    pub fn get<'t>(&self, t: &'t Thread, object: Obj) -> T::Value<'t> {
        T::load(t, object, self.offset(t))
    }

    #[inline]
    pub fn set(&self, t: &Thread, object: Obj, value: T::Value<'_>) {
        T::store(t, object, self.offset(t), value);
    }
}

/// All references are alike here, and so are arrays.
fn declared_field<'c>(
    class: &'c bromo_linker::Class,
    name: &str,
    descriptor: &str,
) -> Option<bromo_linker::Field<'c>> {
    let kind =
        |descriptor: &[u8]| descriptor.first().map(|&letter| if letter == b'[' { b'L' } else { letter });
    class.fields().find(|field| {
        field.name() == name && kind(field.descriptor().as_bytes()) == kind(descriptor.as_bytes())
    })
}

/// A static field. Using it initialises its class.
pub struct Static<T>(Field<T>);

impl<T: FieldValue> Static<T> {
    pub const fn new(class: &'static Class, name: &'static str) -> Self {
        Static(Field::new(class, name))
    }

    /// See [`Field::declared_in`].
    pub fn declared_in<'c>(&self, class: &'c bromo_linker::Class) -> Option<bromo_linker::Field<'c>> {
        self.0.declared_in(class)
    }

    pub fn get<'t>(&self, t: &'t Thread) -> JResult<T::Value<'t>> {
        Ok(self.0.get(t, self.0.class.initialized(t)?.mirror(t)?))
    }

    pub fn set(&self, t: &Thread, value: T::Value<'_>) -> JResult<()> {
        self.0.set(t, self.0.class.initialized(t)?.mirror(t)?, value);
        Ok(())
    }
}

//! The rows of a [`known!`] table. Each is looked up when it is first used, and never again.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bromo_runtime::metadata::loading;
use bromo_runtime::object::{Shape, allocate};
use bromo_runtime::stack::upcall;
use bromo_runtime::{ClassRef, FieldOffset, JResult, MethodRef, Obj, Thread, Value};

/// Declares a module of rows for each boot class, and `CLASSES`, which lists the classes.
/// Each of the four sections may be left out.
macro_rules! known {
    ($(
        $(#[$doc:meta])*
        $module:ident = $class:literal {
            $(fields { $($(#[$fdoc:meta])* $field:ident: $ftype:ty = $fname:literal,)* })?
            $(injected { $($(#[$idoc:meta])* $injected:ident: $itype:ty = $iname:literal,)* })?
            $(statics { $($(#[$sdoc:meta])* $static:ident: $stype:ty = $sname:literal,)* })?
            $(methods { $($(#[$mdoc:meta])* $method:ident = $mname:literal $descriptor:literal,)* })?
        }
    )*) => {
        $(
            $(#[$doc])*
            pub mod $module {
                #[allow(unused_imports)]
                use $crate::bind::known::{Class, Field, FieldValue, Method, Ref, Static};

                pub static CLASS: Class =
                    Class::new($class, &[$($(($iname, <$itype as FieldValue>::DESCRIPTOR),)*)?]);
                #[cfg(test)]
                pub static FIELDS: &[(&str, &str)] = &[$($(($fname, <$ftype as FieldValue>::DESCRIPTOR),)*)?];
                $($($(#[$fdoc])* pub static $field: Field<$ftype> = Field::new(&CLASS, $fname);)*)?
                $($($(#[$idoc])* pub static $injected: Field<$itype> = Field::new(&CLASS, $iname);)*)?
                $($($(#[$sdoc])* pub static $static: Static<$stype> = Static::new(&CLASS, $sname);)*)?
                $($($(#[$mdoc])* pub static $method: Method = Method::new(&CLASS, $mname, $descriptor);)*)?
            }
        )*

        #[allow(dead_code)]
        pub static CLASSES: &[&$crate::bind::known::Class] = &[$(&$module::CLASS),*];

        /// The class, name and descriptor of each row in a `fields` section.
        #[cfg(test)]
        #[allow(dead_code)]
        pub static FIELDS: &[(&str, &[(&str, &str)])] = &[$(($class, $module::FIELDS)),*];
    };
}

pub(crate) use known;

/// A class of the boot loader.
pub struct Class {
    name: &'static str,
    /// The name and descriptor of each field that the VM adds.
    injected: &'static [(&'static str, &'static str)],
    class: OnceLock<ClassRef>,
}

impl Class {
    pub const fn new(name: &'static str, injected: &'static [(&'static str, &'static str)]) -> Class {
        Class { name, injected, class: OnceLock::new() }
    }

    /// In internal form.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn injected_fields(&self) -> &'static [(&'static str, &'static str)] {
        self.injected
    }

    /// Loads the class, which runs no Java code and starts no collection unless an agent transforms classes.
    #[inline]
    pub fn get(&self, t: &Thread) -> JResult<ClassRef> {
        match self.class.get() {
            Some(class) => Ok(class),
            None => loading::boot_class(t, self.name).map(|class| *self.class.get_or_init(|| class)),
        }
    }

    /// The class, if it has been asked for before.
    #[inline]
    pub fn loaded(&self) -> Option<ClassRef> {
        self.class.get().copied()
    }

    #[inline]
    pub fn initialized(&self, t: &Thread) -> JResult<ClassRef> {
        let class = self.get(t)?;
        class.initialize(t)?;
        Ok(class)
    }

    /// Whether `class` is this very class. This loads nothing.
    #[inline]
    pub fn is(&self, class: ClassRef) -> bool {
        match self.class.get() {
            Some(&known) => known == class,
            None => class.loader().is_boot() && class.name() == self.name,
        }
    }

    /// An instance of the initialised class, on which no constructor has run.
    pub fn allocate<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        allocate::instance(t, self.initialized(t)?)
    }

    /// An array of nulls, with this class as its component type.
    pub fn new_array<'t>(&self, t: &'t Thread, length: usize) -> JResult<Obj<'t>> {
        allocate::array(t, self.get(t)?.array_class(t)?, length.try_into().unwrap_or(i32::MAX))
    }

    /// Such an array with one element for each item. The handles that `element` makes are released.
    pub fn array_of<'t, I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &self,
        t: &'t Thread,
        items: I,
        mut element: impl for<'s> FnMut(&'s Thread, I::Item) -> JResult<Obj<'s>>,
    ) -> JResult<Obj<'t>> {
        let items = items.into_iter();
        let array = self.new_array(t, items.len())?;
        for (index, item) in items.enumerate() {
            t.scope(|t| element(t, item).map(|element| array.set_ref_element(t, index, Some(element))))?;
        }
        Ok(array)
    }
}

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
        let class = self.class.get(t).unwrap_or_else(|_| panic!("{} cannot be loaded", self.class.name));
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

/// A method or constructor that its class declares.
pub struct Method {
    class: &'static Class,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<MethodRef>,
}

impl Method {
    pub const fn new(class: &'static Class, name: &'static str, descriptor: &'static str) -> Method {
        Method { class, name, descriptor, method: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, t: &Thread) -> JResult<MethodRef> {
        self.method.get().map_or_else(|| self.find(t), |&method| Ok(method))
    }

    #[cold]
    fn find(&self, t: &Thread) -> JResult<MethodRef> {
        let (class, name, descriptor) = (self.class.get(t)?, self.name, self.descriptor);
        let method = class.declared_method(name, descriptor);
        let method = method.unwrap_or_else(|| panic!("this JDK has no method {class}.{name}{descriptor}"));
        Ok(self.method.get_or_init(|| method))
    }

    /// Calls it as bytecode would: a static method's class is initialised, and a receiver selects.
    pub fn call<'t>(&self, t: &'t Thread, args: &[Value]) -> JResult<Value<'t>> {
        let method = self.get(t)?;
        if method.flags().is_static() {
            method.class().initialize(t)?;
            upcall::call(t, method, args)
        } else {
            upcall::call_virtual(t, method, args)
        }
    }

    /// Makes an instance with this constructor.
    pub fn construct<'t>(&self, t: &'t Thread, args: &[Value]) -> JResult<Obj<'t>> {
        upcall::construct(t, self.get(t)?, args)
    }
}

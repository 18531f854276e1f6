//! The VM's events and types, as the running JDK lays them out in its `metadata.bin`.

use bromo_classfile::Mutf8;
use bromo_linker::source::JImage;
use rustc_hash::FxHashMap;

use crate::config::Release;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u64);

pub struct Type {
    pub id: TypeId,
    /// In the order in which they are written.
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub type_name: String,
    pub form: Form,
    pub is_array: bool,
}

/// How a value is written.
#[derive(Clone, Copy)]
pub enum Form {
    /// A `boolean` too.
    Byte,
    /// A `char` too.
    Short,
    Int,
    Long,
    Float,
    Double,
    String,
    /// As its fields.
    Record,
    /// As the id of an entry in the pool of its type.
    Constant,
}

impl Field {
    fn new(name: &str, type_name: &str, is_constant: bool, is_array: bool) -> Field {
        let form = match type_name {
            _ if is_constant => Form::Constant,
            "boolean" | "byte" => Form::Byte,
            "char" | "short" => Form::Short,
            "int" => Form::Int,
            "long" => Form::Long,
            "float" => Form::Float,
            "double" => Form::Double,
            "java.lang.String" => Form::String,
            _ => Form::Record,
        };
        Field { name: name.into(), type_name: type_name.into(), form, is_array }
    }
}

pub struct Types(FxHashMap<String, Type>);

impl Types {
    pub fn read(image: &JImage, release: Release) -> Option<Types> {
        let bytes = image.resource("jdk.jfr", "jdk/jfr/internal/types/metadata.bin").ok()??;
        let input = &mut Input(&bytes);
        let count = u32::from_be_bytes(input.bytes()?);
        let types = (0..count).map(|_| input.whole_type(release)).collect::<Option<_>>()?;
        input.0.is_empty().then_some(Types(types))
    }

    pub fn find(&self, name: &str) -> Option<&Type> {
        self.0.get(name)
    }

    /// For a type that every JDK has, or that one of its fields names.
    pub fn named(&self, name: &str) -> &Type {
        self.find(name).unwrap_or_else(|| panic!("this JDK's flight recorder has no type {name}"))
    }
}

/// What a `DataOutputStream` has written.
struct Input<'b>(&'b [u8]);

impl Input<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn flags<const N: usize>(&mut self) -> Option<[bool; N]> {
        Some(self.bytes::<N>()?.map(|byte| byte != 0))
    }

    fn text(&mut self) -> Option<String> {
        let length = usize::from(u16::from_be_bytes(self.bytes()?));
        Some(Mutf8::new(self.0.split_off(..length)?).to_str_lossy().into())
    }

    fn skip_texts(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.text().map(drop))
    }

    fn field(&mut self) -> Option<Field> {
        let (name, type_name) = (self.text()?, self.text()?);
        self.skip_texts(2)?;
        let [is_constant, is_array, _is_unsigned] = self.flags()?;
        self.skip_texts(3)?;
        let [_is_experimental] = self.flags()?;
        Some(Field::new(&name, &type_name, is_constant, is_array))
    }

    fn whole_type(&mut self, release: Release) -> Option<(String, Type)> {
        let count = u32::from_be_bytes(self.bytes()?);
        let declared = (0..count).map(|_| self.field()).collect::<Option<Vec<_>>>()?;
        let name = self.text()?;
        self.skip_texts(3)?;
        let [has_thread, has_trace, has_duration] = self.flags()?;
        let is_periodic = !self.text()?.is_empty();
        let [has_cutoff, _has_throttle] = self.flags()?;
        if release >= Release::Jdk25 {
            let _levels = self.text()?;
        }
        let [_is_experimental] = self.flags()?;
        if release >= Release::Jdk21 {
            let [_is_internal] = self.flags()?;
        }
        let id = TypeId(u64::from_be_bytes(self.bytes()?));
        let [is_event, _is_relation] = self.flags()?;

        let implicit = [
            (true, Field::new("startTime", "long", false, false)),
            (has_duration && !is_periodic || has_cutoff, Field::new("duration", "long", false, false)),
            (has_thread, Field::new("eventThread", "java.lang.Thread", true, false)),
            (has_trace && !is_periodic, Field::new("stackTrace", "jdk.types.StackTrace", true, false)),
        ];
        let implicit = implicit.into_iter().filter(|(has, _)| is_event && *has).map(|(_, field)| field);
        Some((name, Type { id, fields: implicit.chain(declared).collect() }))
    }
}

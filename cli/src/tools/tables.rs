//! `bromo tables`

use std::fmt::{self, Display};

use bromo_linker::{Class, Field, HEADER_SIZE, Method, Primitive, REFERENCE_SIZE, VtableIndex, select};
use serde::Serialize;

use super::Result;
use super::facts::Member;
use super::output::{self, BAD, FAINT, GOOD, HEADING, NOTABLE, PLACE, count, dotted, paint, plain};
use super::program::{ModuleFlags, Program, Search};

const AFTER_HELP: &str = "\
Exits with 0, with 1 if a class that can have instances has an entry with nothing to run, and with 2 for input
that cannot be used.

Example:
  bromo tables java.util.ArrayList
  bromo tables -cp build/classes com.example.Dog --json";

/// Show a class's vtable, itables and field layout
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// A class on the class path or in the JDK
    class: String,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    search: Search,

    #[command(flatten)]
    modules: ModuleFlags,
}

#[derive(Serialize)]
struct Tables {
    class: String,
    origin: String,
    is_interface: bool,
    vtable: Vec<Entry>,
    itables: Vec<Itable>,
    /// The methods that it declares and that have no entry.
    direct: Vec<Member>,
    instance_size: u32,
    fields: Vec<Slot>,
    static_size: u32,
    statics: Vec<Slot>,
}

#[derive(Serialize)]
struct Itable {
    interface: String,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    index: usize,
    /// What the entry holds; with an error, the interface's method.
    method: Member,
    status: Status,
    is_abstract: bool,
    overrides: Option<Member>,
    /// What a call through the entry throws.
    error: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    Inherited,
    Overriding,
    New,
}

#[derive(Serialize)]
struct Slot {
    offset: u32,
    size: u32,
    field: Member,
}

pub fn run(arguments: Arguments) -> Result<i32> {
    let program = Program::open(&arguments.search, &arguments.modules)?;
    let class = program.class(&arguments.class)?;
    let tables = Tables::of(&class);
    output::print("bromo-tables", &tables, arguments.json)?;
    let mut entries = tables.vtable.iter().chain(tables.itables.iter().flat_map(|itable| &itable.entries));
    Ok(entries.any(|entry| entry.error.is_some()).into())
}

impl Tables {
    fn of(class: &Class) -> Tables {
        let vtable = (0..class.vtable().entries().len()).map(VtableIndex::from_index).filter_map(|index| {
            let earlier = class.super_class().and_then(|parent| parent.vtable_method(index));
            let method = class.vtable_method(index)?;
            Some(Entry::new(class, index.index(), method, earlier, select(class, method).err()))
        });
        let own = class.is_interface().then_some(class);
        let interfaces = own.into_iter().chain(class.all_interfaces().iter().map(|interface| &**interface));
        let direct = class
            .methods()
            .filter(|method| method.vtable_index().is_none() && method.itable_index().is_none());
        let instance_fields =
            class.ancestry().flat_map(Class::fields).filter(|field| !field.flags().is_static());
        Tables {
            class: class.to_string(),
            origin: class.origin().to_string(),
            is_interface: class.is_interface(),
            vtable: vtable.filter(|_| !class.is_interface()).collect(),
            itables: interfaces.map(|interface| Itable::of(class, interface)).collect(),
            direct: direct.filter(|method| Some(*method) != class.initializer()).map(Member::of).collect(),
            instance_size: if class.is_interface() { 0 } else { class.instance_layout().size() },
            fields: slots(instance_fields),
            static_size: class.static_layout().size(),
            statics: slots(class.fields().filter(|field| field.flags().is_static())),
        }
    }
}

impl Itable {
    fn of(class: &Class, interface: &Class) -> Itable {
        let entry = |declared: Method| {
            let index = declared.itable_index()?.index();
            // An interface is no receiver, so it only numbers the entries.
            let selected = if class.is_interface() { Ok(declared) } else { select(class, declared) };
            let method = *selected.as_ref().unwrap_or(&declared);
            let parent = class.super_class().filter(|parent| parent.is_subtype_of(interface));
            let earlier = parent.and_then(|parent| select(parent, declared).ok());
            let earlier = earlier.or(Some(declared).filter(|declared| declared.class() != class));
            Some(Entry::new(class, index, method, earlier, selected.err()))
        };
        Itable { interface: interface.to_string(), entries: interface.methods().filter_map(entry).collect() }
    }
}

impl Entry {
    /// `earlier` is what the entry would hold without this class.
    fn new(
        class: &Class,
        index: usize,
        method: Method,
        earlier: Option<Method>,
        error: Option<bromo_linker::LinkError>,
    ) -> Entry {
        let status = match earlier {
            _ if method.class() != class => Status::Inherited,
            Some(_) => Status::Overriding,
            None => Status::New,
        };
        Entry {
            index,
            method: Member::of(method),
            status,
            is_abstract: method.flags().is_abstract(),
            overrides: earlier.filter(|_| status == Status::Overriding).map(Member::of),
            error: error.filter(|_| !class.flags().is_abstract()).map(|error| error.kind().to_string()),
        }
    }
}

fn slots<'c>(fields: impl Iterator<Item = Field<'c>>) -> Vec<Slot> {
    let size = |field: Field| {
        let primitive = field.descriptor().as_bytes().first().copied().and_then(Primitive::from_descriptor);
        primitive.map_or(REFERENCE_SIZE, Primitive::size)
    };
    let mut slots: Vec<_> = fields
        .map(|field| Slot { offset: field.offset(), size: size(field), field: Member::of(field) })
        .collect();
    slots.sort_by_key(|slot| slot.offset);
    slots
}

impl Display for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sort = if self.is_interface { "interface" } else { "class" };
        writeln!(f, "{sort} {} in {}", paint(HEADING, &self.class), paint(PLACE, &self.origin))?;
        if !self.is_interface {
            write_entries(f, "vtable", &self.vtable)?;
        }
        for Itable { interface, entries } in &self.itables {
            write_entries(f, &format!("itable for {interface}"), entries)?;
        }
        if !self.direct.is_empty() {
            writeln!(f, "\n{}: {}", paint(HEADING, "bound directly"), count(self.direct.len(), "method"))?;
            self.direct.iter().try_for_each(|method| writeln!(f, "  {}", plain(method.bare())))?;
        }
        if !self.is_interface {
            write_slots(f, "instance", HEADER_SIZE, &self.fields, self.instance_size)?;
        }
        if self.statics.is_empty() {
            Ok(())
        } else {
            write_slots(f, "statics", 0, &self.statics, self.static_size)
        }
    }
}

fn write_entries(f: &mut fmt::Formatter<'_>, title: &str, entries: &[Entry]) -> fmt::Result {
    writeln!(f, "\n{}: {}", paint(HEADING, title), count(entries.len(), "entry"))?;
    let width = entries.len().saturating_sub(1).to_string().len();
    for Entry { index, method, status, is_abstract, overrides, error } in entries {
        let status = match status {
            Status::Inherited => paint(FAINT, "inherited"),
            Status::Overriding => paint(NOTABLE, "overriding"),
            Status::New => paint(GOOD, "new"),
        };
        let (owner, modifier) = (plain(dotted(&method.0.class)), if *is_abstract { "abstract " } else { "" });
        write!(f, "  {index:>width$}\t{status}\t{owner}\t{modifier}{}", plain(method.bare()))?;
        if let Some(overridden) = overrides {
            write!(f, "  {}", paint(FAINT, format_args!("overrides {}", dotted(&overridden.0.class))))?;
        }
        if let Some(error) = error {
            write!(f, "  {}", paint(BAD, format_args!("throws {error}")))?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn write_slots(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    start: u32,
    slots: &[Slot],
    size: u32,
) -> fmt::Result {
    writeln!(f, "\n{}: {}", paint(HEADING, title), count(size as usize, "byte"))?;
    writeln!(f, "  offset\tsize\towner\tfield")?;
    let unnamed = |f: &mut fmt::Formatter<'_>, from: u32, to: u32, what: &str| match to - from {
        0 => Ok(()),
        size => writeln!(f, "  {from:>6}\t{size:>4}\t\t{}", paint(FAINT, what)),
    };
    unnamed(f, 0, start, "(header)")?;
    let mut end = start;
    for Slot { offset, size, field } in slots {
        unnamed(f, end, *offset, "(gap)")?;
        writeln!(f, "  {offset:>6}\t{size:>4}\t{}\t{}", plain(dotted(&field.0.class)), plain(field.bare()))?;
        end = offset + size;
    }
    Ok(())
}

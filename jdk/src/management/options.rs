//! `HotSpotDiagnosticMXBean`: those of HotSpot's options that describe Bromo too. None can be changed.

#![expect(unsafe_code)]

use std::collections::BTreeMap;

use bromo_runtime::{Exception, Global, JResult, Obj, Thread};
use parking_lot::Mutex;

use crate::jni::env::JObject;
use crate::known::string;
use crate::lang::lifecycle::DEFAULT_STACK;
use crate::library::jdk;
use crate::text;

#[derive(Clone, Copy)]
pub enum Setting {
    Switch(bool),
    Number(usize),
}

/// Each option's name, its value, and the older flag that also sets it.
pub fn all(t: &Thread) -> Vec<(&'static str, Setting, Option<&'static str>)> {
    use Setting::{Number, Switch};
    let (runtime, settings) = (t.runtime(), &jdk().settings);
    let direct = settings.properties.iter().rfind(|(name, _)| name == "sun.nio.MaxDirectMemorySize");
    vec![
        ("UseCompressedOops", Switch(true), None),
        ("UseCompressedClassPointers", Switch(true), None),
        ("ObjectAlignmentInBytes", Number(8), None),
        ("CompactStrings", Switch(true), None),
        ("MaxHeapSize", Number(runtime.heap().usage().max), Some("-Xmx")),
        ("MaxDirectMemorySize", Number(direct.and_then(|(_, size)| size.parse().ok()).unwrap_or(0)), None),
        ("ThreadStackSize", Number(settings.stack_size.unwrap_or(DEFAULT_STACK) / 1024), Some("-Xss")),
        ("UseCompiler", Switch(runtime.compiler().is_some()), Some("-Xint")),
    ]
}

pub fn names(t: &Thread) -> JResult<Obj<'_>> {
    string::CLASS.array_of(t, all(t), |t, option| text::new_string(t, option.0))
}

#[repr(C)]
pub struct Description {
    name: JObject,
    value: u64,
    kind: i32,
    origin: i32,
    flags: u32,
    reserved: [usize; 2],
}

/// A global reference to the name of each option that has been asked for.
static NAMES: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

const BOOLEAN: i32 = 1;
const LONG: i32 = 3;
const BY_DEFAULT: i32 = 1;
const BY_FLAG: i32 = 2;
const EXTERNAL: u32 = 0b10;

fn was_given(name: &str, older: Option<&str>) -> bool {
    jdk().settings.arguments.iter().any(|flag| {
        let option = flag.strip_prefix("-XX:").map(|rest| rest.trim_start_matches(['+', '-']));
        option.is_some_and(|option| option.split('=').next() == Some(name))
            || older.is_some_and(|older| flag.starts_with(older))
    })
}

/// With no `names`, describes every option. The row of an unknown name stays zero. Returns how many are known.
pub fn describe(t: &Thread, names: Option<Obj>, rows: *mut Description, count: i32) -> JResult<i32> {
    let (options, mut known) = (all(t), 0);
    let names = names.map_or_else(|| self::names(t), Ok)?;
    for index in 0..names.length().min(count as usize) {
        let string = names.ref_element(t, index).ok_or_else(|| t.throw_null_pointer())?;
        let wanted = text::to_string(t, string);
        let Some(&(name, setting, older)) = options.iter().find(|option| option.0 == wanted) else {
            continue;
        };
        let (kind, value) = match setting {
            Setting::Switch(on) => (BOOLEAN, on.into()),
            Setting::Number(number) => (LONG, number as u64),
        };
        let origin = if was_given(name, older) { BY_FLAG } else { BY_DEFAULT };
        // This call's own handles end with it, and the library reads the names afterwards.
        let name = *NAMES.lock().entry(name).or_insert_with(|| Global::new(t, string).into_cell() as usize)
            as JObject;
        // SAFETY: the library passes `count` rows.
        unsafe {
            rows.add(index).write(Description {
                name,
                value,
                kind,
                origin,
                flags: EXTERNAL,
                reserved: [0; 2],
            })
        };
        known += 1;
    }
    Ok(known)
}

pub fn set(t: &Thread, name: Obj) -> JResult<()> {
    Err(t.throw_new(Exception::IllegalArgument, format!("{} cannot be changed", text::to_string(t, name))))
}

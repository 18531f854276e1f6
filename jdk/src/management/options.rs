//! The options of `HotSpotDiagnosticMXBean`.

#![expect(unsafe_code)]

use std::collections::BTreeMap;

use bromo_runtime::{Exception, Global, JResult, Obj, Thread, throw};
use parking_lot::Mutex;

use super::state::STATE;
use crate::bind::env::{self, JObject};
use crate::bind::known::string;
use crate::bind::text;
use crate::config::{OptionValue, Origin, VmOption, config};

/// The global handle of each text that the library has been given.
pub(crate) struct OptionStrings {
    cells: Mutex<BTreeMap<String, usize>>,
}

impl OptionStrings {
    pub const fn new() -> OptionStrings {
        OptionStrings { cells: Mutex::new(BTreeMap::new()) }
    }
}

pub fn count() -> usize {
    config().options().all().len()
}

pub fn names(t: &Thread) -> JResult<Obj<'_>> {
    string::CLASS.array_of(t, config().options().all(), |t, option| text::new_string(t, option.name))
}

/// `jmmVMGlobal`.
#[repr(C)]
pub struct Description {
    name: JObject,
    /// A `jvalue`.
    value: u64,
    kind: i32,
    origin: i32,
    flags: u32,
    reserved: [usize; 2],
}

const BOOLEAN: i32 = 1;
const STRING: i32 = 2;
const LONG: i32 = 3;
const DOUBLE: i32 = 4;
const WRITABLE: u32 = 0b01;
const EXTERNAL: u32 = 0b10;

/// A call's own handles end with it, and the library reads the strings afterwards. So each text gets a global one.
fn global_string(t: &Thread, text: &str) -> JResult<JObject> {
    let string = text::new_string(t, text)?;
    let global = || Global::new(t, string).into_cell() as usize;
    Ok(*STATE.option_strings.cells.lock().entry(text.into()).or_insert_with(global) as JObject)
}

impl Description {
    fn of(t: &Thread, option: &VmOption) -> JResult<Description> {
        let (kind, value) = match &option.value {
            &OptionValue::Switch(on) => (BOOLEAN, on.into()),
            &OptionValue::Number(number) => (LONG, number as u64),
            OptionValue::Real(real) => (DOUBLE, real.to_bits()),
            OptionValue::Text(text) => (STRING, global_string(t, text)? as u64),
        };
        let origin = match option.origin {
            Origin::Default => 1,
            Origin::CommandLine => 2,
            Origin::Management => 3,
            Origin::Environment => 4,
            Origin::File => 5,
            Origin::Ergonomic => 6,
            Origin::Attach => 7,
            Origin::Image => 99,
        };
        let flags = if option.is_writable { EXTERNAL | WRITABLE } else { EXTERNAL };
        Ok(Description { name: global_string(t, option.name)?, value, kind, origin, flags, reserved: [0; 2] })
    }
}

/// With no `names`, describes every option. The row of an unknown name stays zero. Returns how many are known.
pub fn describe(t: &Thread, names: Option<Obj>, rows: *mut Description, count: i32) -> JResult<i32> {
    let named = |names: Obj, index| {
        let name = names.ref_element(t, index).ok_or_else(|| throw::null_pointer(t))?;
        Ok(config().options().get(&text::to_string(t, name)))
    };
    let options: Vec<_> = match names {
        Some(names) => (0..names.length()).map(|index| named(names, index)).collect::<JResult<_>>()?,
        None => config().options().all().into_iter().map(Some).collect(),
    };
    let mut known = 0;
    for (index, option) in options.iter().take(count as usize).enumerate() {
        let Some(option) = option else { continue };
        let description = Description::of(t, option)?;
        // SAFETY: the library passes `count` rows.
        unsafe { rows.add(index).write(description) };
        known += 1;
    }
    Ok(known)
}

/// `bits` is a `jvalue` of the option's type.
pub fn set(t: &Thread, name: Obj, bits: i64) -> JResult<()> {
    let (options, name) = (config().options(), text::to_string(t, name));
    let refuse = |why| throw::new(t, Exception::IllegalArgument, why);
    let option = options.get(&name).ok_or_else(|| refuse(format!("there is no option {name}")))?;
    let value = match option.value {
        OptionValue::Switch(_) => OptionValue::Switch(bits as u8 != 0),
        OptionValue::Number(_) => OptionValue::Number(bits.into()),
        OptionValue::Real(_) => OptionValue::Real(f64::from_bits(bits as u64)),
        OptionValue::Text(_) => {
            // SAFETY: the library has asked for the option's type, and passes a reference to a string.
            let string = unsafe { env::resolve(t, bits as JObject) }.ok_or_else(|| throw::null_pointer(t))?;
            OptionValue::Text(text::to_string(t, string))
        }
    };
    options.set(&name, value, Origin::Management).map_err(refuse)
}

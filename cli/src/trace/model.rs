//! A recorded run. Its serialised form is the JSON that `docs/trace.md` describes, so fields may only be added.

use std::ops::{Index, IndexMut};

use serde::Serialize;

/// Declares [`Trace`]'s tables, each with the type of its indices.
macro_rules! tables {
    ($($table:ident: $row:ident by $id:ident,)*) => {
        #[derive(Default, Serialize)]
        pub struct Trace {
            pub program: String,
            pub limit: u32,
            /// Whether the program had more steps than that.
            pub truncated: bool,
            $(pub $table: Vec<$row>,)*
        }

        $(
            #[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
            pub struct $id(u32);

            impl $row {
                pub fn add_to(self, trace: &mut Trace) -> $id {
                    trace.$table.push(self);
                    $id(trace.$table.len() as u32 - 1)
                }
            }

            impl Index<$id> for Trace {
                type Output = $row;

                fn index(&self, id: $id) -> &$row {
                    &self.$table[id.0 as usize]
                }
            }

            impl IndexMut<$id> for Trace {
                fn index_mut(&mut self, id: $id) -> &mut $row {
                    &mut self.$table[id.0 as usize]
                }
            }
        )*
    };
}

tables! {
    sources: Source by SourceId,
    methods: Method by MethodId,
    threads: Thread by ThreadId,
    values: Value by ValueId,
    frames: Frame by FrameId,
    calls: Call by CallId,
    steps: Step by StepId,
}

#[derive(Serialize)]
pub struct Source {
    pub lines: Vec<String>,
}

#[derive(Serialize)]
pub struct Method {
    pub class: String,
    pub name: String,
    pub descriptor: String,
    /// With no packages: `Dog.bark(int)`.
    pub title: String,
    pub file: Option<String>,
    /// Only a traced method has one.
    pub body: Option<Body>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    pub source: Option<SourceId>,
    pub argument_slots: u16,
    pub max_locals: u16,
    pub max_stack: u16,
    pub code: Vec<Instruction>,
    pub variables: Vec<Variable>,
    pub handlers: Vec<Handler>,
}

impl Body {
    pub fn at(&self, pc: u16) -> &Instruction {
        &self.code[self.code.partition_point(|instruction| instruction.pc <= pc) - 1]
    }
}

#[derive(Serialize)]
pub struct Instruction {
    pub pc: u16,
    pub line: Option<u16>,
    pub op: String,
    pub operand: String,
    pub meaning: String,
    /// How many slots it takes from the operand stack.
    pub pops: u16,
    /// The local that it writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stores: Option<u16>,
    /// The symbolic reference of a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip)]
    pub returns: bool,
    /// Where it can lead without an exception.
    #[serde(skip)]
    pub successors: Vec<u32>,
}

#[derive(Serialize)]
pub struct Variable {
    pub slot: u16,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub start: u32,
    pub end: u32,
}

impl Variable {
    pub fn find(variables: &[Variable], slot: u16, pc: u32) -> Option<&Variable> {
        variables
            .iter()
            .find(|variable| variable.slot == slot && (variable.start..variable.end).contains(&pc))
    }
}

#[derive(Serialize)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// `None` catches everything.
    pub catches: Option<String>,
}

#[derive(Serialize)]
pub struct Thread {
    pub name: String,
}

#[derive(Serialize)]
pub struct Value {
    #[serde(rename = "type")]
    pub ty: String,
    pub text: String,
    /// The same for all references to one object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<u32>,
}

/// The type of the slot behind a `long` or a `double`.
pub const SECOND_HALF: &str = "second half";

/// `None` is a slot that holds nothing usable.
pub type Slots = Vec<Option<ValueId>>;

/// One activation of a traced method. Untraced ones that differ in nothing here share an entry.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Frame {
    pub thread: ThreadId,
    pub method: MethodId,
    /// How many traced frames there are up to this one.
    pub depth: u32,
    pub caller: Option<Caller>,
}

/// The next older frame, as it waits.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    pub frame: FrameId,
    pub pc: u16,
    pub line: Option<u16>,
    /// `None` if the VM or native code made the call, and gets the result.
    pub return_pc: Option<u16>,
    /// Of a traced caller.
    #[serde(flatten)]
    pub slots: Option<CallerSlots>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct CallerSlots {
    pub locals: Slots,
    pub stack: Slots,
    /// How many more slots the stack has, which are the callee's first locals.
    pub shared: u16,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub resolved: Option<MethodId>,
    pub linked_now: bool,
    pub receiver: Option<String>,
    /// `None` for a call that is bound directly.
    pub table: Option<Table>,
    pub target: MethodId,
}

#[derive(Serialize)]
pub struct Table {
    /// `vtable` or `itable`.
    pub kind: &'static str,
    pub interface: Option<String>,
    pub index: u32,
    pub length: u32,
    /// The entry and its neighbours.
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    pub index: u32,
    /// `None` where selection fails.
    pub method: Option<MethodId>,
}

/// A frame before an instruction runs, or as an exception pops it.
#[derive(Serialize)]
pub struct Step {
    pub frame: FrameId,
    pub pc: u16,
    /// `None` if they are as in the frame's previous step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locals: Option<Slots>,
    pub stack: Slots,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thrown: Option<Box<Thrown>>,
}

#[derive(Serialize)]
pub struct Thrown {
    /// The exception's class and message.
    pub text: String,
    /// The instruction that it came out of.
    pub pc: u16,
    /// The row of the method's handlers that takes it. With `None`, the frame is popped.
    pub handler: Option<usize>,
}

//! A finished profile. It goes to the command as JSON, and from there into the page.
//!
//! Weights are microseconds or bytes. Names are the program's own, so whoever shows them must escape them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Processor,
    Allocation,
}

/// The names of the tiers, in the order of [`Frame::tiers`].
pub const TIERS: [&str; 5] = ["interpreted", "baseline", "optimised", "inlined", "native"];

#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub measure: Measure,
    /// The main class, the jar, the module or the source file.
    pub program: String,
    pub seconds: f64,
    pub samples: u64,
    pub total: u64,
    /// What the figures leave out.
    pub remarks: Vec<String>,
    pub frames: Vec<Frame>,
    /// The tree of stacks, with a thread at each root. A parent comes before its children.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct FrameId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct NodeId(pub u32);

/// Its parent, its frame, a method's index in [`TIERS`], and the weight of the stacks that end in it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Node(pub Option<NodeId>, pub FrameId, pub Option<u8>, pub u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Method,
    Thread,
    /// That of the objects that were allocated.
    Class,
    /// It stands for the VM's work, or for frames that were left out.
    Marker,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Frame {
    pub kind: Kind,
    /// `HashMap.get`
    pub name: String,
    /// With its final dot.
    pub package: String,
    /// A method's result and parameters too, with their packages.
    pub signature: String,
    /// The weight of the samples whose newest method it is, and of all that have it.
    pub own: u64,
    pub total: u64,
    /// The weight of its own samples in each tier, or of all if it has few of its own.
    pub tiers: [u64; 5],
    pub notes: Vec<Note>,
    /// For a method of the class library, the nearest of the program's methods in its own samples. The heaviest come
    /// first, as in the next two.
    pub users: Vec<(FrameId, u64)>,
    pub allocates: Vec<(FrameId, u64)>,
    pub calls: Vec<Call>,
}

/// Something that the compilers have to say about a method.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    /// A word or two.
    pub label: String,
    pub text: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// The method that it names.
    pub target: String,
    /// `Main.java:12`
    pub place: String,
    pub weight: u64,
    /// What it has run in the samples, the heaviest first.
    pub callees: Vec<(FrameId, u64)>,
    /// Each class with its count.
    pub receivers: Vec<(String, u64)>,
    pub ways: Vec<Way>,
}

/// How some of a call's receivers get to their method.
#[derive(Clone, Serialize, Deserialize)]
pub struct Way {
    /// Which those are. It is empty if the call has only one way.
    pub subject: String,
    pub dispatch: String,
    pub is_inlined: bool,
    /// That it is inlined, or why not.
    pub inlining: String,
}

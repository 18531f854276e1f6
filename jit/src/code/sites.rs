//! The side tables of optimised code: what each return address stands for.

use bromo_runtime::Width;
use bromo_runtime::object::Shape;
use bromo_runtime::stack::{FrameMap, Position, Slot};

use crate::code::blob::CodeOffset;

/// Why optimised code is left for the interpreter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Trap {
    /// The instruction is about to throw, or needs the runtime for some other rare case.
    Rare,
    /// The same, for a null check that a fault may have made.
    Null,
    /// The instruction had never run.
    Unreached,
    /// A guess about a class or a value was wrong.
    Mispredicted,
    /// The call site with this identity hash has a new target. All sites are read by the same instruction.
    Retargeted(i32),
    /// A check has failed that was moved out of the loop which begins here.
    Hoisted(Predication),
    /// `-XX:DeoptStress` asks for it.
    Stress,
}

/// Which checks are made before a loop in place of in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Predication {
    /// Those that every turn makes.
    Certain,
    /// Also those that most turns make.
    Likely,
    /// Also those for the class of an object whose contents most turns read.
    Typed,
}

/// A shape that is compared and printed as its class.
#[derive(Clone, Copy)]
pub struct ShapeRef(pub &'static Shape);

impl std::ops::Deref for ShapeRef {
    type Target = &'static Shape;

    fn deref(&self) -> &&'static Shape {
        &self.0
    }
}

impl PartialEq for ShapeRef {
    fn eq(&self, other: &ShapeRef) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for ShapeRef {}

impl std::hash::Hash for ShapeRef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.word().hash(state);
    }
}

impl std::fmt::Debug for ShapeRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.class().fmt(f)
    }
}

/// What the runtime is asked for. All but the first two complete the site's instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Action {
    Exit(Trap),
    Poll,
    /// A call of Java code.
    Call,
    New(ShapeRef),
    /// Its operands are the lengths.
    NewArray(ShapeRef),
    Lock,
    Unlock,
    Throw,
    IdentityHash,
}

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Source {
    Slot(Slot),
    /// A register, which is saved at this distance from the frame's lowest slot.
    Saved(i32),
    /// Extended by its sign.
    Small(i32),
    /// An index among the large constants.
    Large(u32),
    /// The address of the cell that holds a reference.
    Cell(u32),
    /// An index among the site's virtual objects.
    Virtual(u32),
}

impl Source {
    pub fn slot(self, floor: Slot) -> Option<Slot> {
        match self {
            Source::Slot(slot) => Some(slot),
            Source::Saved(distance) => Some(Slot(floor.0 + distance)),
            _ => None,
        }
    }
}

/// An index among the lists of sources, which sites share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListIndex(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MapIndex(pub u32);

/// The slots of one frame, from local 0 on, or the operands of an action.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct List {
    pub sources: Box<[Source]>,
    /// The slots of the frame's caller, if it is inlined.
    pub next: Option<ListIndex>,
}

/// An object that escape analysis has replaced by its fields. Deoptimisation makes it.
pub struct VirtualObject {
    pub shape: ShapeRef,
    pub length: Option<u32>,
    /// The offset of each field that is not zero.
    pub fields: Box<[(i32, Width, Source)]>,
    /// One bit for each entry into its monitor, at the number of entries that the optimised frame had open before.
    pub locks: u32,
}

pub struct Site {
    pub position: Position,
    pub action: Action,
    pub operands: Option<ListIndex>,
    pub slots: ListIndex,
    pub map: MapIndex,
    pub virtuals: Box<[VirtualObject]>,
}

pub struct Sites {
    /// The frame's lowest slot.
    pub floor: Slot,
    /// The return address of each site, ascending.
    pub offsets: Box<[CodeOffset]>,
    pub sites: Box<[Site]>,
    pub lists: Box<[List]>,
    pub maps: Box<[FrameMap]>,
    pub large: Box<[u64]>,
    /// Each instruction that may fault on null, ascending, and where the code goes on then.
    pub faults: Box<[(CodeOffset, CodeOffset)]>,
}

impl Sites {
    #[inline]
    pub fn at(&self, offset: CodeOffset) -> &Site {
        &self.sites[self.offsets.binary_search(&offset).expect("every call is listed")]
    }

    pub fn map_of(&self, site: &Site) -> &FrameMap {
        &self.maps[site.map.0 as usize]
    }

    pub fn list(&self, index: ListIndex) -> &List {
        &self.lists[index.0 as usize]
    }
}

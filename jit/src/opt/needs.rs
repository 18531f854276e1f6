//! The preconditions of nodes: what must hold for each to be safe. This is the one list of such conditions.
//!
//! A node's needs follow from its operation and its arguments, so no pass can lose them. They are proved when the
//! node is built and whenever it is moved, and `-XX:+VerifyAssumptions` tests them as the code runs.

use bromo_runtime::Width;
use bromo_runtime::object::Layout;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use smallvec::{SmallVec, smallvec};

use super::ir::{Graph, Value};
use super::op::{Access, Alias, Int, Kind, Lanes, Metadata, Null, Op, Test, VECTOR_BYTES};
use super::stamp::is_interface;
use crate::code::sites::ShapeRef;

#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// For a reference, a divisor or the target of a call.
    NonZero(Value),
    NotNegative(Value),
    /// The array has an element at the index plus the distance.
    Inside {
        array: Value,
        index: Option<Value>,
        distance: i32,
    },
    Instance(Value, ShapeRef),
    Array(Value),
    /// For an array, or its shape.
    Elements(Value, Width),
    Mirror(Value),
    /// No test can show it, as with an address for `Unsafe`. The node has to stay where it is.
    Unstated,
}

/// Each may count on those before it.
pub type Needs = SmallVec<[Need; 5]>;

/// Why a node's needs are met where it is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Proof {
    /// By the guards, branches and stamps that dominate it.
    Derived,
    /// Likewise, but that the bytecode's types vouch for the classes.
    Verified,
    /// It runs only where a node of the graph before did, and touches what that touched.
    Inherited,
}

/// Makes the tests that show a need.
pub trait Checker {
    fn graph(&self) -> &Graph;
    fn constant(&mut self, kind: Kind, bits: i64) -> Value;
    /// A pure node that gives a `Word`.
    fn word(&mut self, op: Op, args: &[Value]) -> Value;
    /// Says whether the test has this result from here on.
    fn require(&mut self, test: Test, args: &[Value], expected: bool) -> bool;
}

pub fn of(graph: &Graph, op: Op, args: &[Value]) -> Needs {
    use Need::*;
    let array = |pointer: Value| graph[pointer].args[0];
    match (op, args) {
        (Op::Load(access), &[object]) | (Op::Store(access), &[object, _]) => of_access(access, object, None),
        (Op::Load(access), &[pointer, index]) | (Op::Store(access), &[pointer, index, _]) => {
            of_access(access, array(pointer), Some(index))
        }
        (Op::Lanes(Lanes::Load(access) | Lanes::Store(access), lane), &[pointer, index, ..]) => {
            let mut needs = of_access(access, array(pointer), Some(index));
            let last = distance(access) + (VECTOR_BYTES >> lane.shift()) as i32 - 1;
            needs.push(Inside { array: array(pointer), index: Some(index), distance: last });
            needs
        }
        (Op::Length, &[array]) => smallvec![NonZero(array), Array(array)],
        (Op::Metadata(Metadata::ShapeOfMirror), &[mirror]) => smallvec![NonZero(mirror), Mirror(mirror)],
        (Op::Metadata(Metadata::Component), &[shape]) => smallvec![Elements(shape, Width::Reference)],
        (Op::ShapeOf | Op::Lock | Op::Unlock | Op::IdentityHash | Op::Throw, &[object]) => {
            smallvec![NonZero(object)]
        }
        (Op::Int(Int::Div | Int::Rem), &[_, divisor]) => smallvec![NonZero(divisor)],
        (Op::NewArray(_), lengths) => lengths.iter().copied().map(NotNegative).collect(),
        (Op::Call(None), &[.., target]) => smallvec![NonZero(target)],
        (Op::Call(Some(callee)), &[receiver, ..]) if !callee.0.flags().is_static() => {
            let holder = ShapeRef(callee.0.class().shape());
            let mut needs: Needs = smallvec![NonZero(receiver)];
            if !is_interface(&holder) {
                needs.push(Instance(receiver, holder));
            }
            needs
        }
        (Op::Metadata(Metadata::Virtual(_) | Metadata::Interface(..)) | Op::Selection, _) => {
            smallvec![Unstated]
        }
        (
            Op::RawLoad(..)
            | Op::RawLoadWeak(_)
            | Op::RawStore(..)
            | Op::CompareAndExchange(_)
            | Op::GetAndAdd(_),
            _,
        ) => {
            smallvec![Unstated]
        }
        _ => Needs::new(),
    }
}

pub fn of_access(access: Access, object: Value, index: Option<Value>) -> Needs {
    use Need::*;
    match access.alias {
        // The object is the class's own mirror, a constant.
        Alias::Static(..) => Needs::new(),
        Alias::Field(holder, _) => smallvec![NonZero(object), Instance(object, holder)],
        Alias::Element(_) => {
            let mut needs: Needs = smallvec![NonZero(object), Array(object)];
            if distance(access) != 0 {
                // An access takes its index as unsigned, and adds the distance after that.
                needs.extend(index.map(NotNegative));
            }
            needs.push(Inside { array: object, index, distance: distance(access) });
            needs.push(Elements(object, access.width));
            needs
        }
    }
}

/// How many elements an access's offset skips.
fn distance(access: Access) -> i32 {
    (access.offset - ELEMENTS_OFFSET as i32) >> access.width.shift()
}

impl Need {
    pub fn is_about_class(self) -> bool {
        matches!(self, Need::Instance(..) | Need::Array(_) | Need::Elements(..) | Need::Mirror(_))
    }

    /// Says whether it holds from here on.
    pub fn check(self, checker: &mut impl Checker) -> bool {
        match self {
            Need::NonZero(value) => {
                let zero = checker.constant(checker.graph()[value].kind, 0);
                checker.require(Test::Equal, &[value, zero], false)
            }
            Need::NotNegative(value) => {
                let zero = checker.constant(Kind::Word, 0);
                checker.require(Test::Less, &[value, zero], false)
            }
            Need::Inside { array, index, distance } => {
                let mut place = checker.constant(Kind::Word, distance.into());
                if let Some(index) = index {
                    place = checker.word(Op::Int(Int::Add), &[index, place]);
                }
                let length = checker.word(Op::Length, &[array]);
                checker.require(Test::Below, &[place, length], true)
            }
            Need::Instance(object, shape) => {
                checker.require(Test::Is { shape, exact: false, null: Null::Absent }, &[object], true)
            }
            Need::Array(object) => {
                let layout = metadata(checker, Metadata::Layout, object);
                let least = checker.constant(Kind::Word, Layout::Primitives as i64);
                checker.require(Test::Less, &[layout, least], false)
            }
            Need::Elements(of, Width::Reference) => {
                has(checker, Metadata::Layout, of, Layout::References as u8)
            }
            Need::Elements(of, width) => {
                has(checker, Metadata::Layout, of, Layout::Primitives as u8)
                    && has(checker, Metadata::ElementShift, of, width.shift())
            }
            Need::Mirror(object) => has(checker, Metadata::Layout, object, Layout::Mirror as u8),
            Need::Unstated => false,
        }
    }
}

/// `of` is an object or a shape.
fn metadata(checker: &mut impl Checker, metadata: Metadata, of: Value) -> Value {
    let shape = if checker.graph()[of].kind == Kind::Ref { checker.word(Op::ShapeOf, &[of]) } else { of };
    checker.word(Op::Metadata(metadata), &[shape])
}

fn has(checker: &mut impl Checker, part: Metadata, of: Value, wanted: u8) -> bool {
    let args = [metadata(checker, part, of), checker.constant(Kind::Word, wanted.into())];
    checker.require(Test::Equal, &args, true)
}

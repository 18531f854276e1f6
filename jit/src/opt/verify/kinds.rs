//! The kinds that each operation takes and gives.

use bromo_runtime::Width;
use smallvec::SmallVec;

use super::{Verdict, require};
use crate::opt::ir::{Graph, Node};
use crate::opt::op::{Access, Alias, Float, Kind, Lanes, Metadata, Op, Test, Unary};
use crate::opt::stamp::Stamp;
use Kind::{Pointer, Ref, Vector, Void, Wide, Word};

pub fn check(graph: &Graph, node: &Node) -> Verdict {
    let args: SmallVec<[Kind; 4]> = node.args.iter().map(|&arg| graph[arg].kind).collect();
    require!(fits(node.op, &args, node.kind), "it takes {args:?} and gives {:?}", node.kind);
    let stamp = node.stamp;
    require!(stamp.low <= stamp.high && stamp.is_within(Stamp::any(node.kind)), "it has {stamp:?}");
    require!(stamp.shape.is_none() || node.kind == Ref, "it has a class, and is no reference");
    if let Op::Load(Access { alias: Alias::Static(..), .. })
    | Op::Store(Access { alias: Alias::Static(..), .. }) = node.op
    {
        require!(matches!(graph[node.args[0]].op, Op::Object(_)), "its mirror is no constant");
    }
    Ok(())
}

pub fn is_in_slot(kind: Kind) -> bool {
    matches!(kind, Word | Wide | Ref)
}

fn is_number(kind: Kind) -> bool {
    matches!(kind, Word | Wide)
}

fn is_place(access: Access, place: &[Kind]) -> bool {
    place == [Ref] || place == [Pointer, Word] && matches!(access.alias, Alias::Element(_))
}

fn fits(op: Op, args: &[Kind], kind: Kind) -> bool {
    let is = |takes: &[Kind], gives: Kind| args == takes && kind == gives;
    let all_are = |wanted: Kind| args.iter().all(|&arg| arg == wanted);
    match op {
        Op::Const(_) | Op::Param(_) => args.is_empty() && is_in_slot(kind),
        Op::Object(_) | Op::Virtual | Op::CurrentThread | Op::New(_) => is(&[], Ref),
        Op::Phi => all_are(kind) && (is_in_slot(kind) || kind == Vector),
        Op::Int(op) => is_number(kind) && is(&[kind, if op.is_shift() { Word } else { kind }], kind),
        Op::Unary(Unary::Neg | Unary::ReverseBytes) => is_number(kind) && is(&[kind], kind),
        Op::Unary(Unary::Narrow(_)) => is(&[Word], Word),
        Op::Unary(Unary::Widen | Unary::WidenUnsigned) => is(&[Word], Wide),
        Op::Unary(Unary::Truncate) => is(&[Wide], Word),
        Op::Unary(_) => is(&[Word], Word) || is(&[Wide], Word),
        Op::Float(Float::Resize) => is(&[Word], Wide) || is(&[Wide], Word),
        Op::Float(Float::FromInt | Float::ToInt) => is_number(kind) && (args == [Word] || args == [Wide]),
        Op::Float(op) => is_number(kind) && all_are(kind) && args.len() == arity(op),
        Op::Compare => is(&[Wide, Wide], Word),
        Op::FloatCompare(_) => is(&[Word, Word], Word) || is(&[Wide, Wide], Word),
        Op::Test(Test::Is { .. }) => is(&[Ref], Kind::Test),
        Op::Test(Test::Subtype) => is(&[Word, Word], Kind::Test),
        Op::Test(Test::Equal) if args == [Ref, Ref] => kind == Kind::Test,
        Op::Test(_) => is(&[Word, Word], Kind::Test) || is(&[Wide, Wide], Kind::Test),
        Op::Select => is_in_slot(kind) && is(&[Kind::Test, kind, kind], kind),
        Op::Lanes(op, lane) => fits_lanes(op, lane, args, kind),
        Op::Pointer => is(&[Ref], Pointer),
        Op::Length | Op::ShapeOf | Op::IdentityHash | Op::Metadata(Metadata::ShapeOfMirror) => {
            is(&[Ref], Word)
        }
        Op::Metadata(Metadata::Mirror) => is(&[Word], Ref),
        Op::Metadata(Metadata::Virtual(_) | Metadata::Interface(..)) => is(&[Word], Wide),
        Op::Metadata(_) => is(&[Word], Word),
        Op::Selection => is(&[Word, Wide], Wide),
        Op::Load(access) => is_place(access, args) && kind == Kind::of(access.width),
        Op::Store(access) => args.split_last().is_some_and(|(&value, place)| {
            is_place(access, place) && value == Kind::of(access.width) && kind == Void
        }),
        Op::RawLoadWeak(_) => is(&[Ref, Wide], Ref),
        Op::RawLoad(width, _) => is(&[Ref, Wide], Kind::of(width)),
        Op::RawStore(width, _) => is(&[Ref, Wide, Kind::of(width)], Void),
        Op::CompareAndExchange(width) => kind == Kind::of(width) && is(&[Ref, Wide, kind, kind], kind),
        Op::GetAndAdd(width) => kind == Kind::of(width) && is(&[Ref, Wide, kind], kind),
        Op::NewArray(_) => !args.is_empty() && all_are(Word) && kind == Ref,
        Op::Lock | Op::Unlock | Op::Throw => is(&[Ref], Void),
        Op::Call(callee) => {
            let is_complete = match callee {
                Some(callee) => {
                    args.iter().map(|arg| arg.slots()).sum::<usize>() == callee.0.argument_slots().into()
                }
                None => args.last() == Some(&Wide),
            };
            is_complete && args.iter().copied().all(is_in_slot) && (is_in_slot(kind) || kind == Void)
        }
        Op::Guard(..) | Op::Assert(_) | Op::If => is(&[Kind::Test], Void),
        Op::Consume => args.len() == 1 && is_in_slot(args[0]) && kind == Void,
        Op::Switch(_) => is(&[Word], Void),
        Op::Return => args.len() <= 1 && args.iter().copied().all(is_in_slot) && kind == Void,
        Op::EndVectors | Op::OrderingFence | Op::FullFence | Op::Poll | Op::Stress | Op::LoopEntry => {
            is(&[], Void)
        }
        Op::Goto | Op::Exit(_) => is(&[], Void),
    }
}

fn arity(op: Float) -> usize {
    match op {
        Float::MultiplyAdd => 3,
        Float::Add | Float::Sub | Float::Mul | Float::Div | Float::Rem => 2,
        _ => 1,
    }
}

fn fits_lanes(op: Lanes, lane: Width, args: &[Kind], kind: Kind) -> bool {
    let is = |takes: &[Kind], gives: Kind| args == takes && kind == gives;
    match op {
        Lanes::Broadcast => is(&[Kind::of(lane)], Vector),
        Lanes::Int(op) => is(&[Vector, if op.is_shift() { Word } else { Vector }], Vector),
        Lanes::Float(op) => is(&[Vector; 3][..arity(op)], Vector),
        Lanes::Reduce(_) => is(&[Vector], Kind::of(lane)),
        Lanes::Load(access) => access.width.shift() <= lane.shift() && is(&[Pointer, Word], Vector),
        Lanes::Store(access) => access.width.shift() == lane.shift() && is(&[Pointer, Word, Vector], Void),
    }
}

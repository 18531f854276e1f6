//! From decoded instructions and their profiles to a graph, with callees inlined on the way.
//!
//! The builder interprets a method abstractly: each slot holds a value of the graph, and the basic blocks are visited
//! once, in [an order](flow) in which all forward edges into one are known before it. A callee is inlined by visiting
//! its blocks in the middle of the caller's.
//!
//! Only the common case of an instruction is compiled. Whatever would throw, has never run, or goes against the profile
//! becomes a guard, which deoptimises to the state before that instruction. So each guard of an instruction must come
//! before the instruction's first effect. What no guard checks is listed in the [`Dependencies`].

mod calls;
mod control;
pub mod exceptions;
mod flow;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod objects;
pub mod slots;
mod types;
mod unsafe_access;
mod variables;

use std::rc::Rc;

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::decisions::Refusal;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use bromo_runtime::{ClassRef, MethodRef, Thread};
use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::ir::{Graph, StateId, Value};
use super::needs::Proof;
use super::op::{Access, Alias, Kind, Op};
use super::reduce::{Condition, Reducer};
use super::stamp::Stamp;
use crate::code::decisions::Decision;
use crate::code::hierarchy::Assumption;
use crate::code::places::Scopes;
use crate::code::profile::Types;
use crate::code::sites::Trap;
use crate::code::unit::CAUTIOUS_AFTER;
use crate::code::unit::Unit;
use crate::opt::Context;
use flow::Flow;
use frame::{Body, Frame};

/// Larger methods stay in the baseline tier: the liveness of slots and the frame states grow as the product of the two.
const MAX_INSTRUCTIONS: usize = 12_000;
const MAX_SLOTS: usize = 1024;

/// The code has to be discarded if any of these methods is redefined, or a new class breaks an assumption.
#[derive(Default)]
pub struct Dependencies {
    pub bodies: Vec<&'static Code>,
    /// The methods that an intrinsic stands in for.
    pub replaced: Vec<MethodRef>,
    pub assumptions: Vec<Assumption>,
    /// It also has to be discarded if exceptions are to be reported.
    pub throws_silently: bool,
    /// What the points of the nodes mean.
    pub scopes: Scopes,
}

struct Builder<'c, 't> {
    context: Context,
    r: Reducer<'c, 't>,
    /// The method that is compiled, and then those that are being inlined.
    frames: Vec<Frame>,
    bodies: FxHashMap<Address, Option<Rc<Body>>>,
    fields: FxHashMap<Alias, Access>,
    dependencies: Dependencies,
    decisions: Vec<Decision>,
    /// How many instructions have been inlined.
    inlined: usize,
    /// How often the code would have been entered so far.
    entries: f32,
    /// The method has deoptimised so often that branches which have never been taken are compiled too.
    compiles_all_branches: bool,
    /// The identity hash of a call site, for each time that its new target has cost the method its code.
    retargeted: Vec<i32>,
    refusal: Option<Refusal>,
}

pub fn build<'t>(
    context: Context,
    t: &'t Thread,
    constants: &mut Constants<'t>,
    unit: &'static Unit,
    entry: InsnIndex,
) -> Result<(Graph, Dependencies, Vec<Decision>), Refusal> {
    let code = unit.code;
    if code.insns().len() > MAX_INSTRUCTIONS {
        return Err(Refusal::TooLarge);
    }
    if slots::slot_count(code) > MAX_SLOTS {
        return Err(Refusal::TooManySlots);
    }
    let history = unit.history.lock();
    let mut builder = Builder {
        context,
        r: Reducer::new(t, constants, context.options.verify),
        frames: Vec::new(),
        bodies: FxHashMap::default(),
        fields: FxHashMap::default(),
        dependencies: Dependencies { bodies: vec![code], ..Dependencies::default() },
        decisions: Vec::new(),
        inlined: 0,
        entries: 1.0,
        compiles_all_branches: history.failures >= CAUTIOUS_AFTER,
        retargeted: history.retargeted.clone(),
        refusal: None,
    };
    drop(history);
    builder.r.given = Some(Proof::Verified);
    let body = builder.body(code).ok_or(Refusal::Irreducible)?;
    if body.awaits_initialization() {
        return Err(Refusal::Initializing);
    }
    let frame = if entry == InsnIndex::ENTER {
        builder.entries = body.profile.map_or(1, |profile| profile.counter(entry).count.get().max(1)) as f32;
        builder.entry_frame(body)
    } else {
        builder.osr_frame(body, entry).ok_or(Refusal::Irreducible)?
    };
    builder.translate(frame);
    match builder.refusal {
        Some(refusal) => Err(refusal),
        None => Ok((builder.r.graph, builder.dependencies, builder.decisions)),
    }
}

impl Builder<'_, '_> {
    /// For a class that the method's own does not keep loaded. The code then lasts no longer than that class.
    fn depend_on_class(&mut self, class: ClassRef) {
        if let Some(keeper) = class.keeper(self.r.t) {
            self.r.constants.intern(self.r.t, keeper);
        }
    }

    /// The type profile of the current instruction. Any node may name these classes, so they stay loaded while it is compiled.
    fn types_seen(&self) -> Types {
        let types = self.frame().body.profile.map(|profile| profile.types(self.index())).unwrap_or_default();
        for (shape, _) in &types.rows {
            let _handle = shape.class().keeper(self.r.t);
        }
        types
    }

    fn body(&mut self, code: &'static Code) -> Option<Rc<Body>> {
        self.depend_on_class(code.method().class());
        self.bodies.entry(Address::of(code)).or_insert_with(|| Body::of(code).map(Rc::new)).clone()
    }

    fn parameter(&mut self, frame: &mut Frame, number: usize, kind: Kind, stamp: Stamp) {
        let slot = Slot::numbered(number as u32, frame.body.code.arguments());
        frame.slots[number] = self.r.append(Op::Param(slot), kind, &[], None, stamp);
    }

    fn receiver_stamp(method: MethodRef) -> Stamp {
        Stamp::declared(types::trusted(method.class())).non_null()
    }

    fn entry_frame(&mut self, body: Rc<Body>) -> Frame {
        let method = body.code.method();
        let mut frame = Frame::new(body.clone(), body.flow.clone(), None);
        if !method.flags().is_static() {
            self.parameter(&mut frame, 0, Kind::Ref, Builder::receiver_stamp(method));
        }
        for (number, declared) in slots::parameters(method) {
            // Bytecode may pass any `int` for a smaller type.
            let kind = slots::kind_of(declared);
            let stamp =
                if kind == Kind::Ref { self.declared(method.class(), declared) } else { Stamp::any(kind) };
            self.parameter(&mut frame, number, kind, stamp);
        }
        frame
    }

    /// The first frame of code for on-stack replacement, whose parameters are the live slots of a baseline frame.
    fn osr_frame(&mut self, body: Rc<Body>, entry: InsnIndex) -> Option<Frame> {
        let code = body.code;
        let flow = Flow::of(code, body.profile, &body.traps, entry)?;
        let kinds = slots::kinds_at(code, entry)?;
        let mut frame = Frame::new(body.clone(), Rc::new(flow), None);
        for number in body.live().before(entry).iter().filter(|&number| kinds[number] != Kind::Void) {
            let is_receiver = number == 0 && code.receiver().is_some();
            let stamp =
                if is_receiver { Builder::receiver_stamp(code.method()) } else { Stamp::any(kinds[number]) };
            self.parameter(&mut frame, number, kinds[number], stamp);
        }
        Some(frame)
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("a method is being translated")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a method is being translated")
    }

    fn code(&self) -> &'static Code {
        self.frame().body.code
    }

    fn index(&self) -> InsnIndex {
        self.frame().index
    }

    fn refuse(&mut self, why: Refusal) {
        self.refusal.get_or_insert(why);
        self.r.suspend();
    }

    fn get(&mut self, slot: Slot) -> Value {
        let frame = self.frame();
        frame.slots[frame.number(slot)].some().unwrap_or_else(|| {
            self.refuse(Refusal::IllTypedSlot);
            self.r.word(0)
        })
    }

    fn set(&mut self, value: Value) {
        self.frame_mut().set(value);
    }

    /// Unless the condition holds, the code deoptimises and the interpreter executes the current instruction.
    fn check(&mut self, condition: Condition, trap: Trap) {
        let frame = self.frames.last_mut().expect("a method is being translated");
        self.r.guard(condition, trap, |r| frame.state_before(&mut r.graph));
    }

    /// Whether no speculation has failed at the current instruction.
    fn may_speculate(&self) -> bool {
        !self.frame().body.traps.has(self.index(), Trap::Mispredicted)
    }

    fn non_zero(&mut self, value: Value) -> Value {
        let is_zero = self.r.is_zero(value);
        self.check(!is_zero, Trap::Rare);
        value
    }

    fn state_before(&mut self) -> Option<StateId> {
        Some(self.frames.last_mut()?.state_before(&mut self.r.graph))
    }

    fn state_across(&mut self) -> Option<StateId> {
        Some(self.frames.last()?.state_across(&mut self.r.graph))
    }
}

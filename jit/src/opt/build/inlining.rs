//! Which calls are inlined. Sizes count the decoded instructions that have run.
//!
//! Each call is decided as it is met: the larger the callee, the hotter the site must be and the smaller the graph so
//! far. Only two limits are needed for the code to be right: a native method or one that must keep its frame is never
//! inlined, and the frames that deoptimisation rebuilds must fit on the stack.

use std::rc::Rc;

use bromo_runtime::code::{Code, InsnIndex, Op as Insn};
use bromo_runtime::decisions::Hindrance;
use bromo_runtime::stack::{OVERHANG, Slot};
use bromo_runtime::{Inlining, MethodRef};

use super::Builder;
use super::frame::{Body, Frame};
use super::slots::slot_count;
use crate::code::unit::Unit;
use crate::opt::ir::Value;
use crate::opt::op::Op;

/// No larger than the call.
const TINY: usize = 8;
/// The call is still a good part of its cost.
const SMALL: usize = 24;
/// Beyond this the call hardly counts.
const LARGE: usize = 130;
/// A larger method is not even analysed, however little of it has run.
const MAX_CALLEE_INSTRUCTIONS: usize = 8 * LARGE;

/// The share of the compile threshold that a site must have run for, to get a tiny callee, a small one and a large one.
const TEPID: f32 = WARM / 10.0;
const WARM: f32 = 0.005;
const HOT: f32 = 0.08;
/// A method that has come to this many bytes when optimised alone is called instead: its own callees make it large.
const LARGE_CODE: usize = 3000;
/// The same method is up to a tenth larger when it keeps its variables for a debugger, and should still be inlined.
const LARGE_DEBUGGABLE_CODE: usize = LARGE_CODE + LARGE_CODE / 10;

/// The nodes that a graph may have before it gets no more large callees, small ones, and any at all.
/// They bound the time of a compilation, and keep room for the callees that gain most.
const MAX_NODES_FOR_LARGE: usize = 2500;
const MAX_NODES_FOR_SMALL: usize = 5000;
const MAX_NODES: usize = 12_000;
/// The instructions of all inlined bodies together. Those that fold to nothing add no node, but take time and memory.
const MAX_INLINED: usize = 100_000;

/// Every frame state grows with the depth. Adapters do not count, and tiny callees may go deeper.
const MAX_DEPTH: usize = 14;
const MAX_TINY_DEPTH: usize = 20;
/// How often a method may be among the frames already. Method handles pass through the same adapters many times.
const MAX_RECURSION: usize = 1;
const MAX_FORCED_RECURSION: usize = 7;
/// Those between a frame's arguments and its other locals.
const HEADER_SLOTS: usize = 4;
/// For all the interpreter's frames that one optimised frame stands for. They must fit below the stack's limit.
const MAX_SLOTS: usize = OVERHANG / Slot::SIZE as usize;

fn require(holds: bool, otherwise: Hindrance) -> Result<(), Hindrance> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Builder<'_, '_> {
    /// How often the current call has run, if it runs with this probability, as a share of the threshold.
    fn heat(&self, share: f32) -> f32 {
        self.r.frequency() * share * self.entries / self.context.options.threshold.max(1) as f32
    }

    fn inlinable(&mut self, method: MethodRef) -> Result<Rc<Body>, Hindrance> {
        let traits = method.traits();
        let is_native = |code: &Code| code.insns().iter().any(|insn| insn.op() == Insn::Native);
        let code = match (self.context.options.commands.inlining(method), method.decoded()) {
            _ if traits.library_intrinsic.is_some() => Err(Hindrance::LibraryIntrinsic),
            (_, None) if method.flags().is_native() => Err(Hindrance::Native),
            (Inlining::Never | Inlining::KeepsFrame, _) if method.is_observed() => Err(Hindrance::Observed),
            (own @ (Inlining::Never | Inlining::KeepsFrame), _) if own == traits.inlining => {
                Err(Hindrance::Marked)
            }
            (Inlining::Never | Inlining::KeepsFrame, _) => Err(Hindrance::Forbidden),
            (_, None) => Err(Hindrance::NeverRan),
            _ if method.class().owner().is_dead() => Err(Hindrance::Unloading),
            (_, Some(code)) if code.insns().len() > MAX_CALLEE_INSTRUCTIONS => Err(Hindrance::TooLarge),
            (_, Some(code)) if is_native(code) => Err(Hindrance::Native),
            (_, Some(code)) => Ok(code),
        }?;
        let has_room = self.r.graph.nodes.len() < MAX_NODES && self.inlined < MAX_INLINED;
        require(has_room, Hindrance::CallerTooLarge)?;
        let frames = self.frames.iter().map(|frame| frame.body.code).chain([code]);
        let slots: usize = frames.map(|code| slot_count(code) + HEADER_SLOTS).sum();
        require(slots <= MAX_SLOTS, Hindrance::TooManySlots)?;
        let body = self.body(code).ok_or(Hindrance::Irreducible)?;
        require(!body.awaits_initialization(), Hindrance::Initializing)?;
        Ok(body)
    }

    /// Whether a call that takes this share of the site's would be inlined.
    pub(super) fn likely_inlined(&mut self, method: MethodRef, share: f32) -> Result<(), Hindrance> {
        if method.traits().intrinsic.is_some() {
            return Ok(());
        }
        let body = self.inlinable(method)?;
        self.profitable(&body, share, false)
    }

    pub(super) fn worth_inlining(
        &mut self,
        method: MethodRef,
        args: &[Value],
    ) -> Result<Rc<Body>, Hindrance> {
        // The callee may be all that makes a new object escape, or keeps a lambda from being inlined.
        let is_fresh = |&arg: &Value| matches!(self.r.graph[arg].op, Op::New(_));
        let has_fresh_argument = args.iter().any(is_fresh);
        let body = self.inlinable(method)?;
        self.profitable(&body, 1.0, has_fresh_argument)?;
        Ok(body)
    }

    fn profitable(&self, body: &Body, share: f32, has_fresh_argument: bool) -> Result<(), Hindrance> {
        let method = body.code.method();
        let size = body.flow.live_size;
        let nodes = self.r.graph.nodes.len();
        let is_adapter =
            |method: MethodRef| method.traits().inlining == Inlining::Always || method.traits().hidden;
        let recursion = self.frames.iter().filter(|frame| frame.body.code.method() == method).count();
        let depth = self.frames.iter().filter(|frame| !is_adapter(frame.body.code.method())).count();
        let heat = self.heat(share);
        if self.context.options.commands.inlining(method) == Inlining::Always {
            require(recursion <= MAX_FORCED_RECURSION, Hindrance::Recursive)?;
            return require(heat >= TEPID || size <= SMALL, Hindrance::Infrequent);
        }
        require(recursion <= MAX_RECURSION, Hindrance::Recursive)?;
        require(size <= LARGE, Hindrance::TooLarge)?;
        require(depth <= if size <= TINY { MAX_TINY_DEPTH } else { MAX_DEPTH }, Hindrance::TooDeep)?;
        if size <= TINY && !body.flow.has_loops() {
            return require(heat >= TEPID || has_fresh_argument || size <= TINY / 2, Hindrance::Infrequent);
        }
        let (least_heat, max_nodes) =
            if size <= SMALL { (WARM, MAX_NODES_FOR_SMALL) } else { (HOT, MAX_NODES_FOR_LARGE) };
        require(heat >= least_heat, Hindrance::Infrequent)?;
        require(nodes < max_nodes, Hindrance::CallerTooLarge)?;
        require(size <= SMALL || body.profile.is_some(), Hindrance::NoProfile)?;
        let alone = Unit::of(body.code)
            .and_then(|unit| unit.history.lock().optimized_at(InsnIndex::ENTER).map(|blob| blob.size));
        let large = if body.code.is_debuggable() { LARGE_DEBUGGABLE_CODE } else { LARGE_CODE };
        let largest = if has_fresh_argument { 2 * large } else { large };
        require(alone.is_none_or(|bytes| bytes <= largest), Hindrance::LargeCode)
    }

    pub(super) fn inline(&mut self, body: Rc<Body>, args: &[Value]) {
        if !self.dependencies.bodies.iter().any(|&code| std::ptr::eq(code, body.code)) {
            self.dependencies.bodies.push(body.code);
        }
        self.inlined += body.code.insns().len();
        let method = body.code.method();
        if !method.flags().is_static() {
            self.r.learn(args[0], Builder::receiver_stamp(method));
        }
        let mut frame = Frame::new(Rc::clone(&body), Rc::clone(&body.flow), self.state_across());
        let mut number = 0;
        for &arg in args {
            frame.slots[number] = arg;
            number += self.r.kind(arg).slots();
        }
        for (path, result) in self.translate(frame) {
            self.r.resume(Some(path));
            self.finish_call(result);
        }
    }
}

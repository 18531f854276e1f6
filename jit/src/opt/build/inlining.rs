//! Which calls are inlined. Sizes count the decoded instructions that have run.

use std::rc::Rc;

use bromo_runtime::code::InsnIndex;
use bromo_runtime::stack::{OVERHANG, Slot};
use bromo_runtime::{Inlining, MethodRef};

use super::Builder;
use super::frame::{Body, Frame};
use super::slots::slot_count;
use crate::opt::ir::Value;
use crate::opt::op::Op;
use crate::tiering::unit::Unit;

/// No larger than the call.
const TINY: usize = 8;
const SMALL: usize = 24;
const LARGE: usize = 130;
/// The share of the threshold that a site must have run for, to get a small callee and a large one.
const WARM: f32 = 0.005;
const HOT: f32 = 0.08;
/// A method that has come to this many bytes when optimised alone is called instead.
const LARGE_CODE: usize = 3000;

/// The nodes that a graph may have before it gets no more large callees, small ones, and any at all.
const NODES: [usize; 3] = [2500, 5000, 12_000];
/// The instructions of all inlined bodies together. Those that fold to nothing add no node, but take time and memory.
const MOST_INLINED: usize = 100_000;
const DEPTH: usize = 14;
/// For all the interpreter's frames that one optimised frame stands for. They must fit below the stack's limit.
const MOST_SLOTS: usize = OVERHANG / Slot::SIZE as usize;

impl Builder<'_, '_> {
    /// How often the current call has run, if it runs with this probability, as a share of the threshold.
    fn heat(&self, share: f32) -> f32 {
        self.r.frequency() * share * self.entries / self.jit.options.threshold.max(1) as f32
    }

    fn inlinable(&mut self, method: MethodRef) -> Option<Rc<Body>> {
        let (traits, code) =
            (method.traits(), method.decoded().filter(|_| !method.class().owner().is_dead())?);
        let is_native = code.insns().iter().any(|insn| insn.op() == bromo_runtime::code::Op::Native);
        let is_allowed =
            matches!(self.jit.options.commands.inlining(method), Inlining::IfWorthwhile | Inlining::Always)
                && traits.library_intrinsic.is_none();
        let slots: usize = self
            .frames
            .iter()
            .map(|frame| frame.body.code)
            .chain([code])
            .map(|code| slot_count(code) + 4)
            .sum();
        let has_room = self.r.graph.nodes.len() < NODES[2] && self.inlined < MOST_INLINED;
        let is_modest = code.insns().len() <= 8 * LARGE && slots <= MOST_SLOTS && has_room;
        (is_allowed && !is_native && is_modest).then(|| self.body(code))?.filter(|body| !body.is_stuck())
    }

    pub(super) fn is_likely_inlined(&mut self, method: MethodRef, share: f32) -> bool {
        method.traits().intrinsic.is_some()
            || self.inlinable(method).is_some_and(|body| self.pays(&body, share, false))
    }

    pub(super) fn worth_inlining(&mut self, method: MethodRef, args: &[Value]) -> Option<Rc<Body>> {
        // The callee may be all that keeps a new object from being removed, or a lambda from being inlined.
        let is_fresh = |&arg: &Value| matches!(self.r.graph[arg].op, Op::New(_));
        let has_fresh_argument = args.iter().any(is_fresh);
        self.inlinable(method).filter(|body| self.pays(body, 1.0, has_fresh_argument))
    }

    fn pays(&self, body: &Body, share: f32, has_fresh_argument: bool) -> bool {
        let (method, size, nodes) = (body.code.method(), body.flow.live_size, self.r.graph.nodes.len());
        let is_glue =
            |method: MethodRef| method.traits().inlining == Inlining::Always || method.traits().hidden;
        let recursion = self.frames.iter().filter(|frame| frame.body.code.method() == method).count();
        let depth = self.frames.iter().filter(|frame| !is_glue(frame.body.code.method())).count();
        let heat = self.heat(share);
        let is_large_alone = || {
            let alone = Unit::of(body.code)
                .and_then(|unit| unit.history.lock().optimized_at(InsnIndex::ENTER).map(|blob| blob.size));
            alone.is_some_and(|bytes| bytes > if has_fresh_argument { 2 * LARGE_CODE } else { LARGE_CODE })
        };
        match size {
            _ if self.jit.options.commands.inlining(method) == Inlining::Always => {
                recursion < 8 && (heat >= WARM / 10.0 || size <= SMALL)
            }
            _ if recursion > 1 || depth > DEPTH + if size <= TINY { 6 } else { 0 } => false,
            _ if size <= TINY && !body.flow.has_loops() => {
                heat >= WARM / 10.0 || has_fresh_argument || size <= TINY / 2
            }
            _ if size <= SMALL => heat >= WARM && nodes < NODES[1] && !is_large_alone(),
            ..=LARGE => heat >= HOT && nodes < NODES[0] && body.profile.is_some() && !is_large_alone(),
            _ => false,
        }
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

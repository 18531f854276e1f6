//! Finding the targets of calls. A virtual or interface call is bound by the first of these that applies:
//!
//! 1. The receiver's exact class is known.
//! 2. Class hierarchy analysis finds one target among the loaded subclasses. The code then depends on that assumption.
//! 3. The profile has a few frequent receivers. Each gets a type test, and the last a guard if there has been no other.
//! 4. Otherwise the target is loaded from the vtable or the itable.
//!
//! A target is bound only where selection (JVMS 5.4.6) would raise no error. The interpreter deals with the rest.

#![expect(unsafe_code)]

use bromo_classfile::MethodDescriptor;
use bromo_runtime::code::{CallSite, Op as Insn, Operands};
use bromo_runtime::decisions::{Binding, Hindrance, Outcome, Refusal};
use bromo_runtime::metadata::{Dispatch, Method};
use bromo_runtime::slow_path::HandleOffsets;
use bromo_runtime::{ClassRef, Exception, FieldOffset, MethodRef, Trust, Width};
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::Order;
use crate::code::decisions::Decision;
use crate::code::report::name;
use crate::code::sites::{ShapeRef, Trap};
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Callee, Kind, Metadata, Null, Op};
use crate::opt::reduce::Condition;
use crate::opt::stamp::{Stamp, is_interface};

/// The least share of a site's receivers for which a class gets a test of its own, if the site has others too.
const NOTABLE_SHARE: f32 = 0.15;
/// With this share it gets a test even if its target is not inlined: the test mostly saves the dispatch.
const DOMINANT_SHARE: f32 = 0.6;
/// Of the receivers that found no row in the profile, this share is taken to override a method that all others inherit.
const OVERRIDING_SHARE: f32 = 0.25;
/// No type test is taken to be surer than this, so that the code behind it does not count as dead.
const MAX_PROBABILITY: f32 = 0.99;

/// The receivers that get one test and one target.
struct Case {
    shape: ShapeRef,
    exact: bool,
    target: MethodRef,
    count: f32,
}

struct Cases {
    /// Those that are worth a test, most frequent first.
    cases: SmallVec<[Case; 4]>,
    /// How many receivers there have been in all.
    total: f32,
    /// Why the others get none.
    others: Hindrance,
}

impl Builder<'_, '_> {
    pub(super) fn call(&mut self, op: Insn, bc: Operands) {
        use Insn::*;
        let insn = self.code().insn(self.index());
        let mut args = Args::new();
        let mut taken = 0;
        while taken < i32::from(insn.x()) {
            let arg = self.get(insn.a().next(taken));
            taken += self.r.kind(arg).slots() as i32;
            args.push(arg);
        }
        if !matches!(op, CallStatic | CallToStatic) {
            self.non_zero_or_throw(args[0], Exception::NullPointer);
        }
        let resolved = self.code().method_at(self.index());
        match (op, resolved) {
            _ if self.r.is_dead() => {}
            (CallStatic | CallDirect, _) => self.call_method(insn.callee(), Binding::Direct, &args),
            (CallVirtual, Some((referenced, method))) => self.call_selected(referenced, method, &args),
            (CallVirtual, None) => self.refuse(Refusal::UnresolvedMember),
            (CallInterface, _) => self.call_site(insn.site(), &args),
            _ => self.call_handle(op, HandleOffsets(bc), &args),
        }
    }

    /// Goes on behind the call.
    pub(super) fn finish_call(&mut self, result: Value) {
        // An inlined callee, and each of several targets, needs the slots as they were.
        let before = self.frame().slots.clone();
        self.set(result);
        self.go_to(self.index().next());
        self.frame_mut().slots = before;
    }

    /// Remembers what becomes of the current call.
    fn decide(&mut self, callee: Option<MethodRef>, binding: Binding, outcome: Outcome) {
        let (depth, bci) = ((self.frames.len() - 1) as u16, self.code().origin(self.index()).bci);
        self.decisions.push(Decision { callee, depth, bci, binding, outcome });
    }

    fn call_method(&mut self, method: MethodRef, binding: Binding, args: &[Value]) {
        if self.r.is_dead() {
            return;
        }
        self.depend_on_class(method.class());
        if let Some(intrinsic) = method.traits().intrinsic
            && let Some(result) = self.intrinsic(intrinsic, args)
        {
            self.finish_call(result);
            self.dependencies.replaced.push(method);
            self.decide(Some(method), binding, Outcome::Expanded);
            return;
        }
        if self.context.options.commands.orders(Order::Blackhole, method) && self.blackhole(method, args) {
            self.dependencies.replaced.push(method);
            self.decide(Some(method), binding, Outcome::Expanded);
            return;
        }
        match self.worth_inlining(method, args) {
            Ok(body) => {
                self.decide(Some(method), binding, Outcome::Inlined);
                self.inline(body, args);
            }
            Err(hindrance) => {
                self.decide(Some(method), binding, Outcome::Called(hindrance));
                self.emit_call(Some(Callee(method)), Some(method), args);
            }
        }
    }

    /// Says whether it has completed the call. Only a static method that does nothing may be left out.
    fn blackhole(&mut self, method: MethodRef, args: &[Value]) -> bool {
        let Some(code) = method.decoded() else { return false };
        let is_empty = matches!(code.insns(), [_, only] if only.op() == Insn::ReturnVoid);
        if !is_empty || !method.flags().is_static() {
            self.context
                .report
                .warn_once(format!("{} is no blackhole: it must be static, void and empty", name(method)));
            return false;
        }
        for &arg in args.iter() {
            self.r.act(Op::Consume, &[arg], None);
        }
        self.finish_call(Value::NONE);
        true
    }

    fn emit_call(&mut self, callee: Option<Callee>, declaration: Option<MethodRef>, args: &[Value]) {
        let kind = self.result_kind();
        let declared = declaration.and_then(|method| {
            let result = MethodDescriptor::parse(method.descriptor()).ok()?.return_type()?;
            (super::slots::kind_of(result) == kind).then(|| self.declared(method.class(), result))
        });
        let state = self.state_across();
        let result = self.r.emit(Op::Call(callee), kind, args, state, declared.unwrap_or(Stamp::any(kind)));
        self.finish_call(result);
    }

    /// A target of zero is left to the interpreter, which selects or throws.
    fn call_indirectly(&mut self, target: Value, declaration: Option<MethodRef>, args: &[Value]) {
        let args: Args = args.iter().copied().chain([self.non_zero(target)]).collect();
        self.emit_call(None, declaration, &args);
    }

    fn call_site(&mut self, site: &CallSite, args: &[Value]) {
        if site.selects {
            self.call_selected(site.interface.class(), site.method, args);
            return;
        }
        let fits = self.r.is(args[0], ShapeRef(site.interface), false, Null::Absent);
        self.check(fits, Trap::Rare);
        self.call_method(site.method, Binding::Direct, args);
    }

    /// What an instance of `class` runs, if that is no error.
    fn target_in(class: ClassRef, referenced: ClassRef, method: MethodRef) -> Option<MethodRef> {
        let is_callable = |target: &MethodRef| {
            !target.flags().is_abstract()
                && (!referenced.is_interface() || target.flags().is_public() || *target == method)
        };
        if !class.is_subtype_of(referenced) || !class.is_linked() {
            return None;
        }
        class.selection(method).filter(is_callable)
    }

    /// Class hierarchy analysis: the one target for all instances of `class` and its subclasses so far.
    /// The code then depends on that.
    fn unique_target(
        &mut self,
        class: ClassRef,
        referenced: ClassRef,
        method: MethodRef,
    ) -> Option<MethodRef> {
        if !class.is_subtype_of(referenced) {
            return None;
        }
        let assumption = self.context.hierarchy.sole_selection(class, method)?;
        let target = assumption.selected;
        if target.flags().is_abstract() || referenced.is_interface() && !target.flags().is_public() {
            return None;
        }
        self.depend_on_class(target.class());
        if !self.dependencies.assumptions.contains(&assumption) {
            self.dependencies.assumptions.push(assumption);
        }
        Some(target)
    }

    fn call_selected(&mut self, referenced: ClassRef, method: MethodRef, args: &[Value]) {
        let stamp = self.r.stamp(args[0]);
        let known =
            stamp.shape.filter(|shape| !is_interface(shape) && shape.is_subtype_of(referenced.shape()));
        let (target, binding) = match known.map(|shape| shape.class()) {
            Some(class) if stamp.exact => {
                (Builder::target_in(class, referenced, method), Binding::ExactClass)
            }
            class => {
                (self.unique_target(class.unwrap_or(referenced), referenced, method), Binding::SoleTarget)
            }
        };
        if let Some(target) = target {
            self.call_method(target, binding, args);
            return;
        }
        let Cases { cases, total: mut left, others } = self.cases(referenced, method, args);
        for case in cases.iter() {
            self.depend_on_class(case.shape.class());
        }
        for Case { shape, exact, target, count } in cases {
            let fits = self.r.is(args[0], shape, exact, Null::Absent);
            if count >= left && self.may_speculate() && fits != Condition::Known(false) {
                self.check(fits, Trap::Mispredicted);
                self.call_method(target, Binding::Guard, args);
                return;
            }
            let [this, rest] = self.r.branch(fits, (count / left).min(MAX_PROBABILITY));
            self.r.resume(this);
            self.call_method(target, Binding::Test, args);
            self.r.resume(rest);
            left -= count;
        }
        self.dispatch(referenced, method, others, args);
    }

    fn cases(&mut self, referenced: ClassRef, method: MethodRef, args: &[Value]) -> Cases {
        let mut types = if self.code().origin(self.index()).may_select() {
            self.types_seen()
        } else {
            Default::default()
        };
        // The profile is of all callers, of which this may be a special one.
        types
            .rows
            .retain(|row| self.r.is(args[0], ShapeRef(row.0), true, Null::Absent) != Condition::Known(false));
        let total = types.total();
        let untested = match types.others {
            0 if types.rows.is_empty() => Hindrance::NoReceivers,
            0 => Hindrance::UnseenReceivers,
            _ => Hindrance::ManyReceivers,
        };
        let case = |&(shape, count): &(&'static bromo_runtime::object::Shape, u32)| {
            let target = Builder::target_in(shape.class(), referenced, method)?;
            Some(Case { shape: ShapeRef(shape), exact: true, target, count: count as f32 })
        };
        let mut cases: SmallVec<[Case; 4]> = types.rows.iter().filter_map(case).collect();
        if let [first, rest @ ..] = &*cases
            && !rest.is_empty()
            && rest.iter().all(|case| case.target == first.target)
            && let target = first.target
            && let holder = target.class()
            && self.unique_target(holder, referenced, method) == Some(target)
        {
            let count = total - OVERRIDING_SHARE * types.others as f32;
            let cases = smallvec![Case { shape: ShapeRef(holder.shape()), exact: false, target, count }];
            return Cases { cases, total, others: untested };
        }
        let is_complete = types.others == 0 && cases.len() == types.rows.len();
        let mut hindrance = None;
        if !is_complete || cases.len() > 2 {
            // Testing for a target that is not inlined saves less than it may cost.
            cases.retain(|case| {
                let share = case.count / total;
                let verdict = match share {
                    DOMINANT_SHARE.. => Ok(()),
                    _ if is_complete || share >= NOTABLE_SHARE => self.likely_inlined(case.target, share),
                    _ => Err(Hindrance::ManyReceivers),
                };
                hindrance = hindrance.or(verdict.err());
                verdict.is_ok()
            });
        }
        Cases { cases, total, others: hindrance.unwrap_or(untested) }
    }

    fn dispatch(&mut self, referenced: ClassRef, method: MethodRef, why: Hindrance, args: &[Value]) {
        if self.r.is_dead() {
            return;
        }
        let table = match method.dispatch() {
            Dispatch::Direct | Dispatch::Overflow => None,
            Dispatch::Virtual(index) => Some(Metadata::Virtual(index)),
            Dispatch::Interface(index) => Some(Metadata::Interface(ShapeRef(method.class().shape()), index)),
        };
        // Finding the itable shows that the receiver has the method's own interface.
        if referenced.is_interface() && (referenced != method.class() || table.is_none()) {
            let fits = self.r.is(args[0], ShapeRef(referenced.shape()), false, Null::Absent);
            self.check(fits, Trap::Rare);
        }
        if method.dispatch() == Dispatch::Direct {
            self.call_method(method, Binding::Direct, args);
            return;
        }
        let binding = match table {
            Some(Metadata::Virtual(_)) => Binding::Vtable,
            Some(_) => Binding::Itable,
            None => Binding::Search,
        };
        self.decide(None, binding, Outcome::Called(why));
        let shape = self.r.shape_of(args[0]);
        let target = match table {
            Some(table) => self.r.metadata(table, shape),
            None => {
                let resolved = self.r.constant(Kind::Wide, method.to_bits() as i64);
                self.r.make(Op::Selection, Kind::Wide, &[shape, resolved])
            }
        };
        self.call_indirectly(target, Some(method), args);
    }

    /// Follows a reference within a method handle. What it leads to may be replaced, but only by its equal.
    fn handle_part(&mut self, object: Value, offset: usize) -> Value {
        let known =
            self.r.as_object(object).and_then(|object| object.get_ref(self.r.t, FieldOffset(offset as u32)));
        if known.is_some() {
            return self.r.object(known);
        }
        let offset = self.r.constant(Kind::Wide, offset as i64);
        let part = self.r.make(Op::RawLoad(Width::Reference, Trust::Plain), Kind::Ref, &[object, offset]);
        self.non_zero(part)
    }

    fn call_handle(&mut self, op: Insn, offsets: HandleOffsets, args: &[Value]) {
        let insn = self.code().insn(self.index());
        let member = if op == Insn::CallBasic {
            let form = self.handle_part(args[0], offsets.form());
            self.handle_part(form, offsets.member())
        } else {
            self.non_null(insn.a().next(insn.x().into()))
        };
        let bits =
            self.r.as_object(member).map(|member| member.get::<u64>(FieldOffset(offsets.target() as u32)));
        // SAFETY: a member holds zero or a method's bits.
        match bits.filter(|&bits| bits != 0).map(|bits| unsafe { Method::from_bits(bits) }) {
            Some(method) if op == Insn::CallToVirtual => self.call_selected(method.class(), method, args),
            Some(method) => self.call_method(method, Binding::ConstantHandle, args),
            None => {
                self.decide(None, Binding::VariableHandle, Outcome::Called(Hindrance::UnknownTarget));
                let offset = self.r.constant(Kind::Wide, offsets.target() as i64);
                let mut target =
                    self.r.make(Op::RawLoad(Width::Wide, Trust::Plain), Kind::Wide, &[member, offset]);
                if op == Insn::CallToVirtual {
                    let operands = [self.r.shape_of(args[0]), self.non_zero(target)];
                    target = self.r.make(Op::Selection, Kind::Wide, &operands);
                }
                self.call_indirectly(target, None, args);
            }
        }
    }
}

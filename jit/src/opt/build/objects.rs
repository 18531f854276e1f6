//! Fields, arrays, allocation, type checks and monitors.

use bromo_runtime::code::{Op as Insn, Operands};
use bromo_runtime::decisions::Refusal;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::stack::Slot;
use bromo_runtime::{Exception, Trust, Width};

use super::Builder;
use crate::code::sites::{ShapeRef, Trap};
use crate::code::unit::MOST_RETARGETS;
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Access, Alias, Int, Kind, Metadata, Null, Op, Test};
use crate::opt::reduce::Condition;
use crate::opt::stamp::Stamp;

/// How often a reference that is stored in an array is taken to be null.
const NULL_SHARE: f32 = 0.1;

fn element(width: Width) -> Access {
    Access {
        alias: Alias::element(width),
        width,
        offset: ELEMENTS_OFFSET as i32,
        trust: Trust::Plain,
        declared: None,
        dimensions: 0,
    }
}

impl Builder<'_, '_> {
    pub(super) fn object_instruction(&mut self, op: Insn, a: Slot, bc: Operands) {
        use Insn::*;
        let insn = self.code().insn(self.index());
        let shape = || ShapeRef(insn.shape());
        match op {
            ArrayLength => {
                let array = self.non_null(bc.b_slot());
                let length = self.r.length(array);
                self.set(length);
            }
            LoadByte | LoadChar | LoadShort | LoadWord | LoadWide | StoreByte | StoreShort | StoreWord
            | StoreWide | StoreRef => self.array(op, a, bc),
            New | NewArray | NewNestedArray => {
                let lengths: Args = match op {
                    New => Args::new(),
                    NewArray => Args::from_slice(&[self.get(bc.b_slot())]),
                    _ => (0..insn.x()).map(|n| self.get(a.next(n.into()))).collect(),
                };
                let object = self.allocate(shape(), &lengths);
                self.set(object);
            }
            Construct => {
                let object = self.get(a);
                let shape = self.r.shape_of(object);
                let has_finalizer = self.r.metadata(Metadata::HasFinalizer, shape);
                let has_none = self.r.is_zero(has_finalizer);
                self.check(has_none, Trap::Rare);
            }
            CheckCast => {
                let fits = self.type_test(bc.b_slot(), shape(), Null::Passes);
                self.check_or_throw(fits, Exception::ClassCast);
            }
            InstanceOf => {
                let fits = self.type_test(bc.b_slot(), shape(), Null::Fails);
                let result = self.r.boolean(fits);
                self.set(result);
            }
            Lock | Unlock => {
                let object = self.non_null(a);
                let state = self.state_across();
                if op == Lock && self.code().is_debuggable() {
                    // A debugger shows the monitor, and may hand its object to another thread.
                    self.r.act(Op::Consume, &[object], None);
                }
                self.r.act(if op == Lock { Op::Lock } else { Op::Unlock }, &[object], state);
            }
            _ => self.field(op, a, bc),
        }
    }

    /// An array if there are lengths.
    pub(super) fn allocate(&mut self, shape: ShapeRef, lengths: &[Value]) -> Value {
        for &length in lengths {
            let zero = self.r.word(0);
            let is_negative = self.r.less(length, zero);
            self.check(!is_negative, Trap::Rare);
        }
        let op = if lengths.is_empty() { Op::New(shape) } else { Op::NewArray(shape) };
        let state = self.state_across();
        self.r.emit(op, Kind::Ref, lengths, state, Stamp::exactly(shape))
    }

    /// If the profile has seen one class only, a guard for that exact class decides the test.
    fn type_test(&mut self, slot: Slot, shape: ShapeRef, null: Null) -> Condition {
        let object = self.get(slot);
        let types = self.types_seen();
        if let (&[(seen, _)], 0) = (&*types.rows, types.others)
            && self.may_speculate()
            && let Condition::Open(..) = self.r.is(object, shape, false, Null::Absent)
            && self.r.stamp(object).shape.is_none_or(|known| !known.is_subtype_of(&shape))
            && let guess @ Condition::Open(..) = self.r.is(object, ShapeRef(seen), true, Null::Passes)
        {
            self.depend_on_class(seen.class());
            self.check(guess, Trap::Mispredicted);
        }
        self.r.is(object, shape, false, null)
    }

    fn field(&mut self, op: Insn, a: Slot, bc: Operands) {
        use Insn::*;
        let field = self.code().field_at(self.index());
        let Some((field, access)) = field.and_then(|field| Some((field, self.access_to(field)?))) else {
            self.refuse(Refusal::UnresolvedMember);
            return;
        };
        let holder = match op {
            GetStatic | GetFinal | PutStatic | PutStaticVolatile => {
                self.r.object(field.existing_holder(self.r.t))
            }
            _ => self.non_null(bc.b_slot()),
        };
        if matches!(op, GetWord | GetWide | GetNarrow | GetWeak | GetStatic | GetFinal) {
            let value = self.load_field(access, holder);
            self.set(value);
            return;
        }
        let value = self.get(a);
        self.r.store(access, holder, None, value);
        if matches!(op, PutVolatile | PutStaticVolatile) {
            // The store releases. This keeps later volatile loads after it.
            self.r.act(Op::FullFence, &[], None);
        }
    }

    /// The target of a constant call site becomes a constant behind a guard, unless it has changed too often.
    pub(super) fn load_field(&mut self, access: Access, holder: Value) -> Value {
        let value = self.r.load(access, holder, None);
        let fits = |object: &bromo_runtime::Obj| matches!(access.alias, Alias::Field(class, _) if object.shape().is_subtype_of(&class));
        if access.trust == Trust::Settled
            && let Some(site) = self.r.as_object(holder).filter(fits).map(|site| site.identity_hash(self.r.t))
            && self.retargeted.iter().filter(|&&other| other == site).count() < MOST_RETARGETS
            && let Some(present) = self.r.contents(holder, access.offset, access.width)
        {
            let is_unchanged = self.r.equal(value, present);
            self.check(is_unchanged, Trap::Retargeted(site));
            return present;
        }
        value
    }

    fn array(&mut self, op: Insn, a: Slot, bc: Operands) {
        use Insn::*;
        let array = self.non_null(bc.b_slot());
        let index = self.get(bc.c_slot());
        let length = self.r.length(array);
        let is_inside = self.r.below(index, length);
        self.check_or_throw(is_inside, Exception::ArrayIndexOutOfBounds);
        let width = match op {
            LoadByte | StoreByte => Width::Byte,
            LoadChar => Width::Char,
            LoadShort | StoreShort => Width::Short,
            LoadWide | StoreWide => Width::Wide,
            _ if op == StoreRef || self.result_kind() == Kind::Ref => Width::Reference,
            _ => Width::Word,
        };
        if self.result_kind() != Kind::Void {
            let value = self.r.load(element(width), array, Some(index));
            self.set(value);
            return;
        }
        let mut value = self.get(a);
        if op == StoreRef {
            self.check_store(array, value);
        } else if op == StoreByte && !self.r.stamp(value).is_within(Stamp::range(0, 1)) {
            value = self.mask_for(array, value);
        }
        self.r.store(element(width), array, Some(index), value);
    }

    /// `bastore` keeps one bit for an array of `boolean`s. Compilers only store 0 and 1 there, but what
    /// they store may have come from a place of which that is not known.
    fn mask_for(&mut self, array: Value, value: Value) -> Value {
        let shape = self.r.shape_of(array);
        let mask = self.r.metadata(Metadata::ByteMask, shape);
        if self.r.only(mask) == Some(0xff) { value } else { self.r.int(Int::And, value, mask) }
    }

    /// The check of `aastore`. A guard for the exact class of the array makes the class of its elements a constant.
    fn check_store(&mut self, array: Value, value: Value) {
        if self.r.stamp(value).high == 0 {
            return;
        }
        let objects = || {
            self.code()
                .method()
                .class()
                .superclasses()
                .last()?
                .existing_array_class()
                .map(|class| ShapeRef(class.shape()))
        };
        // Most arrays are of the very class that they are declared with.
        if let Some(declared) =
            self.r.stamp(array).shape.filter(|shape| shape.component != 0).or_else(objects)
            && self.may_speculate()
            && let guess @ Condition::Open(..) = self.r.is(array, declared, true, Null::Absent)
        {
            self.check(guess, Trap::Mispredicted);
        }
        if let Some(component) = self.r.stamp(array).exact_shape().and_then(|shape| shape.component()) {
            let fits = self.r.is(value, ShapeRef(component), false, Null::Passes);
            self.check(fits, Trap::Rare);
            return;
        }
        let shape = self.r.shape_of(array);
        let component = self.r.metadata(Metadata::Component, shape);
        let is_null = self.r.is_zero(value);
        let [null, present] = self.r.branch(is_null, NULL_SHARE);
        self.r.resume(present);
        if !self.r.is_dead() {
            let stored = self.r.shape_of(value);
            let fits = self.r.test(Test::Subtype, &[stored, component]);
            self.check(fits, Trap::Rare);
        }
        let paths = null.into_iter().chain(self.r.suspend()).collect();
        self.r.join(paths);
    }
}

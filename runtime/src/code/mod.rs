//! A method's body, decoded at its first call.

mod check;
mod decode;
mod describe;
mod finals;
mod insn;
mod site;
mod slot_map;
mod twin;

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

use bromo_classfile::{ArrayKind, ClassIndex, FieldOp, InvokeKind};

pub(crate) use decode::{decode, failing};
pub(crate) use finals::ChangingFinals;
pub use insn::{Insn, Op, Operands};
pub use site::{CACHED_RECEIVERS, CachedReceiver, CallSite};
pub(crate) use twin::Form;

use crate::arch::probe;
use crate::memory::{Address, PAGE};
use crate::metadata::Link;
use crate::stack::Slot;
use crate::{CallForm, ClassRef, MethodRef};
use slot_map::{Contents, SlotMap};

/// The heat of a call, where one turn of a loop has a heat of one.
pub const CALL_HEAT: i32 = 4;

/// An instruction's place in its [`Code`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Hash)]
pub struct InsnIndex(pub u32);

impl InsnIndex {
    pub const ENTER: InsnIndex = InsnIndex(0);

    pub fn next(self) -> InsnIndex {
        InsnIndex(self.0 + 1)
    }

    /// Where a jump from here by so many bytes lands.
    pub fn jump(self, bytes: i32) -> InsnIndex {
        InsnIndex(self.0.wrapping_add_signed(bytes / size_of::<Insn>() as i32))
    }
}

/// What an instruction leaves in `[a]`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Writes {
    Nothing,
    Word,
    Wide,
    Reference,
}

/// What an unlinked instruction has to resolve.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Symbol {
    None,
    Constant,
    /// The mirror of the method's own class.
    OwnMirror,
    Field(FieldOp),
    New,
    NewArray(ArrayKind),
    NewNestedArray,
    CheckCast,
    InstanceOf,
    Invoke(InvokeKind),
    /// Any form but `Plain` and `Adapted`.
    Polymorphic(CallForm),
    /// The last argument of an adapted call, and that call.
    Appendix,
    Adapter,
    /// The same for `invokedynamic`.
    SiteAppendix,
    SiteAdapter,
}

/// One copy of a subroutine, or the method's main code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct Context(u16);

impl Context {
    const MAIN: Context = Context(0);
    /// The instructions that enter and leave a method, which no handler covers.
    const OUTSIDE: Context = Context(u16::MAX);
}

/// What is known of an instruction beyond what it takes to run it.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The offset of the bytecode instruction that it came from.
    pub bci: u16,
    /// How many slots are in use before it, locals included.
    pub slots: u32,
    /// How many of those outlast it. The rest are its operands.
    pub keeps: u32,
    pub writes: Writes,
    /// Whether it can be reached other than from the one before.
    pub is_label: bool,
    pub(crate) symbol: Symbol,
    pub(crate) pool_index: u16,
    context: Context,
}

impl Origin {
    /// Whether it belongs to entering or leaving the method, and to no bytecode instruction.
    pub(crate) fn is_outside(&self) -> bool {
        self.context == Context::OUTSIDE
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub target: InsnIndex,
    pub catch_type: Option<ClassIndex>,
    /// Bytecode offsets.
    pub(crate) bci: u16,
    start: u16,
    end: u16,
    /// `None` for the handler that leaves a synchronized method's monitor.
    context: Option<Context>,
}

impl Handler {
    /// Whether the class file has it.
    pub(crate) fn is_declared(&self) -> bool {
        self.context.is_some()
    }
}

/// The cases of a `tableswitch` or `lookupswitch`.
pub struct SwitchTable {
    /// Ascending.
    pub keys: Box<[i32]>,
    pub targets: Box<[InsnIndex]>,
    pub default: InsnIndex,
}

impl SwitchTable {
    /// Whether the keys have no gaps.
    #[inline]
    pub fn is_dense(&self) -> bool {
        matches!(*self.keys, [first, .., last] if last.abs_diff(first) as usize == self.keys.len() - 1)
    }

    #[inline]
    pub fn target(&self, key: i32) -> InsnIndex {
        let case = if self.is_dense() {
            Some(key.wrapping_sub(self.keys[0]) as u32 as usize)
        } else {
            self.keys.binary_search(&key).ok()
        };
        case.and_then(|case| self.targets.get(case).copied()).unwrap_or(self.default)
    }
}

pub struct Code {
    method: MethodRef,
    version: ClassRef,
    insns: Box<[Insn]>,
    origins: Box<[Origin]>,
    handlers: Box<[Handler]>,
    switches: Box<[SwitchTable]>,
    locals: u32,
    /// The lowest slot.
    floor: Slot,
    /// How much more heat makes the method hot. Threads may lose each other's counts.
    budget: AtomicI32,
    /// Whether local 0 holds the receiver throughout.
    keeps_receiver: bool,
    bytecode_size: u16,
    form: Form,
    twin: Link<Code>,
    references: OnceLock<SlotMap>,
    /// A word that the compiler keeps its state for this body in.
    pub compiled: AtomicUsize,
}

impl Code {
    /// How many bytes of bytecode it was decoded from.
    pub fn bytecode_size(&self) -> usize {
        self.bytecode_size.into()
    }

    /// Finishes a body that has reached its final address.
    pub(crate) fn seal(&'static self) {
        self.first().rewrite(Op::Enter, Operands(Address::of(self).0 as u64));
    }

    /// The bytes that it holds besides itself.
    pub(crate) fn footprint(&self) -> usize {
        let switch = |table: &SwitchTable| {
            size_of_val(table) + size_of_val(&*table.keys) + size_of_val(&*table.targets)
        };
        size_of_val(&*self.insns)
            + size_of_val(&*self.origins)
            + size_of_val(&*self.handlers)
            + self.switches.iter().map(switch).sum::<usize>()
    }

    #[inline(always)]
    pub fn method(&self) -> MethodRef {
        self.method
    }

    #[inline(always)]
    pub fn arguments(&self) -> u16 {
        self.method.argument_slots()
    }

    /// The version of the method's class that this body, and its constant pool, come from.
    pub fn version(&self) -> ClassRef {
        self.version
    }

    /// The method as that version has it.
    pub fn linked(&self) -> bromo_linker::Method<'static> {
        self.version.method(self.method.index())
    }

    /// Whether a debugger may look at its frames.
    pub fn is_debuggable(&self) -> bool {
        self.version.runtime.is_debuggable()
    }

    pub fn insns(&self) -> &[Insn] {
        &self.insns
    }

    pub(crate) fn first(&self) -> &Insn {
        &self.insns[0]
    }

    #[inline(always)]
    pub fn insn(&self, index: InsnIndex) -> &Insn {
        &self.insns[index.0 as usize]
    }

    #[inline(always)]
    pub fn index_of(&self, insn: *const Insn) -> InsnIndex {
        InsnIndex(((Address::of(insn) - Address::of(self.insns.as_ptr())) / size_of::<Insn>()) as u32)
    }

    /// As [`Code::index_of`], for any address.
    pub(crate) fn index_at(&self, address: Address) -> Option<InsnIndex> {
        let offset = address.0.wrapping_sub(Address::of(self.insns.as_ptr()).0);
        let is_insn = offset < size_of_val(&*self.insns) && offset.is_multiple_of(size_of::<Insn>());
        is_insn.then_some(InsnIndex((offset / size_of::<Insn>()) as u32))
    }

    /// The body at `address`, if there is one: its first instruction leads back to it. Any address may be tried.
    ///
    /// # Safety
    /// No body that has been freed may have lain there, and one that does must outlast the result.
    #[expect(unsafe_code)]
    pub(crate) unsafe fn probe(address: Address) -> Option<&'static Code> {
        let load = |at: usize, offset: usize| {
            // SAFETY: reading memory has no effect.
            at.is_multiple_of(align_of::<usize>()).then(|| unsafe { probe::load(at.wrapping_add(offset)) })
        };
        // A slice is its address and its length, in either order.
        let leads_back = |half: usize| {
            let word = load(address.0, offset_of!(Code, insns) + half * size_of::<usize>());
            word.filter(|&first| first >= PAGE).and_then(|first| load(first, Insn::OPERANDS_OFFSET))
                == Some(address.0)
        };
        // SAFETY: only a sealed body has that link.
        (address.0 >= PAGE && (leads_back(0) || leads_back(1))).then(|| unsafe { &*address.as_ptr() })
    }

    #[inline]
    pub fn origin(&self, index: InsnIndex) -> &Origin {
        &self.origins[index.0 as usize]
    }

    /// The table of a [`Op::Switch`].
    #[inline]
    pub fn switch(&self, bc: Operands) -> &SwitchTable {
        &self.switches[bc.c() as usize]
    }

    pub fn handlers(&self) -> &[Handler] {
        &self.handlers
    }

    /// The handlers that cover an instruction, in the order in which they are tried.
    pub fn handlers_at(&self, index: InsnIndex) -> impl Iterator<Item = &Handler> {
        let &Origin { bci, context, .. } = self.origin(index);
        self.handlers.iter().filter(move |handler| match handler.context {
            Some(own) => own == context && (handler.start..handler.end).contains(&bci),
            None => context != Context::OUTSIDE,
        })
    }

    /// The lowest slot of a frame.
    #[inline(always)]
    pub fn floor(&self) -> Slot {
        self.floor
    }

    /// The bottom of the operand stack, where a handler finds its exception.
    pub fn first_operand(&self) -> Slot {
        Slot::numbered(self.locals, self.arguments())
    }

    /// The slot that holds `this` throughout, if there is one.
    pub fn receiver(&self) -> Option<Slot> {
        self.keeps_receiver.then(|| Slot::numbered(0, self.arguments()))
    }

    /// The slots that hold references before an instruction runs.
    pub fn references_at(&self, index: InsnIndex) -> impl Iterator<Item = Slot> {
        self.reference_map().at(self, index).map(|number| Slot::numbered(number, self.arguments()))
    }

    fn reference_map(&self) -> &SlotMap {
        self.references.get_or_init(|| SlotMap::of(self, Contents::Reference))
    }

    /// Counts a call or a turn of a loop, and says whether the method is hot.
    #[inline(always)]
    pub fn warm(&self, heat: i32) -> bool {
        let left = self.budget.load(Ordering::Relaxed) - heat;
        if left >= 0 {
            self.budget.store(left, Ordering::Relaxed);
        }
        left < 0
    }

    /// Makes the method cold until it has gathered this much heat again.
    pub fn cool(&self, budget: i32) {
        self.budget.store(budget, Ordering::Relaxed);
    }
}

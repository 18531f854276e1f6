//! The sink that encodes each instruction at once, and makes every jump as short as it can be.
//!
//! Most bytes are the same wherever they are put. A jump to a label and the padding before a loop are not, so they
//! are left as gaps between those bytes. At the end every jump starts out short, and those that do not reach are
//! lengthened until all do. No jump is shortened again, so that ends.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Mnemonic};

use super::listing::{Assembler, Item, Label, Pooled, Sink};
use super::opcodes::{self, ROOM, append_branch, branch_length};
use super::operands::{Base, Cond, Mem, Operand, RSP, Size};
use crate::code::blob::{Assembly, CodeOffset};
use crate::code::cache::{GRANULE, HEADER};
use crate::code::places::{Mark, Places};

/// Padding before a loop is left out if it would be longer.
const MOST_PADDING: u32 = 15;
/// The forms of `nop` that the processors' manuals advise, by length.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];
const LOCK_PREFIX: u8 = 0xf0;
const INT3: u8 = 0xcc;

/// A place in the code, by how many fixed bytes and how many gaps come before it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    bytes: u32,
    gaps: u32,
}

const UNBOUND: Place = Place { bytes: u32::MAX, gaps: u32::MAX };

struct Gap {
    /// The number of fixed bytes before it.
    at: u32,
    /// Without one, it is padding.
    jump: Option<(Code, Label)>,
    /// The length of the jump.
    length: u8,
    is_short: bool,
    /// Its size together with that of all gaps before it.
    growth: u32,
}

pub struct Encoder {
    /// The slot that `rsp` points to.
    floor: Slot,
    fixed: Vec<u8>,
    gaps: Vec<Gap>,
    labels: Vec<Place>,
    /// The end of each distance to a stub.
    stubs: Vec<(Place, Address)>,
    /// The end of each distance to the pool, with the offset in that.
    pool_uses: Vec<(Place, i32)>,
    sites: Vec<(Place, u32)>,
    marks: Vec<(Place, Mark)>,
    /// In a debug build: how many marks there were when `rsp` last moved.
    moved: Option<usize>,
}

/// Code whose jumps all have their final length.
pub struct Layout {
    encoder: Encoder,
    pool: Vec<Pooled>,
}

impl Assembler<Encoder> {
    /// `floor` is the slot that `rsp` points to.
    pub fn new(floor: Slot) -> Assembler<Encoder> {
        // Most methods need no more.
        let items = Encoder {
            floor,
            fixed: Vec::with_capacity(1000),
            gaps: Vec::with_capacity(32),
            labels: vec![UNBOUND; 32],
            stubs: Vec::with_capacity(32),
            pool_uses: Vec::new(),
            sites: Vec::with_capacity(32),
            marks: Vec::with_capacity(64),
            moved: None,
        };
        Assembler { items, aside: Vec::new(), pool: Vec::new(), labels: 0 }
    }

    pub fn lay_out(self) -> Layout {
        let Assembler { items: mut encoder, aside, pool, .. } = self;
        for item in aside {
            encoder.push(item);
        }
        encoder.measure_gaps();
        while encoder.lengthen_jumps() {
            encoder.measure_gaps();
        }
        Layout { encoder, pool }
    }
}

impl Sink for Encoder {
    #[inline(always)]
    fn push(&mut self, item: Item) {
        match item {
            Item::Instruction(code, size, operands) => self.instruction(code, size, &operands),
            Item::Lock => self.fixed.push(LOCK_PREFIX),
            Item::Bind(label) => self.bind(label),
            Item::Jump(cond, label) => self.jump(cond, label),
            Item::NullCheck(object, label) => {
                self.instruction(Code::Test_rm32_r32, Size::Word, &[object.into(); 2]);
                self.jump(Some(Cond::Equal), label);
            }
            Item::Call(stub) => self.branch_to_stub(Code::Call_rel32_64, stub),
            Item::JumpTo(stub) => self.branch_to_stub(Code::Jmp_rel32_64, stub),
            Item::Site(index) => self.sites.push((self.place(), index)),
            Item::Mark(mark) => self.marks.push((self.place(), mark)),
            Item::Align => self.gaps.push(Gap {
                at: self.place().bytes,
                jump: None,
                length: 0,
                is_short: false,
                growth: 0,
            }),
        }
    }

    #[inline(always)]
    fn instruction(&mut self, code: Code, size: Size, operands: &[Operand]) {
        debug_assert!(self.is_marked(), "samples do not know that `rsp` has moved before {code:?}");
        opcodes::append(&mut self.fixed, code, size, operands, self.floor);
        if cfg!(debug_assertions) && moves_stack_pointer(code, operands) {
            self.moved = Some(self.marks.len());
        }
        if let Some(&Operand::Memory(Mem { base: Base::Pool, offset, .. })) = operands.last() {
            self.pool_uses.push((self.place(), offset));
        }
    }
}

fn moves_stack_pointer(code: Code, operands: &[Operand]) -> bool {
    match code.mnemonic() {
        Mnemonic::Push | Mnemonic::Pop => true,
        mnemonic => mnemonic != Mnemonic::Cmp && operands.first() == Some(&RSP.into()),
    }
}

impl Encoder {
    /// In a method, a mark follows each instruction that moves `rsp`. A stub has no points.
    fn is_marked(&self) -> bool {
        let is_lifted = |(_, mark): &(Place, Mark)| matches!(mark, Mark::Lifted(_));
        self.moved.is_none_or(|before| self.marks.get(before).is_some_and(is_lifted))
            || self.marks.iter().all(is_lifted)
    }

    /// Adds bytes that never run.
    pub fn reserve(&mut self, count: usize) {
        self.fixed.resize(self.fixed.len() + count, INT3);
    }

    fn place(&self) -> Place {
        Place { bytes: self.fixed.len() as u32, gaps: self.gaps.len() as u32 }
    }

    fn bind(&mut self, Label(index): Label) {
        let index = index as usize;
        if index >= self.labels.len() {
            self.labels.resize(2 * index, UNBOUND);
        }
        self.labels[index] = self.place();
    }

    fn jump(&mut self, cond: Option<Cond>, label: Label) {
        let code = cond.map_or(Code::Jmp_rel8_64, Cond::short_jump);
        let (at, length) = (self.place().bytes, branch_length(code));
        self.gaps.push(Gap { at, jump: Some((code, label)), length, is_short: true, growth: 0 });
    }

    /// The distance is filled in when the code is installed.
    fn branch_to_stub(&mut self, code: Code, stub: Address) {
        append_branch(&mut self.fixed, code, 0);
        self.stubs.push((self.place(), stub));
    }

    /// By the sizes that the gaps had when they were last measured.
    #[inline]
    fn offset_of(&self, place: Place) -> u32 {
        match place.gaps.checked_sub(1) {
            Some(last) => place.bytes + self.gaps.get(last as usize).expect("every label is bound").growth,
            None => place.bytes,
        }
    }

    #[inline]
    fn offset_of_label(&self, label: Label) -> u32 {
        self.offset_of(*self.labels.get(label.0 as usize).expect("every label is bound"))
    }

    /// From the end of a gap.
    #[inline]
    fn distance(&self, gap: &Gap, to: Label) -> i32 {
        self.offset_of_label(to).wrapping_sub(gap.at + gap.growth) as i32
    }

    fn measure_gaps(&mut self) {
        let mut growth = 0;
        for gap in &mut self.gaps {
            if gap.jump.is_some() {
                growth += u32::from(gap.length);
            } else {
                let padding = (HEADER as u32 + gap.at + growth).wrapping_neg() % GRANULE as u32;
                if padding <= MOST_PADDING {
                    growth += padding;
                }
            }
            gap.growth = growth;
        }
    }

    /// Says whether any did not reach.
    fn lengthen_jumps(&mut self) -> bool {
        let mut has_grown = false;
        for index in 0..self.gaps.len() {
            let gap = &self.gaps[index];
            if gap.is_short
                && let Some((short, label)) = gap.jump
                && i8::try_from(self.distance(gap, label)).is_err()
            {
                let long = short.as_near_branch();
                self.gaps[index] =
                    Gap { jump: Some((long, label)), length: branch_length(long), is_short: false, ..*gap };
                has_grown = true;
            }
        }
        has_grown
    }

    /// Appends the fixed bytes, with the gaps filled.
    fn write_code(&self, bytes: &mut Vec<u8>) {
        let mut copied = 0;
        for gap in &self.gaps {
            bytes.extend_from_slice(&self.fixed[copied..gap.at as usize]);
            copied = gap.at as usize;
            if let Some((code, label)) = gap.jump {
                append_branch(bytes, code, self.distance(gap, label));
                continue;
            }
            let end = (gap.at + gap.growth) as usize;
            while bytes.len() < end {
                bytes.extend(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
            }
        }
        bytes.extend_from_slice(&self.fixed[copied..]);
    }
}

impl Layout {
    pub fn offset_of(&self, label: Label) -> CodeOffset {
        CodeOffset(self.encoder.offset_of_label(label))
    }

    /// The return address of each site, with its index, ascending.
    pub fn sites(&self) -> impl Iterator<Item = (CodeOffset, u32)> {
        self.encoder.sites.iter().map(|&(place, index)| (CodeOffset(self.encoder.offset_of(place)), index))
    }

    /// The code, and behind it the pool.
    pub fn finish(self) -> Assembly {
        let Layout { encoder, pool } = self;
        let code_size = encoder.offset_of(encoder.place()) as usize;
        let pool_start =
            if pool.is_empty() { code_size } else { code_size.next_multiple_of(size_of::<u64>()) };
        let mut bytes = Vec::with_capacity(pool_start + size_of::<u32>() * pool.len() + ROOM);
        encoder.write_code(&mut bytes);
        bytes.resize(pool_start, INT3);
        for entry in pool {
            let word = match entry {
                Pooled::Word(word) => word,
                Pooled::Case(label) => encoder.offset_of_label(label).wrapping_sub(pool_start as u32),
            };
            bytes.extend(word.to_le_bytes());
        }
        for &(place, offset) in &encoder.pool_uses {
            let end = encoder.offset_of(place) as usize;
            let distance = (pool_start - end) as i32 + offset;
            bytes[end - size_of::<i32>()..end].copy_from_slice(&distance.to_le_bytes());
        }
        let stubs =
            encoder.stubs.iter().map(|&(place, stub)| (CodeOffset(encoder.offset_of(place)), stub)).collect();
        let marks = encoder.marks.iter().map(|&(place, mark)| (CodeOffset(encoder.offset_of(place)), mark));
        Assembly { bytes, stubs, places: Places::new(marks) }
    }
}

//! The sink that encodes each instruction at once, and makes every jump as short as it can be.
//!
//! Most bytes are the same wherever they are put. A jump to a label and the padding before a loop are not, so they
//! are left as gaps between those bytes. At the end every jump starts out short, and those that do not reach are
//! lengthened until all do. No jump is shortened again, so that ends.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::Code;
use parking_lot::Mutex;

use super::listing::{Assembler, Item, Label, Pooled, Sink};
use super::operands::{Base, Cond, Mem, Operand, Size};
use super::templates::{Template, Templates};
use crate::code::blob::{Assembly, CodeOffset};
use crate::code::cache::{GRANULE, HEADER};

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

/// Encoders that are not in use, with their templates and buffers. There are as many as have run at once.
/// Nobody waits for this lock, so a thread that is gone, as after a fork, cannot hold up another.
static IDLE: Mutex<Vec<Encoder>> = Mutex::new(Vec::new());

/// A place in the code, by how many fixed bytes and how many gaps come before it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    bytes: u32,
    gaps: u32,
}

const UNBOUND: Place = Place { bytes: u32::MAX, gaps: u32::MAX };

#[derive(Clone, Copy)]
enum Filling {
    ShortJump(Option<Cond>, Label),
    LongJump(Option<Cond>, Label),
    Padding,
}

struct Gap {
    /// The number of fixed bytes before it.
    at: u32,
    filling: Filling,
    /// Its size together with that of all gaps before it.
    growth: u32,
}

pub struct Encoder {
    templates: Box<Templates>,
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
}

/// Code whose jumps all have their final length.
pub struct Layout {
    encoder: Encoder,
    pool: Vec<Pooled>,
}

impl Assembler<Encoder> {
    /// `floor` is the slot that `rsp` points to.
    pub fn new(floor: Slot) -> Assembler<Encoder> {
        let idle = IDLE.try_lock().and_then(|mut idle| idle.pop());
        let items = Encoder { floor, ..idle.unwrap_or_else(Encoder::new) };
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
            Item::Instruction(code, size, operands) => self.listed_instruction(code, size, &operands),
            Item::Lock => self.fixed.push(LOCK_PREFIX),
            Item::Bind(label) => self.bind(label),
            Item::Jump(cond, label) => self.leave_gap(Filling::ShortJump(cond, label)),
            Item::NullCheck(object, label) => {
                self.listed_instruction(Code::Test_rm32_r32, Size::Word, &[object.into(); 2]);
                self.leave_gap(Filling::ShortJump(Some(Cond::Equal), label));
            }
            Item::Call(stub) => {
                self.templates.call.append(&mut self.fixed, 0, 0);
                self.stubs.push((self.place(), stub));
            }
            Item::JumpTo(stub) => {
                self.templates.jump(None).long.append(&mut self.fixed, 0, 0);
                self.stubs.push((self.place(), stub));
            }
            Item::Site(index) => self.sites.push((self.place(), index)),
            Item::Align => self.leave_gap(Filling::Padding),
        }
    }

    /// In line, most of an instruction's form is a constant.
    #[inline(always)]
    fn instruction(&mut self, code: Code, size: Size, operands: &[Operand]) {
        self.templates.encode(&mut self.fixed, code, size, operands, self.floor);
        if let Some(&Operand::Memory(Mem { base: Base::Pool, offset, .. })) = operands.last() {
            self.pool_uses.push((self.place(), offset));
        }
    }
}

impl Encoder {
    fn new() -> Encoder {
        Encoder {
            templates: Box::new(Templates::new()),
            floor: Slot::RETURN_ADDRESS,
            fixed: Vec::new(),
            gaps: Vec::new(),
            labels: Vec::new(),
            stubs: Vec::new(),
            pool_uses: Vec::new(),
            sites: Vec::new(),
        }
    }

    #[inline(never)]
    fn listed_instruction(&mut self, code: Code, size: Size, operands: &[Operand]) {
        self.instruction(code, size, operands);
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
            self.labels.resize(index + 16, UNBOUND);
        }
        self.labels[index] = self.place();
    }

    fn leave_gap(&mut self, filling: Filling) {
        self.gaps.push(Gap { at: self.fixed.len() as u32, filling, growth: 0 });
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
            growth += match gap.filling {
                Filling::ShortJump(cond, _) => self.templates.jump(cond).short.length(),
                Filling::LongJump(cond, _) => self.templates.jump(cond).long.length(),
                Filling::Padding => {
                    let size = (HEADER as u32 + gap.at + growth).wrapping_neg() % GRANULE as u32;
                    if size <= MOST_PADDING { size } else { 0 }
                }
            };
            gap.growth = growth;
        }
    }

    /// Says whether any did not reach.
    fn lengthen_jumps(&mut self) -> bool {
        let mut has_grown = false;
        for index in 0..self.gaps.len() {
            if let Filling::ShortJump(cond, label) = self.gaps[index].filling
                && i8::try_from(self.distance(&self.gaps[index], label)).is_err()
            {
                self.gaps[index].filling = Filling::LongJump(cond, label);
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
            let (template, label) = match gap.filling {
                Filling::ShortJump(cond, label) => (&self.templates.jump(cond).short, label),
                Filling::LongJump(cond, label) => (&self.templates.jump(cond).long, label),
                Filling::Padding => {
                    let end = (gap.at + gap.growth) as usize;
                    while bytes.len() < end {
                        bytes.extend(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
                    }
                    continue;
                }
            };
            template.append(bytes, 0, self.distance(gap, label).into());
        }
        bytes.extend_from_slice(&self.fixed[copied..]);
    }

    fn retire(mut self) {
        self.fixed.clear();
        self.gaps.clear();
        self.labels.clear();
        self.stubs.clear();
        self.pool_uses.clear();
        self.sites.clear();
        if let Some(mut idle) = IDLE.try_lock() {
            idle.push(self);
        }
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
        let mut bytes = Vec::with_capacity(pool_start + size_of::<u32>() * pool.len() + Template::ROOM);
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
        encoder.retire();
        Assembly { bytes, stubs }
    }
}

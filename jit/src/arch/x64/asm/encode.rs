//! From a listing to bytes, with every jump as short as it can be.

use bromo_runtime::memory::PAGE;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Encoder};

use super::listing::{Item, Label, Listing, Pooled};
use super::operands::{Base, Cond, Operand, Register, Size, ZERO, instruction};
use crate::arch::x64::CALL_SIZE;
use crate::code::blob::{Assembly, CodeOffset};
use crate::code::cache::{GRANULE, HEADER};

/// Padding before a loop is left out if it would be longer.
const MOST_PADDING: usize = 15;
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

pub struct Encoded {
    pub assembly: Assembly,
    /// The return address of each site, with its index, ascending.
    pub sites: Vec<(CodeOffset, u32)>,
    /// Each instruction that may fault on null, and where the code goes on then.
    pub faults: Vec<(CodeOffset, CodeOffset)>,
}

/// What lies between the bytes that are the same wherever they are put.
enum Mark {
    Item(Item),
    LongJump(Option<Cond>, Label),
    /// The last four bytes are the distance to this offset in the pool.
    Pool(i32),
    Fault(Label),
}

impl Mark {
    fn size(&self, at: usize) -> usize {
        match self {
            Mark::Item(Item::Jump(..)) => 2,
            Mark::LongJump(Some(_), _) => 6,
            Mark::LongJump(..) | Mark::Item(Item::Call(_) | Item::JumpTo(_)) => CALL_SIZE,
            Mark::Item(Item::Align) => {
                Some((HEADER + at).wrapping_neg() % GRANULE).filter(|&size| size <= MOST_PADDING).unwrap_or(0)
            }
            _ => 0,
        }
    }
}

fn faults_on_null(item: Option<&Item>, object: Register) -> bool {
    let Some(Item::Instruction(code, _, operands)) = item else { return false };
    let is_field = |operand: &Operand| matches!(operand, Operand::Memory(mem) if mem.base == Base::Register(ZERO) && mem.index == Some((object, 3)) && (0..PAGE as i32).contains(&mem.offset));
    !matches!(code, Code::Lea_r32_m | Code::Lea_r64_m) && operands.iter().any(is_field)
}

fn binds_next(items: &[Item], label: Label) -> bool {
    let leading = items.iter().take_while(|item| matches!(item, Item::Bind(_) | Item::Align));
    leading.into_iter().any(|item| matches!(item, Item::Bind(bound) if *bound == label))
}

/// Gives the fixed bytes, and each mark with the number of those that come before it.
fn fixed_parts(items: Vec<Item>, floor: Slot) -> (Vec<u8>, Vec<(usize, Mark)>) {
    let (mut encoder, mut length) =
        (Encoder::try_with_capacity(64, 6 * items.len()).expect("it has 64-bit code"), 0);
    let mut encode = |code, size, operands: &[Operand], is_atomic| {
        let mut made = instruction(code, size, operands, floor);
        made.set_has_lock_prefix(is_atomic);
        encoder.encode(&made, 0).unwrap_or_else(|error| panic!("{code:?} {size:?} {operands:?}: {error}"))
    };
    let (mut marks, mut items, mut is_atomic) = (Vec::new(), items.into_iter(), false);
    while let Some(item) = items.next() {
        let mark = match (item, items.as_slice()) {
            (Item::Lock, _) => {
                is_atomic = true;
                continue;
            }
            (Item::Instruction(code, size, operands), _) => {
                length += encode(code, size, &operands, std::mem::take(&mut is_atomic));
                match operands.last() {
                    Some(Operand::Memory(mem)) if mem.base == Base::Pool => Mark::Pool(mem.offset),
                    _ => continue,
                }
            }
            (Item::NullCheck(object, label), rest) if faults_on_null(rest.first(), object) => {
                Mark::Fault(label)
            }
            (Item::NullCheck(object, label), _) => {
                length += encode(Code::Test_rm32_r32, Size::Word, &[object.into(); 2], false);
                Mark::Item(Item::Jump(Some(Cond::Equal), label))
            }
            (Item::Jump(None, label), rest) if binds_next(rest, label) => continue,
            (Item::Jump(Some(cond), label), &[Item::Jump(None, other), ref rest @ ..])
                if binds_next(rest, label) =>
            {
                items.next();
                Mark::Item(Item::Jump(Some(!cond), other))
            }
            (item, _) => Mark::Item(item),
        };
        marks.push((length, mark));
    }
    (encoder.take_buffer(), marks)
}

/// Lengthens jumps until all reach. Gives the offset of each label, and the size of all marks.
fn place_labels(marks: &mut [(usize, Mark)], count: u32) -> (Vec<usize>, usize) {
    let (mut labels, mut ends) = (vec![usize::MAX; count as usize], vec![0; marks.len()]);
    loop {
        let mut added = 0;
        for ((before, mark), end) in marks.iter().zip(&mut ends) {
            added += mark.size(before + added);
            *end = before + added;
            if let Mark::Item(Item::Bind(label)) = mark {
                labels[label.0 as usize] = *end;
            }
        }
        let mut is_settled = true;
        for ((_, mark), &end) in marks.iter_mut().zip(&ends) {
            if let Mark::Item(Item::Jump(cond, label)) = *mark {
                assert_ne!(labels[label.0 as usize], usize::MAX, "every label is bound");
                if i8::try_from(labels[label.0 as usize] as isize - end as isize).is_err() {
                    (*mark, is_settled) = (Mark::LongJump(cond, label), false);
                }
            }
        }
        if is_settled {
            return (labels, added);
        }
    }
}

pub fn encode(Listing { mut items, aside, pool, labels }: Listing, floor: Slot) -> Encoded {
    items.extend(aside);
    let (fixed, mut marks) = fixed_parts(items, floor);
    let (labels, added) = place_labels(&mut marks, labels);
    // Discarding the code puts a call at each return address.
    let pool_start = (fixed.len() + added + CALL_SIZE).next_multiple_of(size_of::<u64>());
    let mut bytes = Vec::with_capacity(pool_start + size_of::<u32>() * pool.len());
    let (mut stubs, mut sites, mut faults, mut copied) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (before, mark) in marks {
        bytes.extend(&fixed[std::mem::replace(&mut copied, before)..before]);
        let end = bytes.len() + mark.size(bytes.len());
        let (offset, to) =
            (CodeOffset(end as u32), |label: Label| labels[label.0 as usize].wrapping_sub(end) as i32);
        match mark {
            Mark::Item(Item::Jump(cond, label)) => {
                bytes.extend([cond.map_or(0xeb, |cond| 0x70 + cond as u8), to(label) as u8])
            }
            Mark::LongJump(None, label) => bytes.extend([0xe9].into_iter().chain(to(label).to_le_bytes())),
            Mark::LongJump(Some(cond), label) => {
                bytes.extend([0x0f, 0x80 + cond as u8].into_iter().chain(to(label).to_le_bytes()))
            }
            Mark::Item(ref item @ (Item::Call(stub) | Item::JumpTo(stub))) => {
                bytes.extend([if matches!(item, Item::Call(_)) { 0xe8 } else { 0xe9 }, 0, 0, 0, 0]);
                stubs.push((offset, stub));
            }
            Mark::Item(Item::Site(index)) => sites.push((offset, index)),
            Mark::Fault(label) => faults.push((offset, CodeOffset(labels[label.0 as usize] as u32))),
            Mark::Pool(at) => {
                bytes[end - 4..].copy_from_slice(&((pool_start - end) as i32 + at).to_le_bytes())
            }
            Mark::Item(_) => {
                while bytes.len() < end {
                    bytes.extend(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
                }
            }
        }
    }
    bytes.extend(&fixed[copied..]);
    bytes.resize(pool_start, 0xcc);
    bytes.extend(pool.iter().flat_map(|entry| match *entry {
        Pooled::Word(word) => word.to_le_bytes(),
        Pooled::Case(label) => (labels[label.0 as usize].wrapping_sub(pool_start) as u32).to_le_bytes(),
    }));
    Encoded { assembly: Assembly { bytes, stubs }, sites, faults }
}

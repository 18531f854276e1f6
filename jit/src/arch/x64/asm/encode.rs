//! From a listing to bytes, with the savings that need a look at the next item.

use bromo_runtime::memory::PAGE;
use bromo_runtime::stack::Slot;
use iced_x86::Code;

use super::listing::{Assembler, Item, Label, Listing, Sink};
use super::opcodes::CALL_SIZE;
use super::operands::{Base, Operand, Register, ZERO};
use crate::code::blob::{Assembly, CodeOffset};
use crate::code::places::Mark;

pub struct Encoded {
    pub assembly: Assembly,
    /// The return address of each site, with its index, ascending.
    pub sites: Vec<(CodeOffset, u32)>,
    /// Each instruction that may fault on null, and where the code goes on then.
    pub faults: Vec<(CodeOffset, CodeOffset)>,
}

/// Whether `item` touches the first page, which is not mapped, if `object` is null.
fn faults_on_null(item: Option<&Item>, object: Register) -> bool {
    let Some(Item::Instruction(code, _, operands)) = item else { return false };
    let is_field = |operand: &Operand| {
        let Operand::Memory(mem) = operand else { return false };
        mem.base == Base::Register(ZERO)
            && mem.index == Some((object, 3))
            && (0..PAGE as i32).contains(&mem.offset)
    };
    !matches!(code, Code::Lea_r32_m | Code::Lea_r64_m) && operands.iter().any(is_field)
}

/// Whether control falls through `items` to `label` without running anything.
fn binds_next(items: &[Item], label: Label) -> bool {
    let mut leading = items.iter().take_while(|item| matches!(item, Item::Bind(_) | Item::Align));
    leading.any(|item| matches!(item, Item::Bind(bound) if *bound == label))
}

/// `floor` is the slot that `rsp` points to. Each of the `marks` goes before the item with its index, where those that are
/// aside come last. They ascend, and are kept apart so that they come between no two items.
pub fn encode(listing: Listing, floor: Slot, marks: &[(u32, Mark)]) -> Encoded {
    let Listing { mut items, aside, pool, labels } = listing;
    items.extend(aside);
    let (count, mut marks) = (items.len(), marks.iter().peekable());
    let mut out = Assembler { pool, labels, ..Assembler::new(floor) };
    let mut faults = Vec::new();
    let mut items = items.into_iter();
    while let Some(item) = items.next() {
        while let Some(&(_, mark)) = marks.next_if(|&&(index, _)| (index as usize) < count - items.len()) {
            out.mark(mark);
        }
        match (item, items.as_slice()) {
            (Item::NullCheck(object, label), rest) if faults_on_null(rest.first(), object) => {
                faults.push((out.here(), label));
            }
            (Item::Jump(None, label), rest) if binds_next(rest, label) => {}
            (Item::Jump(Some(cond), label), &[Item::Jump(None, other), ref rest @ ..])
                if binds_next(rest, label) =>
            {
                items.next();
                out.jump_if(!cond, other);
            }
            (item, _) => out.items.push(item),
        }
    }
    // Discarding the code puts a call at each return address.
    out.items.reserve(CALL_SIZE);
    let layout = out.lay_out();
    let faults = faults.into_iter().map(|(at, to)| (layout.offset_of(at), layout.offset_of(to))).collect();
    Encoded { sites: layout.sites().collect(), faults, assembly: layout.finish() }
}

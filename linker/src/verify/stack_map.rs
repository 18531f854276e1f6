//! Reading a `StackMapTable` (§4.7.4) into whole frames.
//!
//! It reads the bytes itself, to allocate nothing for a frame and to meet violations in the order of the file: which
//! comes first decides the error's class.

use std::ops::Range;

use bromo_classfile::{ClassIndex, Opcode};

use super::Verifier;
use super::types::Slot;
use super::violation::{Result, Stop};
use crate::ErrorKind;

/// One method's frames. Its buffers serve every method of the class.
#[derive(Default)]
pub(super) struct StackMap {
    /// In the order of their offsets.
    entries: Vec<Entry>,
    locals: Vec<Slot>,
    stacks: Vec<Slot>,
}

struct Entry {
    offset: u32,
    locals: Range<usize>,
    stack: Range<usize>,
    is_this_uninitialized: bool,
}

/// A frame of a [`StackMap`].
#[derive(Clone, Copy)]
pub(super) struct Declared<'m> {
    pub offset: u32,
    pub locals: &'m [Slot],
    pub stack: &'m [Slot],
    pub is_this_uninitialized: bool,
}

impl StackMap {
    pub fn frames(&self) -> impl Iterator<Item = Declared<'_>> {
        self.entries.iter().map(|entry| self.view(entry))
    }

    pub fn at(&self, offset: u32) -> Option<Declared<'_>> {
        let position = self.entries.binary_search_by_key(&offset, |entry| entry.offset).ok()?;
        Some(self.view(&self.entries[position]))
    }

    fn view(&self, entry: &Entry) -> Declared<'_> {
        Declared {
            offset: entry.offset,
            locals: &self.locals[entry.locals.clone()],
            stack: &self.stacks[entry.stack.clone()],
            is_this_uninitialized: entry.is_this_uninitialized,
        }
    }
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn u8(&mut self) -> Result<u8> {
        self.0
            .split_off_first()
            .copied()
            .ok_or_else(|| Stop::unreadable_map("access beyond the end of attribute"))
    }

    fn u16(&mut self) -> Result<u16> {
        Ok(u16::from_be_bytes([self.u8()?, self.u8()?]))
    }
}

fn bad_size() -> Stop {
    Stop::new(ErrorKind::ClassFormat, "StackMapTable format error: bad type array size")
}

impl Verifier<'_> {
    /// Fills `map` from the attribute's contents, starting from the current frame.
    pub(super) fn read_stack_map(&mut self, bytes: &[u8], map: &mut StackMap) -> Result {
        map.entries.clear();
        map.stacks.clear();
        if bytes.is_empty() {
            return Ok(());
        }
        // The locals of the latest frame always start at `start` and reach to `end`.
        map.locals.clone_from(&self.frame.locals);
        let (mut start, mut end) = (0, map.locals.len());
        let (mut next_offset, mut is_this_uninitialized) = (0, self.frame.is_this_uninitialized);
        let (max_locals, max_stack) = (usize::from(self.body.max_locals), usize::from(self.body.max_stack));
        let input = &mut Input(bytes);
        for _ in 0..input.u16()? {
            let tag = input.u8()?;
            let offset =
                next_offset + u32::from(if tag < 128 { u16::from(tag % 64) } else { input.u16()? });
            let stack_start = map.stacks.len();
            match tag {
                0..64 | 251 => {}
                64..128 | 247 => self.read_items(input, 1, &mut map.stacks)?,
                128..247 => return Err(Stop::unreadable_map("reserved frame type")),
                248..251 => {
                    for _ in tag..251 {
                        let last = map.locals[start..end].last().ok_or_else(bad_size)?;
                        end -= 1 + usize::from(last.first_half().is_some());
                    }
                }
                252..255 => {
                    if end != map.locals.len() {
                        map.locals.extend_from_within(start..end);
                        start = map.locals.len() - (end - start);
                    }
                    self.read_items(input, (tag - 251).into(), &mut map.locals)?;
                    end = map.locals.len();
                }
                255 => {
                    start = map.locals.len();
                    input.u16().and_then(|count| self.read_items(input, count, &mut map.locals))?;
                    end = map.locals.len();
                    if end - start <= max_locals {
                        input.u16().and_then(|count| self.read_items(input, count, &mut map.stacks))?;
                    }
                }
            }
            let (locals, stack) = (start..end, stack_start..map.stacks.len());
            if locals.len() > max_locals || stack.len() > max_stack {
                return Err(bad_size());
            }
            if !self.body.starts_instruction(offset) {
                return Err(Stop::verify("StackMapTable error: bad offset"));
            }
            // Only a frame that drops locals can drop the flag.
            is_this_uninitialized &= !matches!(tag, 248..251 | 255);
            is_this_uninitialized |= map.stacks[stack.clone()].contains(&Slot::UninitializedThis)
                || tag >= 248 && map.locals[locals.clone()].contains(&Slot::UninitializedThis);
            map.entries.push(Entry { offset, locals, stack, is_this_uninitialized });
            next_offset = offset + 1;
        }
        if input.0.is_empty() { Ok(()) } else { Err(Stop::unreadable_map("wrong attribute size")) }
    }

    fn read_items(&mut self, input: &mut Input<'_>, count: u16, slots: &mut Vec<Slot>) -> Result {
        let mut outcome = Ok(());
        for _ in 0..count {
            let item = self.read_item(input)?;
            item.append_to(slots);
            if let Slot::Uninitialized(offset) = item
                && !(self.body.starts_instruction(offset.into())
                    && self.body.code[usize::from(offset)] == Opcode::NEW.0)
            {
                // An unreadable item later in the list counts for more.
                let message = "StackMapTable format error: bad offset for Uninitialized";
                outcome = Err(Stop::new(ErrorKind::ClassFormat, message));
            }
        }
        outcome
    }

    fn read_item(&mut self, input: &mut Input<'_>) -> Result<Slot> {
        Ok(match input.u8()? {
            0 => Slot::Top,
            1 => Slot::Int,
            2 => Slot::Float,
            3 => Slot::Double,
            4 => Slot::Long,
            5 => Slot::Null,
            6 => Slot::UninitializedThis,
            7 => {
                let class = self.class_constant(ClassIndex(input.u16()?));
                class.map_err(|_| Stop::unreadable_map("bad class index"))?.into()
            }
            8 => Slot::Uninitialized(input.u16()?),
            _ => return Err(Stop::unreadable_map("bad verification type")),
        })
    }
}

//! The `Code` attribute (JVMS 4.7.3).

use nom::Parser;

use crate::raw::ParseBody;
use crate::wire::{Emit, Parse, Parsed, emit, emit_len, offset_in, row, take};
use crate::{ClassIndex, Instruction, Instructions, Pool, RawAttributes, Result, StandardAttribute, Table};

row! {
    /// An entry of a method's exception table.
    Handler {
        /// The first instruction that is covered.
        start_pc: u16,
        /// The end of the covered instructions, exclusive.
        end_pc: u16,
        /// Where control goes.
        handler_pc: u16,
        /// The class that is caught; `None` catches everything.
        catch_type: Option<ClassIndex>,
    }
}

/// A method's body (JVMS 4.7.3). `A` holds the nested attributes, which by default are not decoded.
#[derive(Clone, Debug)]
pub struct Code<'a, A = RawAttributes<'a>> {
    /// The greatest depth of the operand stack, in slots.
    pub max_stack: u16,
    /// The number of local variable slots, parameters included.
    pub max_locals: u16,
    /// The instructions' bytes.
    pub code: &'a [u8],
    /// The exception table, in the order of search.
    pub handlers: Table<'a, Handler>,
    /// The nested attributes.
    pub attributes: A,
    /// Where `code` starts in the class file, for errors.
    offset: u32,
}

impl<'a, A> Code<'a, A> {
    /// Makes a body from its parts.
    pub fn new(
        max_stack: u16,
        max_locals: u16,
        code: &'a [u8],
        handlers: Table<'a, Handler>,
        attributes: A,
    ) -> Self {
        Self { max_stack, max_locals, code, handlers, attributes, offset: 0 }
    }

    /// Decodes the instructions in order, each with its offset in the code.
    #[inline]
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::in_file(self.code, self.offset)
    }

    /// Decodes the instruction at `pc`, and gives the offset of the next one.
    #[inline(always)]
    pub fn instruction_at(&self, pc: u32) -> Result<(Instruction<'a>, u32)> {
        self.instructions().decode_at(pc)
    }

    #[inline]
    pub(crate) fn parse_with(
        file: &[u8],
        input: &'a [u8],
        attributes: impl FnOnce(&'a [u8]) -> Parsed<'a, A>,
    ) -> Parsed<'a, Self> {
        let (input, (max_stack, max_locals, len)) = (u16::parse, u16::parse, u32::parse).parse(input)?;
        let (input, code) = take(input, len as usize)?;
        let (input, handlers) = Table::parse(input)?;
        let (input, attributes) = attributes(input)?;
        let offset = offset_in(file, code) as u32;
        Ok((input, Self { max_stack, max_locals, code, handlers, attributes, offset }))
    }
}

impl<'a> StandardAttribute<'a> for Code<'a> {
    const NAME: &'static str = "Code";
}

impl<'a> ParseBody<'a> for Code<'a> {
    fn parse_body(input: &'a [u8], pool: Pool<'a>) -> Parsed<'a, Self> {
        Self::parse_with(pool.file, input, |input| RawAttributes::parse(input, pool))
    }
}

impl<A: Emit> Emit for Code<'_, A> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit!(out, self.max_stack, self.max_locals)?;
        emit_len::<u32>(self.code.len(), "the code", out)?;
        out.extend_from_slice(self.code);
        emit!(out, self.handlers, self.attributes)
    }
}

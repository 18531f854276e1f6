//! From bytes to instructions.

use crate::wire::Fixed;
use crate::{ArrayKind, Error, ErrorKind, Instruction, InvokeKind, Opcode, Result, Switch};

/// An iterator over instructions, each with its offset in the code. It ends after its first error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    pc: u32,
    failed: bool,
    file_offset: u32,
}

impl<'a> Instructions<'a> {
    /// Decodes bare code. The offset in an error then counts from the start of the code.
    #[inline]
    pub fn new(code: &'a [u8]) -> Self {
        Self::in_file(code, 0)
    }

    #[inline]
    pub(crate) fn in_file(code: &'a [u8], file_offset: u32) -> Self {
        Self { code, pc: 0, failed: false, file_offset }
    }

    /// The offset of the next instruction, or after an error that of the bad one.
    #[inline]
    pub fn pc(&self) -> u32 {
        self.pc
    }

    #[inline(always)]
    pub(crate) fn decode_at(&self, pc: u32) -> Result<(Instruction<'a>, u32)> {
        let mut operands = Operands { code: self.code, pc, next: pc as usize };
        let decoded = match operands.read() {
            Ok(opcode) => Opcode(opcode).decode(&mut operands),
            Err(error) => Err(error),
        };
        match decoded {
            Ok(instruction) => Ok((instruction, operands.next as u32)),
            Err(error) => Err(error.at(self.file_offset as usize + pc as usize).within("an instruction")),
        }
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<(u32, Instruction<'a>)>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.failed || self.pc as usize >= self.code.len() {
            return None;
        }
        Some(match self.decode_at(self.pc) {
            Ok((instruction, next)) => Ok((std::mem::replace(&mut self.pc, next), instruction)),
            Err(error) => {
                self.failed = true;
                Err(error)
            }
        })
    }
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `pc` in a method's whole `code`, and gives the offset of the next one.
    pub fn decode(code: &'a [u8], pc: u32) -> Result<(Self, u32)> {
        Instructions::new(code).decode_at(pc)
    }
}

/// A cursor over the bytes of the instruction at `pc`.
pub(crate) struct Operands<'a> {
    code: &'a [u8],
    pc: u32,
    next: usize,
}

#[cold]
fn bad_operand(reason: &'static str) -> Error {
    ErrorKind::BadOperand(reason).into()
}

impl<'a> Operands<'a> {
    #[inline(always)]
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let end = self.next.saturating_add(len);
        let bytes = self.code.get(self.next..end).ok_or(ErrorKind::Truncated)?;
        self.next = end;
        Ok(bytes)
    }

    #[inline(always)]
    pub fn read<T: Fixed>(&mut self) -> Result<T> {
        self.take(T::SIZE).map(T::read)
    }

    /// An index of one byte.
    #[inline(always)]
    pub fn byte(&mut self) -> Result<u16> {
        self.read::<u8>().map(u16::from)
    }

    #[inline(always)]
    pub fn target<T: Fixed + Into<i32>>(&mut self) -> Result<u32> {
        let target = self.pc.wrapping_add_signed(self.read::<T>()?.into());
        self.check_target(target).map(|()| target)
    }

    #[inline(always)]
    fn check_target(&self, target: u32) -> Result<()> {
        if (target as usize) < self.code.len() {
            Ok(())
        } else {
            Err(bad_operand("branch target outside the code"))
        }
    }

    #[inline]
    pub fn array_kind(&mut self) -> Result<ArrayKind> {
        use ArrayKind::*;
        let code: u8 = self.read()?;
        let mut kinds = [Boolean, Char, Float, Double, Byte, Short, Int, Long].into_iter();
        kinds.find(|&kind| kind as u8 == code).ok_or_else(|| bad_operand("unknown element type in newarray"))
    }

    #[inline]
    pub fn invoke_interface(&mut self) -> Result<Instruction<'a>> {
        let (index, count) = (self.read()?, self.read()?);
        match self.read::<u8>()? {
            0 => Ok(Instruction::Invoke { kind: InvokeKind::Interface, index, count }),
            _ => Err(bad_operand("the last byte of invokeinterface must be zero")),
        }
    }

    #[inline]
    pub fn invoke_dynamic(&mut self) -> Result<Instruction<'a>> {
        let index = self.read()?;
        match self.read::<u16>()? {
            0 => Ok(Instruction::InvokeDynamic(index)),
            _ => Err(bad_operand("the last two bytes of invokedynamic must be zero")),
        }
    }

    #[inline]
    pub fn wide(&mut self) -> Result<Instruction<'a>> {
        use crate::Instruction::{Iinc, Load, Ret, Store};
        use crate::Kind::*;
        let (opcode, index) = (Opcode(self.read()?), self.read()?);
        let kind = |first: Opcode| [Int, Long, Float, Double, Reference][usize::from(opcode.0 - first.0)];
        Ok(match opcode {
            Opcode::IINC => Iinc { index, delta: self.read()? },
            Opcode::RET => Ret(index),
            _ if (Opcode::ILOAD..=Opcode::ALOAD).contains(&opcode) => {
                Load { kind: kind(Opcode::ILOAD), index }
            }
            _ if (Opcode::ISTORE..=Opcode::ASTORE).contains(&opcode) => {
                Store { kind: kind(Opcode::ISTORE), index }
            }
            _ => return Err(ErrorKind::BadOpcode(opcode).into()),
        })
    }

    #[inline]
    pub fn table_switch(&mut self) -> Result<Switch<'a>> {
        let padding = self.padding_and_default()?;
        let (low, high) = (self.read::<i32>()?, self.read::<i32>()?);
        if low > high {
            return Err(bad_operand("low is above high in tableswitch"));
        }
        self.take((high.abs_diff(low) as usize).saturating_add(1).saturating_mul(4))?;
        self.switch(padding, Opcode::TABLESWITCH)
    }

    #[inline]
    pub fn lookup_switch(&mut self) -> Result<Switch<'a>> {
        let padding = self.padding_and_default()?;
        let pairs = usize::try_from(self.read::<i32>()?)
            .map_err(|_| bad_operand("negative count in lookupswitch"))?;
        self.take(pairs.saturating_mul(8))?;
        self.switch(padding, Opcode::LOOKUPSWITCH)
    }

    /// Skips to a switch's second word, and gives the padding.
    #[inline]
    fn padding_and_default(&mut self) -> Result<&'a [u8]> {
        let padding = self.take(self.next.next_multiple_of(4) - self.next)?;
        self.take(4).map(|_| padding)
    }

    /// The switch that has just been read to its end.
    #[inline]
    fn switch(&self, padding: &[u8], opcode: Opcode) -> Result<Switch<'a>> {
        let switch = Switch {
            words: &self.code[self.pc as usize + 1 + padding.len()..self.next],
            pc: self.pc,
            is_table: opcode == Opcode::TABLESWITCH,
            has_zero_padding: padding.iter().all(|&byte| byte == 0),
        };
        switch.targets().try_for_each(|target| self.check_target(target)).map(|()| switch)
    }
}

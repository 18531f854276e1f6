//! From instructions to bytes. Opcodes are found by asking the decoder, so there is no second table.

use crate::wire::{Emit, emit};
use crate::{ArrayKind, ErrorKind, Instruction, InvokeKind, Opcode, Result, Switch};

/// The two-byte offset of a branch from `pc` to `target`.
pub(crate) fn branch_offset(pc: u32, target: u32) -> Result<i16> {
    Ok(i16::try_from(i64::from(target) - i64::from(pc))
        .map_err(|_| ErrorKind::TooLarge("a branch's distance"))?)
}

/// Aligns a switch's operands.
pub(crate) fn switch_padding(code: &mut Vec<u8>) {
    code.resize(code.len().next_multiple_of(4), 0);
}

/// The opcode that, followed by just `operands`, means `instruction`.
fn opcode_of(instruction: Instruction, operands: &[u8]) -> Option<u8> {
    let mut bytes = [&[0], operands].concat();
    (0..=Opcode::JSR_W.0).find(|&opcode| {
        bytes[0] = opcode;
        Instruction::decode(&bytes, 0) == Ok((instruction, bytes.len() as u32))
    })
}

impl Instruction<'_> {
    /// Appends the shortest encoding to a method's `code`.
    ///
    /// This fails if there is none, as for `IConst(100_000)` or a conditional branch beyond 32 KB.
    pub fn encode(self, code: &mut Vec<u8>) -> Result<()> {
        use Instruction::*;
        let pc = code.len() as u32;
        let missing = || ErrorKind::Invalid(format!("no opcode means {self:?}"));
        let opcode = |like, operands: &[u8]| opcode_of(like, operands).ok_or_else(missing);
        let negative_zero = match self {
            FConst(value) => value.is_sign_negative(),
            DConst(value) => value.is_sign_negative(),
            _ => false,
        };
        match self {
            _ if negative_zero => Err(missing().into()),
            Branch { condition, target } => {
                let offset = branch_offset(pc, target)?;
                emit!(code, opcode(Branch { condition, target: 0 }, &[0; 2])?, offset)
            }
            ArrayLoad(ArrayKind::Boolean) => emit!(code, Opcode::BALOAD.0),
            ArrayStore(ArrayKind::Boolean) => emit!(code, Opcode::BASTORE.0),
            Goto(target) => encode_jump(code, Opcode::GOTO, Opcode::GOTO_W, target),
            Jsr(target) => encode_jump(code, Opcode::JSR, Opcode::JSR_W, target),
            TableSwitch(switch) | LookupSwitch(switch) => encode_switch(code, switch),
            Load { kind, index: index @ 256.. } => {
                emit!(code, Opcode::WIDE.0, opcode(Load { kind, index: 0 }, &[0])?, index)
            }
            Store { kind, index: index @ 256.. } => {
                emit!(code, Opcode::WIDE.0, opcode(Store { kind, index: 0 }, &[0])?, index)
            }
            Ret(index @ 256..) => emit!(code, Opcode::WIDE.0, Opcode::RET.0, index),
            Iinc { index, delta } => match (u8::try_from(index), i8::try_from(delta)) {
                (Ok(index), Ok(delta)) => emit!(code, Opcode::IINC.0, index, delta),
                _ => emit!(code, Opcode::WIDE.0, Opcode::IINC.0, index, delta),
            },
            _ => {
                let operands = self.plain_operands()?;
                // Leading bytes that the value does not need may be left out, or lie in the opcode itself.
                let mut tails = (0..=operands.len()).rev().map(|start| &operands[start..]);
                let (opcode, tail) =
                    tails.find_map(|tail| Some((opcode_of(self, tail)?, tail))).ok_or_else(missing)?;
                code.push(opcode);
                code.extend_from_slice(tail);
                Ok(())
            }
        }
    }

    /// The operands in their longest form without `wide`.
    fn plain_operands(self) -> Result<Vec<u8>> {
        use Instruction::*;
        let mut bytes = Vec::new();
        let out = &mut bytes;
        match self {
            IConst(value) => emit!(out, value as i16),
            Ldc(index) | Ldc2(index) => emit!(out, index),
            Load { index, .. } | Store { index, .. } | Ret(index) => emit!(out, index as u8),
            Invoke { kind: InvokeKind::Interface, index, count } => emit!(out, index, count, 0u8),
            Field { index, .. } | Invoke { index, .. } => emit!(out, index),
            InvokeDynamic(index) => emit!(out, index, 0u16),
            New(class) | ANewArray(class) | CheckCast(class) | InstanceOf(class) => emit!(out, class),
            NewArray(kind) => emit!(out, kind as u8),
            MultiANewArray { class, dimensions } => emit!(out, class, dimensions),
            _ => Ok(()),
        }?;
        Ok(bytes)
    }
}

fn encode_jump(code: &mut Vec<u8>, near: Opcode, far: Opcode, target: u32) -> Result<()> {
    let pc = code.len() as u32;
    match branch_offset(pc, target) {
        Ok(offset) => emit!(code, near.0, offset),
        Err(_) => emit!(code, far.0, target.wrapping_sub(pc)),
    }
}

fn encode_switch(code: &mut Vec<u8>, switch: Switch) -> Result<()> {
    let pc = code.len() as u32;
    code.push(if switch.is_table { Opcode::TABLESWITCH.0 } else { Opcode::LOOKUPSWITCH.0 });
    switch_padding(code);
    switch.default().wrapping_sub(pc).emit(code)?;
    // The bounds or the count are the same wherever the switch lies.
    code.extend_from_slice(&switch.words[4..if switch.is_table { 12 } else { 8 }]);
    switch.cases().try_for_each(|(key, target)| {
        if switch.is_table {
            emit!(code, target.wrapping_sub(pc))
        } else {
            emit!(code, key, target.wrapping_sub(pc))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boolean_arrays_take_the_opcodes_of_byte_arrays() {
        let mut code = Vec::new();
        Instruction::ArrayLoad(ArrayKind::Boolean).encode(&mut code).unwrap();
        Instruction::ArrayStore(ArrayKind::Boolean).encode(&mut code).unwrap();
        assert_eq!(code, [Opcode::BALOAD.0, Opcode::BASTORE.0]);
    }
}

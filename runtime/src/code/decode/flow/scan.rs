//! One linear pass over the bytecode, which finds where instructions, blocks and loops begin.

use bromo_classfile::{Instruction, Opcode};

use crate::code::decode::DecodeError;

pub const INSTRUCTION: u8 = 1;
pub const TARGET: u8 = 2;
/// The target of a backward edge. Every cycle has one.
pub const LOOP: u8 = 4;
/// A handler's range begins here.
pub const RANGE: u8 = 8;

/// By opcode, the lengths of common instructions that do not jump, which a scan need not decode. Others have zero.
static PLAIN_LENGTHS: [u8; 256] = {
    let runs = [
        (Opcode::NOP, Opcode::RETURN, 1),
        (Opcode::BIPUSH, Opcode::ALOAD, 2),
        (Opcode::SIPUSH, Opcode::SIPUSH, 3),
        (Opcode::LDC_W, Opcode::LDC2_W, 3),
        (Opcode::ISTORE, Opcode::ASTORE, 2),
        (Opcode::IINC, Opcode::IINC, 3),
        (Opcode::IFEQ, Opcode::LOOKUPSWITCH, 0),
        (Opcode::GETSTATIC, Opcode::INVOKESTATIC, 3),
        (Opcode::NEW, Opcode::NEW, 3),
        (Opcode::ANEWARRAY, Opcode::INSTANCEOF, 3),
        (Opcode::ARRAYLENGTH, Opcode::ATHROW, 1),
    ];
    let (mut lengths, mut run) = ([0; 256], 0);
    while run < runs.len() {
        let (Opcode(mut opcode), Opcode(last), length) = runs[run];
        while opcode <= last {
            lengths[opcode as usize] = length;
            opcode += 1;
        }
        run += 1;
    }
    lengths
};

pub struct Scan {
    /// For each offset, the bits above.
    pub marks: Vec<u8>,
    /// The exception table.
    pub table: Vec<bromo_classfile::Handler>,
    /// The number of jumps, cases and handlers.
    pub edges: usize,
    pub has_subroutines: bool,
}

impl Scan {
    #[inline]
    pub fn of(body: &bromo_classfile::Code) -> Result<Scan, DecodeError> {
        if body.code.len() > usize::from(u16::MAX) {
            return Err("Invalid method Code length".into());
        }
        let mut marks = vec![0; body.code.len()];
        let mut edges = 0;
        let mut edge = |marks: &mut [u8], from: u32, to: u32| {
            edges += 1;
            // A bad target is refused only if it is reached.
            if let Some(mark) = marks.get_mut(to as usize) {
                *mark |= if to <= from { TARGET | LOOP } else { TARGET };
            }
        };
        let mut bci = 0;
        let mut has_subroutines = false;
        while (bci as usize) < marks.len() {
            marks[bci as usize] |= INSTRUCTION;
            if let length @ 1.. = PLAIN_LENGTHS[usize::from(body.code[bci as usize])] {
                bci += u32::from(length);
                continue;
            }
            let (instruction, next) = body.instruction_at(bci)?;
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => {
                    edge(&mut marks, bci, target)
                }
                Instruction::Jsr(target) => {
                    has_subroutines = true;
                    // A copy is emitted after its caller's code, so any way out of it may lead back.
                    edge(&mut marks, u32::MAX, target);
                    edge(&mut marks, u32::MAX, next);
                }
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    for target in switch.targets().chain([switch.default()]) {
                        edge(&mut marks, bci, target);
                    }
                }
                _ => {}
            }
            bci = next;
        }
        let table = body.handlers.to_vec();
        for row in &table {
            edge(&mut marks, row.end_pc.saturating_sub(1).into(), row.handler_pc.into());
        }
        for row in &table {
            let is_instruction =
                |bci: u16| marks.get(usize::from(bci)).is_some_and(|mark| mark & INSTRUCTION != 0);
            if !is_instruction(row.start_pc) || !is_instruction(row.handler_pc) {
                return Err("Illegal exception table range".into());
            }
            marks[usize::from(row.start_pc)] |= RANGE;
        }
        Ok(Scan { marks, table, edges, has_subroutines })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_lengths_agree_with_the_opcode_table() {
        for (opcode, length) in (0..=u8::MAX).zip(PLAIN_LENGTHS).filter(|&(_, length)| length != 0) {
            let code = [opcode, 0, 0];
            let (instruction, next) = Instruction::decode(&code, 0).unwrap();
            assert_eq!(next, length.into(), "{}", Opcode(opcode));
            assert!(!matches!(
                instruction,
                Instruction::Branch { .. } | Instruction::Goto(_) | Instruction::Jsr(_)
            ));
        }
    }
}

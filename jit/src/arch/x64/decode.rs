//! Decoding an instruction that has faulted, so that a signal handler can skip it.
//!
//! The library builds its tables at its first use, on the heap. So a process without such a fault never pays for them.

use iced_x86::{Decoder, DecoderError, DecoderOptions, Instruction, Mnemonic};

const BITNESS: u32 = 64;
const LONGEST_INSTRUCTION: usize = 15;

/// An instruction that reads or writes memory.
#[derive(PartialEq, Debug)]
pub struct Access {
    pub length: usize,
    /// The number of the register of 32 or 64 bits that it loads, if it is `mov`, `movzx`, `movsx` or `movsxd`.
    pub loaded_register: Option<u8>,
}

/// `None` if the bytes are no instruction.
///
/// It asks for one byte after another until they make an instruction. Those beyond it may be unmapped, or be patched
/// by another thread.
#[cold]
pub fn access(byte_at: impl Fn(usize) -> u8) -> Option<Access> {
    let mut bytes = [0; LONGEST_INSTRUCTION];
    for length in 1..=LONGEST_INSTRUCTION {
        bytes[length - 1] = byte_at(length - 1);
        let mut decoder = Decoder::new(BITNESS, &bytes[..length], DecoderOptions::NONE);
        let instruction = decoder.decode();
        match decoder.last_error() {
            DecoderError::None => {
                return Some(Access { length, loaded_register: loaded_register(&instruction) });
            }
            DecoderError::NoMoreBytes => {}
            _ => return None,
        }
    }
    None
}

fn loaded_register(instruction: &Instruction) -> Option<u8> {
    let is_move = matches!(
        instruction.mnemonic(),
        Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd
    );
    let target = instruction.op0_register();
    (is_move && (target.is_gpr32() || target.is_gpr64())).then(|| target.number() as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_and_stores_are_measured_without_reading_past_them() {
        let instructions: [(&[u8], Option<u8>); 13] = [
            (&[0x8b, 0x0f], Some(1)),                            // mov ecx, [rdi]
            (&[0x89, 0x0f], None),                               // mov [rdi], ecx
            (&[0x44, 0x0f, 0xbe, 0x17], Some(10)),               // movsx r10d, byte [rdi]
            (&[0x48, 0x0f, 0xbe, 0x04, 0xc8], Some(0)),          // movsx rax, byte [rax + 8 * rcx]
            (&[0x0f, 0xb7, 0x37], Some(6)),                      // movzx esi, word [rdi]
            (&[0x4c, 0x63, 0x27], Some(12)),                     // movsxd r12, dword [rdi]
            (&[0x66, 0xc7, 0x45, 0x00, 0x34, 0x12], None),       // mov word [rbp], 0x1234
            (&[0x8b, 0x04, 0xcd, 0, 0, 0, 0], Some(0)),          // mov eax, [8 * rcx]
            (&[0xf0, 0x48, 0x0f, 0xb1, 0x0a], None),             // lock cmpxchg [rdx], rcx
            (&[0xf3, 0xa4], None),                               // rep movsb
            (&[0xc5, 0xfe, 0x6f, 0x4c, 0x16, 0xe0], None),       // vmovdqu ymm1, [rsi + rdx - 32]
            (&[0xc4, 0xc1, 0x7e, 0x7f, 0x80, 0, 1, 0, 0], None), // vmovdqu [r8 + 256], ymm0
            (&[0x66, 0x0f, 0x3a, 0x22, 0x07, 0x01], None),       // pinsrd xmm0, [rdi], 1
        ];
        for (bytes, loaded_register) in instructions {
            let expected = Access { length: bytes.len(), loaded_register };
            assert_eq!(access(|index| bytes[index]), Some(expected), "{bytes:x?}");
        }
    }

    #[test]
    fn what_is_no_instruction_is_not_skipped() {
        // `push es` does not exist in 64-bit code.
        assert_eq!(access(|_| 0x06), None);
    }
}

//! The crate's build script. It writes down the library's opcodes for `opcodes.rs`, which says why.

use std::path::PathBuf;
use std::{env, fs, io};

use iced_x86::{Code, EncodingKind, MandatoryPrefix, OpCodeOperandKind, OpCodeTableKind};

/// A `Role`, if there is one for such an operand.
fn role(kind: OpCodeOperandKind) -> Option<&'static str> {
    use OpCodeOperandKind::*;
    Some(match kind {
        r8_reg => "Reg(Class::Byte)",
        r16_reg => "Reg(Class::Half)",
        r32_reg => "Reg(Class::Word)",
        r64_reg => "Reg(Class::Wide)",
        xmm_reg => "Reg(Class::Xmm)",
        r8_or_mem => "RegOrMemory(Class::Byte)",
        r16_or_mem => "RegOrMemory(Class::Half)",
        r32_or_mem => "RegOrMemory(Class::Word)",
        r64_or_mem => "RegOrMemory(Class::Wide)",
        xmm_or_mem => "RegOrMemory(Class::Xmm)",
        mem => "Memory",
        r32_opcode => "InOpcode(Class::Word)",
        r64_opcode => "InOpcode(Class::Wide)",
        cl => "Cl",
        imm8 | imm8sex16 | imm8sex32 | imm8sex64 => "Immediate(1)",
        imm16 => "Immediate(2)",
        imm32 | imm32sex64 => "Immediate(4)",
        imm64 => "Immediate(8)",
        br64_1 => "Distance(1)",
        br64_4 => "Distance(4)",
        _ => return Option::None,
    })
}

/// An `Opcode`, if the instruction is as plain as that.
fn opcode(code: Code) -> Option<String> {
    let info = code.op_code();
    let is_plain = info.is_instruction()
        && info.mode64()
        && info.encoding() == EncodingKind::Legacy
        && info.op_code_len() == 1
        && info.address_size() == 0
        && !info.fwait()
        && !info.is_rm_group()
        && !info
            .op_kinds()
            .iter()
            .rev()
            .skip(1)
            .any(|&kind| role(kind).is_some_and(|role| role.starts_with("Imm")));
    if !is_plain {
        return None;
    }
    let prefix = match (info.mandatory_prefix(), info.operand_size()) {
        (MandatoryPrefix::None | MandatoryPrefix::PNP, 16) => 0x66,
        (_, 16) => return None,
        (MandatoryPrefix::P66, _) => 0x66,
        (MandatoryPrefix::PF2, _) => 0xf2,
        (MandatoryPrefix::PF3, _) => 0xf3,
        _ => 0,
    };
    let is_escaped = match info.table() {
        OpCodeTableKind::Normal => false,
        OpCodeTableKind::T0F => true,
        _ => return None,
    };
    let mut roles: Vec<_> = info.op_kinds().iter().map(|&kind| role(kind)).collect::<Option<_>>()?;
    if info.is_group() && !roles.iter().any(|role| role.contains("Memory")) {
        return None;
    }
    roles.resize(3, "Absent");
    let is_wide = info.operand_size() == 64 && !info.default_op_size64();
    let (byte, extension, roles) = (info.op_code(), info.group_index().max(0), roles.join(", Role::"));
    Some(format!(
        "Opcode {{ prefix: {prefix}, is_wide: {is_wide}, is_escaped: {is_escaped}, byte: {byte}, \
         extension: {extension}, roles: [Role::{roles}] }}"
    ))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/arch/x64/asm/build.rs");
    let entry = |code| opcode(code).map_or("None".into(), |opcode| format!("Some({opcode})"));
    let entries: Vec<String> = Code::values().map(entry).collect();
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("opcodes.rs"), format!("&[\n{}\n]", entries.join(",\n")))
}

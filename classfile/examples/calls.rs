//! Lists the calls in each method of a class: `cargo run -p bromo-classfile --example calls -- FILE.class`.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bromo_classfile::{ClassFile, Instruction, Opcode};

fn main() -> ExitCode {
    let Ok([path]) =
        <[PathBuf; 1]>::try_from(std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>())
    else {
        eprintln!("usage: calls FILE.class");
        return ExitCode::from(2);
    };
    match list_calls(&path, &mut io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}

fn list_calls(path: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let class = ClassFile::parse(&bytes)?;
    let pool = &class.pool;
    for method in &class.methods {
        let Some(code) = method.code() else { continue };
        writeln!(out, "{}.{}{}", class.name()?, pool.utf8(method.name)?, pool.utf8(method.descriptor)?)?;
        for decoded in code.instructions() {
            let (pc, instruction) = decoded?;
            let callee = match instruction {
                Instruction::Invoke { index, .. } => {
                    let callee = pool.member_ref(index)?;
                    format!("{}.{}{}", callee.class_name, callee.name, callee.descriptor)
                }
                Instruction::InvokeDynamic(index) => {
                    let site = pool.invoke_dynamic(index)?;
                    format!("{}{}", site.name, site.descriptor)
                }
                _ => continue,
            };
            writeln!(out, "{pc:6}: {:15} {callee}", Opcode(code.code[pc as usize]))?;
        }
    }
    Ok(())
}

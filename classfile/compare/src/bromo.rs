//! `bromo-classfile`. What it leaves in the bytes until asked is asked for here.

use bromo_classfile::{
    Attribute, Attributes, ClassFile, Constant, Instruction, MemberOutline, Outline, Pool, Row, Table,
};

use crate::{Result, see};

pub fn members(bytes: &[u8]) -> Result<usize> {
    fn list<F: Copy>(members: &[MemberOutline<F>], pool: Pool) -> Result<usize> {
        for member in members {
            see((member.flags, pool.utf8(member.name)?, pool.utf8(member.descriptor)?));
        }
        Ok(members.len())
    }
    let outline = Outline::parse(bytes)?;
    let pool = outline.pool(bytes);
    constants(pool)?;
    see(pool.class_name(outline.this_class)?);
    Ok(list(&outline.fields, pool)? + list(&outline.methods, pool)?)
}

pub fn everything(bytes: &[u8]) -> Result<usize> {
    let class = ClassFile::parse(bytes)?;
    see(&class);
    constants(class.pool.view())?;
    rows(&class.interfaces);
    let fields = class.fields.iter().map(|field| &field.attributes);
    let methods = class.methods.iter().map(|method| &method.attributes);
    fields.chain(methods).chain([&class.attributes]).map(attributes).sum()
}

/// The others decode every constant and check every string.
fn constants(pool: Pool) -> Result {
    for (_, constant) in pool.iter() {
        match constant {
            Constant::Utf8(text) if !text.is_valid() => return Err("malformed string".into()),
            _ => see(constant),
        }
    }
    Ok(())
}

fn rows<T: Row>(table: &Table<T>) {
    table.iter().for_each(see);
}

fn attributes(list: &Attributes) -> Result<usize> {
    let mut instructions = 0;
    for attribute in list.iter() {
        match attribute {
            Attribute::Code(code) => {
                for decoded in code.instructions() {
                    let (pc, instruction) = decoded?;
                    if let Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) = instruction
                    {
                        switch.cases().for_each(see);
                    }
                    see((pc, instruction));
                    instructions += 1;
                }
                rows(&code.handlers);
                attributes(&code.attributes)?;
            }
            Attribute::LineNumberTable(table) => rows(&table.0),
            Attribute::LocalVariableTable(table) => rows(&table.0),
            Attribute::LocalVariableTypeTable(table) => rows(&table.0),
            Attribute::Exceptions(table) => rows(&table.0),
            Attribute::InnerClasses(table) => rows(&table.0),
            Attribute::NestMembers(table) => rows(&table.0),
            Attribute::PermittedSubclasses(table) => rows(&table.0),
            Attribute::MethodParameters(table) => rows(&table.0),
            Attribute::ModulePackages(table) => rows(&table.0),
            Attribute::BootstrapMethods(methods) => {
                methods.0.iter().for_each(|method| rows(&method.arguments))
            }
            _ => {}
        }
    }
    Ok(instructions)
}

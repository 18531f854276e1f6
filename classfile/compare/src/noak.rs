//! `noak`. What it leaves in the bytes until asked is asked for here.

use noak::error::DecodeError;
use noak::reader::attributes::annotations::{Annotation, ElementValue};
use noak::reader::attributes::{Code, RawInstruction, StackMapFrame};
use noak::reader::cpool::ConstantPool;
use noak::reader::{Attribute, AttributeContent, Class, DecodeMany};

use crate::see;

type Result<T = ()> = std::result::Result<T, DecodeError>;

pub fn members(bytes: &[u8]) -> crate::Result<usize> {
    let class = Class::new(bytes)?;
    let (pool, mut count) = (class.pool(), 0);
    see(pool.retrieve(class.this_class())?);
    for field in class.fields() {
        let field = field?;
        see((field.access_flags(), pool.get(field.name())?, pool.get(field.descriptor())?));
        count += 1;
    }
    for method in class.methods() {
        let method = method?;
        see((method.access_flags(), pool.get(method.name())?, pool.get(method.descriptor())?));
        count += 1;
    }
    Ok(count)
}

pub fn everything(bytes: &[u8]) -> crate::Result<usize> {
    let class = Class::new(bytes)?;
    see(&class);
    let pool = class.pool();
    rows(class.interfaces())?;
    let mut instructions = attributes(class.attributes(), pool)?;
    for field in class.fields() {
        attributes(field?.attributes(), pool)?;
    }
    for method in class.methods() {
        instructions += attributes(method?.attributes(), pool)?;
    }
    Ok(instructions)
}

fn rows<T>(table: impl IntoIterator<Item = Result<T>>) -> Result {
    table.into_iter().try_for_each(|row| row.map(see))
}

fn attributes<'a>(list: DecodeMany<'a, Attribute<'a>, u16>, pool: &ConstantPool<'a>) -> Result<usize> {
    let mut instructions = 0;
    for attribute in list {
        let attribute = attribute?;
        // This version fails on every line number table, as it takes `start_pc` for four bytes.
        if pool.get(attribute.name())?.content.as_bytes() == b"LineNumberTable" {
            let (words, _) = attribute.content()[2..].as_chunks();
            words.as_chunks::<2>().0.iter().for_each(|row| see(row.map(u16::from_be_bytes)));
            continue;
        }
        let content = match attribute.read_content(pool) {
            Err(error) if error.kind() == noak::error::DecodeErrorKind::UnknownAttributeName => continue,
            content => content?,
        };
        match content {
            AttributeContent::Code(body) => instructions += code(&body, pool)?,
            AttributeContent::StackMapTable(table) => table.iter().try_for_each(|row| frame(row?.1))?,
            AttributeContent::LocalVariableTable(table) => rows(table.locals())?,
            AttributeContent::LocalVariableTypeTable(table) => rows(table.locals())?,
            AttributeContent::Exceptions(table) => rows(table.exceptions())?,
            AttributeContent::InnerClasses(table) => rows(table.classes())?,
            AttributeContent::NestMembers(table) => rows(table.classes())?,
            AttributeContent::PermittedSubclasses(table) => rows(table.classes())?,
            AttributeContent::MethodParameters(table) => rows(table.parameters())?,
            AttributeContent::ModulePackages(table) => rows(table.packages())?,
            AttributeContent::BootstrapMethods(table) => {
                table.methods().iter().try_for_each(|method| rows(method?.arguments()))?;
            }
            AttributeContent::Record(record) => {
                for component in record.components() {
                    attributes(component?.attributes(), pool)?;
                }
            }
            AttributeContent::RuntimeVisibleAnnotations(all) => {
                all.annotations().iter().try_for_each(|one| annotation(one?))?;
            }
            AttributeContent::RuntimeInvisibleAnnotations(all) => {
                all.annotations().iter().try_for_each(|one| annotation(one?))?;
            }
            other => see(other),
        }
    }
    Ok(instructions)
}

fn code<'a>(code: &Code<'a>, pool: &ConstantPool<'a>) -> Result<usize> {
    let mut instructions = 0;
    for decoded in code.raw_instructions() {
        let (pc, instruction) = decoded?;
        match &instruction {
            RawInstruction::TableSwitch(switch) => switch.pairs().for_each(see),
            RawInstruction::LookupSwitch(switch) => switch.pairs().for_each(see),
            _ => {}
        }
        see((pc, instruction));
        instructions += 1;
    }
    code.exception_handlers().for_each(see);
    attributes(code.attributes(), pool)?;
    Ok(instructions)
}

fn frame(frame: StackMapFrame) -> Result {
    match frame {
        StackMapFrame::Append { locals } => rows(locals),
        StackMapFrame::Full { locals, stack } => rows(locals).and_then(|()| rows(stack)),
        other => {
            see(other);
            Ok(())
        }
    }
}

fn annotation(annotation: Annotation) -> Result {
    annotation.pairs().iter().try_for_each(|pair| value(pair?.value().clone()))
}

fn value(element: ElementValue) -> Result {
    match element {
        ElementValue::Annotation(nested) => annotation(nested),
        ElementValue::Array(elements) => elements.iter().try_for_each(|element| value(element?)),
        other => {
            see(other);
            Ok(())
        }
    }
}

//! `cafebabe` and `ristretto_classfile`, which decode all that they ever will as they parse.

use cafebabe::attributes::AttributeData;
use ristretto_classfile::attributes::Attribute;

use crate::{Result, see};

pub fn cafebabe_members(bytes: &[u8]) -> Result<usize> {
    let class =
        cafebabe::parse_class_with_options(bytes, cafebabe::ParseOptions::default().parse_bytecode(false))?;
    see(&class);
    Ok(class.fields.len() + class.methods.len())
}

pub fn cafebabe_everything(bytes: &[u8]) -> Result<usize> {
    let class = cafebabe::parse_class(bytes)?;
    see(&class);
    let attributes = class.methods.iter().flat_map(|method| &method.attributes);
    let lengths = attributes.filter_map(|attribute| match &attribute.data {
        AttributeData::Code(code) => Some(code.bytecode.as_ref()?.opcodes.len()),
        _ => None,
    });
    Ok(lengths.sum())
}

pub fn ristretto_members(bytes: &[u8]) -> Result<usize> {
    let class = ristretto_classfile::ClassFile::from_slice(bytes)?;
    see(&class);
    Ok(class.fields.len() + class.methods.len())
}

pub fn ristretto_everything(bytes: &[u8]) -> Result<usize> {
    let class = ristretto_classfile::ClassFile::from_slice(bytes)?;
    see(&class);
    let attributes = class.methods.iter().flat_map(|method| &method.attributes);
    let lengths = attributes.filter_map(|attribute| match attribute {
        Attribute::Code { code, .. } => Some(code.len()),
        _ => None,
    });
    Ok(lengths.sum())
}

//! Annotations, each in one line as source code has it.

use bromo_classfile::attribute::{Annotation, ConstantTag, ElementValue, TypeAnnotation};
use bromo_classfile::{Constant, Utf8Index};

use super::constants::{text, value};
use super::listing::Listing;
use super::signature::Signature;

impl Listing<'_> {
    pub fn annotations(&mut self, indent: usize, annotations: &[Annotation]) {
        for annotation in annotations.iter() {
            self.line(indent, "").annotation(annotation);
        }
    }

    pub fn parameter_annotations(&mut self, indent: usize, parameters: &[Vec<Annotation>]) {
        for (position, annotations) in parameters.iter().enumerate() {
            self.line(indent, format_args!("parameter {position}:")).annotations(indent + 2, annotations);
        }
    }

    pub fn type_annotations(&mut self, indent: usize, annotations: &[TypeAnnotation]) {
        for TypeAnnotation { target, path, annotation } in annotations {
            self.line(indent, "").annotation(annotation);
            self.put(format_args!(" on {target:?}"));
            for step in path {
                match step.kind {
                    0 => self.put(", component"),
                    1 => self.put(", nested type"),
                    2 => self.put(", bound"),
                    _ => self.put(", type argument ").put(step.argument),
                };
            }
        }
    }

    fn annotation(&mut self, annotation: &Annotation) -> &mut Self {
        self.put("@").type_name(annotation.descriptor);
        for (position, pair) in annotation.elements.iter().enumerate() {
            let name = text(self.pool, pair.name);
            self.put(if position == 0 { "(" } else { ", " }).put(name).put("=").element(&pair.value);
        }
        self.put(if annotation.elements.is_empty() { "" } else { ")" })
    }

    pub fn element(&mut self, element: &ElementValue) {
        let pool = self.pool;
        match *element {
            ElementValue::Constant(tag, index) => match (tag, pool.get(index)) {
                (ConstantTag::Boolean, Ok(Constant::Integer(number))) => self.put(number != 0),
                (ConstantTag::Char, Ok(Constant::Integer(unit))) => match char::from_u32(unit as u32) {
                    Some(character) => self.put(format_args!("'{character}'")),
                    None => self.put(format_args!("'\\u{unit:04x}'")),
                },
                _ => self.put(value(pool, index)),
            },
            ElementValue::String(index) => self.put(format_args!("\"{}\"", value(pool, index))),
            ElementValue::Enum { descriptor, name } => {
                self.type_name(descriptor).put(".").put(text(pool, name))
            }
            ElementValue::Class(descriptor) => self.type_name(descriptor).put(".class"),
            ElementValue::Annotation(ref nested) => self.annotation(nested),
            ElementValue::Array(ref elements) => {
                self.put("{");
                for (position, element) in elements.iter().enumerate() {
                    self.put(if position == 0 { "" } else { ", " }).element(element);
                }
                self.put("}")
            }
            ref other => self.put(format_args!("{other:?}")),
        };
    }

    fn type_name(&mut self, descriptor: Utf8Index) -> &mut Self {
        let descriptor = text(self.pool, descriptor);
        self.put(Signature::parse(descriptor).map_or(descriptor.to_string(), |parsed| parsed.types.concat()))
    }
}

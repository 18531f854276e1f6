//! Generic signatures (JVMS 4.7.9.1) in the words of source code. A descriptor is a signature too.

use bromo_classfile::{FieldType, Mutf8};

/// Type arguments and arrays may lie this deep within each other.
const MAX_DEPTH: u16 = 300;

#[derive(Default)]
pub struct Signature {
    /// With their angle brackets, or empty.
    pub type_parameters: String,
    /// A method's.
    pub parameters: Option<Vec<String>>,
    /// A field's type, a method's result, or a class's supertypes.
    pub types: Vec<String>,
    pub throws: Vec<String>,
}

impl Signature {
    pub fn parse(text: Mutf8) -> Option<Signature> {
        let text = text.to_str_lossy();
        let (mut reader, mut signature) = (Reader(&text), Signature::default());
        if reader.eat('<') {
            let parameters = reader.until('>', Reader::type_parameter)?;
            signature.type_parameters = format!("<{}>", parameters.join(", "));
        }
        if reader.eat('(') {
            signature.parameters = Some(reader.until(')', |reader| reader.java_type(0))?);
        }
        while !reader.0.is_empty() {
            let list = if reader.eat('^') { &mut signature.throws } else { &mut signature.types };
            list.push(reader.java_type(0)?);
        }
        (!signature.types.is_empty()).then_some(signature)
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        let Some(rest) = self.0.strip_prefix(wanted) else { return false };
        self.0 = rest;
        true
    }

    fn until(&mut self, end: char, mut item: impl FnMut(&mut Self) -> Option<String>) -> Option<Vec<String>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn name(&mut self) -> Option<&'a str> {
        let (name, rest) = self.0.split_at(self.0.find([';', '<', '.', ':'])?);
        self.0 = rest;
        Some(name).filter(|name| !name.is_empty())
    }

    fn type_parameter(&mut self) -> Option<String> {
        let name = self.name()?;
        let mut bounds = Vec::new();
        while self.eat(':') {
            if !self.0.starts_with(':') {
                bounds.push(self.java_type(0)?);
            }
        }
        Some(format!("{name} extends {}", bounds.join(" & ")))
    }

    fn java_type(&mut self, depth: u16) -> Option<String> {
        let (first, rest) = self.0.split_at_checked(1).filter(|_| depth < MAX_DEPTH)?;
        self.0 = rest;
        Some(match first {
            "V" => "void".into(),
            "*" => "?".into(),
            "[" => self.java_type(depth + 1)? + "[]",
            "+" => format!("? extends {}", self.java_type(depth + 1)?),
            "-" => format!("? super {}", self.java_type(depth + 1)?),
            "T" | "L" => {
                let mut text = self.name()?.replace('/', ".");
                while !self.eat(';') {
                    if self.eat('<') {
                        text += &format!(
                            "<{}>",
                            self.until('>', |reader| reader.java_type(depth + 1))?.join(", ")
                        );
                    } else if self.eat('.') {
                        text = format!("{text}.{}", self.name()?);
                    } else {
                        return None;
                    }
                }
                text
            }
            _ => FieldType::parse(Mutf8::new(first.as_bytes())).ok()?.java_name(),
        })
    }
}

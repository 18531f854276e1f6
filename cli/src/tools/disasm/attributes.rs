//! Every attribute but `Code`.

use bromo_classfile::attribute::{
    Exports, FrameKind, InnerClass, LocalVariable, Module, StackMapTable, VerificationType,
};
use bromo_classfile::{Attribute, AttributeInfo, Attributes, ConstantIndex, Table};

use super::constants::{text, value};
use super::declarations::modifiers;
use super::listing::Listing;

impl Listing<'_> {
    pub fn attributes(&mut self, indent: usize, attributes: &Attributes) {
        for attribute in attributes.0.iter() {
            self.attribute(indent, attribute);
        }
    }

    pub fn attribute(&mut self, indent: usize, attribute: &AttributeInfo) {
        use Attribute::*;
        let (pool, inner) = (self.pool, indent + 2);
        self.line(indent, text(pool, attribute.name)).put(":");
        match &attribute.value {
            ConstantValue(constant) => self.put_described(constant.0),
            NestHost(host) => self.put_described(host.0.into()),
            Signature(signature) => self.put(" ").reference(signature.0),
            ModuleMainClass(class) => self.put(" ").reference(class.0),
            SourceFile(name) => _ = self.put(format_args!(" \"{}\"", value(pool, name.0))),
            Synthetic(_) | Deprecated(_) => _ = self.put(" true"),
            SourceDebugExtension(lines) => {
                for line in lines.0.to_str_lossy().lines() {
                    self.line(inner, line);
                }
            }
            NestMembers(classes) => {
                for class in classes.0.iter() {
                    self.line(inner, value(pool, class));
                }
            }
            PermittedSubclasses(classes) => {
                for class in classes.0.iter() {
                    self.line(inner, value(pool, class));
                }
            }
            ModulePackages(packages) => {
                for package in packages.0.iter() {
                    self.line(inner, "").reference(package);
                }
            }
            InnerClasses(classes) => {
                for class in &classes.0 {
                    self.inner_class(inner, class);
                }
            }
            LocalVariableTable(table) => self.variables(inner, &table.0),
            LocalVariableTypeTable(table) => self.variables(inner, &table.0),
            StackMapTable(table) => self.stack_map(inner, table),
            Module(module) => self.module(inner, module),
            LineNumberTable(table) => {
                for row in table.0.iter() {
                    self.line(inner, format_args!("line {}: {}", row.line, row.start_pc));
                }
            }
            Exceptions(classes) => {
                let names: Vec<_> = classes.0.iter().map(|class| self.class_name(class)).collect();
                self.line(inner, "throws ").put(names.join(", "));
            }
            EnclosingMethod(place) => {
                let method =
                    place.method.map(|method| format!(".{}", value(pool, method))).unwrap_or_default();
                self.put(format_args!(" {}.#{}", place.class, place.method.map_or(0, |method| method.0)));
                self.comment(format_args!("{}{method}", value(pool, place.class)));
            }
            BootstrapMethods(methods) => {
                for (position, method) in methods.0.iter().enumerate() {
                    self.line(
                        inner,
                        format_args!("{position}: {} {}", method.method, value(pool, method.method)),
                    );
                    self.line(inner + 2, "Method arguments:");
                    for argument in &method.arguments {
                        self.line(inner + 4, format_args!("{argument} {}", value(pool, argument)));
                    }
                }
            }
            MethodParameters(parameters) => {
                self.line(inner, "Name").tab(31).put("Flags");
                for parameter in &parameters.0 {
                    self.line(
                        inner,
                        parameter.name.map_or("<no name>".into(), |name| text(pool, name).to_string()),
                    );
                    for flag in parameter.flags.names() {
                        self.tab(31).put(flag.to_lowercase());
                    }
                }
            }
            Record(record) => {
                for component in &record.0 {
                    self.variable("", component.name, component.descriptor, &component.attributes);
                    self.attributes(inner + 2, &component.attributes);
                }
            }
            RuntimeVisibleAnnotations(list) => self.annotations(inner, &list.0),
            RuntimeInvisibleAnnotations(list) => self.annotations(inner, &list.0),
            RuntimeVisibleParameterAnnotations(lists) => self.parameter_annotations(inner, &lists.0),
            RuntimeInvisibleParameterAnnotations(lists) => self.parameter_annotations(inner, &lists.0),
            RuntimeVisibleTypeAnnotations(list) => self.type_annotations(inner, &list.0),
            RuntimeInvisibleTypeAnnotations(list) => self.type_annotations(inner, &list.0),
            AnnotationDefault(default) => self.put(" ").element(&default.0),
            Unknown(bytes) => {
                self.put(format_args!(" length = {} (unknown attribute)", bytes.len()));
                for row in bytes.chunks(16) {
                    self.line(indent + 1, "");
                    for byte in row.iter() {
                        self.put(format_args!(" {byte:02X}"));
                    }
                }
            }
            other => _ = self.put(format_args!(" {other:?}")),
        }
    }

    fn put_described(&mut self, index: ConstantIndex) {
        let described = self.described(index);
        self.put(" ").put(described);
    }

    /// An index, and its constant in a comment.
    fn reference(&mut self, index: impl Into<ConstantIndex>) {
        let (pool, index) = (self.pool, index.into());
        self.put(index).comment(value(pool, index));
    }

    fn inner_class(&mut self, indent: usize, class: InnerClass) {
        let InnerClass { inner_class, outer_class, name, flags } = class;
        let (pool, mut comment) = (self.pool, String::new());
        self.line(indent, modifiers(flags.names()));
        if let Some(name) = name {
            self.put(name).put("= ");
            comment = format!("{}=", text(pool, name));
        }
        self.put(inner_class);
        comment += &self.described(inner_class).to_string();
        if let Some(outer) = outer_class {
            self.put(" of ").put(outer);
            comment += &format!(" of {}", self.described(outer));
        }
        self.put(";").comment(comment);
    }

    fn variables(&mut self, indent: usize, table: &Table<LocalVariable>) {
        self.line(indent, "Start  Length  Slot  Name   Signature");
        for LocalVariable { start_pc, length, name, descriptor, index } in table {
            let (name, descriptor) = (text(self.pool, name).to_str_lossy(), text(self.pool, descriptor));
            self.line(indent, format_args!("{start_pc:5} {length:7} {index:5} {name:>5}   {descriptor}"));
        }
    }

    fn stack_map(&mut self, indent: usize, table: &StackMapTable) {
        self.put(" number_of_entries = ").put(table.0.len());
        for (offset, kind) in table.frames() {
            self.line(indent, format_args!("at {offset}: "));
            match kind {
                FrameKind::Same => self.put("same"),
                FrameKind::SameLocalsOneItem(item) => self.put("same locals, stack = ").frame_types(&[*item]),
                FrameKind::Chop(count) => self.put("chop ").put(count),
                FrameKind::Append(locals) => self.put("append ").frame_types(locals),
                FrameKind::Full { locals, stack } => {
                    self.put("full, locals = ").frame_types(locals).put(", stack = ").frame_types(stack)
                }
                other => self.put(format_args!("{other:?}")),
            };
        }
    }

    fn frame_types(&mut self, types: &[VerificationType]) -> &mut Self {
        self.put("[");
        for (position, &item) in types.iter().enumerate() {
            let pool = self.pool;
            self.put(if position == 0 { "" } else { ", " });
            match item {
                VerificationType::Top => self.put("top"),
                VerificationType::Integer => self.put("int"),
                VerificationType::Float => self.put("float"),
                VerificationType::Double => self.put("double"),
                VerificationType::Long => self.put("long"),
                VerificationType::Null => self.put("null"),
                VerificationType::UninitializedThis => self.put("uninitializedThis"),
                VerificationType::Object(class) => self.put(value(pool, class)),
                VerificationType::Uninitialized(offset) => self.put(format_args!("uninitialized({offset})")),
            };
        }
        self.put("]")
    }

    fn module(&mut self, indent: usize, module: &Module) {
        let pool = self.pool;
        let version =
            |version: Option<_>| version.map(|index| format!("@{}", text(pool, index))).unwrap_or_default();
        self.line(indent, format_args!("module {}{}", value(pool, module.name), version(module.version)));
        self.flag_names(module.flags.names());
        for requires in &module.requires {
            self.line(
                indent,
                format_args!("requires {}{}", value(pool, requires.module), version(requires.version)),
            );
            self.flag_names(requires.flags.names());
        }
        for (verb, list) in [("exports", &module.exports), ("opens", &module.opens)] {
            for Exports { package, flags, to } in list {
                self.line(indent, format_args!("{verb} {}", value(pool, *package))).flag_names(flags.names());
                for friend in to.iter() {
                    self.line(indent + 2, "to ").put(value(pool, friend));
                }
            }
        }
        for service in module.uses.iter() {
            self.line(indent, "uses ").put(value(pool, service));
        }
        for provides in &module.provides {
            self.line(indent, "provides ").put(value(pool, provides.service));
            for class in provides.with.iter() {
                self.line(indent + 2, "with ").put(value(pool, class));
            }
        }
    }

    fn flag_names(&mut self, names: impl Iterator<Item = &'static str>) {
        for name in names {
            self.put(" ACC_").put(name);
        }
    }
}

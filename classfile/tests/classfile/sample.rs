//! Classes that several tests share.

use bromo_classfile::attribute::*;
use bromo_classfile::builder::FrameType;
use bromo_classfile::*;

pub fn table<T: Row, const N: usize>(rows: [T; N]) -> Table<'static, T> {
    rows.into_iter().collect()
}

/// A class with one static method `m()V`.
pub fn with_body(major: u16, body: impl FnOnce(&mut CodeBuilder)) -> ClassBuilder {
    let mut class = ClassBuilder::new(major, "A");
    class.method(MethodFlags::STATIC, "m", "()V", body);
    class
}

/// A well-formed class with most kinds of constant and attribute.
pub fn class() -> Vec<u8> {
    let mut class = ClassBuilder::new(61, "p/Sample");
    let pool = class.pool();
    let (name, int, marker) = (pool.add_utf8("x"), pool.add_utf8("I"), pool.add_utf8("Lp/Marker;"));
    let (outer, inner) = (pool.add_class("p/Sample"), pool.add_class("p/Sample$Inner"));
    let (long, method_type) = (pool.add(Constant::Long(1 << 40)), pool.add_method_type("()V"));
    let member = pool.add_member(MemberKind::Method, "p/Sample", "link", "()V");
    let bootstrap = pool.add_method_handle(ReferenceKind::InvokeStatic, member);
    let value = ElementValue::Array(vec![
        ElementValue::Constant(ConstantTag::Long, long),
        ElementValue::String(name),
        ElementValue::Class(int),
        ElementValue::Enum { descriptor: marker, name },
        ElementValue::Annotation(Annotation { descriptor: marker, elements: vec![] }),
    ]);
    let annotation =
        Annotation { descriptor: marker, elements: vec![ElementValuePair { name, value: value.clone() }] };
    let on_type = |target| {
        let path = table([TypePathStep { kind: 3, argument: 1 }]);
        RuntimeVisibleTypeAnnotations(vec![TypeAnnotation { target, path, annotation: annotation.clone() }])
    };
    let mut attributes = Attributes::default();
    attributes.push(pool, Signature(int));
    class.implements("p/I").default_constructor();
    class
        .field(FieldFlags::STATIC, "big", "J")
        .member_attribute(ConstantValue(long))
        .member_attribute(Deprecated);
    class.method(MethodFlags::STATIC, "run", "(I)V", |code| {
        let (start, end, done) = (code.here(), code.label(), code.label());
        code.line(7)
            .string("\0\u{1f600}")
            .float(f32::NAN)
            .op(Opcode::POP2)
            .double(0.5)
            .store(Kind::Double, 300);
        code.invoke_dynamic(bootstrap, &[long, method_type], "go", "()I").table_switch(
            -1,
            &[end, done],
            done,
        );
        code.bind(end).frame(&[FrameType::Int], &[]).load(Kind::Int, 0).lookup_switch(&[(9, done)], done);
        let handler = code.here();
        code.frame(&[], &[FrameType::Object("p/Error")]).op(Opcode::ATHROW);
        code.bind(done).frame(&[], &[]).op(Opcode::RETURN).handler(start, end, handler, Some("p/Error"));
        code.attribute(LocalVariableTable(table([LocalVariable {
            start_pc: 0,
            length: 2,
            name,
            descriptor: int,
            index: 0,
        }])));
        code.attribute(on_type(TypeTarget::LocalVariable(table([LocalVariableRange {
            start_pc: 0,
            length: 2,
            index: 0,
        }]))));
    });
    class
        .member_attribute(Exceptions(table([inner])))
        .member_attribute(MethodParameters(table([MethodParameter {
            name: None,
            flags: ParameterFlags::FINAL,
        }])))
        .member_attribute(RuntimeVisibleParameterAnnotations(vec![vec![annotation.clone()]]))
        .member_attribute(AnnotationDefault(value))
        .attribute(on_type(TypeTarget::ClassTypeParameterBound(1, 2)))
        .attribute(RuntimeInvisibleAnnotations(vec![annotation]))
        .attribute(InnerClasses(table([InnerClass {
            inner_class: inner,
            outer_class: Some(outer),
            name: Some(name),
            flags: InnerClassFlags::STATIC,
        }])))
        .attribute(EnclosingMethod { class: inner, method: None })
        .attribute(NestMembers(table([inner])))
        .attribute(PermittedSubclasses(table([inner])))
        .attribute(Record(vec![RecordComponent { name, descriptor: int, attributes }]))
        .attribute(SourceFile(name))
        .raw_attribute("Vendor", &[1, 2, 3]);
    class.build().unwrap()
}

/// A well-formed `module-info`.
pub fn module() -> Vec<u8> {
    let mut class = ClassBuilder::new(53, "module-info");
    class.flags(ClassFlags::MODULE).class_file().super_class = None;
    let pool = class.pool();
    let (text, service) = (pool.add_utf8("demo"), pool.add_class("demo/Service"));
    let name = ModuleIndex(pool.add(Constant::Module(text)).0);
    let package = PackageIndex(pool.add(Constant::Package(text)).0);
    class.attribute(Module {
        name,
        flags: ModuleFlags::OPEN,
        version: Some(text),
        requires: table([Requires { module: name, flags: RequiresFlags::MANDATED, version: None }]),
        exports: vec![Exports { package, flags: ExportFlags::EMPTY, to: table([name]) }],
        opens: vec![],
        uses: table([service]),
        provides: vec![Provides { service, with: table([service]) }],
    });
    class.attribute(ModulePackages(table([package]))).attribute(ModuleMainClass(service)).build().unwrap()
}

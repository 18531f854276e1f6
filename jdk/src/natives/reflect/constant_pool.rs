//! `jdk.internal.reflect.ConstantPool`, through which the library reads annotations.

use bromo_classfile::{
    ClassIndex, Constant, ConstantIndex, MemberIndex, MemberKind, MemberRef, Mutf8, NameAndTypeIndex,
    Utf8Index,
};
use bromo_runtime::metadata::loading;
use bromo_runtime::{ClassRef, Exception, JResult, Obj, Thread, throw};

use super::known::constant_pool;
use super::{new_executable, new_field, redefined};
use crate::bind::{Ignored, Natives, known, natives, text};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Class" {
        "getConstantPool" "()Ljdk/internal/reflect/ConstantPool;" => new_pool as JVM_GetClassConstantPool;
    }
    class "jdk/internal/reflect/ConstantPool" {
        "getSize0" "(Ljava/lang/Object;)I" => size as JVM_ConstantPoolGetSize;
        "getTagAt0" "(Ljava/lang/Object;I)B" => tag as JVM_ConstantPoolGetTagAt;
        "getIntAt0" "(Ljava/lang/Object;I)I" => int as JVM_ConstantPoolGetIntAt;
        "getLongAt0" "(Ljava/lang/Object;I)J" => long as JVM_ConstantPoolGetLongAt;
        "getFloatAt0" "(Ljava/lang/Object;I)F" => float as JVM_ConstantPoolGetFloatAt;
        "getDoubleAt0" "(Ljava/lang/Object;I)D" => double as JVM_ConstantPoolGetDoubleAt;
        "getUTF8At0" "(Ljava/lang/Object;I)Ljava/lang/String;" => utf8 as JVM_ConstantPoolGetUTF8At;
        "getStringAt0" "(Ljava/lang/Object;I)Ljava/lang/String;" => string as JVM_ConstantPoolGetStringAt;
        "getClassAt0" "(Ljava/lang/Object;I)Ljava/lang/Class;" => class as JVM_ConstantPoolGetClassAt;
        "getClassAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/Class;"
            => class_if_loaded as JVM_ConstantPoolGetClassAtIfLoaded;
        "getClassRefIndexAt0" "(Ljava/lang/Object;I)I" => class_index as JVM_ConstantPoolGetClassRefIndexAt;
        "getNameAndTypeRefIndexAt0" "(Ljava/lang/Object;I)I"
            => name_and_type_index as JVM_ConstantPoolGetNameAndTypeRefIndexAt;
        "getNameAndTypeRefInfoAt0" "(Ljava/lang/Object;I)[Ljava/lang/String;"
            => name_and_type as JVM_ConstantPoolGetNameAndTypeRefInfoAt;
        "getMemberRefInfoAt0" "(Ljava/lang/Object;I)[Ljava/lang/String;"
            => member_names as JVM_ConstantPoolGetMemberRefInfoAt;
        "getFieldAt0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;"
            => field::<true> as JVM_ConstantPoolGetFieldAt;
        "getFieldAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;"
            => field::<false> as JVM_ConstantPoolGetFieldAtIfLoaded;
        "getMethodAt0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;"
            => method::<true> as JVM_ConstantPoolGetMethodAt;
        "getMethodAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;"
            => method::<false> as JVM_ConstantPoolGetMethodAtIfLoaded;
    }
};

fn new_pool(t: &Thread, class: ClassRef) -> JResult<Option<Obj<'_>>> {
    if class.bytes().is_none() {
        return Ok(None);
    }
    let pool = constant_pool::CLASS.allocate(t)?;
    constant_pool::OWNER.set(t, pool, Some(class.mirror(t)?));
    Ok(Some(pool))
}

fn size(_: &Thread, _: Ignored, owner: ClassRef) -> i32 {
    owner.pool().count().into()
}

/// What `get` finds at `index`. It gives `None` for a constant of the wrong kind.
fn read<T>(t: &Thread, owner: ClassRef, index: i32, get: impl FnOnce(u16) -> Option<T>) -> JResult<T> {
    let illegal = |message| throw::new(t, Exception::IllegalArgument, message);
    let index = u16::try_from(index).ok().filter(|&index| index < owner.pool().count());
    get(index.ok_or_else(|| illegal("Constant pool index out of bounds"))?)
        .ok_or_else(|| illegal("Wrong type at constant pool index"))
}

/// Declares natives that give a part of one kind of constant.
macro_rules! parts {
    ($($name:ident -> $type:ty { $pattern:pat => $part:expr })*) => {$(
        fn $name(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<$type> {
            let (owner, index) = redefined::locate(owner, index);
            read(t, owner, index, |index| match owner.pool().get(ConstantIndex(index)) {
                Ok($pattern) => Some($part),
                _ => None,
            })
        }
    )*};
}

parts! {
    int -> i32 { Constant::Integer(value) => value }
    long -> i64 { Constant::Long(value) => value }
    float -> f32 { Constant::Float(value) => value }
    double -> f64 { Constant::Double(value) => value }
    class_index -> i32 { Constant::Member { class, .. } => class.0.into() }
    name_and_type_index -> i32 {
        Constant::Member { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => name_and_type.0.into()
    }
}

/// It is zero for index 0, and for the index after a `long` or a `double`.
fn tag(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<i8> {
    read(t, owner, index, |index| {
        Some(owner.pool().get(ConstantIndex(index)).map_or(0, |constant| constant.tag() as i8))
    })
}

fn utf8(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Obj<'_>> {
    let (owner, index) = redefined::locate(owner, index);
    text::from_mutf8(t, read(t, owner, index, |index| owner.pool().utf8(Utf8Index(index)).ok())?)
}

fn string(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Obj<'_>> {
    text::intern(t, read(t, owner, index, |index| owner.pool().string(ConstantIndex(index)).ok())?)
}

fn class_name(t: &Thread, owner: ClassRef, index: i32) -> JResult<Mutf8<'static>> {
    read(t, owner, index, |index| owner.pool().class_name(ClassIndex(index)).ok())
}

fn class(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<ClassRef> {
    class_name(t, owner, index)?;
    owner.resolve_class(t, ClassIndex(index as u16))
}

fn class_if_loaded(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Option<ClassRef>> {
    let (name, linker) = (class_name(t, owner, index)?, t.runtime().linker());
    let loaded = linker.find_loaded(owner.loader().id(), name);
    let accessible = loaded.filter(|class| linker.check_class_access(owner, class).is_ok());
    Ok(accessible.map(|class| t.runtime().class_of(&class)))
}

fn strings<'t, const N: usize>(t: &'t Thread, texts: [Mutf8; N]) -> JResult<Obj<'t>> {
    known::string::CLASS.array_of(t, texts, text::from_mutf8)
}

fn name_and_type(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Obj<'_>> {
    let found = read(t, owner, index, |index| owner.pool().name_and_type(NameAndTypeIndex(index)).ok())?;
    strings(t, [found.name, found.descriptor])
}

fn member_names(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Obj<'_>> {
    let member = read(t, owner, index, |index| owner.pool().member_ref(MemberIndex(index)).ok())?;
    strings(t, [member.class_name, member.name, member.descriptor])
}

/// A reference of one of these kinds with its class, unless that is not loaded and `LOAD` is false.
fn member<const LOAD: bool>(
    t: &Thread,
    owner: ClassRef,
    index: i32,
    kinds: &[MemberKind],
) -> JResult<Option<(ClassRef, MemberRef<'static>)>> {
    let member = read(t, owner, index, |index| {
        owner.pool().member_ref(MemberIndex(index)).ok().filter(|member| kinds.contains(&member.kind))
    })?;
    let class = if LOAD {
        Some(owner.resolve_class(t, member.class)?)
    } else {
        class_if_loaded(t, Ignored, owner, member.class.0.into())?
    };
    Ok(class.map(|class| (class, member)))
}

fn field<const LOAD: bool>(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Option<Obj<'_>>> {
    let Some((class, member)) = member::<LOAD>(t, owner, index, &[MemberKind::Field])? else {
        return Ok(None);
    };
    let field = loading::with_linker(t, |linker, env| {
        linker.resolve_field(env, None, class, member.name, member.descriptor)
    })?;
    new_field(t, t.runtime().field_of(field)).map(Some)
}

fn method<const LOAD: bool>(t: &Thread, _: Ignored, owner: ClassRef, index: i32) -> JResult<Option<Obj<'_>>> {
    let kinds = [MemberKind::Method, MemberKind::InterfaceMethod];
    let Some((class, member)) = member::<LOAD>(t, owner, index, &kinds)? else { return Ok(None) };
    new_executable(
        t,
        loading::with_linker(t, |linker, env| linker.resolve_method_ref(env, None, class, &member))?,
    )
    .map(Some)
}

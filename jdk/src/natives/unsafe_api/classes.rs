//! What `Unsafe` tells of classes and does to threads.

#![expect(unsafe_code)]

use std::time::{Duration, SystemTime};

use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::{ClassRef, Exception, FieldRef, JResult, Obj, Thread, throw};

use crate::bind::{Ignored, Natives, natives, nothing_to_register, text};
use crate::natives::lang::activity::{self, Activity};
use crate::natives::lang::loader::{self, NewClass};
use crate::natives::lang::{object, thread};
use crate::natives::reflect;

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/Unsafe" {
        static "registerNatives" "()V" => nothing_to_register;
        "objectFieldOffset0" "(Ljava/lang/reflect/Field;)J" => field_offset::<false>;
        "objectFieldOffset1" "(Ljava/lang/Class;Ljava/lang/String;)J" => offset_by_name;
        "staticFieldOffset0" "(Ljava/lang/reflect/Field;)J" => field_offset::<true>;
        "staticFieldBase0" "(Ljava/lang/reflect/Field;)Ljava/lang/Object;" => static_base;
        "arrayBaseOffset0" "(Ljava/lang/Class;)I" => array_base_offset;
        "arrayIndexScale0" "(Ljava/lang/Class;)I" => array_index_scale;
        "shouldBeInitialized0" "(Ljava/lang/Class;)Z" => should_be_initialized;
        "ensureClassInitialized0" "(Ljava/lang/Class;)V" => initialize;
        "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;" => allocate_instance;
        "defineClass0" "(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)\
            Ljava/lang/Class;" => define_class;
        "throwException" "(Ljava/lang/Throwable;)V" => throw;
        "park" "(ZJ)V" => park;
        "unpark" "(Ljava/lang/Object;)V" => unpark;
        "getLoadAverage0" "([DI)I" => load_average;
    }
};

fn field_of(t: &Thread, field: Obj, is_static: bool) -> JResult<FieldRef> {
    let field = Some(reflect::field_of(t, field)?).filter(|field| field.flags().is_static() == is_static);
    field.ok_or_else(|| throw::named(t, Exception::IllegalArgument.class_name(), None, None))
}

fn field_offset<const STATIC: bool>(t: &Thread, _: Ignored, field: Obj) -> JResult<i64> {
    Ok(field_of(t, field, STATIC)?.offset().0.into())
}

fn static_base<'t>(t: &'t Thread, _: Ignored, field: Obj) -> JResult<Obj<'t>> {
    field_of(t, field, true)?.holder(t)
}

fn offset_by_name(t: &Thread, _: Ignored, class: ClassRef, name: Obj) -> JResult<i64> {
    let name = text::to_mutf8(t, name);
    let field = class.fields().find(|field| field.name() == name.as_mutf8());
    let field = field.ok_or_else(|| throw::named(t, Exception::Internal.class_name(), None, None))?;
    Ok(class.field_at(field.index()).offset().0.into())
}

fn array_base_offset(t: &Thread, this: Ignored, class: ClassRef) -> JResult<i32> {
    array_index_scale(t, this, class).map(|_| ELEMENTS_OFFSET as i32)
}

fn array_index_scale(t: &Thread, _: Ignored, class: ClassRef) -> JResult<i32> {
    if !class.is_array() {
        return Err(throw::new(t, Exception::IllegalArgument, format!("{class} is not an array class")));
    }
    Ok(1 << class.shape().element_shift)
}

fn should_be_initialized(_: &Thread, _: Ignored, class: ClassRef) -> bool {
    !class.is_initialized() && !class.is_array() && class.primitive().is_none()
}

fn initialize(t: &Thread, _: Ignored, class: ClassRef) -> JResult<()> {
    class.initialize(t)
}

fn allocate_instance(t: &Thread, _: Ignored, class: ClassRef) -> JResult<Obj<'_>> {
    Ok(bromo_runtime::object::allocate::announce(t, object::allocate_instance(t, class)?))
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_class(
    t: &Thread,
    _: Ignored,
    name: Option<Obj>,
    array: Obj,
    start: i32,
    length: i32,
    loader: Option<Obj>,
    protection_domain: Option<Obj>,
) -> JResult<ClassRef> {
    if start < 0 || length < 0 || start > array.length() as i32 - length {
        return Err(throw::named(t, Exception::ArrayIndexOutOfBounds.class_name(), None, None));
    }
    let mut bytes = vec![0u8; length as usize];
    array.read_elements(start as usize, &mut bytes);
    let name = name.map(|name| text::to_internal_name(t, name));
    let new = NewClass::new(loader::loader_of(t, loader), name.as_ref().map(|name| name.as_mutf8()), bytes);
    loader::define_class(t, NewClass { protection_domain, ..new })
}

fn throw(t: &Thread, _: Ignored, exception: Obj) -> JResult<()> {
    Err(t.throw(exception))
}

/// An absolute time is in milliseconds since 1970. A relative one is in nanoseconds, and zero is for ever.
fn park(t: &Thread, _: Ignored, is_absolute: bool, time: i64) {
    let amount = time.max(0) as u64;
    let timeout = if is_absolute {
        Some(
            Duration::from_millis(amount)
                .saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
        )
    } else {
        (time != 0).then(|| Duration::from_nanos(amount))
    };
    let began = activity::begin();
    thread::park(t, timeout);
    activity::end(t, began, Activity::Park { is_absolute, time });
}

fn unpark(t: &Thread, _: Ignored, object: Option<Obj>) {
    if let Some(object) = object {
        thread::unpark(t, object);
    }
}

fn load_average(_: &Thread, _: Ignored, averages: Obj, count: i32) -> i32 {
    let mut samples = [0f64; 3];
    // SAFETY: there is room for three.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(3)) };
    averages.write_elements(0, &samples[..count.max(0) as usize]);
    count
}

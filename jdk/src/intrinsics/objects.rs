//! The natives of objects and classes that programs call in their loops.

use bromo_runtime::Thread;
use bromo_runtime::object::raw::HEADER_SIZE;
use bromo_runtime::object::{DEPTH_OF_INTERFACE, Layout, identity_hash_unchecked};

use super::arrays::{array_copy, copy_memory, set_memory};
use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::Object;
use crate::bind::known;
use crate::bind::known::cloneable;
use crate::natives::lang::{activity, system};
use crate::natives::reflect::{self, KNOWN_MODIFIERS};

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/lang/Object" {
        native "hashCode" "()I" => identity_hash, writes None;
        native "clone" "()Ljava/lang/Object;" => clone, writes None;
    }
    class "java/lang/System" {
        native "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" => array_copy, writes Arrays;
        native "identityHashCode" "(Ljava/lang/Object;)I" => identity_hash, writes None;
        native "nanoTime" "()J" => |t| Some(system::nano_time(t)), writes None;
        native "currentTimeMillis" "()J" => |t| Some(system::current_time_millis(t)), writes None;
    }
    class "jdk/jfr/internal/JVM" {
        native "counterTime" "()J" => |_: &Thread| Some(activity::ticks()), writes None;
    }
    class "java/lang/Class" {
        native "isInstance" "(Ljava/lang/Object;)Z" => is_instance, writes None;
        native "isAssignableFrom" "(Ljava/lang/Class;)Z" => is_assignable_from, writes None;
        native "isArray" "()Z" => is_array, writes None;
        native "isPrimitive" "()Z" => is_primitive, writes None;
        native "isInterface" "()Z" => is_interface, writes None;
        native "isHidden" "()Z" => is_hidden, writes None;
        native "getSuperclass" "()Ljava/lang/Class;" => superclass, writes None;
        native "getModifiers" "()I" => modifiers, writes None;
    }
    class "jdk/internal/reflect/Reflection" {
        native "getClassAccessFlags" "(Ljava/lang/Class;)I" => access_flags, writes None;
    }
    class "java/lang/ref/Reference" {
        native "refersTo0" "(Ljava/lang/Object;)Z" => refers_to, writes None;
    }
    class "jdk/internal/misc/Unsafe" {
        native "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;" => allocate_instance, writes None;
        native "copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy_memory, writes Any;
        native "setMemory0" "(Ljava/lang/Object;JJB)V" => set_memory, writes Any;
    }
};

fn identity_hash(t: &Thread, object: Option<Object>) -> Option<i32> {
    // SAFETY: the reference is current.
    Some(object.map_or(0, |object| unsafe { identity_hash_unchecked(t, object.raw()) }))
}

fn clone<'a>(t: &'a Thread, original: Object) -> Option<Object<'a>> {
    super::heap::unless_announcing(t)?;
    let shape = original.shape();
    let copy = match shape.layout {
        Layout::Primitives | Layout::References => Object::allocate_array(t, shape, original.length()?)?,
        Layout::Instance
            if !shape.has_finalizer && shape.is_subtype_of(cloneable::CLASS.loaded()?.shape()) =>
        {
            Object::allocate(t, shape)?
        }
        _ => return None,
    };
    let (from, to) = (original.raw(), copy.raw());
    // SAFETY: both objects have this size. The copy comes from the TLAB.
    unsafe {
        t.barrier().copy_into_new(
            from.address() + HEADER_SIZE,
            to.address() + HEADER_SIZE,
            from.size() - HEADER_SIZE,
        )
    };
    Some(copy)
}

fn allocate_instance<'a>(t: &'a Thread, _: Object, class: Object) -> Option<Object<'a>> {
    super::heap::unless_announcing(t)?;
    let shape = class.subject().filter(|shape| shape.layout == Layout::Instance)?;
    if !shape.class().is_initialized() || !shape.class().is_instantiable() {
        return None;
    }
    Object::allocate(t, shape)
}

fn is_instance(class: Object, object: Option<Object>) -> Option<bool> {
    let class = class.subject()?;
    Some(object.is_some_and(|object| object.shape().is_subtype_of(class)))
}

fn is_assignable_from(class: Object, other: Object) -> Option<bool> {
    Some(other.subject()?.is_subtype_of(class.subject()?))
}

fn is_array(class: Object) -> Option<bool> {
    Some(class.subject()?.component().is_some())
}

fn is_primitive(class: Object) -> Option<bool> {
    Some(class.subject()?.class().primitive().is_some())
}

fn is_interface(class: Object) -> Option<bool> {
    Some(class.subject()?.depth == DEPTH_OF_INTERFACE)
}

fn is_hidden(class: Object) -> Option<bool> {
    Some(class.subject()?.class().is_hidden())
}

fn superclass(class: Object<'_>) -> Option<Option<Object<'_>>> {
    match class.subject()?.class().super_class() {
        Some(parent) if !is_interface(class)? => Object::mirror_of(parent.shape()).map(Some),
        _ => Some(None),
    }
}

fn access_flags(class: Object) -> Option<i32> {
    Some(reflect::access_flags(class.subject()?.class()))
}

/// The native finds them at the first call, and leaves them in the mirror.
fn modifiers(class: Object) -> Option<i32> {
    class
        .int(&known::class::MODIFIERS)
        .filter(|&modifiers| modifiers != 0)
        .map(|modifiers| modifiers & !KNOWN_MODIFIERS)
}

fn refers_to(t: &Thread, reference: Object, object: Option<Object>) -> Option<bool> {
    Some(reference.weak_reference(t, &known::reference::REFERENT)? == object)
}

//! The function table of a `JNIEnv`, with the indices that the JNI specification gives.

use super::call::{self, JValue};
use super::{array, class, exception, field, free, invocation, reference, string};
use crate::arch::{VaList, variadic};
use crate::bind::Body;
use crate::bind::env::Function;
use crate::natives::lang::object::allocate_instance;
use crate::natives::nio;

const NEW_OBJECT: usize = 28;
const CALL: usize = 34;
const CALL_NONVIRTUAL: usize = 64;
const CALL_STATIC: usize = 114;
/// A call's result is put in both kinds of register, so that one function serves all these types.
const RESULT_TYPES: usize = 10;

/// Each is followed in the table by its twin that takes a `va_list`.
macro_rules! with_ellipsis {
    ($name:ident, $fixed:literal, $register:literal, $index:ident) => {
        variadic!($name, fixed = $fixed, $register, call = ["mov rax, [rdi]", "call [rax + {}]"], const 8 * ($index + 1));
    };
}

with_ellipsis!(new_object, 3, "rcx", NEW_OBJECT);
with_ellipsis!(call_virtual, 3, "rcx", CALL);
with_ellipsis!(call_nonvirtual, 4, "r8", CALL_NONVIRTUAL);
with_ellipsis!(call_static, 3, "rcx", CALL_STATIC);

/// A function after `raw` is `extern "C"` already.
macro_rules! list {
    (@[$($done:expr),*]) => { vec![$($done),*] };
    (@[$($done:expr),*] raw $function:path $(, $($rest:tt)*)?) => {
        list!(@[$($done,)* $function as *const ()] $($($rest)*)?)
    };
    (@[$($done:expr),*] $function:path $(, $($rest:tt)*)?) => {
        list!(@[$($done,)* Body::c_function($function)] $($($rest)*)?)
    };
    ($($functions:tt)*) => { list!(@[] $($functions)*) };
}

/// One function for each primitive type, by the size of an element.
macro_rules! by_size {
    ($function:ident) => {
        list![
            array::$function::<1>,
            array::$function::<1>,
            array::$function::<2>,
            array::$function::<2>,
            array::$function::<4>,
            array::$function::<8>,
            array::$function::<4>,
            array::$function::<8>,
        ]
    };
}

macro_rules! accessors {
    ($static:tt) => {
        list![
            field::id::<$static>,
            field::get_object::<$static>,
            field::get::<i8, $static>,
            field::get::<i8, $static>,
            field::get::<u16, $static>,
            field::get::<i16, $static>,
            field::get::<i32, $static>,
            field::get::<i64, $static>,
            field::get::<f32, $static>,
            field::get::<f64, $static>,
            field::set_object::<$static>,
            field::set_boolean::<$static>,
            field::set::<i8, $static>,
            field::set::<u16, $static>,
            field::set::<i16, $static>,
            field::set::<i32, $static>,
            field::set::<i64, $static>,
            field::set::<f32, $static>,
            field::set::<f64, $static>,
        ]
    };
}

macro_rules! calls {
    ($ellipsis:ident, $function:ident) => {
        list![raw $ellipsis, call::$function::<VaList>, call::$function::<JValue>]
    };
}

#[rustfmt::skip]
pub fn build() -> Vec<Function> {
    let parts = [
        (0, vec![std::ptr::null(); 4]),
        (4, list![raw invocation::version, class::define, class::find]),
        (7, list![class::from_reflected_method, class::from_reflected_field, class::to_reflected_method]),
        (10, list![class::superclass, class::is_assignable, class::to_reflected_field]),
        (13, list![exception::throw, exception::throw_new, raw exception::occurred]),
        (16, list![raw exception::describe, raw exception::clear, raw exception::fatal_error]),
        (19, list![raw reference::push_local_frame, raw reference::pop_local_frame]),
        (21, list![reference::new_global, reference::delete_global, raw reference::delete_local]),
        (24, list![reference::is_same, reference::new_local_ref, raw reference::ensure_local_capacity]),
        (27, list![allocate_instance]),
        (NEW_OBJECT, calls!(new_object, new_object)),
        (31, list![reference::class_of, reference::is_instance_of, call::method_id::<false>]),
        (CALL, calls!(call_virtual, virtual_method).repeat(RESULT_TYPES)),
        (CALL_NONVIRTUAL, calls!(call_nonvirtual, nonvirtual_method).repeat(RESULT_TYPES)),
        (94, accessors!(false)),
        (113, list![call::method_id::<true>]),
        (CALL_STATIC, calls!(call_static, static_method).repeat(RESULT_TYPES)),
        (144, accessors!(true)),
        (163, list![string::new, string::length, string::chars, raw free]),
        (167, list![string::new_utf, string::utf_length, string::utf_chars, raw free]),
        (171, list![array::length, array::new_objects, array::get_object, array::set_object]),
        (175, list![array::new::<0>, array::new::<1>, array::new::<2>, array::new::<3>]),
        (179, list![array::new::<4>, array::new::<5>, array::new::<6>, array::new::<7>]),
        (183, by_size!(get_elements)),
        (191, by_size!(release_elements)),
        (199, by_size!(get_region)),
        (207, by_size!(set_region)),
        (215, list![class::register_natives, class::unregister_natives]),
        (217, list![reference::monitor_enter, reference::monitor_exit, raw invocation::get_java_vm]),
        (220, list![string::region, string::utf_region]),
        (222, list![array::get_critical, array::release_critical, string::get_critical, string::release_critical]),
        (226, list![reference::new_weak, reference::delete_weak, raw exception::check]),
        (229, list![nio::new_direct_buffer, nio::direct_buffer_address, nio::direct_buffer_capacity]),
        (232, list![reference::kind, class::module, reference::is_virtual_thread, string::long_utf_length]),
    ];
    let mut table = Vec::new();
    for (index, functions) in parts {
        assert_eq!(index, table.len());
        table.extend(functions.into_iter().map(Function));
    }
    table
}

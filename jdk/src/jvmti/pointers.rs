//! The pointers that C passes, as types that only C can make, and the memory that it is given.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use bromo_classfile::Mutf8;
use bromo_runtime::metadata;
use bromo_runtime::{ClassRef, FieldRef, MethodRef, Obj, Thread};

use super::classes::unloading;
use super::{Error, Outcome};
use crate::bind::env::{JObject, resolve};
use crate::jni;

/// Room for a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// For a function that must refuse a null before it has any effect.
    pub fn check(&self) -> Outcome {
        if self.is_null() { Err(Error::NULL_POINTER) } else { Ok(()) }
    }

    /// For a result that C may decline with a null.
    pub fn set_if_wanted(self, value: impl FnOnce() -> Outcome<T>) -> Outcome {
        if self.is_null() { Ok(()) } else { self.set(value()?) }
    }

    pub fn set(self, value: T) -> Outcome {
        self.check()?;
        // SAFETY: C passes room for a `T`.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// An array, whose length is another parameter.
#[repr(transparent)]
pub struct Array<T>(*const T);

impl<T> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// `length` must be the one that C has passed for this array.
    pub unsafe fn get(&self, length: i32) -> Outcome<&[T]> {
        let length = usize::try_from(length).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
        if self.is_null() {
            return Err(Error::NULL_POINTER);
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { slice::from_raw_parts(self.0, length) })
    }
}

#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn bytes(&self) -> Outcome<&[u8]> {
        if self.0.is_null() {
            return Err(Error::NULL_POINTER);
        }
        // SAFETY: C passes a C string.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn string(&self) -> Outcome<String> {
        let bytes = self.bytes()?;
        // Paths and properties come from the platform, and are not in modified UTF-8.
        Ok(str::from_utf8(bytes)
            .map_or_else(|_| Mutf8::new(bytes).to_str_lossy().into_owned(), str::to_owned))
    }
}

/// A `jobject`.
#[repr(transparent)]
pub struct Reference(JObject);

impl Reference {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: C passes null or a valid reference.
        unsafe { resolve(t, self.0) }
    }

    pub fn object<'t>(&self, t: &'t Thread) -> Outcome<Obj<'t>> {
        self.get(t).ok_or(Error::INVALID_OBJECT)
    }

    pub fn class(&self, t: &Thread) -> Outcome<ClassRef> {
        self.get(t).and_then(Obj::as_class).ok_or(Error::INVALID_CLASS)
    }
}

/// A `jmethodID`. The default is null.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[repr(transparent)]
pub struct MethodId(metadata::MethodId);

impl MethodId {
    pub fn of(method: MethodRef) -> MethodId {
        unloading::keep_stale_ids();
        MethodId(method.id())
    }

    /// The method's class stays loaded until the end of the scope.
    pub fn get(self, t: &Thread) -> Outcome<MethodRef> {
        unloading::keep_stale_ids();
        if self == MethodId::default() || unloading::is_stale(t, self.0) {
            return Err(Error::INVALID_METHODID);
        }
        // SAFETY: C passes an id that it was given, and its method has not been freed.
        let method = unsafe { self.0.method() };
        if method.class().owner().is_dead() {
            return Err(Error::INVALID_METHODID);
        }
        let _kept = method.class().keeper(t);
        Ok(method)
    }
}

/// A `jfieldID`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[repr(transparent)]
pub struct FieldId(u64);

impl FieldId {
    pub fn of(t: &Thread, field: FieldRef) -> Outcome<FieldId> {
        Ok(FieldId(jni::FieldId::of(t, field)?.to_bits()))
    }

    /// The field, which `class` must declare or inherit.
    pub fn get(self, t: &Thread, class: &Reference) -> Outcome<FieldRef> {
        let class = class.class(t)?;
        jni::FieldId::from_bits(self.0).and_then(|id| id.field_in(t, class)).ok_or(Error::INVALID_FIELDID)
    }
}

fn block(size: usize) -> Outcome<*mut c_void> {
    if size == 0 {
        return Ok(ptr::null_mut());
    }
    // SAFETY: `malloc` has no precondition.
    let block = unsafe { libc::malloc(size) };
    if block.is_null() { Err(Error::OUT_OF_MEMORY) } else { Ok(block) }
}

/// A copy for the agent to deallocate.
pub fn give<T: Copy>(items: &[T]) -> Outcome<*mut T> {
    let copy = block(size_of_val(items))?.cast::<T>();
    if !copy.is_null() {
        // SAFETY: the block has the size of the items.
        unsafe { copy.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    Ok(copy)
}

pub fn give_list<T: Copy>(items: &[T], count: Out<i32>, list: Out<*mut T>) -> Outcome {
    list.check()?;
    count.set(items.len() as i32)?;
    list.set(give(items)?)
}

/// A C string for the agent to deallocate. JVMTI's strings are in modified UTF-8.
pub fn give_text(text: impl AsRef<[u8]>) -> Outcome<*mut u8> {
    give(&[text.as_ref(), b"\0"].concat())
}

pub extern "C" fn allocate(_: *const c_void, size: i64, result: Out<*mut c_void>) -> Outcome {
    result.set(block(size.try_into().map_err(|_| Error::ILLEGAL_ARGUMENT)?)?)
}

pub unsafe extern "C" fn deallocate(_: *const c_void, block: *mut c_void) -> Outcome {
    // SAFETY: C passes null or what this module gave it.
    unsafe { libc::free(block) };
    Ok(())
}

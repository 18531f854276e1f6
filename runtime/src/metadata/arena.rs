//! The memory of one owner's metadata.

#![expect(unsafe_code)]

use std::sync::OnceLock;

use parking_lot::Mutex;
use typed_arena::Arena;

use super::metaspace::Account;
use super::pool::Resolved;
use super::{Class, Method, MethodId};
use crate::Native;
use crate::code::{CallSite, Code};
use crate::object::OwnedGlobal;

macro_rules! arenas {
    ($($name:ident: $type:ty,)*) => {
        pub struct Arenas {
            pub account: Account,
            $($name: Mutex<Arena<$type>>,)*
        }

        impl Arenas {
            pub fn new(account: Account) -> Arenas {
                Arenas { account, $($name: Mutex::new(Arena::with_capacity(1)),)* }
            }

            $(pub fn $name(&'static self, value: $type) -> &'static $type {
                self.account.charge(size_of::<$type>());
                let value: *const $type = self.$name.lock().alloc(value);
                // SAFETY: an arena neither moves its values nor drops them before its owner is freed.
                unsafe { &*value }
            })*
        }
    };
}

arenas! {
    class: Class,
    method: Method,
    code: Code,
    site: CallSite,
    resolved: Resolved,
    native: Native,
    text: Box<[u8]>,
    offsets: Box<[u32]>,
    global: OwnedGlobal,
}

impl Arenas {
    pub fn method_ids(&self) -> Vec<MethodId> {
        self.method.lock().iter_mut().map(|method| method.id()).collect()
    }
}

/// A pointer to metadata that threads read without a lock.
#[repr(transparent)]
pub struct Link<T: 'static>(std::sync::atomic::AtomicPtr<T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Link(Default::default())
    }
}

impl<T: Sync> Link<T> {
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or was made from a `&'static T`. A link is cleared before its target is freed.
        unsafe { self.0.load(std::sync::atomic::Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        let pointer = value.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(pointer.cast_mut(), std::sync::atomic::Ordering::Release);
    }

    /// Sets the link unless another thread was first, and returns what it holds.
    pub fn offer(&self, value: &'static T) -> &'static T {
        use std::sync::atomic::Ordering::{AcqRel, Acquire};
        let offered = std::ptr::from_ref(value).cast_mut();
        let _lost = self.0.compare_exchange(std::ptr::null_mut(), offered, AcqRel, Acquire);
        self.get().unwrap_or(value)
    }
}

/// A [`Link`] for every index. Each part is twice as long as the last, and is made at its first use.
pub struct Links<T: 'static>([OnceLock<Box<[Link<T>]>>; 32]);

impl<T: Sync> Links<T> {
    const FIRST_PART: usize = 1024;

    pub fn new() -> Links<T> {
        Links(Default::default())
    }

    #[inline]
    pub fn at(&self, index: usize) -> &Link<T> {
        let part = (index / Self::FIRST_PART + 1).ilog2();
        let length = Self::FIRST_PART << part;
        let links = self.0[part as usize].get_or_init(|| (0..length).map(|_| Link::default()).collect());
        &links[index + Self::FIRST_PART - length]
    }

    /// What is set, in the order of the indices.
    pub fn values(&self) -> impl Iterator<Item = &'static T> {
        self.0.iter().filter_map(OnceLock::get).flatten().filter_map(Link::get)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_has_a_link_of_its_own() {
        let (links, numbers) = (Links::new(), &*Vec::from_iter(0..10_000).leak());
        numbers.iter().rev().for_each(|number: &usize| links.at(*number).set(Some(number)));
        assert!(links.values().eq(numbers));
    }
}

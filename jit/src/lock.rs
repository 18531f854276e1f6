//! The locks of the compilers' shared state. A thread can tell whether it holds any, which [`crate::tiering::rescue`] needs.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

thread_local! {
    static HELD: Cell<u32> = const { Cell::new(0) };
}

pub fn holds_any() -> bool {
    HELD.get() > 0
}

#[derive(Default)]
pub struct Mutex<T>(parking_lot::Mutex<T>);

pub struct Guard<'m, T>(parking_lot::MutexGuard<'m, T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Mutex<T> {
        Mutex(parking_lot::Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<'_, T> {
        HELD.set(HELD.get() + 1);
        Guard(self.0.lock())
    }

    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        let guard = self.0.try_lock()?;
        HELD.set(HELD.get() + 1);
        Some(Guard(guard))
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        HELD.set(HELD.get() - 1);
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

//! Copying and filling that tear no element (JLS 17.7).
//!
//! The C library's functions do not promise that: for long ranges they may use instructions that go byte by byte.
//! Here every access starts a whole number of elements from an end of the range, or at an aligned address.

use super::Shared;
use crate::arch::access::Vector;
use crate::arch::bulk::{copy_long, fill_long, splat};
use crate::memory::Address;

/// The ranges may overlap.
///
/// # Safety
/// `from` must be readable and `to` writable, for `size` bytes.
#[inline(always)]
pub unsafe fn copy(from: Address, to: Address, size: usize) {
    // SAFETY: the caller's promise, and each size is one that its case handles.
    unsafe {
        if size > 64 {
            copy_long(from, to, size)
        } else if size > 32 {
            copy_ends::<[Vector; 2]>(from, to, size)
        } else if size >= 16 {
            copy_ends::<Vector>(from, to, size)
        } else if size >= 8 {
            copy_ends::<u64>(from, to, size)
        } else if size >= 4 {
            copy_ends::<u32>(from, to, size)
        } else if size >= 2 {
            copy_ends::<u16>(from, to, size)
        } else if size == 1 {
            u8::load(from, 0).store(to, 0)
        }
    }
}

/// Two accesses that may overlap, for between one and two times the size of `T`.
#[inline(always)]
pub unsafe fn copy_ends<T: Shared>(from: Address, to: Address, size: usize) {
    let last = size - size_of::<T>();
    // SAFETY: both values lie within the ranges.
    unsafe {
        let (head, tail) = (T::load(from, 0), T::load(from, last));
        head.store(to, 0);
        tail.store(to, last);
    }
}

/// For more than four vectors. The loop stores at aligned addresses, and the ends are loaded before it can change them.
#[inline(always)]
pub unsafe fn copy_rows<V: Shared>(from: Address, to: Address, size: usize)
where
    [V; 4]: Shared,
{
    let (vector, row) = (size_of::<V>(), size_of::<[V; 4]>());
    // SAFETY: every access lies within the ranges.
    unsafe {
        if to.0.wrapping_sub(from.0) >= size {
            let (head, tail) = (V::load(from, 0), <[V; 4]>::load(from, size - row));
            let mut at = vector - to.0 % vector;
            while at < size - row {
                <[V; 4]>::load(from, at).store(to, at);
                at += row;
            }
            tail.store(to, size - row);
            head.store(to, 0);
        } else {
            let (head, tail) = (<[V; 4]>::load(from, 0), V::load(from, size - vector));
            let mut at = size - (to.0 + size) % vector;
            while at > row {
                at -= row;
                <[V; 4]>::load(from, at).store(to, at);
            }
            head.store(to, 0);
            tail.store(to, size - vector);
        }
    }
}

/// `word` repeats one element, whose size divides both `start` and `size`.
///
/// # Safety
/// The bytes must be writable.
#[inline(always)]
pub unsafe fn fill(start: Address, size: usize, word: u64) {
    // SAFETY: the caller's promise, and each size is one that its case handles.
    unsafe {
        if size >= 256 {
            fill_long(start, size, word)
        } else if size >= 16 {
            fill_with(start, size, splat(word))
        } else if size >= 8 {
            fill_ends(start, size, word)
        } else if size >= 4 {
            fill_ends(start, size, word as u32)
        } else if size >= 2 {
            fill_ends(start, size, word as u16)
        } else if size == 1 {
            (word as u8).store(start, 0)
        }
    }
}

/// Two accesses that may overlap, for between one and two times the size of `T`.
#[inline(always)]
pub unsafe fn fill_ends<T: Shared>(start: Address, size: usize, value: T) {
    // SAFETY: both values lie within the range.
    unsafe {
        value.store(start, 0);
        value.store(start, size - size_of::<T>());
    }
}

/// For at least the size of `T`.
#[inline(always)]
pub unsafe fn fill_with<T: Shared>(start: Address, size: usize, value: T) {
    let (mut at, last) = (0, size - size_of::<T>());
    // SAFETY: every value lies within the range.
    unsafe {
        while at < last {
            value.store(start, at);
            at += size_of::<T>();
        }
        value.store(start, last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(size: usize) -> Vec<u8> {
        (0..size).map(|index| (index % 251) as u8).collect()
    }

    #[test]
    fn copies_of_every_size_and_overlap_equal_the_library_s() {
        let original = numbered(1500);
        for size in 0..700 {
            for (from, to) in (0..70).flat_map(|shift| [(shift, 35), (3, 720 + shift)]) {
                let mut expected = original.clone();
                expected.copy_within(from..from + size, to);
                let narrow = (size > 64).then_some(copy_rows::<Vector> as unsafe fn(_, _, _));
                for function in narrow.into_iter().chain([copy as unsafe fn(_, _, _)]) {
                    let mut bytes = original.clone();
                    let start = Address::of(bytes.as_mut_ptr());
                    // SAFETY: both ranges are in the vector.
                    unsafe { function(start + from, start + to, size) };
                    assert!(bytes == expected, "{size} bytes from {from} to {to}");
                }
            }
        }
    }

    #[test]
    fn a_fill_writes_just_its_elements() {
        for count in (0..300).chain(8190..8200) {
            for first in 0..17 {
                let mut chars = vec![0u16; count + 40];
                // SAFETY: the range is in the vector.
                unsafe {
                    fill(Address::of(chars.as_mut_ptr()) + 2 * first, 2 * count, 0x0102_0102_0102_0102)
                };
                let expected = |index| if (first..first + count).contains(&index) { 0x0102 } else { 0 };
                assert!(
                    chars.iter().enumerate().all(|(index, &char)| char == expected(index)),
                    "{count} at {first}"
                );
            }
        }
    }

    #[test]
    fn only_guarded_code_may_fault() {
        let guarded =
            |function: usize| (0..256).any(|at| crate::shared::after_fault(Address(function + at)).is_some());
        assert!(guarded(<u32 as Shared>::load as *const () as usize));
        assert!(!guarded(libc::memmove as *const () as usize));
    }
}

//! The inner loops of `BigInteger`. Its words are most significant first, and are worked on in pairs here.

use bromo_runtime::Thread;

use super::declare::{ClassLeaves, leaves};
use super::heap::{Array, Object, Span};
use super::limbs::{self, Factors, Limbs, join, split};

pub static LEAVES: &[ClassLeaves] = leaves! {
    class "java/math/BigInteger" {
        "add" "([I[I)[I" => add, writes None;
        "subtract" "([I[I)[I" => subtract, writes None;
        "implMultiplyToLen" "([II[II[I)[I" => multiply, writes Arrays;
        "implSquareToLen" "([II[II)[I" => square, writes Arrays;
        "implMulAdd" "([I[IIII)I" => multiply_add, writes Arrays;
        "implMontgomeryMultiply" "([I[I[IIJ[I)[I" => multiply_modulo, writes Arrays;
        "implMontgomerySquare" "([I[IIJ[I)[I" => square_modulo, writes Arrays;
        "shiftLeftImplWorker" "([I[IIII)V" => shift_left, writes Arrays;
        "shiftRightImplWorker" "([I[IIII)V" => shift_right, writes Arrays;
    }
    class "java/math/MutableBigInteger" {
        "mulsub" "([I[IIII)I" => multiply_subtract, writes Arrays;
    }
};

type Words<'a> = Array<'a, u32>;

/// Writes `step` of `long` and `short` to `result`, which is as long as `long`. Gives the last carry.
#[inline(always)]
fn combine(
    long: &[u32],
    short: &[u32],
    result: &mut [u32],
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) -> bool {
    let (pairs, mut carry) = (short.as_rchunks::<2>(), false);
    let rest = long.len() - 2 * pairs.1.len();
    let ((long_rest, long), (result_rest, result)) = (long.split_at(rest), result.split_at_mut(rest));
    for ((&a, &b), pair) in long.as_chunks().0.iter().zip(pairs.1).zip(result.as_chunks_mut().0).rev() {
        let limb;
        (limb, carry) = step(join(a), join(b), carry);
        *pair = split(limb);
    }
    result_rest.copy_from_slice(long_rest);
    let mut other = pairs.0.first().map_or(0, |&word| u64::from(word));
    for word in result_rest.iter_mut().rev() {
        if other == 0 && !carry {
            break;
        }
        let (wide, _) = step((*word).into(), std::mem::take(&mut other), carry);
        (*word, carry) = (wide as u32, wide >> 32 != 0);
    }
    carry
}

fn add<'a>(t: &'a Thread, a: Words<'a>, b: Words<'a>) -> Option<Words<'a>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let sum = long.sibling(t, long.len())?;
    if !sum.all().write(|sum| combine(long.all().read(), short.all().read(), sum, u64::carrying_add)) {
        return Some(sum);
    }
    let longer = sum.sibling(t, sum.len() + 1)?;
    longer.all().write(|words| {
        words[0] = 1;
        words[1..].copy_from_slice(sum.all().read());
    });
    Some(longer)
}

fn subtract<'a>(t: &'a Thread, long: Words<'a>, short: Words) -> Option<Words<'a>> {
    let difference = (long.len() >= short.len()).then(|| long.sibling(t, long.len()))??;
    difference.all().write(|words| combine(long.all().read(), short.all().read(), words, u64::borrowing_sub));
    Some(difference)
}

/// Loads the first `len` words of each array, which must be some, into the variables named.
macro_rules! load {
    ($($array:ident[..$len:expr]),*) => {$(
        let words = $array.span(0, $len).filter(|words| words.len() > 0)?.read();
        let $array = &mut Limbs::new();
        limbs::load(words, $array);
    )*};
}

fn store(to: Span<u32>, compute: impl FnOnce(&mut Limbs)) {
    let result = &mut Limbs::new();
    compute(result);
    to.write(|words| limbs::store(result, words));
}

fn multiply<'a>(
    t: &'a Thread,
    a: Words<'a>,
    a_len: usize,
    b: Words,
    b_len: usize,
    room: Option<Object<'a>>,
) -> Option<Words<'a>> {
    let len = a_len + b_len;
    let product =
        room.and_then(Object::as_array).filter(|room| room.len() >= len).or_else(|| a.sibling(t, len))?;
    load!(a[..a_len], b[..b_len]);
    store(product.span(0, len)?, |result| Factors(a, Some(b)).multiply(result));
    Some(product)
}

/// With a longer array the JDK's own loop puts the result elsewhere than HotSpot does.
fn square<'a>(a: Words, len: usize, product: Words<'a>, product_len: usize) -> Option<Words<'a>> {
    load!(a[..len]);
    (product_len == 2 * len && product.len() == product_len).then(|| {
        store(product.all(), |result| Factors(a, None).multiply(result));
        product
    })
}

/// The words of the result beyond `len` mean nothing, and no caller reads them.
fn multiply_modulo<'a>(
    a: Words,
    b: Words,
    modulus: Words,
    len: usize,
    inverse: u64,
    product: Words<'a>,
) -> Option<Words<'a>> {
    load!(a[..len], b[..len], modulus[..len]);
    let to = product.span(0, len).filter(|_| len.is_multiple_of(2))?;
    store(to, |result| Factors(a, Some(b)).multiply_modulo(modulus, inverse, result));
    Some(product)
}

fn square_modulo<'a>(
    a: Words,
    modulus: Words,
    len: usize,
    inverse: u64,
    product: Words<'a>,
) -> Option<Words<'a>> {
    load!(a[..len], modulus[..len]);
    let to = product.span(0, len).filter(|_| len.is_multiple_of(2))?;
    store(to, |result| Factors(a, None).multiply_modulo(modulus, inverse, result));
    Some(product)
}

/// Adds `from` times `factor` to `to`, or subtracts it, and gives the word that is carried or borrowed.
#[inline(always)]
fn accumulate<const SUBTRACT: bool>(to: Span<u32>, from: Span<u32>, factor: u32) -> Option<u32> {
    // Taking from a number is adding to its complement.
    let flip = if SUBTRACT { u64::MAX } else { 0 };
    (!to.overlaps(from)).then(|| {
        to.write(|to| {
            let ((odd, pairs), (from_odd, from_pairs)) = (to.as_rchunks_mut(), from.read().as_rchunks());
            let mut carry = 0;
            for (pair, &from) in pairs.iter_mut().zip(from_pairs).rev() {
                let limb;
                (limb, carry) = join(from).carrying_mul_add(factor.into(), join(*pair) ^ flip, carry);
                *pair = split(limb ^ flip);
            }
            let (mut carry, flip) = (carry as u32, flip as u32);
            if let ([word], &[from]) = (odd, from_odd) {
                (*word, carry) = from.carrying_mul_add(factor, *word ^ flip, carry);
                *word ^= flip;
            }
            carry
        })
    })
}

/// `offset` counts from the last word of `to`.
fn multiply_add(to: Words, from: Words, offset: usize, len: usize, factor: u32) -> Option<u32> {
    accumulate::<false>(to.span(to.len().checked_sub(offset + len)?, len)?, from.span(0, len)?, factor)
}

/// `offset` is that of the word before the first.
fn multiply_subtract(
    _: Object,
    to: Words,
    from: Words,
    factor: u32,
    len: usize,
    offset: usize,
) -> Option<u32> {
    accumulate::<true>(to.span(offset + 1, len)?, from.span(0, len)?, factor)
}

/// Each word of `to` is cut from two neighbours of `from`, at `left` bits into the first.
fn funnel(to: Span<u32>, from: Span<u32>, left: usize) -> Option<()> {
    (1..32).contains(&left).then(|| {
        // The two may overlap.
        let copy: smallvec::SmallVec<[u32; 256]>;
        let mut words = from.read();
        if to.overlaps(from) {
            copy = words.into();
            words = &copy;
        }
        to.write(|to| {
            for (word, (&high, &low)) in to.iter_mut().zip(words.iter().zip(&words[1..])) {
                *word = high << left | low >> (32 - left);
            }
        });
    })
}

fn shift_left(to: Words, from: Words, at: usize, bits: usize, count: usize) -> Option<()> {
    (at == 0 || to.object() != from.object())
        .then(|| funnel(to.span(at, count)?, from.span(0, count + 1)?, bits))?
}

fn shift_right(to: Words, from: Words, at: usize, bits: usize, count: usize) -> Option<()> {
    (at == 1 || at == 0 && to.object() != from.object())
        .then(|| funnel(to.span(at, count)?, from.span(0, count + 1)?, 32usize.checked_sub(bits)?))?
}

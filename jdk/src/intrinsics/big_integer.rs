//! The inner loops of `BigInteger`. Its words are most significant first, and are worked on in pairs here.

use bromo_runtime::memory::Address;
use bromo_runtime::{Obj, Thread};

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::limbs::{self, Factors, Limbs, join, pairs, split};
use super::pieces::{self, Direction, Run};
use super::transfer;
use crate::arch::kernels::arithmetic::funnel_shift_four;
use crate::span::Span;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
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

/// Adds `short` to `long` or subtracts it, as `operation` does with two limbs and a carry. `result` is as long as `long`.
/// Gives the last carry.
#[inline(always)]
fn combine(
    long: Span<u32>,
    short: Span<u32>,
    result: Span<u32>,
    operation: impl Fn(u64, u64, bool) -> (u64, bool),
) -> Option<bool> {
    let (odd, short) = pairs(short);
    let mut carry = false;
    let mut rest = long.len().checked_sub(2 * short.len())?;
    let long_pairs = long.split_at(rest).1.cast().part(0, short.len())?;
    let result_pairs = result.split_at(rest).1.cast().part(0, short.len())?;
    for index in (0..short.len()).rev() {
        let limb;
        (limb, carry) = operation(join(long_pairs.get(index)), join(short.get(index)), carry);
        result_pairs.set(index, split(limb));
    }
    let mut other = odd.iter().next().map_or(0, u64::from);
    while rest > 0 && (other != 0 || carry) {
        rest -= 1;
        let (wide, _) = operation(long.get(rest).into(), std::mem::take(&mut other), carry);
        result.set(rest, wide as u32);
        carry = wide >> 32 != 0;
    }
    transfer::copy(long.part(0, rest)?, result.part(0, rest)?)?;
    Some(carry)
}

fn add<'a>(t: &'a Thread, a: Words<'a>, b: Words<'a>) -> Option<Words<'a>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let sum = long.sibling(t, long.len())?;
    if !combine(long.all(), short.all(), sum.all(), u64::carrying_add)? {
        return Some(sum);
    }
    let longer = sum.sibling(t, sum.len() + 1)?;
    longer.all().set(0, 1);
    transfer::copy(sum.all(), longer.span(1, sum.len())?)?;
    Some(longer)
}

fn subtract<'a>(t: &'a Thread, long: Words<'a>, short: Words) -> Option<Words<'a>> {
    if long.len() < short.len() {
        return None;
    }
    let difference = long.sibling(t, long.len())?;
    combine(long.all(), short.all(), difference.all(), u64::borrowing_sub)?;
    Some(difference)
}

/// Loads the first `len` words of each array, which must be some, into the variables named.
macro_rules! load {
    ($($array:ident[..$len:expr]),*) => {$(
        let words = $array.span(0, $len).filter(|words| words.len() > 0)?;
        let $array = &mut Limbs::new();
        limbs::load(words, $array);
    )*};
}

fn store(to: Span<u32>, compute: impl FnOnce(&mut Limbs)) {
    let result = &mut Limbs::new();
    compute(result);
    limbs::store(result, to);
}

/// So many products of two words take about a quarter of a millisecond.
const MOST_PRODUCTS: usize = 1 << 20;

/// Whether multiplying numbers of so many words is too long to do with no poll.
#[inline(always)]
fn is_long(a_len: usize, b_len: usize) -> bool {
    /// Loading and storing a word costs as much as so many products.
    const MOVING: usize = 8;
    (a_len + MOVING) * (b_len + MOVING) > MOST_PRODUCTS
}

/// Multiplies the first words of two arrays, or squares those of one, outside the heap, while collections go on.
#[cold]
fn multiply_long<'a>(
    t: &'a Thread,
    a: (Words, usize),
    b: Option<(Words, usize)>,
    product: Words<'a>,
) -> Option<Words<'a>> {
    let has_words = |(array, len): (Words, usize)| (1..=array.len()).contains(&len);
    if !has_words(a) || !b.is_none_or(has_words) {
        return None;
    }
    let len = a.1 + b.unwrap_or(a).1;
    // SAFETY: the words outlive each span, and only those of the result are written.
    let span = |words: &mut Vec<u32>| unsafe { Span::at(Address::of(words.as_mut_ptr()), words.len()) };
    let compute = |a: Vec<u32>, b: Option<Vec<u32>>| {
        let load = |mut words| {
            let mut loaded = Limbs::new();
            limbs::load(span(&mut words), &mut loaded);
            loaded
        };
        let (a, b, mut words) = (load(a), b.map(load), vec![0; len]);
        store(span(&mut words), |result| Factors(&a, b.as_deref()).multiply(result));
        words
    };
    // SAFETY: this is a library intrinsic. Its references go into handles before the first safepoint.
    t.scope(|t| unsafe {
        let handle = |array: Words| t.handle_unchecked(array.object().raw()).expect("an array is not null");
        let (a, b, product) = ((handle(a.0), a.1), b.map(|b| (handle(b.0), b.1)), handle(product));
        t.with_intrinsic_frame(|| {
            let read = |(array, len): (Obj, usize)| {
                let mut words = vec![0; len];
                array.read_in_pieces(t, 0, &mut words);
                words
            };
            let (a, b) = (read(a), b.map(read));
            let words = t.blocking(|| compute(a, b));
            product.write_in_pieces(t, 0, &words);
            t.blocking(|| drop(words));
        });
        Object::new(product.raw_unchecked())?.as_array()
    })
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
    if is_long(a_len, b_len) {
        return multiply_long(t, (a, a_len), Some((b, b_len)), product);
    }
    load!(a[..a_len], b[..b_len]);
    store(product.span(0, len)?, |result| Factors(a, Some(b)).multiply(result));
    Some(product)
}

/// With a longer array the JDK's own loop puts the result elsewhere than HotSpot does.
fn square<'a>(
    t: &'a Thread,
    a: Words,
    len: usize,
    product: Words<'a>,
    product_len: usize,
) -> Option<Words<'a>> {
    if product_len != 2 * len || product.len() != product_len {
        return None;
    }
    if is_long(len, len) {
        return multiply_long(t, (a, len), None, product);
    }
    load!(a[..len]);
    store(product.all(), |result| Factors(a, None).multiply(result));
    Some(product)
}

/// The words of the result beyond `len` mean nothing, and no caller reads them. The JDK passes at most 512.
fn multiply_modulo<'a>(
    a: Words,
    b: Words,
    modulus: Words,
    len: usize,
    inverse: u64,
    product: Words<'a>,
) -> Option<Words<'a>> {
    load!(a[..len], b[..len], modulus[..len]);
    if !len.is_multiple_of(2) {
        return None;
    }
    let to = product.span(0, len)?;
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
    if !len.is_multiple_of(2) {
        return None;
    }
    let to = product.span(0, len)?;
    store(to, |result| Factors(a, None).multiply_modulo(modulus, inverse, result));
    Some(product)
}

/// Adds `from` times `factor` to `to`, or subtracts it, and gives the word that is carried or borrowed.
#[inline(always)]
fn accumulate<const SUBTRACT: bool>(t: &Thread, to: Run<u32>, from: Run<u32>, factor: u32) -> Option<u32> {
    if to.span.overlaps(from.span) {
        return None;
    }
    pieces::fold(
        t,
        (to, from),
        Direction::Backward,
        0,
        #[inline(always)]
        move |carry, (to, from)| Some(accumulate_piece::<SUBTRACT>(to, from, factor, carry)),
    )
}

#[inline(always)]
fn accumulate_piece<const SUBTRACT: bool>(to: Span<u32>, from: Span<u32>, factor: u32, carry: u32) -> u32 {
    // Taking from a number is adding to its complement.
    let flip = if SUBTRACT { u64::MAX } else { 0 };
    let (to_odd, to) = pairs(to);
    let (from_odd, from) = pairs(from);
    let mut carry = u64::from(carry);
    for index in (0..to.len()).rev() {
        let limb;
        (limb, carry) =
            join(from.get(index)).carrying_mul_add(factor.into(), join(to.get(index)) ^ flip, carry);
        to.set(index, split(limb ^ flip));
    }
    let mut carry = carry as u32;
    let flip = flip as u32;
    if to_odd.len() > 0 {
        let word;
        (word, carry) = from_odd.get(0).carrying_mul_add(factor, to_odd.get(0) ^ flip, carry);
        to_odd.set(0, word ^ flip);
    }
    carry
}

/// `offset` counts from the last word of `to`.
fn multiply_add(t: &Thread, to: Words, from: Words, offset: usize, len: usize, factor: u32) -> Option<u32> {
    let to = to.run().part(to.len().checked_sub(offset + len)?, len)?;
    accumulate::<false>(t, to, from.run().part(0, len)?, factor)
}

/// `offset` is that of the word before the first.
fn multiply_subtract(
    t: &Thread,
    _: Object,
    to: Words,
    from: Words,
    factor: u32,
    len: usize,
    offset: usize,
) -> Option<u32> {
    accumulate::<true>(t, to.run().part(offset + 1, len)?, from.run().part(0, len)?, factor)
}

/// Each word of `to` is cut from two neighbours of `from`, at `left` bits into the first.
///
/// If the two overlap, `to` must start at the first or the second word of `from`.
#[inline(always)]
fn funnel(t: &Thread, to: Run<u32>, from: Run<u32>, left: usize) -> Option<()> {
    if !(1..32).contains(&left) || from.span.len() != to.span.len() + 1 {
        return None;
    }
    let direction = Direction::of_copy(from.span.start(), to.span.start(), from.span.size());
    pieces::fold(t, (to, from), direction, (), move |(), (to, from)| {
        // SAFETY: the whole has a word behind each piece.
        funnel_piece(to, unsafe { Span::at(from.start(), from.len() + 1) }, left);
        Some(())
    })
}

fn funnel_piece(to: Span<u32>, from: Span<u32>, left: usize) {
    let one = |index| to.set(index, from.get(index) << left | from.get(index + 1) >> (32 - left));
    // SAFETY: it is called for whole groups of `to`, and `from` has one more word.
    let four = |group: usize| unsafe { funnel_shift_four(to.start(), from.start(), 16 * group, left) };
    let groups = 0..to.len() / 4;
    let rest = 4 * groups.end..to.len();
    // No word is written before its last use.
    if to.start() <= from.start() {
        for group in groups {
            four(group);
        }
        for index in rest {
            one(index);
        }
    } else {
        for index in rest.rev() {
            one(index);
        }
        for group in groups.rev() {
            four(group);
        }
    }
}

fn shift_left(t: &Thread, to: Words, from: Words, at: usize, bits: usize, count: usize) -> Option<()> {
    if at != 0 && to.object() == from.object() {
        return None;
    }
    funnel(t, to.run().part(at, count)?, from.run().part(0, count + 1)?, bits)
}

fn shift_right(t: &Thread, to: Words, from: Words, at: usize, bits: usize, count: usize) -> Option<()> {
    if at > 1 || at == 0 && to.object() == from.object() {
        return None;
    }
    funnel(t, to.run().part(at, count)?, from.run().part(0, count + 1)?, 32usize.checked_sub(bits)?)
}

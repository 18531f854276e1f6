//! The loop over decoded instructions. Each arm does the common case, and leaves the rest to the runtime.

use std::cmp::Ordering::{Greater, Less};
use std::sync::atomic::{Ordering, fence};

use bromo_runtime::code::{CALL_HEAT, Code, Op};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::Method;
use bromo_runtime::object::raw::{load, store};
use bromo_runtime::object::{RawRef, Shape, allocate};
use bromo_runtime::slow_path::{self, element_address, quick_target};
use bromo_runtime::stack::{Slot, transfer};
use bromo_runtime::{Thread, monitor};

use crate::arch::{keep_branch, note_register};
use crate::frame::Frame;
use crate::promote::{move_up, promote};
use crate::{Next, resume};

/// `fcmp` and `dcmp`, with the result for a NaN.
#[inline(always)]
fn compare<T: PartialOrd>(left: T, right: T, unordered: std::cmp::Ordering) -> i32 {
    left.partial_cmp(&right).unwrap_or(unordered) as i32
}

/// Interprets until control leaves the interpreted frames, or an exception is thrown.
///
/// # Safety
/// `f` must be the thread's newest frame.
#[inline(always)]
pub unsafe fn run(t: &Thread, mut f: Frame) -> Next {
    // SAFETY: decoding keeps every operand within the frame, and verification gives each the type that
    // `Op` documents. References in slots are current, since only `perform` and calls can collect.
    unsafe {
        loop {
            let insn = f.insn();
            let op = insn.op();

            macro_rules! b {
                ($type:ty) => {
                    f.fp.get::<$type>(insn.bc().b_slot())
                };
            }
            // The slow path: the runtime completes the instruction, or throws.
            macro_rules! perform {
                () => {
                    match f.perform(t) {
                        Ok(word) => word,
                        Err(_) => return Next::Unwind,
                    }
                };
            }
            macro_rules! or_perform {
                ($quick:expr) => {
                    match $quick {
                        Some(value) => value,
                        None => {
                            std::hint::cold_path();
                            perform!();
                            f.advance();
                            continue;
                        }
                    }
                };
            }
            macro_rules! perform_unless {
                ($is_fast:expr) => {
                    if !$is_fast {
                        std::hint::cold_path();
                        perform!();
                        f.advance();
                        continue;
                    }
                };
            }
            macro_rules! unary {
                (|$b:ident: $type:ty| $result:expr) => {{
                    let $b = b!($type);
                    f.set_a($result)
                }};
            }
            macro_rules! binary {
                (|$b:ident: $left:ty, $c:ident: $right:ty| $result:expr) => {{
                    let bc = insn.bc();
                    let ($b, $c) = (f.fp.get::<$left>(bc.b_slot()), f.fp.get::<$right>(bc.c_slot()));
                    f.set_a($result)
                }};
            }
            macro_rules! immediate {
                (|$b:ident: $type:ty, $c:ident| $result:expr) => {{
                    let bc = insn.bc();
                    let ($b, $c) = (f.fp.get::<$type>(bc.b_slot()), bc.c());
                    f.set_a($result)
                }};
            }
            macro_rules! branch {
                ($relation:tt, |$bc:ident| $right:expr) => {{
                    let $bc = insn.bc();
                    if f.a::<i32>() $relation $right {
                        f.jump_by($bc.c());
                        // A branch is predicted, where a conditional move would delay the next dispatch.
                        keep_branch();
                        continue;
                    }
                }};
            }
            macro_rules! element {
                ($type:ty) => {{
                    let bc = insn.bc();
                    or_perform!(element_address::<$type>(f.fp.get(bc.b_slot()), f.fp.get(bc.c_slot())))
                }};
            }
            macro_rules! non_null {
                ($object:expr) => {
                    or_perform!(Some::<RawRef>($object).filter(|object| !object.is_null()))
                };
            }
            macro_rules! field {
                () => {{
                    let bc = insn.bc();
                    non_null!(f.fp.get(bc.b_slot())).address() + bc.c() as u32 as usize
                }};
            }
            macro_rules! call {
                ($op:expr) => {{
                    let method = match quick_target(f.fp, insn, $op, insn.bc()) {
                        Some(method) => method,
                        None => {
                            std::hint::cold_path();
                            Method::from_bits(perform!())
                        }
                    };
                    let callee = f.push_callee();
                    if method.is_compiled() {
                        return Next::Exit(transfer::call(t, callee, method));
                    }
                    f = Frame::at(callee, method.start());
                    continue;
                }};
            }
            macro_rules! leave {
                ($result:expr) => {{
                    let result: u64 = $result;
                    if f.fp.returns_to_compiled_code() {
                        return Next::Exit(transfer::return_from(t, f.fp, result));
                    }
                    let Some(caller) = Frame::resume_caller(t, f.fp, result) else {
                        return Next::Finish(result);
                    };
                    f = caller;
                    continue;
                }};
            }
            macro_rules! poll_and_count {
                ($code:expr, $floor:expr, $heat:expr) => {{
                    if t.needs_attention($floor) {
                        std::hint::cold_path();
                        perform!();
                    }
                    if $code.warm($heat) && promote(t, f, $code) {
                        let (code, index) = move_up(t, f);
                        return resume(t, f.fp, code, index);
                    }
                }};
            }
            let static_field = || RawRef(insn.bc().b() as u32).address() + insn.bc().c() as u32 as usize;
            let shape = || Shape::from_word(insn.bc().c() as u32);

            match op {
                Op::Enter => {
                    let code: &'static Code = &*Address(insn.bc().0 as usize).as_ptr();
                    f.fp.address(Slot::CODE).write(code);
                    t.set_interpreted(f.fp);
                    poll_and_count!(code, f.fp.address(insn.a()), CALL_HEAT)
                }
                Op::Loop => poll_and_count!(f.fp.code(), f.fp.0, 1),
                Op::Goto => {
                    // Every arm gets the instruction in the same register, which samples read.
                    note_register(Address::of(insn).0);
                    f.jump_by(insn.bc().c());
                    continue;
                }
                Op::IfEq => branch!(==, |bc| f.fp.get(bc.b_slot())),
                Op::IfNe => branch!(!=, |bc| f.fp.get(bc.b_slot())),
                Op::IfLt => branch!(<, |bc| f.fp.get(bc.b_slot())),
                Op::IfGe => branch!(>=, |bc| f.fp.get(bc.b_slot())),
                Op::IfGt => branch!(>, |bc| f.fp.get(bc.b_slot())),
                Op::IfLe => branch!(<=, |bc| f.fp.get(bc.b_slot())),
                Op::IfEqImm => branch!(==, |bc| bc.b()),
                Op::IfNeImm => branch!(!=, |bc| bc.b()),
                Op::IfLtImm => branch!(<, |bc| bc.b()),
                Op::IfGeImm => branch!(>=, |bc| bc.b()),
                Op::IfGtImm => branch!(>, |bc| bc.b()),
                Op::IfLeImm => branch!(<=, |bc| bc.b()),
                Op::Switch => {
                    let code = f.fp.code();
                    f = Frame::at(f.fp, code.insn(code.switch(insn.bc()).target(f.a())));
                    continue;
                }
                Op::Return => leave!(f.a()),
                Op::ReturnVoid => leave!(0),

                Op::Move => unary!(|b: u64| b),
                Op::Const => f.set_a(insn.bc().0),
                Op::ConstRef => f.set_a(load::<RawRef>(Address(insn.bc().0 as usize))),

                Op::IAdd => binary!(|b: i32, c: i32| b.wrapping_add(c)),
                Op::ISub => binary!(|b: i32, c: i32| b.wrapping_sub(c)),
                Op::IMul => binary!(|b: i32, c: i32| b.wrapping_mul(c)),
                Op::IDiv => binary!(|b: i32, c: i32| or_perform!((c != 0).then(|| b.wrapping_div(c)))),
                Op::IRem => binary!(|b: i32, c: i32| or_perform!((c != 0).then(|| b.wrapping_rem(c)))),
                Op::IAnd => binary!(|b: i32, c: i32| b & c),
                Op::IOr => binary!(|b: i32, c: i32| b | c),
                Op::IXor => binary!(|b: i32, c: i32| b ^ c),
                Op::IShl => binary!(|b: i32, c: u32| b.wrapping_shl(c)),
                Op::IShr => binary!(|b: i32, c: u32| b.wrapping_shr(c)),
                Op::IUshr => binary!(|b: u32, c: u32| b.wrapping_shr(c)),
                Op::LAdd => binary!(|b: i64, c: i64| b.wrapping_add(c)),
                Op::LSub => binary!(|b: i64, c: i64| b.wrapping_sub(c)),
                Op::LMul => binary!(|b: i64, c: i64| b.wrapping_mul(c)),
                Op::LDiv => binary!(|b: i64, c: i64| or_perform!((c != 0).then(|| b.wrapping_div(c)))),
                Op::LRem => binary!(|b: i64, c: i64| or_perform!((c != 0).then(|| b.wrapping_rem(c)))),
                Op::LAnd => binary!(|b: i64, c: i64| b & c),
                Op::LOr => binary!(|b: i64, c: i64| b | c),
                Op::LXor => binary!(|b: i64, c: i64| b ^ c),
                Op::LShl => binary!(|b: i64, c: u32| b.wrapping_shl(c)),
                Op::LShr => binary!(|b: i64, c: u32| b.wrapping_shr(c)),
                Op::LUshr => binary!(|b: u64, c: u32| b.wrapping_shr(c)),
                Op::FAdd => binary!(|b: f32, c: f32| b + c),
                Op::FSub => binary!(|b: f32, c: f32| b - c),
                Op::FMul => binary!(|b: f32, c: f32| b * c),
                Op::FDiv => binary!(|b: f32, c: f32| b / c),
                Op::DAdd => binary!(|b: f64, c: f64| b + c),
                Op::DSub => binary!(|b: f64, c: f64| b - c),
                Op::DMul => binary!(|b: f64, c: f64| b * c),
                Op::DDiv => binary!(|b: f64, c: f64| b / c),
                Op::LCmp => binary!(|b: i64, c: i64| b.cmp(&c) as i32),
                Op::FCmpL => binary!(|b: f32, c: f32| compare(b, c, Less)),
                Op::FCmpG => binary!(|b: f32, c: f32| compare(b, c, Greater)),
                Op::DCmpL => binary!(|b: f64, c: f64| compare(b, c, Less)),
                Op::DCmpG => binary!(|b: f64, c: f64| compare(b, c, Greater)),
                Op::IAddImm => immediate!(|b: i32, c| b.wrapping_add(c)),
                Op::IMulImm => immediate!(|b: i32, c| b.wrapping_mul(c)),
                Op::IAndImm => immediate!(|b: i32, c| b & c),
                Op::IShlImm => immediate!(|b: i32, c| b.wrapping_shl(c as u32)),
                Op::IShrImm => immediate!(|b: i32, c| b.wrapping_shr(c as u32)),
                Op::IUshrImm => immediate!(|b: u32, c| b.wrapping_shr(c as u32)),
                Op::LAddImm => immediate!(|b: i64, c| b.wrapping_add(c.into())),
                Op::LShlImm => immediate!(|b: i64, c| b.wrapping_shl(c as u32)),
                Op::LShrImm => immediate!(|b: i64, c| b.wrapping_shr(c as u32)),
                Op::LUshrImm => immediate!(|b: u64, c| b.wrapping_shr(c as u32)),
                Op::INeg => unary!(|b: i32| b.wrapping_neg()),
                Op::LNeg => unary!(|b: i64| b.wrapping_neg()),
                Op::FNeg => unary!(|b: f32| -b),
                Op::DNeg => unary!(|b: f64| -b),
                // Rust's casts round, saturate and treat NaN as Java's do.
                Op::I2L => unary!(|b: i32| i64::from(b)),
                Op::I2F => unary!(|b: i32| b as f32),
                Op::I2D => unary!(|b: i32| f64::from(b)),
                Op::L2F => unary!(|b: i64| b as f32),
                Op::L2D => unary!(|b: i64| b as f64),
                Op::F2I => unary!(|b: f32| b as i32),
                Op::F2L => unary!(|b: f32| b as i64),
                Op::F2D => unary!(|b: f32| f64::from(b)),
                Op::D2I => unary!(|b: f64| b as i32),
                Op::D2L => unary!(|b: f64| b as i64),
                Op::D2F => unary!(|b: f64| b as f32),
                Op::I2B => unary!(|b: i8| b),
                Op::I2C => unary!(|b: u16| b),
                Op::I2S => unary!(|b: i16| b),

                Op::ArrayLength => f.set_a(non_null!(b!(RawRef)).length() as u32),
                Op::LoadByte => f.set_a(load::<i8>(element!(i8))),
                Op::LoadChar => f.set_a(load::<u16>(element!(u16))),
                Op::LoadShort => f.set_a(load::<i16>(element!(i16))),
                Op::LoadWord => f.set_a(load::<u32>(element!(u32))),
                Op::LoadWide => f.set_a(load::<u64>(element!(u64))),
                Op::StoreByte => store(element!(u8), f.a::<u8>() & b!(RawRef).shape().byte_mask),
                Op::StoreShort => store(element!(u16), f.a::<u16>()),
                Op::StoreWord => store(element!(u32), f.a::<u32>()),
                Op::StoreWide => store(element!(u64), f.a::<u64>()),
                Op::StoreRef => {
                    let (slot, value) = (element!(RawRef), f.a::<RawRef>());
                    let component = Shape::from_word(b!(RawRef).shape().component);
                    perform_unless!(value.is_null() || value.shape().is_subtype_of(component));
                    t.barrier().store(slot, value);
                }

                Op::GetWord => f.set_a(load::<u32>(field!())),
                Op::GetWeak => f.set_a(t.barrier().load_weak(field!()).0),
                Op::GetWide => f.set_a(load::<u64>(field!())),
                Op::GetNarrow => f.set_a(slow_path::read(field!(), insn.width())),
                Op::PutWord => store(field!(), f.a::<u32>()),
                Op::PutWide => store(field!(), f.a::<u64>()),
                Op::PutRef => t.barrier().store(field!(), f.a()),
                Op::PutNarrow => slow_path::write(t.barrier(), field!(), insn.width(), f.a()),
                Op::PutVolatile => {
                    slow_path::write(t.barrier(), field!(), insn.width(), f.a());
                    fence(Ordering::SeqCst);
                }
                Op::GetStatic | Op::GetFinal => f.set_a(slow_path::read(static_field(), insn.width())),
                Op::PutStatic => slow_path::write(t.barrier(), static_field(), insn.width(), f.a()),
                Op::PutStaticVolatile => {
                    slow_path::write(t.barrier(), static_field(), insn.width(), f.a());
                    fence(Ordering::SeqCst);
                }

                Op::New => f.set_a(or_perform!(allocate::from_tlab_unchecked(
                    t,
                    insn.bc().c() as u32,
                    insn.bc().b() as usize
                ))),
                Op::Construct => perform_unless!(!f.a::<RawRef>().shape().has_finalizer),
                Op::NewArray => {
                    f.set_a(or_perform!(allocate::array_from_tlab_unchecked(t, shape(), b!(i32))))
                }
                Op::CheckCast => {
                    let object = b!(RawRef);
                    perform_unless!(object.is_null() || object.shape().is_subtype_of(shape()))
                }
                Op::InstanceOf => {
                    unary!(|b: RawRef| u32::from(!b.is_null() && b.shape().is_subtype_of(shape())))
                }
                Op::Lock => perform_unless!(monitor::try_enter_unchecked(t, non_null!(f.a()))),
                Op::Unlock => perform_unless!(monitor::try_exit_unchecked(t, non_null!(f.a()))),
                Op::Observe => perform_unless!(insn.bc().0 == 0 && !t.is_observed()),
                Op::Throw
                | Op::Fail
                | Op::FRem
                | Op::DRem
                | Op::NewNestedArray
                | Op::Native
                | Op::Unlinked => {
                    perform!();
                }

                Op::CallStatic => call!(Op::CallStatic),
                Op::CallDirect => call!(Op::CallDirect),
                Op::CallVirtual => call!(Op::CallVirtual),
                Op::CallInterface => call!(Op::CallInterface),
                Op::CallBasic
                | Op::CallToStatic
                | Op::CallToSpecial
                | Op::CallToVirtual
                | Op::UnlinkedCall => call!(op),
            }
            f.advance();
        }
    }
}

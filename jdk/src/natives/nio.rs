//! Direct buffers.

use bromo_runtime::{JResult, Obj, Thread};

use crate::bind::known::known;
use crate::config::Release;

known! {
    buffer = "java/nio/Buffer" {
        fields {
            ADDRESS: i64 = "address",
            CAPACITY: i32 = "capacity",
        }
    }
    direct_buffer = "sun/nio/ch/DirectBuffer" {}
    direct_byte_buffer = "java/nio/DirectByteBuffer" {
        methods {
            NEW_17 = "<init>" "(JI)V",
            NEW = "<init>" "(JJ)V",
        }
    }
}

pub fn new_direct_buffer(t: &Thread, address: i64, capacity: i64) -> JResult<Obj<'_>> {
    match Release::current() {
        Release::Jdk17 => {
            direct_byte_buffer::NEW_17.construct(t, &[address.into(), (capacity as i32).into()])
        }
        _ => direct_byte_buffer::NEW.construct(t, &[address.into(), capacity.into()]),
    }
}

fn as_direct<'t>(t: &Thread, buffer: Option<Obj<'t>>) -> JResult<Option<Obj<'t>>> {
    let class = direct_buffer::CLASS.get(t)?;
    Ok(buffer.filter(|buffer| buffer.is_instance_of(class)))
}

pub fn direct_buffer_address(t: &Thread, buffer: Option<Obj>) -> JResult<i64> {
    Ok(as_direct(t, buffer)?.map_or(0, |buffer| buffer::ADDRESS.get(t, buffer)))
}

pub fn direct_buffer_capacity(t: &Thread, buffer: Option<Obj>) -> JResult<i64> {
    Ok(as_direct(t, buffer)?.map_or(-1, |buffer| buffer::CAPACITY.get(t, buffer).into()))
}

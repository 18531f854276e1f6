//! The fields that only a platform thread has. JDK 17 keeps them in the `Thread`, and later ones in its `holder`.

use bromo_runtime::{Obj, Thread};

use crate::bind::known::{Field, FieldValue, known};
use crate::config::Release;

known! {
    own = "java/lang/Thread" {
        fields {
            HOLDER: Ref = "holder",
            PRIORITY: i32 = "priority",
            DAEMON: bool = "daemon",
            STACK_SIZE: i64 = "stackSize",
            STATUS: i32 = "threadStatus",
        }
    }
    held = "java/lang/Thread$FieldHolder" {
        fields {
            PRIORITY: i32 = "priority",
            DAEMON: bool = "daemon",
            STACK_SIZE: i64 = "stackSize",
            STATUS: i32 = "threadStatus",
        }
    }
}

pub static PRIORITY: PlatformField<i32> = PlatformField(&own::PRIORITY, &held::PRIORITY);
pub static DAEMON: PlatformField<bool> = PlatformField(&own::DAEMON, &held::DAEMON);
pub static STACK_SIZE: PlatformField<i64> = PlatformField(&own::STACK_SIZE, &held::STACK_SIZE);
pub static STATUS: PlatformField<i32> = PlatformField(&own::STATUS, &held::STATUS);

/// A virtual thread has no holder, nor has a thread whose constructor has yet to make one. For those the field
/// reads as zero, and is not written.
pub struct PlatformField<T: 'static>(&'static Field<T>, &'static Field<T>);

impl<T: Default + for<'t> FieldValue<Value<'t> = T>> PlatformField<T> {
    pub fn get(&self, t: &Thread, thread: Obj) -> T {
        self.with(t, thread, |field, object| field.get(t, object)).unwrap_or_default()
    }

    pub fn set(&self, t: &Thread, thread: Obj, value: T) {
        self.with(t, thread, |field, object| field.set(t, object, value));
    }

    fn with<R>(&self, t: &Thread, thread: Obj, access: impl FnOnce(&Field<T>, Obj) -> R) -> Option<R> {
        match Release::current() {
            Release::Jdk17 => Some(access(self.0, thread)),
            _ => t.scope(|t| own::HOLDER.get(t, thread).map(|holder| access(self.1, holder))),
        }
    }
}

//! Bromo's `jdk` layer.

mod jni;
mod native;

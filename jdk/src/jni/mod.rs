//! The Java Native Interface.

pub(crate) mod env;

//! Bromo's `classfile` layer.

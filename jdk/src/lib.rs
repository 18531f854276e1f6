//! Bromo's `jdk` layer.

//! Bromo's `jit` layer.

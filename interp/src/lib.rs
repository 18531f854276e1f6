//! Bromo's `interp` layer.

//! Bromo's `runtime` layer.

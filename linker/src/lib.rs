//! Bromo's `linker` layer.

//! Bromo's `tests` layer.

//! Bromo's `vm` layer.

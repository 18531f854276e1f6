//! Bromo's interpreter.

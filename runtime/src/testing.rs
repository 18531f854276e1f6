//! A stand-in class library.

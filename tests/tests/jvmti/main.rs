//! JVMTI, as an agent in C sees it.
//!
//! A program is `tests/jvmti/Name.java` and its agent `tests/jvmti/name.c`, which includes `agent.h`. The agent's
//! library also has the class's native methods, which the VM finds without `System.load`.

mod program;

mod classes;
mod environments;
mod execution;
mod heap;
mod life;
mod raw_monitors;
mod sampled;
mod threads;

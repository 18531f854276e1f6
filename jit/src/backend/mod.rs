//! The part of the optimiser's back end that is the same for every processor.
//!
//! `opt::lower` turns the graph into a [`lir::Function`], as a [`target::Target`] directs. [`allocate`] gives each
//! of its operands a place and writes the tables of its sites, and [`block_order`] lays the blocks out. An emitter
//! under `arch` turns those results into machine code. Nothing here knows the graph or an instruction set.

pub mod allocate;
pub mod allocation;
pub mod block_order;
pub mod check;
pub mod lir;
pub mod target;
#[cfg(test)]
pub mod testing;

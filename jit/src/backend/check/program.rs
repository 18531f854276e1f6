//! What the checker reads: a copy of the listing, with the bounds of each node.

use crate::arch::x64::asm::listing::{Item, Label, Listing, Pooled};
use crate::arch::x64::asm::operands::Register;
use crate::code::blob::CodeOffset;
use crate::opt::ir::Value;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub node: Value,
    /// The load just before it, which has become one of its operands.
    pub fused: Option<Value>,
    pub result: Option<Register>,
}

impl Step {
    pub fn of(node: Value) -> Step {
        Step { node, fused: None, result: None }
    }
}

/// The nodes in the order in which they were written, each with the number of its block's items after that.
/// It is kept apart from the listing, so that checked code is the same as unchecked code.
#[derive(Default)]
pub struct Trace {
    blocks: Vec<Vec<(Step, usize)>>,
    fused: Option<Value>,
}

impl Trace {
    pub fn begin_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    fn steps(&mut self) -> &mut Vec<(Step, usize)> {
        self.blocks.last_mut().expect("a block has begun")
    }

    /// The last node has become part of the current one.
    pub fn fuse(&mut self) {
        self.fused = self.steps().pop().map(|(step, _)| step.node);
    }

    pub fn end_node(&mut self, node: Value, result: Option<Register>, items: usize) {
        let fused = self.fused.take();
        self.steps().push((Step { node, fused, result }, items));
    }
}

#[derive(Clone, Debug)]
pub enum Line {
    Begin(Step),
    /// The last node of a block has none: it runs on through the moves on its edge.
    End,
    Item(Item),
}

#[derive(Clone)]
pub struct Program {
    pub(super) lines: Vec<Line>,
    pub(super) first_slow_line: usize,
    /// The line of each.
    pub(super) labels: Vec<Option<usize>>,
    pub(super) pool: Vec<Pooled>,
}

impl Program {
    pub fn new(trace: Trace, blocks: &[Vec<Item>], rest: &Listing) -> Program {
        let mut lines = Vec::new();
        for (label, (items, steps)) in (0..).zip(blocks.iter().zip(trace.blocks)) {
            lines.push(Line::Item(Item::Bind(Label(label))));
            let mut start = 0;
            for (place, &(step, end)) in steps.iter().enumerate() {
                let is_last = place + 1 == steps.len();
                let end = if is_last { items.len() } else { end };
                lines.push(Line::Begin(step));
                lines.extend(items[start..end].iter().cloned().map(Line::Item));
                if !is_last {
                    lines.push(Line::End);
                }
                start = end;
            }
        }
        let first_slow_line = lines.len();
        lines.extend(rest.aside.iter().cloned().map(Line::Item));
        let mut labels = vec![None; rest.labels as usize];
        for (at, line) in lines.iter().enumerate() {
            if let Line::Item(Item::Bind(label)) = line {
                labels[label.0 as usize] = Some(at);
            }
        }
        Program { lines, first_slow_line, labels, pool: rest.pool.clone() }
    }

    /// Gives each site its index in the finished tables, which are in the order of `placed`.
    pub fn renumber_sites(&mut self, placed: &[(CodeOffset, u32)]) {
        let mut numbers = vec![0; placed.len()];
        for (number, &(_, index)) in (0..).zip(placed) {
            numbers[index as usize] = number;
        }
        for line in &mut self.lines {
            if let Line::Item(Item::Site(index)) = line {
                *index = numbers[*index as usize];
            }
        }
    }
}

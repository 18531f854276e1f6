//! What inference knows of the subroutines that are under way (§4.10.2.5).

use smallvec::SmallVec;

/// The subroutines that every path to an instruction is in, outermost first.
#[derive(Clone, Default)]
pub(super) struct Subroutines(Vec<Subroutine>);

#[derive(Clone)]
pub(super) struct Subroutine {
    entry: u16,
    /// A bit for each local variable that has been read or written since the `jsr`.
    touched: SmallVec<[u64; 2]>,
}

impl Subroutine {
    pub fn has_touched(&self, local: usize) -> bool {
        self.touched[local / 64] >> (local % 64) & 1 == 1
    }
}

impl Subroutines {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn touch(&mut self, local: usize) {
        for subroutine in &mut self.0 {
            subroutine.touched[local / 64] |= 1 << (local % 64);
        }
    }

    pub fn contains(&self, entry: u16) -> bool {
        self.0.iter().any(|subroutine| subroutine.entry == entry)
    }

    pub fn enter(&mut self, entry: u16, locals: usize) {
        self.0.push(Subroutine { entry, touched: SmallVec::from_elem(0, locals.div_ceil(64)) });
    }

    /// Leaves a subroutine, and all that it has called.
    pub fn leave(&mut self, entry: u16) -> Option<Subroutine> {
        let position = self.0.iter().position(|subroutine| subroutine.entry == entry)?;
        self.0.drain(position..).next()
    }

    /// Keeps those that `other` has in the same order, with what either has touched. Tells whether that is
    /// a change.
    pub fn merge(&mut self, other: &Self) -> bool {
        let (mut rest, mut is_changed) = (other.0.as_slice(), false);
        self.0.retain_mut(|own| {
            let Some(position) = rest.iter().position(|subroutine| subroutine.entry == own.entry) else {
                is_changed = true;
                return false;
            };
            for (word, more) in own.touched.iter_mut().zip(&rest[position].touched) {
                is_changed |= more & !*word != 0;
                *word |= more;
            }
            rest = &rest[position + 1..];
            true
        });
        is_changed
    }
}

//! The counters that baseline code keeps for the optimiser. Threads may lose each other's counts.

#![expect(unsafe_code)]

use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bromo_runtime::Extents;
use bromo_runtime::code::{Code, InsnIndex, Op};
use bromo_runtime::memory::{Address, Growing, LOW_ADDRESSES, Limits, Reservation};
use bromo_runtime::object::Shape;
use smallvec::SmallVec;

/// How many classes are told apart at one instruction.
pub const TYPE_ROWS: usize = 4;

/// Memory for profiles, which machine code names by 32 bits. It is never unmapped. What is free is zero.
pub struct ProfileSpace {
    memory: ManuallyDrop<Growing>,
    extents: Extents,
}

impl ProfileSpace {
    pub fn new(size: usize) -> io::Result<ProfileSpace> {
        let size = Limits::current().share(size, 64);
        let memory = Reservation::within(LOW_ADDRESSES, size)?;
        let extents = Extents::new(memory.start(), size);
        Ok(ProfileSpace { memory: ManuallyDrop::new(Growing::over(memory)), extents })
    }

    pub fn addresses(&self) -> std::ops::Range<Address> {
        self.memory.addresses()
    }

    pub fn take(&mut self, count: usize) -> Option<&'static [Cell]> {
        let size = count * size_of::<Cell>();
        let start = self.extents.take(size)?;
        if self.memory.grow_to(start + size).is_err() {
            self.extents.give_back(start, size);
            return None;
        }
        // SAFETY: these zeroed bytes were just taken, and stay mapped.
        Some(unsafe { std::slice::from_raw_parts(start.as_ptr(), count) })
    }

    pub fn give_back(&mut self, profile: Profile) {
        for cell in profile.cells.iter() {
            cell.set(0);
        }
        self.extents.give_back(Address::of(profile.cells.as_ptr()), size_of_val(profile.cells));
    }
}

#[repr(transparent)]
pub struct Cell(AtomicU32);

impl Cell {
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    pub fn set(&self, value: u32) {
        self.0.store(value, Relaxed);
    }

    pub fn address(&self) -> i32 {
        Address::of(self).0 as i32
    }
}

/// Counts calls, or the turns of a loop. Code reports to the compiler while the count is not below the limit.
#[derive(Clone, Copy)]
pub struct Counter {
    pub count: &'static Cell,
    pub limit: &'static Cell,
}

impl Counter {
    pub fn postpone(self, by: u32) {
        // A count that has grown large begins again, so that it stays below its limit.
        if self.count.get().checked_add(by).is_none() {
            self.count.set(0);
        }
        self.limit.set(self.count.get().saturating_add(by));
    }
}

/// The classes that an instruction has seen.
#[derive(Default)]
pub struct Types {
    /// The most frequent first.
    pub rows: SmallVec<[(&'static Shape, u32); TYPE_ROWS]>,
    /// How often the rows were full.
    pub others: u32,
}

impl Types {
    pub fn total(&self) -> f32 {
        self.rows.iter().map(|row| row.1 as f32).sum::<f32>() + self.others as f32
    }
}

pub struct Profile {
    cells: &'static [Cell],
    /// Where the cells of each instruction begin.
    starts: Box<[u32]>,
    /// The targets of switches, ascending. The first cells count how often each is reached.
    cases: Box<[InsnIndex]>,
    /// The instructions that have rows of types.
    typed: Box<[InsnIndex]>,
}

impl Profile {
    /// The bytes of its tables in the C heap.
    pub fn index_size(&self) -> usize {
        size_of_val(&*self.starts) + size_of_val(&*self.cases) + size_of_val(&*self.typed)
    }

    /// `None` if the space is full.
    pub fn new(code: &Code, space: &mut ProfileSpace) -> Option<Profile> {
        let switches = code.insns().iter().filter(|insn| insn.op() == Op::Switch);
        let tables = switches.map(|insn| code.switch(insn.bc()));
        let mut cases: Vec<InsnIndex> =
            tables.flat_map(|table| table.targets.iter().copied().chain([table.default])).collect();
        cases.sort_unstable();
        cases.dedup();
        let (mut count, mut typed) = (cases.len(), Vec::new());
        let starts = (0..).map(InsnIndex).zip(code.insns()).map(|(index, insn)| {
            let (start, origin) = (count, code.origin(index));
            count += match insn.op() {
                Op::Goto => 0,
                Op::Enter | Op::Loop => 2,
                op if op.is_jump() => 2,
                _ if origin.may_select() || origin.tests_type() => {
                    typed.push(index);
                    2 * TYPE_ROWS + 1
                }
                _ => 0,
            };
            start as u32
        });
        let starts = starts.collect();
        Some(Profile { cells: space.take(count)?, starts, cases: cases.into(), typed: typed.into() })
    }

    fn at(&self, index: InsnIndex) -> &'static [Cell] {
        &self.cells[self.starts[index.0 as usize] as usize..]
    }

    /// Of an `Enter` or a `Loop`.
    pub fn counter(&self, index: InsnIndex) -> Counter {
        Counter { count: &self.at(index)[0], limit: &self.at(index)[1] }
    }

    /// How often a conditional jump was taken, and how often not.
    pub fn branch(&self, index: InsnIndex) -> [&'static Cell; 2] {
        [&self.at(index)[0], &self.at(index)[1]]
    }

    /// How often an instruction was reached, if a switch leads there.
    pub fn arrivals(&self, index: InsnIndex) -> Option<&'static Cell> {
        Some(&self.cells[self.cases.binary_search(&index).ok()?])
    }

    /// The rows of a call or a type test: a shape and a count each, and then the count of all others.
    pub fn type_rows(&self, index: InsnIndex) -> &'static Cell {
        &self.at(index)[0]
    }

    /// The rows that are in use, each with its count.
    fn rows(&self, index: InsnIndex) -> impl Iterator<Item = (&'static Shape, &'static [Cell])> {
        let rows = self.at(index)[..2 * TYPE_ROWS].chunks(2).map(|row| (row[0].get(), row));
        // SAFETY: code writes only the first words of objects here, and a row is cleared before its shape is freed.
        rows.filter(|&(word, _)| word != 0).map(|(word, row)| (unsafe { Shape::from_word(word) }, row))
    }

    /// Nothing keeps these classes loaded.
    pub fn types(&self, index: InsnIndex) -> Types {
        let mut types = Types { others: self.at(index)[2 * TYPE_ROWS].get(), ..Types::default() };
        for (shape, row) in self.rows(index).filter(|(shape, _)| !shape.is_dead()) {
            // Threads that race may give one class two rows.
            if !types.rows.iter().any(|known| std::ptr::eq(known.0, shape)) {
                types.rows.push((shape, row[1].get().max(1)));
            }
        }
        types.rows.sort_by_key(|row| std::cmp::Reverse(row.1));
        types
    }

    /// Code writes only the rows that are empty or have a live class, so it may run meanwhile. Gives the number of
    /// instructions with rows.
    pub fn forget_dead_classes(&self) -> usize {
        let dead = self.typed.iter().flat_map(|&index| self.rows(index)).filter(|(shape, _)| shape.is_dead());
        for cell in dead.flat_map(|(_, row)| row.iter().rev()) {
            cell.set(0);
        }
        self.typed.len()
    }
}

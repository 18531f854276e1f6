//! What each step of a script does.

use bromo_runtime::heap::Goal;
use bromo_runtime::memory::MB;
use bromo_runtime::object::Strength;

use super::graph::Kind;
use super::objects::STRENGTHS;
use super::{Model, NAMED, NEW, NULL};

impl Model {
    /// Puts a link before the list in `root`, and a new object in that.
    pub(super) fn push(&mut self, root: usize, allocate: impl FnOnce(&mut Model) -> bool) -> bool {
        if !self.allocate(Kind::Instance) {
            return false;
        }
        self.store(NEW, 0, root);
        self.set_root(root, self.root(NEW));
        let is_made = allocate(self);
        if is_made {
            self.store(root, 1, NEW);
        }
        is_made
    }

    /// Pushes up to so many objects, while there is room.
    pub(super) fn grow(&mut self, root: usize, count: usize, allocate: impl Fn(&mut Model, usize) -> bool) {
        for index in 0..count {
            if !self.push(root, |model| allocate(model, index)) {
                break;
            }
        }
    }

    /// They refer to each other, and have garbage between them.
    fn link_large_arrays(&mut self, root: usize, count: usize) {
        for _ in 0..count {
            if self.allocate(Kind::Bytes(self.max / 15)) && self.allocate(Kind::Array(self.max / 60)) {
                self.store(NEW, 0, root);
                self.set_root(root, self.root(NEW));
            }
        }
    }

    /// Dirties many cards of one object.
    fn populate(&mut self, root: usize, count: usize) {
        for choice in 0..count as u8 {
            if !self.allocate(Kind::Instance) {
                break;
            }
            self.store(root, choice, NEW);
        }
    }

    /// A list that is too long for the survivor space, and whose links all refer to one young object.
    fn overflow(&mut self, root: usize, shared: usize, strength: Strength) {
        self.make(shared, Kind::Instance);
        for _ in 0..6000 {
            if strength == Strength::Weak {
                if !self.refer_to(shared, strength) {
                    break;
                }
            } else if self.allocate(Kind::Instance) {
                self.store(NEW, 1, shared);
            } else {
                break;
            }
            self.store(NEW, 0, root);
            self.set_root(root, self.root(NEW));
        }
        self.collect(&[Goal::Young]);
        self.set_root(root, NULL);
    }

    pub(super) fn step(&mut self, [action, first, second, choice]: [u8; 4]) {
        let (amount, variant) = (usize::from(choice), usize::from(second));
        let (first, second) = (usize::from(first) % NAMED, variant % NAMED);
        if self.has_cycles && action >= 80 {
            self.step_for_cycles(action - 80, [first, second], variant, amount);
        } else {
            self.plain_step(action % 80, [first, second], variant, choice);
        }
        self.set_root(NEW, NULL);
    }

    fn plain_step(&mut self, action: u8, [first, second]: [usize; 2], variant: usize, choice: u8) {
        let (max, amount) = (self.max, usize::from(choice));
        let strength = STRENGTHS[amount % 4];
        match action {
            0..=3 => self.make(first, Kind::Instance),
            4..=5 => self.make(first, Kind::Array(amount << (variant % 4))),
            6..=7 => self.make(first, Kind::Array(amount * max / 4096)),
            8..=9 => self.make(first, Kind::Bytes(amount % 80)),
            10 => self.make(first, Kind::Bytes(amount * max / 200)),
            11..=12 => self.make_by(first, |model| model.allocate_regardless(Kind::Mirror(amount))),
            13..=15 => self.make_by(first, |model| model.refer_to(second, strength)),
            16..=19 => {
                for strength in [strength, STRENGTHS[amount / 4 % 4]] {
                    self.push(first, |model| model.refer_to(second, strength));
                }
                self.set_root(second, NULL);
            }
            20..=31 => self.store(first, choice, second),
            32..=37 => self.load(first, choice, second),
            38..=39 => self.set_root(first, NULL),
            40 => (self.roots.weak, self.graph.weak_root) = self.root(first),
            41 => {
                self.define_classes(first, second);
                if amount < 128 {
                    self.push(second, |model| model.refer_to(first, strength));
                    self.set_root(first, NULL);
                }
            }
            // Many small objects; then fewer that fill the heap; then ones that cannot wait for a collection.
            42 => {
                self.grow(first, amount, |model, index| model.allocate(Kind::Bytes(index * variant % 1500)))
            }
            43..=45 => self.grow(first, amount / 4, |model, index| {
                model.allocate(Kind::Bytes(max / 100 + index * variant))
            }),
            46..=47 => {
                self.set_root(first, NULL);
                for _ in 0..amount {
                    if !self.allocate_regardless(Kind::Array(4 * variant)) {
                        break;
                    }
                    self.store(NEW, 0, first);
                    self.set_root(first, self.root(NEW));
                }
            }
            // Large objects, of which only the last may stay.
            48..=51 => {
                self.grow(first, amount % 16, |model, _| {
                    model.allocate(Kind::Bytes(max / 16 + variant * max / 2048))
                });
                self.load(first, 1, second);
                if amount < 192 {
                    self.set_root(first, NULL);
                }
            }
            52..=53 => _ = self.push(first, |model| model.allocate(Kind::Array(max / 60 + amount))),
            54..=59 => _ = self.collect(&[Goal::Young]),
            60..=61 => _ = self.collect(&[Goal::Full]),
            62 => _ = self.collect(&[amount, variant].map(|which| [Goal::Young, Goal::Full][which % 2])),
            63 if amount < 64 => _ = self.collect(&[Goal::LastResort]),
            63..=65 => {
                let kind = Kind::Bytes(amount * max / 1024);
                if self.collect(&[Goal::Room(kind.size())]) {
                    let at = self.take(kind.size()).expect("the collection has made room");
                    self.adopt(at, kind);
                }
            }
            66 => {
                self.grow(first, amount / 2, |model, _| model.allocate_regardless(Kind::Mirror(8 * variant)))
            }
            67..=68 => self.link_large_arrays(first, amount % 8),
            69..=70 => self.populate(first, amount),
            72..=73 => self.pin(first),
            74..=75 => self.pin_new(
                first,
                Kind::Bytes((amount << (variant % 10)) * (max / MB) / 2),
                variant / 10 % 6,
            ),
            76 => self.pin_behind_garbage(first, Kind::Bytes(amount << (variant % 8))),
            77 if amount < 48 => self.pin_all_of_eden(),
            77..=79 => self.unpin(amount, second),
            _ if amount < 64 && first != second => self.overflow(first, second, strength),
            _ => {}
        }
    }
}

//! Enough of a reader of heap dumps to count objects.

use std::collections::{HashMap, HashSet};

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: u64) -> &'a [u8] {
        self.0.split_off(..count as usize).expect("the dump is cut off")
    }

    fn number(&mut self, size: u64) -> u64 {
        self.bytes(size).iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    /// Reads the code of a type.
    fn value_size(&mut self) -> u64 {
        [0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8][self.number(1) as usize]
    }
}

#[derive(Default)]
pub struct Dump {
    class_names: HashMap<u64, String>,
    /// Each with its class.
    instances: Vec<(u64, u64)>,
    locals: HashSet<u64>,
    globals: HashSet<u64>,
}

impl Dump {
    pub fn read(file: &[u8]) -> Dump {
        let mut file = Reader(file.strip_prefix(b"JAVA PROFILE 1.0.2\0\0\0\0\x08").unwrap());
        let (mut dump, mut strings, _time) = (Dump::default(), HashMap::new(), file.number(8));
        loop {
            let [tag, _time, length] = [1, 4, 4].map(|size| file.number(size));
            let mut body = Reader(file.bytes(length));
            match tag {
                0x01 => drop(strings.insert(body.number(8), body.0)),
                0x02 => {
                    let [_serial, class, _trace, name] = [4, 8, 4, 8].map(|size| body.number(size));
                    dump.class_names.insert(class, String::from_utf8_lossy(strings[&name]).into());
                }
                0x1c => dump.segment(body),
                0x2c => return dump,
                _ => {}
            }
        }
    }

    fn segment(&mut self, mut body: Reader) {
        while !body.0.is_empty() {
            let [tag, id] = [1, 8].map(|size| body.number(size));
            let rest = match tag {
                0x05 => 0,
                0xff => {
                    self.globals.insert(id);
                    0
                }
                0x08 => 8,
                0x03 => {
                    self.locals.insert(id);
                    8
                }
                0x20 => {
                    body.bytes(4 + 6 * 8 + 4 + 2);
                    for _static in 0..body.number(2) {
                        let (_name, size) = (body.number(8), body.value_size());
                        body.bytes(size);
                    }
                    body.number(2) * 9
                }
                0x21 => {
                    let [_trace, class, size] = [4, 8, 4].map(|size| body.number(size));
                    self.instances.push((id, class));
                    size
                }
                0x22 => [4, 4, 8].map(|size| body.number(size))[1] * 8,
                0x23 => [4, 4].map(|size| body.number(size))[1] * body.value_size(),
                _ => panic!("unknown sub-record {tag:#x}"),
            };
            body.bytes(rest);
        }
    }

    fn instances_of(&self, class: &str) -> impl Iterator<Item = u64> {
        self.instances.iter().filter(move |it| self.class_names[&it.1] == class).map(|it| it.0)
    }

    pub fn count(&self, class: &str) -> usize {
        self.instances_of(class).count()
    }

    /// Of those that the VM or native code holds.
    pub fn count_globals(&self, class: &str) -> usize {
        self.instances_of(class).filter(|id| self.globals.contains(id)).count()
    }

    /// Of those that are roots in a frame.
    pub fn count_locals(&self, class: &str) -> usize {
        self.instances_of(class).filter(|id| self.locals.contains(id)).count()
    }
}

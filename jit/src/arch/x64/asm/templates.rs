//! The library's encodings, remembered.
//!
//! The library takes several hundred instructions to encode one, and the baseline compiler runs on the program's own
//! threads. So each form is encoded once, where a form is an instruction without its two numbers: the displacement and
//! the immediate. Those come last in any encoding, and the bytes before them depend only on their ranges.
//! A debug build compares every use of a template with what the library makes.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Encoder, Instruction};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::{Base, Cond, Operand, Size, instruction};

/// The length of a call of a stub.
pub const CALL_SIZE: usize = 5;
/// Enough for the start of a small program.
const FIRST_CAPACITY: usize = 896;
/// With so many forms, all are forgotten. That bounds the memory.
const MOST_FORMS: usize = 8 * FIRST_CAPACITY;
const BITNESS: u32 = 64;

/// A call of `target`, to be put at `at`.
pub fn call_instruction(at: Address, target: Address) -> Vec<u8> {
    let mut library = Encoder::new(BITNESS);
    let call = Instruction::with_branch(Code::Call_rel32_64, target.0 as u64).expect("it is a branch");
    library.encode(&call, at.0 as u64).expect("a stub is within reach of all code");
    library.take_buffer()
}

#[derive(Clone, Copy, Default)]
pub struct Template {
    /// The bytes before the numbers.
    head: [u8; 8],
    /// Where the displacement begins, where the immediate or a branch's distance begins, and where that ends.
    displacement: u8,
    immediate: u8,
    length: u8,
}

impl Template {
    /// The capacity that [`Template::append`] needs.
    pub const ROOM: usize = 24;

    /// Of what the library has just encoded as `bytes`. `None` if anything else follows a number.
    fn of(library: &Encoder, bytes: &[u8]) -> Option<Template> {
        let numbers = library.get_constant_offsets();
        let immediate = bytes.len() - numbers.immediate_size();
        let displacement = immediate - numbers.displacement_size();
        if numbers.has_immediate() && numbers.immediate_offset() != immediate
            || numbers.has_displacement() && numbers.displacement_offset() != displacement
        {
            return None;
        }
        let mut head = [0; 8];
        head.get_mut(..displacement)?.copy_from_slice(&bytes[..displacement]);
        Some(Template {
            head,
            displacement: displacement as u8,
            immediate: immediate as u8,
            length: bytes.len() as u8,
        })
    }

    pub fn length(&self) -> u32 {
        self.length.into()
    }

    /// Writes each part whole, over the excess of the one before, which needs no branch.
    #[inline(always)]
    pub fn append(&self, bytes: &mut Vec<u8>, displacement: i32, immediate: i64) {
        // No instruction has 16 bytes. Saying so spares the bounds checks.
        let place = |offset: u8| usize::from(offset % 16);
        let start = bytes.len();
        bytes.extend_from_slice(&[0; Template::ROOM]);
        let room = bytes.last_chunk_mut::<{ Template::ROOM }>().expect("it has just been added");
        room[..8].copy_from_slice(&self.head);
        room[place(self.displacement)..][..4].copy_from_slice(&displacement.to_le_bytes());
        room[place(self.immediate)..][..8].copy_from_slice(&immediate.to_le_bytes());
        bytes.truncate(start + place(self.length));
    }
}

/// A jump with a distance of one byte, and with one of four.
#[derive(Clone, Copy, Default)]
pub struct Jump {
    pub short: Template,
    pub long: Template,
}

pub struct Templates {
    library: Encoder,
    forms: FxHashMap<u64, Template>,
    /// By the number of the condition.
    conditional: [Jump; 16],
    unconditional: Jump,
    pub call: Template,
}

/// Numbers in one range fit the same kinds of immediate.
#[inline(always)]
fn range_of(number: i64) -> u64 {
    match number {
        -0x80..=0x7f => 0,
        0x80..=0xff => 1,
        -0x8000..=0x7fff => 2,
        0x8000..=0xffff => 3,
        -0x8000_0000..=0x7fff_ffff => 4,
        0x8000_0000..=0xffff_ffff => 5,
        _ => 6,
    }
}

/// An instruction's form, its displacement and its immediate.
///
/// From the lowest bit, the form has 16 bits for the code, 16 for the address and 8 for each operand.
#[inline(always)]
fn split(code: Code, size: Size, operands: &[Operand], floor: Slot) -> (u64, i32, i64) {
    // These follow the sizes of registers.
    const MEMORY: u64 = (Size::Vector as u64 + 1) << 5;
    const IMMEDIATE: u64 = (Size::Vector as u64 + 2) << 5;
    const NO_REGISTER: u64 = 16;
    let (mut form, mut displacement, mut immediate) = (code as u64, 0, 0);
    for (place, operand) in operands.iter().enumerate() {
        let byte = match *operand {
            Operand::Register(register) => (size as u64) << 5 | u64::from(register.0),
            Operand::Part(register, size) => (size as u64) << 5 | u64::from(register.0),
            Operand::Immediate(number) => {
                immediate = number;
                IMMEDIATE | range_of(number)
            }
            Operand::Memory(mem) => {
                let mem = mem.resolved(floor);
                displacement = mem.offset;
                let base = if let Base::Register(base) = mem.base { base.0.into() } else { NO_REGISTER };
                let (index, shift) =
                    mem.index.map_or((NO_REGISTER, 0), |(index, shift)| (index.0.into(), shift.into()));
                form |= (base | index << 5 | shift << 10) << 16;
                MEMORY | u64::from(mem.offset != 0) | u64::from(i8::try_from(mem.offset).is_err()) << 1
            }
        };
        form |= byte << (32 + 8 * place);
    }
    (form, displacement, immediate)
}

impl Templates {
    pub fn new() -> Templates {
        let mut library = Encoder::new(BITNESS);
        let mut branch = |code: Code| {
            let branch = Instruction::with_branch(code, 0).expect("it is a branch");
            library.encode(&branch, 0).expect("it reaches itself");
            let bytes = library.take_buffer();
            Template::of(&library, &bytes).expect("a branch ends with its distance")
        };
        let call = branch(Code::Call_rel32_64);
        assert_eq!(call.length() as usize, CALL_SIZE);
        let mut jump = |long: Code| Jump { short: branch(long.as_short_branch()), long: branch(long) };
        let unconditional = jump(Code::Jmp_rel32_64);
        let mut conditional = [Jump::default(); 16];
        for &cond in Cond::ALL {
            conditional[cond as usize] = jump(cond.jump());
        }
        let forms = FxHashMap::with_capacity_and_hasher(FIRST_CAPACITY, FxBuildHasher);
        Templates { library, forms, conditional, unconditional, call }
    }

    #[inline]
    pub fn jump(&self, cond: Option<Cond>) -> &Jump {
        cond.map_or(&self.unconditional, |cond| &self.conditional[cond as usize])
    }

    /// Appends an instruction to `bytes`. The distance to an address in the pool is left to be filled in.
    #[inline(always)]
    pub fn encode(&mut self, bytes: &mut Vec<u8>, code: Code, size: Size, operands: &[Operand], floor: Slot) {
        let (form, displacement, immediate) = split(code, size, operands, floor);
        let start = bytes.len();
        if !self.recall(bytes, form, displacement, immediate) {
            self.learn(bytes, form, &instruction(code, size, operands, floor));
        } else if cfg!(debug_assertions) {
            self.check(&bytes[start..], &instruction(code, size, operands, floor));
        }
    }

    #[inline(never)]
    fn recall(&self, bytes: &mut Vec<u8>, form: u64, displacement: i32, immediate: i64) -> bool {
        let Some(template) = self.forms.get(&form) else { return false };
        template.append(bytes, displacement, immediate);
        true
    }

    #[cold]
    fn learn(&mut self, bytes: &mut Vec<u8>, form: u64, instruction: &Instruction) {
        let start = bytes.len();
        self.ask_library(bytes, instruction);
        if self.forms.len() == MOST_FORMS {
            self.forms.clear();
        }
        if let Some(template) = Template::of(&self.library, &bytes[start..]) {
            self.forms.insert(form, template);
        }
    }

    fn check(&mut self, recalled: &[u8], instruction: &Instruction) {
        let mut expected = Vec::new();
        self.ask_library(&mut expected, instruction);
        let unfilled = if instruction.is_ip_rel_memory_operand() { size_of::<i32>() } else { 0 };
        let code = instruction.code();
        assert_eq!(recalled[..recalled.len() - unfilled], expected[..expected.len() - unfilled], "{code:?}");
    }

    fn ask_library(&mut self, bytes: &mut Vec<u8>, instruction: &Instruction) {
        self.library.set_buffer(std::mem::take(bytes));
        if let Err(error) = self.library.encode(instruction, 0) {
            panic!("{instruction:?}: {error}");
        }
        *bytes = self.library.take_buffer();
    }
}

//! Small random changes to one method of a real class.

use std::mem::discriminant;

use bromo_classfile::attribute::BootstrapMethods;
use bromo_classfile::{
    Attribute, AttributeInfo, Attributes, ClassFile, ClassIndex, Code, Constant, ConstantIndex, Handler,
    Instruction, Instructions, MethodFlags, Opcode, Outline, Utf8Index, Version,
};

use crate::random::Random;

struct Mutant<'a> {
    class: ClassFile<'a>,
    code: Vec<u8>,
    /// The instructions' offsets before any change, and then the code's length.
    offsets: Vec<usize>,
    limits: [u16; 2],
    handlers: Vec<Handler>,
    stack_map: Vec<u8>,
}

/// The class at this version with one of its methods, changed in `changes` places, and no other. `None` if the
/// chosen method has no code, or no change suits it.
pub fn mutate(bytes: &[u8], major: u16, changes: usize, random: &mut Random) -> Option<Vec<u8>> {
    let (outline, mut class) = (Outline::parse(bytes).unwrap(), ClassFile::parse(bytes).unwrap());
    // Of a few methods the longest, since most are trivial.
    let candidates = (0..3).filter_map(|_| {
        let index = random.below(outline.methods.len().max(1));
        let code: Code = outline.methods.get(index)?.attributes(outline.pool(bytes)).get().unwrap()?;
        Some((index, code))
    });
    let (index, original) = candidates.max_by_key(|(_, code)| code.code.len())?;
    class.methods = vec![class.methods.swap_remove(index)];
    // The other side links a class by asking for members, and finding them must load nothing.
    if class.flags.is_interface() {
        class.fields.clear();
    }
    if class.pool.utf8(class.methods[0].name).unwrap() == "<init>" {
        class.methods[0].flags.0 &= !MethodFlags::PUBLIC.0;
    }
    set_version(&mut class, major);

    let offsets = original.instructions().map(|decoded| decoded.unwrap().0 as usize);
    let mut mutant = Mutant {
        class,
        code: original.code.to_vec(),
        offsets: offsets.chain([original.code.len()]).collect(),
        limits: [original.max_stack, original.max_locals],
        handlers: original.handlers.to_vec(),
        stack_map: original.attributes.by_name("StackMapTable").map_or(vec![0, 0], |raw| raw.bytes.to_vec()),
    };
    for _ in 0..changes {
        (0..100).find_map(|_| mutant.change(random))?;
    }

    let Mutant { mut class, code, limits: [max_stack, max_locals], handlers, stack_map, .. } = mutant;
    let raw = |name, bytes: &[u8]| AttributeInfo { name, value: Attribute::Unknown(bytes.to_vec().into()) };
    let mut nested = vec![raw(class.pool.add_utf8("StackMapTable"), &stack_map)];
    nested.extend(original.attributes.by_name("LocalVariableTable").map(|it| raw(it.name_index, it.bytes)));
    let code = Code::new(max_stack, max_locals, &code, handlers.into_iter().collect(), Attributes(nested));
    class.methods[0].attributes.0.clear();
    class.methods[0].attributes.push(&mut class.pool, code);
    Some(class.to_bytes().unwrap())
}

/// Also takes out what that version cannot have.
fn set_version(class: &mut ClassFile, major: u16) {
    class.version = Version::new(major, 0);
    class.attributes.0.retain(|it| major >= 51 && <&BootstrapMethods>::try_from(&it.value).is_ok());
    let is_dynamic = |constant| {
        matches!(
            constant,
            Constant::MethodHandle { .. } | Constant::MethodType(_) | Constant::InvokeDynamic { .. }
        )
    };
    let too_new: Vec<_> =
        class.pool.iter().filter(|it| major < 51 && is_dynamic(it.1)).map(|it| it.0).collect();
    for index in too_new {
        class.pool.replace(index, Constant::Integer(0)).unwrap();
    }
}

impl Mutant<'_> {
    /// `None` if the chosen kind of change does not suit the chosen place.
    fn change(&mut self, random: &mut Random) -> Option<()> {
        let position = random.below(self.offsets.len() - 1);
        let (pc, next) = (self.offsets[position], self.offsets[position + 1]);
        let before = self.code.clone();
        let instruction = Instruction::decode(&before, pc as u32).ok()?.0;
        let other = random.pick(&self.offsets);
        match random.below(24) {
            // Another opcode: of the same length, a neighbour, or any.
            0..4 => {
                let opcode = random.below(usize::from(Opcode::JSR_W.0) + 1) as u8;
                let length = Instruction::decode(&[opcode, 0, 0, 0, 0], 0).ok()?.1;
                self.code[pc] = (length as usize == next - pc).then_some(opcode)?;
            }
            4..6 => self.code[pc] = self.code[pc].wrapping_add_signed(random.pick(&[-4, -2, -1, 1, 2, 4])),
            6 => self.code[pc + random.below(next - pc)] = random.below(256) as u8 >> random.pick(&[0, 5]),
            7 => self.code[pc..next].fill(Opcode::NOP.0),
            8 => self.code[pc..*self.offsets.get(position + 2)?].rotate_left(next - pc),
            9..12 => {
                let (Instruction::Branch { .. } | Instruction::Goto(_) | Instruction::Jsr(_)) = instruction
                else {
                    return None;
                };
                let target = if random.one_in(2) { other } else { random.pick(&self.targets()) };
                self.put(pc + 1, target.wrapping_sub(pc) as u16)?;
            }
            12..18 => self.change_constant(pc, instruction, random)?,
            18 if random.one_in(2) => {
                let limit = &mut self.limits[random.below(2)];
                *limit = limit.checked_sub(1)?;
            }
            19 => {
                let target = random.pick(&self.targets()) as u16;
                let catch_type = self.any(Constant::Class(Utf8Index(0)), random).filter(|_| random.one_in(8));
                let (start_pc, end_pc) = (pc as u16, other.max(next) as u16);
                let catch_type = catch_type.map(|index| ClassIndex(index.0));
                self.handlers.push(Handler { start_pc, end_pc, handler_pc: target, catch_type });
            }
            20 => {
                let chosen = random.below(self.handlers.len().max(1));
                let Handler { start_pc, end_pc, handler_pc, .. } = self.handlers.get_mut(chosen)?;
                *[start_pc, end_pc, handler_pc][random.below(3)] =
                    (other + usize::from(random.one_in(8))) as u16;
            }
            21 | 22 if self.stack_map.len() > 2 && self.class.version.major >= 50 => {
                let place = random.below(self.stack_map.len());
                let values = [random.below(9), random.below(9), random.below(256), 247 + random.below(9)];
                self.stack_map[place] = random.pick(&values) as u8;
            }
            23 if random.one_in(3) => self.class.methods[0].flags.0 ^= MethodFlags::STATIC.0,
            _ => return None,
        }
        Some(())
    }

    /// Points the instruction at another constant, or its member at another class.
    fn change_constant(&mut self, pc: usize, instruction: Instruction, random: &mut Random) -> Option<()> {
        use Instruction::*;
        let index = match instruction {
            Field { index, .. } | Invoke { index, .. } => index.0,
            New(class) | ANewArray(class) | CheckCast(class) | InstanceOf(class) => class.0,
            MultiANewArray { class, .. } => class.0,
            InvokeDynamic(index) => index.0,
            Ldc2(index) => index.0,
            _ => return None,
        };
        let replacement = match self.class.pool.get(ConstantIndex(index)).ok()? {
            Constant::Member { kind, name_and_type, .. } if random.one_in(2) => {
                let any = ClassIndex(self.any(Constant::Class(Utf8Index(0)), random)?.0);
                let class = random.pick(&[any, self.class.this_class, self.class.super_class?]);
                self.class.pool.add(Constant::Member { kind, class, name_and_type })
            }
            _ if random.one_in(50) => ConstantIndex(u16::MAX),
            _ if random.one_in(10) => ConstantIndex(random.below(self.class.pool.count().into()) as u16),
            Constant::Class(_) if random.one_in(3) => {
                let arrays = [
                    "[I",
                    "[Z",
                    "[[B",
                    "[Ljava/lang/Object;",
                    "[[Ljava/lang/String;",
                    "[Ljava/lang/Cloneable;",
                ];
                self.class.pool.add_class(random.pick(&arrays)).into()
            }
            constant => self.any(constant, random)?,
        };
        self.put(pc + 1, replacement.0)
    }

    /// A constant of the same kind.
    fn any(&self, like: Constant, random: &mut Random) -> Option<ConstantIndex> {
        let all =
            self.class.pool.iter().filter(|(_, constant)| discriminant(constant) == discriminant(&like));
        let indices: Vec<_> = all.map(|(index, _)| index).collect();
        indices.get(random.below(indices.len().max(1))).copied()
    }

    /// The start, and offsets that are likely to have a frame.
    fn targets(&self) -> Vec<usize> {
        let branches =
            Instructions::new(&self.code).flatten().filter_map(|(_, instruction)| match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) | Instruction::Jsr(target) => {
                    Some(target as usize)
                }
                _ => None,
            });
        branches.chain(self.handlers.iter().map(|handler| handler.handler_pc.into())).chain([0]).collect()
    }

    fn put(&mut self, place: usize, operand: u16) -> Option<()> {
        self.code.get_mut(place..place + 2).map(|bytes| bytes.copy_from_slice(&operand.to_be_bytes()))
    }
}

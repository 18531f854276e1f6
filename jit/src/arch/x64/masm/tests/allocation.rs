use bromo_linker::Primitive;
use bromo_runtime::object::RawRef;
use bromo_runtime::thread::offsets::{TLAB_END, TLAB_TOP};

use super::*;
use crate::arch::x64::asm::operands::Operand;

/// The object, its bytes and the TLAB's top, when `allocate` runs with `room` bytes left. The TLAB is then restored.
fn with_room(
    rig: &Rig,
    room: usize,
    allocate: impl FnOnce() -> Option<RawRef>,
) -> (Option<RawRef>, Vec<u8>, Address) {
    let (top, end) = (rig.thread_word(TLAB_TOP), rig.thread_word(TLAB_END));
    assert!(top + room <= end);
    let thread = Address::of(&*rig.t);
    // SAFETY: the room is within this thread's TLAB, and nothing keeps the object.
    unsafe {
        (thread + TLAB_END).write(top + room);
        let object = allocate();
        let bytes = std::slice::from_raw_parts_mut(top.as_ptr::<u8>(), room);
        let outcome = (object, bytes.to_vec(), rig.thread_word(TLAB_TOP));
        bytes.fill(0);
        (thread + TLAB_TOP).write(top);
        (thread + TLAB_END).write(end);
        outcome
    }
}

fn as_reference(bits: Option<u64>) -> Option<RawRef> {
    bits.map(|bits| RawRef(bits.try_into().unwrap()))
}

#[test]
fn an_instance_is_made_if_it_fits() {
    let rig = Rig::new();
    let shape = rig.object().shape();
    let size = shape.instance_size as usize;
    let routine = rig.routine(|asm, slow| asm.allocate_instance(shape, RCX, slow));
    for room in [size - 8, size, size + 8] {
        // SAFETY: the size is the shape's.
        let expected =
            with_room(&rig, room, || unsafe { allocate::from_tlab_unchecked(&rig.t, shape.word(), size) });
        assert_eq!(expected.0.is_some(), room >= size);
        assert_eq!(with_room(&rig, room, || as_reference(routine.run(&[]))), expected);
    }
}

#[test]
fn an_array_is_made_if_it_fits_and_its_length_is_not_negative() {
    let rig = Rig::new();
    let t = &*rig.t;
    let primitives = [Primitive::Byte, Primitive::Char, Primitive::Int, Primitive::Long];
    let components = primitives.map(|primitive| t.runtime().primitive(primitive));
    let mut outcomes = [0, 0];
    for component in components.into_iter().chain([rig.root()]) {
        let shape = component.array_class(t).unwrap().shape();
        // This gives the thread a TLAB.
        rig.object();
        for length in (-2..20).chain([i32::MIN, 1 << 28, 1 << 29, i32::MAX]) {
            for operand in [Operand::from(ARGUMENTS[0]), length.into()] {
                let routine = rig.routine(|asm, slow| asm.allocate_array(shape, operand, RCX, slow));
                for room in (8..64).step_by(8) {
                    let expected =
                        with_room(&rig, room, || allocate::array_from_tlab_unchecked(t, shape, length));
                    let found = with_room(&rig, room, || as_reference(routine.run(&[length as u32])));
                    assert_eq!(found, expected, "{component}, {operand:?} of {length}, {room} bytes");
                    outcomes[usize::from(found.0.is_some())] += 1;
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 400), "{outcomes:?}");
}

//! Frame states, each of which is translated when a site first needs it.

use bromo_runtime::stack::Position;

use super::Lowering;
use crate::backend::lir::{self, FrameState, VReg, VirtualObject};
use crate::opt::ir::{Snapshot, StateId, Value};

impl Lowering<'_> {
    pub(super) fn state(&mut self, id: StateId) -> lir::StateId {
        if let Some(known) = self.states[id.index()] {
            return known;
        }
        let state = &self.graph[id];
        let caller = state.caller.map(|caller| self.state(caller));
        let position = Position {
            code: state.code,
            index: state.index,
            caller: caller.map(|it| self.kept_position(it)),
        };
        let frame = FrameState {
            position,
            slots: state.slots.iter().map(|&value| self.slot_value(value)).collect(),
            caller,
            virtual_objects: state.virtual_objects.iter().map(|object| self.virtual_object(object)).collect(),
        };
        let lowered = lir::StateId(self.out.states.len() as u32);
        self.out.states.push(frame);
        self.kept_positions.push(None);
        self.states[id.index()] = Some(lowered);
        lowered
    }

    fn kept_position(&mut self, state: lir::StateId) -> &'static Position {
        self.kept_positions[state.index()]
            .get_or_insert_with(|| self.context.positions.keep(self.out[state].position))
    }

    /// The collector may take a dead slot of an interpreted frame for a reference, so it gets zero.
    fn slot_value(&mut self, value: Value) -> VReg {
        value.some().map_or(self.zero, |value| self.vreg(value))
    }

    fn virtual_object(&mut self, object: &Snapshot) -> VirtualObject {
        let fields = object
            .fields
            .iter()
            .map(|&(offset, width, value)| (offset, width, self.slot_value(value)))
            .collect();
        VirtualObject {
            object: self.vreg(object.object),
            shape: object.shape,
            length: object.length,
            fields,
            locks: object.locks,
        }
    }
}

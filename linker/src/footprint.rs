//! How much memory a class takes.

use bromo_classfile::Constant;

use crate::Class;

/// The bytes that a class holds alone. That leaves out its supertypes, a vtable that has not been built yet, and a
/// class file that is read in place from the JDK's image.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Footprint {
    /// The text in its constant pool.
    pub strings: usize,
    /// The rest of its class file, and all that is derived from that.
    pub tables: usize,
}

impl Class {
    /// The memory that it takes.
    pub fn footprint(&self) -> Footprint {
        let (mut file, mut strings) = (0, 0);
        if !self.text.bytes.is_mapped() {
            file = self.text.bytes.len();
            for (_, constant) in self.pool().iter() {
                if let Constant::Utf8(text) = constant {
                    strings += text.len();
                }
            }
        }
        let shares_interfaces = self.interfaces.is_empty();
        let derived = size_of::<Class>()
            + self.text.footprint()
            + self.fields.footprint()
            + self.methods.footprint()
            + size_of_val(&*self.interfaces)
            + if shares_interfaces { 0 } else { size_of_val(&*self.all_interfaces) }
            + size_of_val(self.instance_layout.reference_offsets())
            + size_of_val(self.static_layout.reference_offsets())
            + self.vtable.get().map_or(0, |vtable| vtable.footprint());
        Footprint { strings, tables: file - strings + derived }
    }
}

//! The entries of the simpler attributes.

use crate::wire::{row, structure};
use crate::{
    ClassIndex, ConstantIndex, InnerClassFlags, MethodHandleIndex, NameAndTypeIndex, ParameterFlags, Table,
    Utf8Index,
};

row! {
    /// An entry of [`InnerClasses`](super::InnerClasses).
    InnerClass {
        /// The nested class.
        inner_class: ClassIndex,
        /// The class of which it is a member, unless it is local or anonymous.
        outer_class: Option<ClassIndex>,
        /// Its simple name, unless it is anonymous.
        name: Option<Utf8Index>,
        /// Its flags in the source.
        flags: InnerClassFlags,
    }
}

row! {
    /// Where a local or anonymous class is declared (JVMS 4.7.7).
    EnclosingMethod {
        /// The innermost class around it.
        class: ClassIndex,
        /// The method or constructor, unless it is in an initialiser.
        method: Option<NameAndTypeIndex>,
    }
}

row! {
    /// An entry of a [`LineNumberTable`](super::LineNumberTable).
    LineNumber {
        /// The line's first instruction.
        start_pc: u16,
        /// The line.
        line: u16,
    }
}

row! {
    /// An entry of a [`LocalVariableTable`](super::LocalVariableTable) or a
    /// [`LocalVariableTypeTable`](super::LocalVariableTypeTable).
    LocalVariable {
        /// Where the variable's scope starts.
        start_pc: u16,
        /// The scope's length in bytes of code.
        length: u16,
        /// The name.
        name: Utf8Index,
        /// The field descriptor, or in a type table the signature.
        descriptor: Utf8Index,
        /// The slot.
        index: u16,
    }
}

row! {
    /// An entry of [`MethodParameters`](super::MethodParameters).
    MethodParameter {
        /// The name, if it has one.
        name: Option<Utf8Index>,
        /// The flags.
        flags: ParameterFlags,
    }
}

structure! {
    /// An entry of [`BootstrapMethods`](super::BootstrapMethods).
    BootstrapMethod<'a> {
        /// The method.
        method: MethodHandleIndex,
        /// Its static arguments, each a loadable constant.
        arguments: Table<'a, ConstantIndex>,
    }
}

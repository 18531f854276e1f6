//! Which access flags go together (JVMS 4.1, 4.5, 4.6), with the allowances for old compilers.

use crate::{ClassFlags, FieldFlags, MethodFlags, Mutf8};

/// `PUBLIC`, `PRIVATE` and `PROTECTED` have the same bits on fields and methods.
fn has_one_visibility(flags: u16) -> bool {
    (flags & 0b111).count_ones() <= 1
}

pub(super) fn is_legal_class(flags: ClassFlags, major: u16) -> bool {
    if !flags.is_interface() {
        return !(flags.contains(ClassFlags::ABSTRACT | ClassFlags::FINAL)
            || major >= 49 && flags.is_annotation());
    }
    !flags.is_final()
        && (major < 50 || flags.is_abstract())
        && (major < 49 || !flags.intersects(ClassFlags::SUPER | ClassFlags::ENUM))
}

pub(super) fn is_legal_field(flags: FieldFlags, class: ClassFlags, major: u16) -> bool {
    use FieldFlags as F;
    let suits_interface = flags.contains(F::PUBLIC | F::STATIC | F::FINAL)
        && !flags.is_transient()
        && (major < 49 || !flags.is_enum());
    has_one_visibility(flags.0)
        && !flags.contains(F::FINAL | F::VOLATILE)
        && (suits_interface || !class.is_interface())
}

/// A class initialiser's flags are ignored, but for `STATIC` from version 51 on.
pub(super) fn effective(flags: MethodFlags, name: Mutf8, major: u16) -> MethodFlags {
    match name == "<clinit>" {
        true if major < 51 => MethodFlags::STATIC,
        true => flags & MethodFlags::STATIC,
        false => flags,
    }
}

pub(super) fn is_legal_method(flags: MethodFlags, name: Mutf8, class: ClassFlags, major: u16) -> bool {
    use MethodFlags as M;
    if name == "<clinit>" {
        return flags.is_static();
    }
    let when = |condition: bool, flags: M| if condition { flags } else { M::EMPTY };
    let mut forbidden = M::EMPTY;
    if flags.is_abstract() {
        forbidden |= M::FINAL | M::NATIVE | M::STATIC;
        forbidden |= when(major >= 49, M::SYNCHRONIZED) | when((49..61).contains(&major), M::STRICT);
    }
    if name == "<init>" {
        forbidden |=
            M::STATIC | M::FINAL | M::SYNCHRONIZED | M::NATIVE | M::ABSTRACT | when(major >= 49, M::BRIDGE);
    }
    let is_visible_enough = has_one_visibility(flags.0) && !flags.contains(M::ABSTRACT | M::PRIVATE);
    let fits_class = match major {
        _ if !class.is_interface() => is_visible_enough,
        ..49 => flags.contains(M::PUBLIC | M::ABSTRACT),
        49..52 => flags.contains(M::PUBLIC | M::ABSTRACT) && is_visible_enough,
        52.. => {
            forbidden |= M::FINAL | M::SYNCHRONIZED | M::NATIVE;
            flags.intersects(M::PUBLIC | M::PRIVATE) && is_visible_enough
        }
    };
    fits_class && !flags.intersects(forbidden)
}

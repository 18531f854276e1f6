//! What each instruction demands of its resolved reference: the linking exceptions of chapter 6.

use bromo_classfile::{FieldOp, InvokeKind};

use crate::error::bail;
use crate::facts::Facts;
use crate::{Class, Field, LinkError, MemberName, Method, Role, describe};

/// The first class file version in which a final field may be written only by an initialiser.
const STRICT_FINAL_SINCE: u16 = 53;

impl Class {
    /// Whether only its initialisers may write its final fields. In an older class file any of its methods may.
    pub fn confines_final_writes(&self) -> bool {
        self.version().major >= STRICT_FINAL_SINCE
    }
}

/// Checks that the instruction `op` may use `field`, which it named through the class `referenced`.
///
/// `from` is the method that holds the instruction. With none, any final field may be written.
pub fn check_field_op(
    op: FieldOp,
    from: Option<Method<'_>>,
    referenced: &Class,
    field: Field<'_>,
) -> Result<(), LinkError> {
    let (sort, initializer) = if op.is_static() { ("static", "<clinit>") } else { ("non-static", "<init>") };
    let facts = || Facts::field(from.map(Method::class), field);
    if field.flags().is_static() != op.is_static() {
        bail!(IncompatibleClassChange for facts(), "Expected {sort} field {referenced}.{}", field.name());
    }
    let Some(from) = from.filter(|_| op.is_put() && field.flags().is_final()) else { return Ok(()) };
    let name = field.name();
    if from.class != field.class {
        bail!(
            IllegalAccess for facts(),
            "Update to {sort} final field {referenced}.{name} attempted from a different class ({}) than the \
             field's declaring class",
            from.class
        );
    }
    if from.class.confines_final_writes() && from.name().as_bytes() != initializer.as_bytes() {
        bail!(
            IllegalAccess for facts(),
            "Update to {sort} final field {referenced}.{name} attempted from a different method ({}) than the \
             initializer method {initializer} ",
            from.name()
        );
    }
    Ok(())
}

/// Checks that an invoke instruction may call `method`, which it named through the class `referenced`.
///
/// `from` is the class that holds the instruction, if there is one.
pub fn check_invoke(
    kind: InvokeKind,
    from: Option<&Class>,
    referenced: &Class,
    method: Method<'_>,
) -> Result<(), LinkError> {
    if kind == InvokeKind::Special {
        if method.is_constructor() && method.class != referenced {
            let constructor = describe::method(None, method.name(), method.descriptor());
            let sought = MemberName::new(referenced.name(), method.name(), method.descriptor());
            let facts = Facts::reference(from, referenced).about(sought);
            bail!(NoSuchMethod for facts, "{referenced}: method '{constructor}' not found");
        }
        if let Some(from) = from.filter(|from| referenced.is_interface() && !from.skips_access_checks)
            && from != referenced
            && !from.interfaces.iter().any(|direct| **direct == *referenced)
        {
            bail!(
                IncompatibleClassChange for Facts::method(Some(from), method),
                "Interface method reference: '{}', is in an indirect superinterface of {from}",
                describe::method(Some(referenced), method.name(), method.descriptor())
            );
        }
    }
    if method.flags().is_static() != (kind == InvokeKind::Static) {
        let expected = match kind {
            InvokeKind::Static => "Expected static",
            _ if referenced.is_interface() => "Expected instance not static",
            _ => "Expecting non-static",
        };
        bail!(IncompatibleClassChange for Facts::method(from, method), "{expected} method '{method}'");
    }
    Ok(())
}

/// Checks that the receiver of an `invokeinterface` implements the interface that the instruction names.
pub fn check_receiver(receiver: &Class, interface: &Class) -> Result<(), LinkError> {
    if !receiver.is_subtype_of(interface) {
        bail!(
            IncompatibleClassChange for Facts::reference(None, interface).with(Role::Receiver, [receiver]),
            "Class {receiver} does not implement the requested interface {interface}"
        );
    }
    Ok(())
}

/// Checks that `new` may make an instance of `class`.
pub fn check_new(class: &Class) -> Result<(), LinkError> {
    if class.flags.is_abstract() {
        bail!(Instantiation for Facts::reference(None, class), "{class}");
    }
    Ok(())
}

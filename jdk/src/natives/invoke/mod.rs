//! The VM's half of `java.lang.invoke`.
//!
//! The library builds method handles out of lambda forms, which are ordinary bytecode. The VM resolves their
//! `MemberName`s, and asks the library to link call sites and constants.

mod call_site;
mod constant;
mod known;
mod member_name;
pub(super) mod polymorphic;
mod resolve;

pub use call_site::{link_adapted, link_call_site};
pub use constant::resolve_constant;
pub use known::CLASSES;
pub use known::upcalls::CLASS as UPCALLS;
pub use member_name::{frame_flags, new_resolved_method, set_method, target_of};
pub use polymorphic::{call_form, entry_of, handle_layout};
pub use resolve::descriptor_of;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include call_site::NATIVES;
    include member_name::NATIVES;
    include polymorphic::NATIVES;
    include resolve::NATIVES;
};

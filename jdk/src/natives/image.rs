//! The class library's view of the JDK's image.

use std::path::Path;

use bromo_runtime::{JResult, Obj, Thread};

use super::nio::new_direct_buffer;
use crate::bind::{Natives, natives, text};
use crate::config::config;

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/jimage/NativeImageBuffer" {
        static "getNativeMap" "(Ljava/lang/String;)Ljava/nio/ByteBuffer;" => own_mapping;
    }
};

/// Without it the library maps the file a second time, which monitoring shows as a buffer of the program's.
fn own_mapping<'t>(t: &'t Thread, path: Obj) -> JResult<Option<Obj<'t>>> {
    if Path::new(&text::to_string(t, path)) != config().home.lib().join("modules") {
        return Ok(None);
    }
    let bytes = config().image.bytes();
    new_direct_buffer(t, bytes.as_ptr() as i64, bytes.len() as i64).map(Some)
}

//! A JDK with its image, which is opened before the flags are read since it may hold some.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use bromo_linker::source::JImage;

use super::home::Home;

/// Where `jlink --add-options` puts its text, in `java.base`.
const OPTIONS: &str = "jdk/internal/vm/options";

#[derive(Clone)]
pub struct Installation {
    pub(crate) home: Home,
    pub(crate) image: Arc<JImage>,
}

impl Installation {
    /// Of the JDK that [`Home::find`] gives.
    pub fn open(java_home: Option<&Path>) -> io::Result<Installation> {
        let home = Home::find(java_home).map_err(io::Error::other)?;
        Ok(Installation { image: JImage::open(home.lib().join("modules"))?.into(), home })
    }

    /// The flags that were linked into the image, as one text.
    pub fn options(&self) -> io::Result<Vec<u8>> {
        Ok(self.image.resource("java.base", OPTIONS)?.map_or_else(Vec::new, |text| text.to_vec()))
    }
}

impl fmt::Debug for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.home.fmt(f)
    }
}

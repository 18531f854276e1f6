//! Where a class loader has copies of a class. It is asked for them as resources, which works for any kind of loader.

use bromo_linker::source::FoundClass;
use bromo_linker::{LoaderId, Origin};
use bromo_runtime::{JResult, Obj, Thread};
use percent_encoding::percent_decode_str;

use crate::bind::text;

/// A limit, since a loader's enumeration may be endless.
const MAX_COPIES: usize = 32;

crate::bind::known::known! {
    class_loader = "java/lang/ClassLoader" {
        methods {
            GET_RESOURCES = "getResources" "(Ljava/lang/String;)Ljava/util/Enumeration;",
        }
    }
    enumeration = "java/util/Enumeration" {
        methods {
            HAS_MORE = "hasMoreElements" "()Z",
            NEXT = "nextElement" "()Ljava/lang/Object;",
        }
    }
    url = "java/net/URL" {
        methods {
            TO_STRING = "toString" "()Ljava/lang/String;",
            OPEN_STREAM = "openStream" "()Ljava/io/InputStream;",
        }
    }
    input_stream = "java/io/InputStream" {
        methods {
            READ_ALL_BYTES = "readAllBytes" "()[B",
            CLOSE = "close" "()V",
        }
    }
}

/// In the order of search.
pub fn class_files(t: &Thread, loader: LoaderId, name: &str) -> Vec<FoundClass> {
    each_resource(t, loader, &format!("{name}.class"), |t, place, url| {
        let stream = url::OPEN_STREAM.call(t, &[url.into()])?;
        let bytes = input_stream::READ_ALL_BYTES.call(t, &[stream])?.obj().map(Obj::to_vec::<u8>);
        input_stream::CLOSE.call(t, &[stream])?;
        Ok(FoundClass::new(bytes.unwrap_or_default(), Origin::Other(place.into())))
    })
}

/// The jars and folders that have a folder for this package.
pub fn places_of_package(t: &Thread, loader: LoaderId, package: &str) -> Vec<String> {
    each_resource(t, loader, &format!("{package}/"), |_, place, _| Ok(place))
}

/// If the loader throws, the exception is dropped and the results so far are returned.
fn each_resource<T>(
    t: &Thread,
    loader: LoaderId,
    path: &str,
    read: impl Fn(&Thread, String, Obj) -> JResult<T>,
) -> Vec<T> {
    let mut found = Vec::new();
    let outcome = t.scope(|t| -> JResult<()> {
        let Some(loader) = t.runtime().try_loader(loader).filter(|loader| !loader.owner().is_dead()) else {
            return Ok(());
        };
        let loader = loader.object(t);
        let urls =
            class_loader::GET_RESOURCES.call(t, &[loader.into(), text::new_string(t, path)?.into()])?;
        while found.len() < MAX_COPIES && enumeration::HAS_MORE.call(t, &[urls])?.int() != 0 {
            let url = enumeration::NEXT.call(t, &[urls])?.obj();
            let Some(url) = url.filter(|url| url::CLASS.is(url.class())) else { break };
            let address =
                url::TO_STRING.call(t, &[url.into()])?.obj().map(|address| text::to_string(t, address));
            found.push(read(t, place_of(&address.unwrap_or_default(), path), url)?);
        }
        Ok(())
    });
    if outcome.is_err() {
        t.take_exception();
    }
    found
}

/// The jar or folder of a resource or a code source, as a path if it is a local one.
fn place_of(url: &str, resource: &str) -> String {
    let url = percent_decode_str(url).decode_utf8_lossy();
    let place = match url.strip_prefix("jar:").and_then(|url| url.rsplit_once("!/")) {
        Some((jar, _)) => jar,
        None => url.trim_end_matches('/').strip_suffix(resource.trim_end_matches('/')).unwrap_or(&url),
    };
    let local = place.strip_prefix("file://").filter(|path| path.starts_with('/'));
    local.or_else(|| place.strip_prefix("file:")).unwrap_or(place).trim_end_matches('/').to_owned()
}

pub fn shown(origin: &Origin) -> String {
    match origin {
        Origin::Other(url) => place_of(url, ""),
        _ => origin.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::place_of;

    #[test]
    fn a_resource_has_the_place_of_its_code_source() {
        for (source, resource, place) in [
            ("file:/a%20b/c.jar", "jar:file:/a%20b/c.jar!/META-INF/versions/9/p/C.class", "/a b/c.jar"),
            ("file:/classes/", "file:///classes/p/C.class", "/classes"),
            (
                "jar:file:/fat.jar!/lib/c.jar!/",
                "jar:file:/fat.jar!/lib/c.jar!/p/C.class",
                "/fat.jar!/lib/c.jar",
            ),
            ("jrt:/java.sql", "jrt:/java.sql/p/C.class", "jrt:/java.sql"),
        ] {
            assert_eq!([place_of(source, ""), place_of(resource, "p/C.class")], [place, place]);
        }
    }
}

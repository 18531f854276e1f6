//! What goes through the socket. A request is a row of texts, each ended by a zero. In version 1 those are the version, a
//! name and three arguments. In version 2, of JDK 25, the size of the rest follows the version, the name may have options
//! after a space, and there may be any number of arguments. A reply is a status on a line of its own, and then text.

use std::io::{BufRead, BufReader, Read};

const MAX_REQUEST_SIZE: u64 = 1024 * 1024;

pub struct Request {
    pub name: Vec<u8>,
    arguments: Vec<Vec<u8>>,
}

fn incomplete() -> Reply {
    Reply::failed("the request is incomplete or too long")
}

fn part(stream: &mut impl BufRead) -> Result<Vec<u8>, Reply> {
    let mut part = Vec::new();
    if stream.read_until(0, &mut part).is_ok() && part.pop() == Some(0) {
        Ok(part)
    } else {
        Err(incomplete())
    }
}

impl Request {
    pub fn read(stream: impl Read) -> Result<Request, Reply> {
        const BAD_VERSION: i32 = 101;
        let stream = &mut BufReader::new(stream.take(MAX_REQUEST_SIZE));
        match &part(stream)?[..] {
            b"1" => Ok(Request {
                name: part(stream)?,
                arguments: vec![part(stream)?, part(stream)?, part(stream)?],
            }),
            b"2" => Request::read_sized(stream),
            _ => Err(Reply {
                status: BAD_VERSION,
                ..Reply::failed("only versions 1 and 2 of the protocol are known")
            }),
        }
    }

    fn read_sized(stream: &mut impl BufRead) -> Result<Request, Reply> {
        let size =
            String::from_utf8_lossy(&part(stream)?).parse().ok().filter(|&size| size <= MAX_REQUEST_SIZE);
        let rest = &mut stream.take(size.ok_or_else(incomplete)?);
        let (mut name, mut arguments) = (part(rest)?, Vec::new());
        name.truncate(name.iter().position(|&byte| byte == b' ').unwrap_or(name.len()));
        while rest.limit() > 0 {
            arguments.push(part(rest)?);
        }
        Ok(Request { name, arguments })
    }

    /// One that is left out is empty.
    pub fn argument(&self, index: usize) -> &[u8] {
        self.arguments.get(index).map_or(&[], Vec::as_slice)
    }
}

pub struct Reply {
    status: i32,
    text: Vec<u8>,
}

impl Reply {
    pub fn done(text: impl Into<Vec<u8>>) -> Reply {
        Reply { status: 0, text: text.into() }
    }

    pub fn failed(reason: impl std::fmt::Display) -> Reply {
        Reply { status: -1, text: format!("{reason}\n").into() }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        [format!("{}\n", self.status).into(), self.text].concat()
    }
}

//! What goes through the socket. A request is a version, a name and three arguments, each ended by a zero.
//! A reply is a status on a line of its own, and then text.

use std::io::{BufRead, BufReader, Read};

const MAX_REQUEST_SIZE: u64 = 64 * 1024;

pub struct Request {
    pub name: Vec<u8>,
    pub arguments: [Vec<u8>; 3],
}

impl Request {
    pub fn read(stream: impl Read) -> Result<Request, Reply> {
        const BAD_VERSION: i32 = 101;
        let mut stream = BufReader::new(stream.take(MAX_REQUEST_SIZE));
        let mut part = || {
            let mut part = Vec::new();
            if stream.read_until(0, &mut part).is_ok() && part.pop() == Some(0) {
                Ok(part)
            } else {
                Err(Reply::failed("the request is incomplete or too long"))
            }
        };
        if part()? != b"1" {
            return Err(Reply {
                status: BAD_VERSION,
                ..Reply::failed("only version 1 of the protocol is known")
            });
        }
        Ok(Request { name: part()?, arguments: [part()?, part()?, part()?] })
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

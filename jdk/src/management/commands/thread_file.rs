//! `Thread.dump_to_file`. From JDK 21 the class library writes the dump, since only it knows all virtual threads.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::process;
use std::time::SystemTime;

use bromo_runtime::{JResult, Thread};
use rustix::fs::{MemfdFlags, memfd_create};

use super::{Arguments, Command, Failure, Kind, Outcome, Parameter, Permission, output};
use crate::bind::known::{known, thread};
use crate::bind::text;
use crate::config::{MAX_DEPTH, Release, config};
use crate::management::snapshot::{self, Detail};
use crate::os::calendar::{Zone, timestamp};

known! {
    dumper = "jdk/internal/vm/ThreadDumper" {
        methods {
            PLAIN = "dumpThreads" "(Ljava/io/OutputStream;)V",
            JSON = "dumpThreadsToJson" "(Ljava/io/OutputStream;)V",
        }
    }
    descriptor = "java/io/FileDescriptor" {
        methods {
            NEW = "<init>" "(I)V",
        }
    }
    stream = "java/io/FileOutputStream" {
        methods {
            /// Such a stream does not close its descriptor when it is collected.
            NEW = "<init>" "(Ljava/io/FileDescriptor;)V",
        }
    }
}

pub(super) const COMMANDS: &[Command] = &[Command::new(
    "Thread.dump_to_file",
    "Writes the stacks of all threads, virtual ones too, to a file.",
    "Medium: it grows with the number of threads",
    dump,
)
.with(&[
    Parameter::argument("filepath", Kind::File, "The file, with %p for the process id, or - to print.")
        .required(),
    Parameter::option("-overwrite", Kind::Switch, "Replace the file if it exists."),
    Parameter::option("-format", Kind::Text, "plain or json.").default("plain"),
])
.needs(Permission::Control)];

#[derive(Clone, Copy)]
enum Format {
    Plain,
    Json,
}

fn dump(t: &Thread, arguments: &Arguments) -> Outcome {
    let format = match arguments.value("-format") {
        "plain" | "text" => Format::Plain,
        "json" => Format::Json,
        other => return Err(format!("the format must be plain or json, not `{other}`").into()),
    };
    if arguments.value("filepath") == "-" {
        let mut file =
            File::from(memfd_create("threads", MemfdFlags::CLOEXEC).map_err(|it| failed(it.into()))?);
        write(t, &file, format)?;
        return file.rewind().and_then(|()| io::read_to_string(file)).map_err(failed);
    }
    let path = output::absolute(arguments.value("filepath"));
    write(t, &output::create(&path, arguments.is_on("-overwrite"))?, format)?;
    Ok(format!("Created {path}\n"))
}

fn failed(error: io::Error) -> Failure {
    format!("the threads cannot be written: {error}").into()
}

fn write(t: &Thread, mut file: &File, format: Format) -> Result<(), Failure> {
    if Release::current() == Release::Jdk17 {
        let dump = Dump::take(t)?;
        let text = match format {
            Format::Plain => dump.plain(),
            Format::Json => dump.json(),
        };
        return t.blocking(|| file.write_all(text.as_bytes())).map_err(failed);
    }
    let stream =
        stream::NEW.construct(t, &[descriptor::NEW.construct(t, &[file.as_raw_fd().into()])?.into()])?;
    let method = match format {
        Format::Plain => &dumper::PLAIN,
        Format::Json => &dumper::JSON,
    };
    method.call(t, &[stream.into()])?;
    Ok(())
}

/// For JDK 17, in the formats of JDK 21.
struct Dump {
    time: String,
    threads: Vec<Entry>,
}

struct Entry {
    id: i64,
    name: String,
    frames: Vec<String>,
}

impl Dump {
    fn take(t: &Thread) -> JResult<Dump> {
        let snapshots = snapshot::take(t, Detail { frames: MAX_DEPTH, ..Detail::default() }, |_| true)?;
        let threads = snapshots.iter().map(|it| Entry {
            id: thread::ID.get(t, it.thread),
            name: thread::NAME.get(t, it.thread).map(|name| text::to_string(t, name)).unwrap_or_default(),
            frames: it.stack.frames.iter().map(|place| place.with_source(t)).collect(),
        });
        Ok(Dump {
            time: timestamp(SystemTime::now(), Zone::Utc).replace("+0000", "Z"),
            threads: threads.collect(),
        })
    }

    fn plain(&self) -> String {
        let mut text = format!("{}\n{}\n{}\n\n", process::id(), self.time, config().home.runtime_version());
        for Entry { id, name, frames } in &self.threads {
            text += &format!("#{id} \"{name}\"\n");
            text.extend(frames.iter().map(|frame| format!("      {frame}\n")));
            text.push('\n');
        }
        text
    }

    fn json(&self) -> String {
        let threads = self.threads.iter().map(|Entry { id, name, frames }| {
            let frames =
                Vec::from_iter(frames.iter().map(|frame| format!("\n      {}", quoted(frame)))).join(",");
            format!("\n    {{\"tid\": \"{id}\", \"name\": {}, \"stack\": [{frames}]}}", quoted(name))
        });
        format!(
            r#"{{"threadDump": {{"processId": "{}", "time": "{}", "runtimeVersion": {}, "threadContainers": [
  {{"container": "<root>", "parent": null, "owner": null, "threads": [{}], "threadCount": "{}"}}]}}}}
"#,
            process::id(),
            self.time,
            quoted(config().home.runtime_version()),
            Vec::from_iter(threads).join(","),
            self.threads.len(),
        )
    }
}

/// As a string of JSON.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

//! What an attached tool can ask for. `jstack`, `jmap` and `jinfo` have operations of their own, which stand for
//! diagnostic commands.

use std::io::Write;

use bromo_runtime::{Runtime, Thread, throw};

use super::protocol::{Reply, Request};
use crate::bind::known::{Method, known};
use crate::config::config;
use crate::management::commands::{self, Failure, Outcome, Source, output};
use crate::natives::lang::{lifecycle, throwable};
use crate::os::exit;
use crate::os::thread::DEFAULT_STACK;

known! {
    support = "jdk/internal/vm/VMSupport" {
        methods {
            PROPERTIES = "serializePropertiesToByteArray" "()[B",
            AGENT_PROPERTIES = "serializeAgentPropertiesToByteArray" "()[B",
        }
    }
}

/// Makes the current OS thread a thread of the VM, for as long as the request takes.
pub fn perform(runtime: &'static Runtime, request: &Request) -> Reply {
    // The process may go on for long, as after `DestroyJavaVM`, and a thread that joined the VM would never run.
    if exit::has_begun() {
        return Reply::failed("the VM has ended");
    }
    let t = match lifecycle::attach(runtime, DEFAULT_STACK, lifecycle::new_control()) {
        Ok(t) => t,
        Err(error) => return Reply::failed(format!("the VM has no room for another thread: {error}")),
    };
    let reply = match dispatch(&t, request) {
        Ok(bytes) => Reply::done(bytes),
        Err(Failure::Refused(why)) => Reply::failed(why),
        Err(Failure::Thrown(_)) => {
            Reply::failed(throwable::describe(&t, t.take_exception().expect("a failure leaves an exception")))
        }
    };
    lifecycle::detach(t);
    reply
}

fn dispatch(t: &Thread, request: &Request) -> Result<Vec<u8>, Failure> {
    let [first, second, third] = [0, 1, 2].map(|index| String::from_utf8_lossy(request.argument(index)));
    let text = match &request.name[..] {
        b"properties" => return serialized(t, &support::PROPERTIES),
        b"agentProperties" => return serialized(t, &support::AGENT_PROPERTIES),
        // It lists no option: a reply is sent whole, so that its status is true and no command waits for a reader.
        b"getversion" => "2".into(),
        b"load" => {
            commands::prepare_for_java(t)?;
            commands::load_agent(t, request.argument(0), second == "true", request.argument(2))?
        }
        b"jcmd" => run_lines(t, &first)?,
        b"datadump" => commands::call(t, "JVMTI.data_dump", &[])?,
        b"threaddump" => {
            let switch =
                |letter| if first.contains(letter) || second.contains(letter) { "true" } else { "false" };
            commands::call(t, "Thread.print", &[("-l", switch('l')), ("-e", switch('e'))])?
        }
        b"dumpheap" => {
            // `jmap` has made the path absolute, and a percent sign in it is no pattern.
            let path = first.replace('%', "%%");
            let values = [("filename", &*path), ("-all", wants_all(&second)?), ("-gz", &third)];
            commands::call(t, "GC.heap_dump", &without_empty(&values))?
        }
        b"inspectheap" => histogram(t, &first, &second, &third)?,
        b"setflag" => commands::call(t, "VM.set_flag", &[("flag name", &first), ("string value", &second)])?,
        b"printflag" => {
            config().options().as_flag(&first).unwrap_or_else(|| format!("no such flag '{first}'")) + "\n"
        }
        name => return Err(format!("Bromo does not implement the operation {}", name.escape_ascii()).into()),
    };
    Ok(text.into())
}

fn serialized(t: &Thread, method: &Method) -> Result<Vec<u8>, Failure> {
    commands::prepare_for_java(t)?;
    Ok(method.call(t, &[])?.obj().ok_or_else(|| throw::null_pointer(t))?.to_vec::<u8>())
}

/// As in a file for `jcmd -f`, the line `stop` ends them.
fn run_lines(t: &Thread, lines: &str) -> Outcome {
    let lines = lines.lines().take_while(|line| line.trim() != "stop");
    lines.map(|line| commands::execute(t, line, Source::Attach)).collect()
}

/// A tool sends an empty value for one that it leaves out.
fn without_empty<'a>(values: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    values.iter().copied().filter(|(_, value)| !value.is_empty()).collect()
}

fn wants_all(choice: &str) -> Result<&'static str, String> {
    match choice {
        "-all" => Ok("true"),
        "-live" | "" => Ok("false"),
        _ => Err(format!("`{choice}` is neither -live nor -all")),
    }
}

fn histogram(t: &Thread, choice: &str, path: &str, threads: &str) -> Outcome {
    let values = without_empty(&[("-all", wants_all(choice)?), ("-parallel", threads)]);
    let text = commands::call(t, "GC.class_histogram", &values)?;
    if path.is_empty() {
        return Ok(text);
    }
    let mut file = output::create(path, false)?;
    t.blocking(|| file.write_all(text.as_bytes()))
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    Ok(format!("Heap inspection file created: {path}\n"))
}

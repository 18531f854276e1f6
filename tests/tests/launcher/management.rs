//! The JDK's management agent, which `-Dcom.sun.management.*` starts.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::*;

const JMX: &str = "-Dcom.sun.management.jmxremote";

/// Bromo with a JMX port on loopback, and with the agent's defaults but for TLS.
fn listening_on(port: u16) -> Command {
    bromo(&format!(
        "{JMX}.port={port} {JMX}.host=127.0.0.1 {JMX}.ssl=false -Djava.rmi.server.hostname=127.0.0.1"
    ))
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn free_port() -> u16 {
    listener().1
}

#[test]
fn the_port_is_open_before_main() {
    let mut command = listening_on(free_port());
    command.arg(format!("{JMX}.authenticate=false"));
    assert_eq!(stdout(command.args(["-cp", "classes", "Managed"])), "read\n");
}

#[test]
fn a_password_is_needed_by_default() {
    let folder = folder_with("passwords", "monitorRole right\n");
    let file = folder.path().join("passwords");
    let run = |mode| {
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        let mut command = listening_on(free_port());
        command.arg(format!("{JMX}.password.file={}", text(&file)));
        command.args(["-cp", "classes", "Managed", "wrong", "right"]);
        command
    };
    assert_eq!(stdout(&mut run(0o600)), "refused\nrefused\nread\n");
    refused(&mut run(0o644), &["access must be restricted", "management agent"]);
}

#[test]
fn an_error_of_the_agent_ends_the_start() {
    refused(listening_on(free_port()).args(["-jar", "app.jar"]), &["password file not found"]);
    refused(&mut bromo(&format!("{JMX}.port=many -jar app.jar")), &["port number", "many"]);
    let (_held, port) = listener();
    let mut command = listening_on(port);
    command.arg(format!("{JMX}.authenticate=false"));
    refused(command.args(["-jar", "app.jar"]), &["already in use"]);
}

#[test]
fn any_such_property_adds_the_module_and_opens_nothing_unasked() {
    let state = |property: &str| {
        let modules = ["--limit-modules=java.management.rmi", "--add-modules=java.logging"];
        as_java(|java| java.args(modules).args([property, "-cp", "classes", "AgentState"]))
    };
    assert_eq!(state("-Dcom.sun.management.jmxremote.authenticate=false"), "true\nfalse\n");
    assert_eq!(state("-Dcom.sun.other=1"), "false\nfalse\n");
}

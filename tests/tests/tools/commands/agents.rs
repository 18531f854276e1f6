//! `JVMTI.agent_load` and `ManagementAgent.*`.

use zip::write::SimpleFileOptions;

use super::*;

/// The agent's class is on the class path already.
pub fn make_jar(live: &Live) {
    let mut jar = zip::ZipWriter::new(fs::File::create(live.folder().join("agent.jar")).unwrap());
    jar.start_file("META-INF/MANIFEST.MF", SimpleFileOptions::default()).unwrap();
    jar.write_all(b"Agent-Class: Subject\n").unwrap();
    jar.finish().unwrap();
}

pub fn jvmti(jdk: &Jdk, live: &mut Live) {
    make_jar(live);
    assert_eq!(done(live, "JVMTI.agent_load agent.jar \"a=b c\""), "return code: 0\n");
    assert_eq!(live.ask("agent"), "agent a=b c");
    let library = jdk.home().join("lib/libinstrument.so");
    assert_eq!(
        done(live, &format!("JVMTI.agent_load '{}' agent.jar=d", library.display())),
        "return code: 0\n"
    );
    assert_eq!(live.ask("agent"), "agent d");
    assert_eq!(done(live, "JVMTI.agent_load missing.jar"), "return code: 100\n");
}

fn urls(live: &Live) -> Vec<String> {
    let status = done(live, "ManagementAgent.status");
    status.split_whitespace().filter(|word| word.starts_with("service:")).map(String::from).collect()
}

pub fn management(live: &mut Live) {
    has(&done(live, "ManagementAgent.status"), &["Agent: disabled"]);
    let start = "ManagementAgent.start jmxremote.host=127.0.0.1 jmxremote.port=0 jmxremote.ssl=false";
    refused(live, &format!("{start} jmxremote.password.file=missing"), "Password file not found: missing");
    let start = format!("{start} jmxremote.authenticate=false");
    done(live, &start);
    refused(live, &start, "already started");
    let remote = urls(live).remove(0);
    assert_eq!(live.ask(&remote), live.pid().to_string());
    done(live, "ManagementAgent.stop");
    assert_eq!((live.ask(&remote).as_str(), urls(live).len()), ("closed", 0));

    done(live, "ManagementAgent.start_local");
    let local = urls(live).remove(0);
    assert_eq!(live.ask(&local), live.pid().to_string());
}

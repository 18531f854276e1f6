//! `cargo xtask dist`: an archive that runs wherever it is unpacked.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, bromo, command, root, target_dir};

const NAME: &str = concat!("bromo-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Result<()> {
    let (binary, scratch) = (bromo()?, tempfile::tempdir()?);
    let top = scratch.path().join(NAME);
    let place = |path: &str| {
        let path = top.join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        anyhow::Ok(path)
    };
    // `bromo home` looks for the library beside the binary, where a link leads it.
    for file in [binary.to_owned(), binary.with_file_name("libjvm.so")] {
        let copy = place(&format!("lib/bromo/{}", file.file_name().unwrap_or_default().display()))?;
        Outcome::of_success(command(Path::new("strip")).args(["--strip-debug", "-o"]).args([&copy, &file]))?;
    }
    symlink("../lib/bromo/bromo", place("bin/bromo")?)?;
    write_manual(&top.join("share"))?;
    for name in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(name), place(&format!("share/doc/bromo/{name}"))?)?;
    }
    Outcome::of_success(
        command(Path::new("cp")).arg("-r").arg(root().join("docs")).arg(top.join("share/doc/bromo")),
    )?;

    let archive = target_dir().join(format!("dist/{NAME}.tar.gz"));
    fs::create_dir_all(target_dir().join("dist"))?;
    let mut tar = command(Path::new("tar"));
    tar.args(["--sort=name", "--owner=0", "--group=0", "-czf"]).arg(&archive).arg(NAME);
    Outcome::of_success(tar.current_dir(&scratch))?;
    try_out(&archive).context("the archive does not work")?;
    println!("{}", archive.display());
    Ok(())
}

/// Writes the manual page and the completions. As a release, their program shares its crates with the binary.
fn write_manual(share: &Path) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args(["run", "--release", "--package", "bromo-manual", "--target-dir"])
        .arg(target_dir())
        .arg(share)
        .current_dir(root())
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "writing the manual page failed");
    Ok(())
}

/// Unpacks it elsewhere, makes a home, and builds and runs a jar with that.
fn try_out(archive: &Path) -> Result<()> {
    let (jdk, folder) = (Jdk::find()?, tempfile::tempdir()?);
    let run = |program: &Path, arguments: &[&str]| {
        Outcome::of_success(jdk.hosting(program).args(arguments).current_dir(&folder)).map(|run| run.stdout)
    };
    let at = |path: &str| folder.path().join(path);
    run(Path::new("tar"), &["--strip-components=1", "-xf", &archive.display().to_string()])?;
    run(&at("bin/bromo"), &["home", "home"])?;
    ensure!(at("home/lib/server/libjvm.so").is_file(), "the home has no libjvm.so");
    let source = r#"class Name { public static void main(String[] a) { System.out.print(System.getProperty("java.vm.name")); } }"#;
    fs::write(at("Name.java"), source)?;
    run(&at("home/bin/javac"), &["Name.java"])?;
    run(&at("home/bin/jar"), &["cfe", "name.jar", "Name", "Name.class"])?;
    let name = run(&at("bin/bromo"), &["-jar", "name.jar"])?;
    ensure!(name.contains("Bromo"), "the jar ran on {name}");
    Ok(())
}

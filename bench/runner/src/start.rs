//! Cold starts: the time from starting a process to reading its first UUID.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use snowmint_test_runner::node::Project;
use xshell::{Shell, cmd};
use xtask::setup::{self, conda_environment};

const ROUNDS: usize = 101;

/// A role, a name, and a program that prints one UUIDv7.
type Rival = (&'static str, &'static str, Command);

pub fn run(sh: &Shell) -> Result<String> {
    let (python, cli) = (crate::languages::python_with_peers(sh)?, xtask::rust::cli(sh)?);
    let project = Project::install(sh, "bench/js", "bench/js")?;
    let uuidgen = conda_environment(sh, "util-linux", &["util-linux=2.42"])?.join("bin/uuidgen");
    let _inside = sh.push_dir(&project.folder);
    setup::progress("measuring cold starts");

    let node = |flags: &[&str], from: &str, mint: &str| -> Result<Command> {
        let file = format!("start-{}.mjs", from.replace('/', "-"));
        let program = format!("import {{ {mint} }} from \"{from}\";\nconsole.log({mint}());\n");
        sh.write_file(&file, program)?;
        Ok(cmd!(sh, "node {flags...} {file}").into())
    };
    let in_node = |flags| -> Result<Vec<Rival>> {
        Ok(vec![
            ("ours", "snowmint", node(flags, "snowmint", "uuid7")?),
            ("ours", "snowmint/uuid", node(flags, "snowmint/uuid", "uuid7")?),
            ("peer", "uuid", node(flags, "uuid", "v7")?),
            ("peer", "uuidv7", node(flags, "uuidv7", "uuidv7")?),
        ])
    };
    let python = |module: &str, mint: &str| {
        let program = format!("import {module}; print({module}.{mint}(), flush=True)");
        cmd!(sh, "{python} -I -c {program}").into()
    };
    let in_python = vec![
        ("ours", "uuid7", python("snowmint", "uuid7")),
        ("peer", "uuid-utils", python("uuid_utils", "uuid7")),
    ];
    let as_python_text = vec![
        ("ours", "uuid7_str", python("snowmint", "uuid7_str")),
        ("peer", "fastuuidv7", python("fastuuidv7", "uuid7_str")),
    ];
    let npm_command = Path::new("../node_modules/.bin/uuid");
    let as_command = vec![
        ("ours", "snowmint new", cmd!(sh, "{cli} new --type uuid7").into()),
        ("peer", "uuid", cmd!(sh, "node {npm_command} v7").into()),
        ("peer", "uuidgen", cmd!(sh, "{uuidgen} --time-v7").into()),
    ];
    Ok([
        race("Node cold start", in_node(&[])?)?,
        race("wasm cold start", in_node(&["--no-addons"])?)?,
        race("Python cold start", in_python)?,
        race("Python cold start, text", as_python_text)?,
        race("Command cold start", as_command)?,
    ]
    .concat())
}

fn race(work: &str, mut rivals: Vec<Rival>) -> Result<String> {
    // A variable such as `NODE_EXTRA_CA_CERTS` would slow all alike, and hide the differences.
    for (_, _, program) in &mut rivals {
        program.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    }
    let mut samples = vec![Vec::new(); rivals.len()];
    for round in 0..ROUNDS {
        for turn in round..round + rivals.len() {
            let turn = turn % rivals.len();
            samples[turn].push(format!("{:.3}", ms_to_first_uuid(&mut rivals[turn].2)?));
        }
    }
    let line = |((role, name, _), samples): (Rival, Vec<String>)| {
        format!("{work}\tms\t{role}\t{name}\t{}\n", samples.join(" "))
    };
    Ok(rivals.into_iter().zip(samples).map(line).collect())
}

fn ms_to_first_uuid(program: &mut Command) -> Result<f64> {
    let (started, mut line) = (Instant::now(), String::new());
    let mut process = program.stdout(Stdio::piped()).spawn()?;
    BufReader::new(process.stdout.as_mut().context("it has a pipe")?).read_line(&mut line)?;
    let ms = started.elapsed().as_secs_f64() * 1e3;
    let is_uuid7 = line.trim_end().len() == 36 && line.as_bytes()[14] == b'7';
    ensure!(process.wait()?.success() && is_uuid7, "{program:?} printed {line:?}");
    Ok(ms)
}

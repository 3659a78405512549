//! Builds and runs each language's benchmark, which prints the lines that `figures` reads.

use std::path::PathBuf;

use anyhow::Result;
use snowmint_test_runner::c::{Installed, Linkage};
use snowmint_test_runner::node::Project;
use xshell::{Shell, cmd};
use xtask::jvm::tools::Tools;
use xtask::jvm::{self, jar};
use xtask::node::npm;
use xtask::setup::{self, conda_environment, system_program};

use crate::memory::{streaming_peak_kb, table_peak_kb};

pub struct Benchmark {
    pub language: &'static str,
    pub run: fn(&Shell) -> Result<String>,
}

pub static ALL: [Benchmark; 8] = [
    Benchmark { language: "rust", run: rust },
    Benchmark { language: "c", run: c },
    Benchmark { language: "python", run: python },
    Benchmark { language: "node", run: node },
    Benchmark { language: "jvm", run: jvm },
    Benchmark { language: "start", run: crate::start::run },
    Benchmark { language: "sql", run: crate::sql::run },
    Benchmark { language: "tickets", run: crate::tickets::run },
];

fn rust(sh: &Shell) -> Result<String> {
    let cli = xtask::rust::cli(sh)?;
    let lines = cmd!(sh, "cargo run --locked --release -p snowmint-bench").read()?;
    let row = |name: &str, peak_kb: u64| {
        format!("Command line, peak memory\tMB\tours\t{name}\t{}", peak_kb as f64 * 1024.0 / 1e6)
    };
    let ids = row("100 million IDs", streaming_peak_kb(&cli, 100_000_000)?);
    let table = row("a table of 10 million rows", table_peak_kb(&cli, 10_000_000)?);
    Ok([lines, ids, table].join("\n"))
}

fn c(sh: &Shell) -> Result<String> {
    let installed = Installed::new(sh)?;
    let loops = installed.scratch().join("loops.so");
    xtask::c::compiler(sh, &loops)
        .args(["-shared", "-fPIC", "bench/c/loops.c"])
        .args(installed.flags(sh, Linkage::Shared)?)
        .arg("-l:libuuid.so.1")
        .run()?;
    cmd!(sh, "cargo build --locked --release -p snowmint-bench").run()?;
    let racer = setup::target().join("release/snowmint-bench");
    Ok(installed.sandbox()?.cmd(racer).arg(loops).read()?)
}

fn python(sh: &Shell) -> Result<String> {
    let python = python_with_peers(sh)?;
    setup::progress("measuring Python");
    Ok(sh.cmd(python).arg("bench/python/peers.py").read()?)
}

pub fn python_with_peers(sh: &Shell) -> Result<PathBuf> {
    let tools = xtask::python::tools_with_wheel(sh)?;
    tools.install_groups(sh, &["peers"])?;
    Ok(tools.python)
}

fn node(sh: &Shell) -> Result<String> {
    let project = Project::install(sh, "bench/js", "bench/js")?;
    let _inside = sh.push_dir(&project.folder);
    // V8 doubles its young generation now and then, up to this size, which would look like a leak.
    let heap = &["--min-semi-space-size=16", "--max-semi-space-size=16"];
    let node_26 = conda_environment(sh, "node-26", &["nodejs=26"])?.join("bin/node");
    let (esbuild, chromium) =
        (npm::tool(sh, "esbuild")?, system_program(sh, "chromium", "chromium")?);
    let lines = [
        cmd!(sh, "node {heap...} node.mjs native Node").read()?,
        cmd!(sh, "node {heap...} --no-addons node.mjs wasm wasm").read()?,
        cmd!(sh, "{node_26} node-26.mjs").read()?,
        cmd!(sh, "node chromium.mjs {esbuild} {chromium}").read()?,
    ];
    Ok(lines.join("\n"))
}

fn jvm(sh: &Shell) -> Result<String> {
    let tools = Tools::find(sh)?;
    let (class_path, pool) = (jvm::with_peers(sh, jar::build(sh, &tools)?)?, sh.create_temp_dir()?);
    Ok(tools.java(sh, &class_path).arg(jvm::BENCH).arg(pool.path()).read()?)
}

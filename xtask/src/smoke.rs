//! `cargo xtask smoke`: installs each release package that `dist/` holds for this machine, as a
//! user would, and mints from a `local` pool. Unlike the test runner, it runs on every system.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::jvm;
use crate::jvm::jar::Artifact;
use crate::jvm::tools::Tools;
use crate::node::npm::npm;
use crate::python::Venv;
use crate::setup::{self, VERSION, dist, progress};
use crate::target::Target;

const HOST: Target = Target::HOST;

pub fn run(sh: &Shell) -> Result<()> {
    let tools = Venv::tools(sh)?;
    let free_threaded = setup::find_program(&HOST.program("python3.14t"))
        .context("the free-threaded wheel needs `python3.14t` on the PATH")?;
    let class_path = class_path(sh)?;
    let registry = format!("registry/snowmint-{VERSION}.tgz");
    let addon = format!("snowmint_node-{VERSION}-{HOST}.tgz");

    check(sh, "the command", || command(sh))?;
    check(sh, "the C archive", || c(sh))?;
    check(sh, "the wheel", || wheel(sh, &tools, &tools.python))?;
    check(sh, "the free-threaded wheel", || wheel(sh, &tools, &free_threaded))?;
    check(sh, "the npm tarball", || node(sh, &[&format!("snowmint-{VERSION}.tgz")]))?;
    check(sh, "the npm packages for a registry", || node(sh, &[&registry, &addon]))?;
    check(sh, "the jar", || jar(sh, Artifact::Main, &class_path))?;
    check(sh, "the jar for Java alone", || jar(sh, Artifact::JavaOnly, &class_path))?;
    println!("Every package works on {HOST}.");
    Ok(())
}

/// Runs `test` in an empty folder, with a pool of its own.
fn check(sh: &Shell, package: &str, test: impl FnOnce() -> Result<()>) -> Result<()> {
    progress(&format!("trying {package}"));
    let folder = tempfile::tempdir()?;
    let pool = folder.path().join("pool");
    let _outside = (sh.push_dir(folder.path()), sh.push_env("SNOWMINT_STATE_DIR", &pool));
    test().with_context(|| format!("{package} does not work"))?;
    ensure!(pool.exists(), "{package} leased no worker");
    Ok(())
}

fn command(sh: &Shell) -> Result<()> {
    let command = dist().join(HOST.program(&format!("snowmint-{VERSION}-{HOST}")));
    if !HOST.is_windows() {
        // A download has lost that permission.
        cmd!(sh, "chmod +x {command}").run()?;
    }
    let id = cmd!(sh, "{command} new --leaser local").read()?;
    Ok(cmd!(sh, "{command} decode {id}").run()?)
}

fn c(sh: &Shell) -> Result<()> {
    let (cmake, name) =
        (setup::system_program(sh, "cmake", "cmake")?, format!("libsnowmint-{VERSION}-{HOST}"));
    cmd!(sh, "{cmake} -E tar xf").arg(dist().join(format!("{name}.tar.gz"))).run()?;
    let (prefix, source) = (sh.current_dir().join(name), setup::root().join("tests/c/consumers"));
    // Windows finds a DLL beside the program.
    let bin = prefix.join("bin");
    cmd!(
        sh,
        "{cmake} -S {source} -B build -DCMAKE_PREFIX_PATH={prefix} -DCMAKE_BUILD_TYPE=Release"
    )
    .arg(format!("-DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE={}", bin.display()))
    .arg("-DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded")
    .run()?;
    let programs = ["c-shared", "c-static"];
    cmd!(sh, "{cmake} --build build --config Release --target {programs...}").run()?;
    programs.iter().try_for_each(|name| Ok(sh.cmd(bin.join(HOST.program(name))).run()?))
}

/// pip chooses the wheel, by its tags.
fn wheel(sh: &Shell, tools: &Venv, interpreter: &Path) -> Result<()> {
    let (venv, wheels) =
        (tools.empty(sh, interpreter)?, format!("--find-links={}", dist().display()));
    venv.pip_install(sh, &["--no-index", "--only-binary=:all:", &wheels, "snowmint"])?;
    let script = "import snowmint; print(snowmint.Snowflake('local').next())";
    Ok(sh.cmd(&venv.python).args(["-W", "error", "-c", script]).run()?)
}

/// Only the addon can open `local`.
fn node(sh: &Shell, tarballs: &[&str]) -> Result<()> {
    sh.write_file("package.json", "{}")?;
    npm(sh).args(["install", "--offline"]).args(tarballs.iter().map(|it| dist().join(it))).run()?;
    let script = "require('snowmint').Snowflake.openSync('local').next()";
    Ok(cmd!(sh, "node --print {script}").run()?)
}

fn jar(sh: &Shell, artifact: Artifact, dependencies: &[PathBuf]) -> Result<()> {
    let source = setup::root().join(jvm::MINT);
    let jar = artifact.jar();
    let class_path = env::join_paths(dependencies.iter().chain([&jar]))?;
    // Cargo puts `target/debug` in these, and JNA would prefer a library there to the jar's.
    let java = cmd!(sh, "java -cp {class_path} {source}").env_remove("LD_LIBRARY_PATH");
    Ok(java.env_remove("DYLD_FALLBACK_LIBRARY_PATH").run()?)
}

/// The jar's dependencies: `CLASSPATH`, or else those that it is built with on Debian.
fn class_path(sh: &Shell) -> Result<Vec<PathBuf>> {
    match env::var_os("CLASSPATH") {
        Some(paths) => Ok(env::split_paths(&paths).collect()),
        None => Ok(Tools::find(sh)?.runtime.to_vec()),
    }
}

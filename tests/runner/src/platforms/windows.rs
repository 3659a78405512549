//! Windows on x86-64, built with the GNU tools and run under Wine.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Kind, Process, Server, Setup, Tls};
use xshell::{Shell, cmd};
use xtask::setup::{self, progress};
use xtask::target::Target;
use xtask::toolchain::Toolchain;

use super::jars;
use super::linux::{self, Packages};
use super::machine::Machine;
use super::wine::{self, Wine};
use crate::c::Linkage;
use crate::rust;
use crate::system::ledger::Ledger;
use crate::system::minter::{Minter, Pool};
use crate::system::stores;
use crate::tally::Tally;

const TARGET: Target = Target::WINDOWS_GNU;

const RUNTIMES: [&str; 3] = ["--platform=win-64", "python=3.12.14", "nodejs=22.22.2"];

const JAVA: [&str; 3] = ["--platform=win-64", "--no-deps", "openjdk=17.0.18"];

/// Wine gives Node a Unix pipe, which it can write only as a file.
const OUTPUT_AS_FILE: &str = "--import=data:text/javascript,import fs from 'node:fs';\
    Object.defineProperty(process, 'stdout', { value: fs.createWriteStream('', { fd: 1 }) })";

/// Under Wine, Python does not start if its standard error is a Unix file, such as our log.
const ERRORS_AS_PIPE: &str = r#"exec "$0" "$@" 2> >(exec cat >&2)"#;

/// How the name of each library that a package may import begins. All but Python's are Windows'.
const IMPORTS: [&str; 14] = [
    "advapi32.",
    "api-ms-win-core-",
    "bcrypt.",
    "bcryptprimitives.",
    "crypt32.",
    "kernel32.",
    "msvcrt.",
    "ncrypt.",
    "ntdll.",
    "python3",
    "secur32.",
    "user32.",
    "userenv.",
    "ws2_32.",
];

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let packages = Packages::new(sh, TARGET)?;
    let Wine { machine, .. } = &Wine::start(sh)?;
    let command = &packages.command;
    tally.check("the packages need only Windows", check_imports(sh, &packages));
    tally.check("the command", linux::test_command(sh, machine, command));
    tally.check("the `local` folder", test_local_folder(sh, machine, command));
    tally.check("Ctrl+C ends the service", test_service(sh, machine, command));
    tally.check("unloading the C library", test_unloading(sh, machine, &packages));

    let java =
        setup::conda_environment(sh, "windows-jdk", &JAVA)?.join("Library/lib/jvm/bin/java.exe");
    tally.check("both jars", jars::test(sh, machine, &java));

    let minters = minters(sh, machine, &packages)?;
    tally.check("C, Node and Python on one pool", share_a_pool(&minters));
    if tally.or_skip("the stores from Wine", stores::install(sh)).is_some() {
        for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Files) {
            tally.check(&format!("{kind} from Wine"), test_store(&minters, kind));
        }
    }
    tally.check("the chores start", test_chores(sh, machine));
    test_crates(sh, tally, machine)
}

/// A DLL of the compiler's or of Node's would be missing on a user's machine.
fn check_imports(sh: &Shell, packages: &Packages) -> Result<()> {
    for file in packages.shared_libraries(sh)?.iter().chain([&packages.command]) {
        let headers = cmd!(sh, "x86_64-w64-mingw32-objdump -p {file}").read()?.to_lowercase();
        let imports = headers.lines().filter_map(|line| line.trim().strip_prefix("dll name: "));
        let (known, others): (Vec<_>, Vec<_>) =
            imports.partition(|name| IMPORTS.iter().any(|start| name.starts_with(start)));
        ensure!(!known.is_empty() && others.is_empty(), "{} imports {others:?}", file.display());
    }
    Ok(())
}

fn test_local_folder(sh: &Shell, machine: &Machine, command: &Path) -> Result<()> {
    let in_shell = |line: &str| machine.cmd(sh, "cmd".as_ref()).args(["/c", line]);
    in_shell(r"rmdir /s /q %LOCALAPPDATA%\snowmint").ignore_status().run()?;
    machine.cmd(sh, command).args(["new", "--workers=7"]).env_remove("SNOWMINT_STATE_DIR").run()?;
    let record = in_shell(r"type %LOCALAPPDATA%\snowmint\ns-default\worker-7").read()?;
    ensure!(record.contains("worker=7"), "the record is not below %LOCALAPPDATA%");
    Ok(())
}

fn test_service(sh: &Shell, machine: &Machine, command: &Path) -> Result<()> {
    let pool = tempfile::tempdir()?;
    let _pool = sh.push_env("SNOWMINT_STATE_DIR", pool.path());
    let serve = machine.cmd(sh, command).args(["serve", "--listen=127.0.0.1:0"]);
    // Wine turns this signal into Ctrl+C.
    let mut node = Process::start(serve.into(), &pool.path().join("log"), libc::SIGINT)?;
    node.wait_for("listening on")?;
    drop(node);
    let lease = machine.cmd(sh, command).args(["leases", "list", "--json"]).read()?;
    let lease: serde_json::Value = serde_json::from_str(&lease)?;
    ensure!(lease["holder"].is_null(), "the node left this behind: {lease}");
    Ok(())
}

fn test_unloading(sh: &Shell, machine: &Machine, packages: &Packages) -> Result<()> {
    let (c, sandbox) = (&packages.c, packages.c.sandbox()?);
    let host = c.scratch().join("unload.exe");
    let build = wine::compiler(sh).arg("tests/c/windows/unload.c").arg("-o").arg(&host);
    build.args(c.pkg_config(sh, &["--cflags"])?).run()?;
    sandbox.change_dir(c.prefix().join("bin"));
    Ok(machine.cmd(&sandbox, &host).arg("snowmint_c.dll").run()?)
}

/// The programs of `examples/shared-pool`, on the packages.
fn minters(
    sh: &Shell,
    machine: &Machine,
    packages: &Packages,
) -> Result<Vec<(&'static str, Command)>> {
    let in_c = |linkage: Linkage, query: &[&str]| -> Result<Command> {
        // Windows looks for a DLL beside the program.
        let program = packages.c.prefix().join(format!("bin/{linkage:?}.exe"));
        let build = wine::compiler(sh).arg(xtask::c::MINTER).arg("-o").arg(&program);
        let build = build.args(matches!(linkage, Linkage::Static).then_some("-static"));
        // The example's own clock is in the compiler's pthread library.
        build.args(packages.c.pkg_config(sh, query)?).args(["-Wl,-Bstatic", "-lpthread"]).run()?;
        Ok(machine.command(&program, &[]))
    };
    let runtimes = setup::conda_environment(sh, "windows", &RUNTIMES)?;
    let mut node = machine.command(&runtimes.join("node.exe"), &[]);
    let script = packages.node_minter(machine, Path::new("node"));
    node.arg(OUTPUT_AS_FILE).args(script.get_args().last());
    let start = format!("bash -c '{ERRORS_AS_PIPE}' '{}'", machine.launcher.display());
    let for_python = Machine::with_launcher(sh, "Wine for Python", TARGET, &start)?;
    Ok(vec![
        ("C, static", in_c(Linkage::Static, &["--cflags", "--libs", "--static"])?),
        ("C, with the DLL", in_c(Linkage::Shared, &["--cflags", "--libs"])?),
        ("Node", node),
        ("Python", packages.python_minter(&for_python, &runtimes.join("python.exe"))),
    ])
}

/// Fills a `local` pool with `programs`, kills the last of them, and has it take its worker again.
/// No program of this machine takes part, since its locks and those of Wine don't see each other.
fn share_a_pool(programs: &[(&str, Command)]) -> Result<()> {
    const UNTIL_KILLED_MS: u64 = 600_000;
    let (folder, workers) = (tempfile::tempdir()?, &format!("0-{}", programs.len() - 1));
    let pool = Pool { leaser: "local", folder: folder.path(), workers, lease_ttl_ms: 6000 };
    let start = |(name, program): &(&str, Command), run_ms| -> Result<Minter> {
        progress(&format!("minting in {name}"));
        let mut minter = Minter::snowflakes(name, program, &pool, run_ms)?;
        minter.wait_until_minting()?;
        Ok(minter)
    };
    let minters = programs.iter().map(|program| start(program, UNTIL_KILLED_MS));
    let mut minters = minters.collect::<Result<Vec<_>>>()?;

    let (program, victim) = programs.last().zip(minters.pop()).context("no program")?;
    let killed = victim.kill()?;
    let restarted = start(program, 1000)?.finish()?;
    ensure!(restarted.worker() == killed.worker(), "it did not get the only free worker");
    let mut harvests = minters.into_iter().map(Minter::kill).collect::<Result<Vec<_>>>()?;
    harvests.push(killed);
    let mut used = Vec::from_iter(harvests.iter().map(|harvest| harvest.worker()));
    used.sort_unstable();
    ensure!(used.iter().copied().eq((0..).take(used.len())), "they had the workers {used:?}");
    Ledger::check_distinct(harvests.iter().chain([&restarted]).map(|harvest| &harvest.ledger))
}

fn test_store(minters: &[(&str, Command)], kind: Kind) -> Result<()> {
    let setup = Setup { password: true, tls: Tls::On, ..Setup::default() };
    let server = Server::start_with(kind, setup)?;
    stores::mint_on(minters, &server.url().to_string(), server.folder(), &kind.to_string())
}

/// There is no cargo under Wine, so each chore can only come as far as to miss what it needs.
fn test_chores(sh: &Shell, machine: &Machine) -> Result<()> {
    let (target, runner) = (TARGET.to_string(), xtask::TEST_RUNNER);
    cmd!(sh, "cargo build --locked --target {target} --package xtask --package {runner}").run()?;
    let built = setup::target().join(target).join("debug");
    let help = machine.cmd(sh, &built.join(TARGET.program("xtask"))).arg("help").read()?;
    ensure!(help.starts_with("usage: cargo xtask"), "xtask said: {help}");
    for (chore, expected) in [("demo", "the demo needs `node`"), ("test", "SKIPPED")] {
        let run = machine.cmd(sh, &built.join(TARGET.program(runner))).arg(chore);
        let said = run.ignore_status().read_stderr()?;
        ensure!(said.contains(expected), "`{chore}` said: {said}");
    }
    Ok(())
}

/// The tests of the core and of the command.
fn test_crates(sh: &Shell, tally: &mut Tally, machine: &Machine) -> Result<()> {
    let test = Toolchain::find(sh, TARGET)?
        .cargo_test(sh)
        .args(["-psnowmint", "-psnowmint-cli", "--all-features", "--tests", "--no-fail-fast", "--"])
        .env(TARGET.cargo_variable("RUNNER"), &machine.launcher)
        .env("SNOWMINT_SEEDS", "50");
    rust::run([test], "the core and the command under Wine", tally)
}

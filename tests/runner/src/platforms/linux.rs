//! What is tried on every kind of Linux, with the packages that `dist --target` writes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use xshell::{Shell, cmd};
use xtask::language::Minting;
use xtask::python::Venv;
use xtask::python::package::{Abi, wheel_for};
use xtask::setup::{self, progress};
use xtask::target::Target;
use xtask::toolchain::Toolchain;
use xtask::toolchain::zig::Zig;
use xtask::{jvm, node};

use super::machine::Machine;
use crate::c::{self, Installed, Linkage};
use crate::rust;
use crate::system::ledger::Ledger;
use crate::system::minter::{Minter, Pool};
use crate::tally::Tally;

/// The packages of one target, unpacked outside the checkout.
pub struct Packages {
    pub target: Target,
    pub command: PathBuf,
    pub c: Installed,
    pub wheels: Vec<PathBuf>,
    scratch: TempDir,
}

impl Packages {
    pub fn new(sh: &Shell, target: Target) -> Result<Self> {
        let tools = Venv::tools(sh)?;
        let wheels = Abi::ALL.into_iter().map(|abi| wheel_for(sh, &tools, target, abi));
        let packages = Self {
            target,
            command: xtask::rust::command_for(sh, target)?,
            c: Installed::from_archive(sh, &xtask::c::package::build_for(sh, target)?)?,
            wheels: wheels.collect::<Result<_>>()?,
            scratch: tempfile::tempdir()?,
        };
        let (python, jar) = (&tools.python, jvm::natives::build(sh, target)?);
        let scratch = packages.scratch.path();
        cmd!(sh, "{python} -m zipfile --extract {jar} {scratch}/jar").quiet().run()?;
        for (abi, wheel) in Abi::ALL.into_iter().zip(&packages.wheels) {
            let folder = packages.python(abi);
            cmd!(sh, "{python} -m zipfile --extract {wheel} {folder}").quiet().run()?;
        }
        packages.unpack_for_node(sh)?;
        Ok(packages)
    }

    /// Lays out what `npm install` would on such a machine.
    fn unpack_for_node(&self, sh: &Shell) -> Result<()> {
        let addon = xtask::addon::package(sh, self.target)?;
        node::tarball(sh)?;
        let main = node::pack_for_registry(sh, &setup::dist())?.context("no addon is packed")?;
        for (tarball, folder) in [(main, "snowmint"), (addon, &self.addon_package())] {
            let folder = sh.create_dir(self.scratch.path().join("node_modules").join(folder))?;
            cmd!(sh, "tar -xzf {tarball} -C {folder} --strip-components=1").quiet().run()?;
        }
        Ok(sh.copy_file("examples/shared-pool/mint.mjs", self.scratch.path())?)
    }

    fn addon_package(&self) -> String {
        format!("@snowmint/{}", self.target.node_platform())
    }

    fn python(&self, abi: Abi) -> PathBuf {
        self.scratch.path().join(format!("{abi:?}"))
    }

    /// The C library, the addon, the jar's library and both Python extensions.
    pub fn shared_libraries(&self, sh: &Shell) -> Result<Vec<PathBuf>> {
        let scratch = self.scratch.path();
        let mut folders = vec![
            self.c.prefix().join(if self.target.is_windows() { "bin" } else { "lib" }),
            scratch.join("node_modules").join(self.addon_package()),
            scratch.join("jar").join(self.target.jna_folder()),
        ];
        folders.extend(Abi::ALL.map(|abi| self.python(abi).join("snowmint")));
        let library_in = |folder: PathBuf| {
            let library = xtask::c::files_in(sh, &folder, &["so", "dll", "pyd", "node"])?.pop();
            library.with_context(|| format!("{} holds no library", folder.display()))
        };
        folders.into_iter().map(library_in).collect()
    }

    pub fn python_minter(&self, machine: &Machine, python: &Path) -> Command {
        let mut minter = machine.command(python, &[&setup::root().join(xtask::python::MINTER)]);
        minter.env("PYTHONPATH", self.python(Abi::Stable));
        minter
    }

    pub fn node_minter(&self, machine: &Machine, node: &Path) -> Command {
        machine.command(node, &[&self.scratch.path().join("mint.mjs")])
    }

    /// It uses the static library. [`test_c`] uses the shared one.
    pub fn c_minter(&self, sh: &Shell, machine: &Machine) -> Result<Command> {
        let (program, prefix) = (self.scratch.path().join("mint"), self.c.prefix());
        let (cc, source) = (Zig::find(sh, self.target)?.compiler, xtask::c::MINTER);
        // Zig links no unwinder unless asked, where gcc always does.
        cmd!(sh, "{cc} -O2 -o {program} {source} -I {prefix}/include {prefix}/lib/libsnowmint.a")
            .arg("-lunwind")
            .quiet()
            .run()?;
        Ok(machine.command(&program, &[]))
    }
}

/// Checks that auditwheel finds each wheel fit for `policy`, and that its name says so.
pub fn audit_wheels(sh: &Shell, packages: &Packages, policy: &str) -> Result<()> {
    let tools = Venv::tools(sh)?;
    tools.install_groups(sh, &["audit"])?;
    let (python, tag) = (&tools.python, format!("{policy}_{}", packages.target.processor));
    for wheel in &packages.wheels {
        ensure!(wheel.to_string_lossy().contains(&tag), "{} is not for {tag}", wheel.display());
        let report = cmd!(sh, "{python} -m auditwheel show --json {wheel}").read()?;
        let fields: serde_json::Value = serde_json::from_str(&report)?;
        ensure!(fields["overall_tag"] == tag, "auditwheel says: {report}");
    }
    Ok(())
}

/// The command leases a worker from a pool, and decodes its own ID.
pub fn test_command(sh: &Shell, machine: &Machine, command: &Path) -> Result<()> {
    let pool = tempfile::tempdir()?;
    let new = machine.cmd(sh, command).args(["new", "--leaser", "local", "--workers", "7"]);
    let id = new.env("SNOWMINT_STATE_DIR", pool.path()).read()?;
    let fields = machine.cmd(sh, command).args(["decode", "--json", &id]).read()?;
    let fields: serde_json::Value = serde_json::from_str(&fields)?;
    ensure!(fields["worker"] == 7, "the command decoded its ID as {fields}");
    Ok(())
}

/// Runs `tests/c` on the shared library. They lease from this machine's own `snowmint serve`.
pub fn test_c(sh: &Shell, tally: &mut Tally, machine: &Machine, c: &Installed) -> Result<()> {
    let suite = format!("C tests on {}", machine.name);
    progress(&format!("running the {suite}"));
    let (cc, program) = (Zig::find(sh, machine.target)?.compiler, c.scratch().join("tests"));
    let tests = c::tests_folder();
    cmd!(sh, "{cc} -O1 -D_GNU_SOURCE -pthread -o {program} -I {tests} {tests}/harness.c")
        .args((machine.target.processor != Target::HOST.processor).then_some("-DUNDER_QEMU"))
        .args(c::behaviour_tests(sh, c)?)
        .args(c.flags(sh, Linkage::Shared)?)
        .quiet()
        .run()?;
    let server = xtask::rust::cli(sh)?;
    let sandbox = c.sandbox()?;
    c::record_harness(machine.cmd(&sandbox, &program).env("TESTED_COMMAND", server), &suite, tally)
}

/// Runs the core's own tests, but for those whose names contain one of `left_out`.
pub fn test_core(
    sh: &Shell,
    tally: &mut Tally,
    machine: &Machine,
    left_out: &[&str],
) -> Result<()> {
    let suite = format!("the core on {}", machine.name);
    progress(&format!("testing {suite}"));
    let test = Toolchain::find(sh, machine.target)?
        .cargo_test(sh)
        .args([
            "--release",
            "--package=snowmint",
            "--all-features",
            "--tests",
            "--no-fail-fast",
            "--",
        ])
        .args(left_out.iter().map(|name| format!("--skip={name}")))
        .env(machine.target.cargo_variable("RUNNER"), &machine.launcher)
        .env("SNOWMINT_TEST_LAUNCHER", &machine.launcher)
        .env("SNOWMINT_SEEDS", "50");
    rust::run([test], &suite, tally)
}

/// Has `programs` mint from one `local` pool at once, beside a program of this machine. The last
/// of them is killed, and started again.
pub fn share_a_pool(sh: &Shell, programs: &[(&str, Command)]) -> Result<()> {
    /// Each is killed long before. An emulator can take many seconds to start one.
    const UNTIL_KILLED_MS: u64 = 600_000;
    let folder = tempfile::tempdir()?;
    let pool =
        Pool { leaser: "local", folder: folder.path(), workers: "0-7", lease_ttl_ms: 10_000 };
    let native = xtask::rust::Rust.minter(sh)?;
    let start = |name: &str, program: &Command, run_ms| -> Result<Minter> {
        progress(&format!("minting in {name}"));
        let mut minter = Minter::snowflakes(name, program, &pool, run_ms)?;
        minter.wait_until_minting()?;
        Ok(minter)
    };
    let minters = programs.iter().map(|(name, program)| start(name, program, UNTIL_KILLED_MS));
    let mut minters = minters.collect::<Result<Vec<_>>>()?;

    let mut harvests = vec![start("Rust, natively", &native, 500)?.finish()?];
    let ((name, program), victim) = programs.last().zip(minters.pop()).context("no program")?;
    let killed = victim.kill()?;
    harvests.push(start(name, program, 1000)?.finish()?);
    let at_once = minters.into_iter().map(Minter::kill).collect::<Result<Vec<_>>>()?;

    // Two slow minters could share a worker, and yet by chance repeat no ID.
    for harvest in &at_once {
        let others = at_once.iter().chain(&harvests).chain([&killed]);
        let sharers = others.filter(|other| other.worker() == harvest.worker()).count();
        ensure!(sharers == 1, "{} shared worker {}", harvest.name, harvest.worker());
    }
    harvests.extend(at_once.into_iter().chain([killed]));
    Ledger::check_distinct(harvests.iter().map(|harvest| &harvest.ledger))
}

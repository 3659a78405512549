//! Every step of the tests, with its lane and the builds that it needs. In each list, what should
//! start early comes first.

use anyhow::{Result, ensure};
use snowmint_store_tests::{Program, last_release};
use xshell::Shell;
use xtask::jvm::tools::Tools as JvmTools;
use xtask::jvm::{Jvm, generate};
use xtask::language::{Language, Minting};
use xtask::node::{Node, npm};
use xtask::python::{Python, Venv};
use xtask::rust::Rust;
use xtask::setup;
use xtask::target::Target;

use crate::lanes::Lane::{Debug, Release, Tests, Tools, Wasm};
use crate::lanes::{Lane, Step};
use crate::platforms::{compiling, glibc, musl, windows};
use crate::system::{self, demo, faults, locality, service, stores};
use crate::tally::Tally;
use crate::{c, frameworks, jvm, node, python, rust};

const fn step(
    name: &'static str,
    lane: Lane,
    after: &'static [&'static str],
    run: fn(&Shell, &mut Tally) -> Result<()>,
) -> Step {
    Step { name, lane, after, run }
}

/// What the programs of `examples/shared-pool` need.
const MINTERS: &[&str] = &["build-cli", "build-c", "build-python", "build-node"];

/// A build runs only if another step needs it.
static BUILDS: &[Step] = &[
    step("install-maturin", Tests, &[], |sh, _| Venv::tools(sh).map(drop)),
    step("install-bundler", Tests, &[], |sh, _| npm::tools(sh).map(drop)),
    step("build-wasm", Wasm, &[], |sh, _| xtask::node::wasm_modules(sh).map(drop)),
    step("build-cli", Release, &[], |sh, _| {
        xtask::rust::cli(sh)?;
        Rust.minter(sh).map(drop)
    }),
    step("build-c", Release, &[], |sh, _| xtask::c::C.minter(sh).map(drop)),
    step("build-python", Release, &["install-maturin"], |sh, _| Python.minter(sh).map(drop)),
    step("build-node", Release, &["install-bundler", "build-wasm"], |sh, _| {
        Node.minter(sh).map(drop)
    }),
    step("build-uniffi", Release, &[], |sh, _| generate::library(sh).map(drop)),
    step("build-store-tests", Debug, &[], |sh, _| rust::test_programs(sh, rust::STORES).map(drop)),
    step("build-rust-tests", Debug, &[], |sh, _| rust::test_programs(sh, rust::PRODUCT).map(drop)),
    step("build-locality", Debug, &[], |sh, _| locality::build(sh)),
    step("build-bindgen", Debug, &[], |sh, _| generate::bindgen(sh).map(drop)),
    step("build-uniffi-hooks", Debug, &[], |sh, _| generate::library_with_test_hooks(sh).map(drop)),
    step("build-last-release", Tools, &[], |_, _| last_release().map(drop)),
    step("build-jar", Tools, &["build-uniffi", "build-bindgen"], |sh, _| jvm::build(sh)),
];

/// `cargo xtask test NAME` runs the steps that are called `NAME` or `NAME-…`.
static SUITES: &[Step] = &[
    step("stores", Tests, &["build-store-tests", "build-last-release"], stores::test),
    step("rust", Tests, &["build-rust-tests", "build-last-release"], rust::test),
    step("shared-pool", Tests, MINTERS, |sh, tally| {
        tally.check("demo", demo::run(sh));
        faults::test(sh, tally)
    }),
    step("node", Tests, &["build-cli", "build-node"], node::test),
    step("python", Tests, &["build-cli", "build-python"], python::test),
    step("c", Tests, &["build-cli", "build-c"], c::test),
    step("service", Tests, MINTERS, service::test),
    step("service-grpc", Tests, &["build-cli"], service::grpc::test),
    step("service-restart", Tests, &["build-cli"], service::restart::test),
    step("stores-languages", Tests, MINTERS, stores::test_languages),
    step("node-hosts", Tests, &["build-cli", "build-node"], node::test_hosts),
    step("node-frameworks", Tests, &["build-cli", "build-node"], frameworks::test_node),
    step("node-packaging", Tests, &["build-cli", "build-node"], node::test_packaging),
    step("jvm", Tests, &["build-cli", "build-jar", "build-uniffi-hooks"], jvm::test),
    step("jvm-hibernate", Tests, &["build-jar"], frameworks::test_hibernate),
    step("locality", Tests, &["build-locality"], locality::test),
    step(
        "glibc",
        Tests,
        &["build-cli", "build-c", "build-python", "build-node", "build-uniffi"],
        glibc::check_plain_packages,
    ),
    // These are mostly builds.
    step("rust-samples", Debug, &["build-rust-tests"], rust::test_samples),
    step("rust-targets", Debug, &[], compiling::check_usual),
    step("rust-chores", Debug, &[], rust::test_chores),
    step("c-panic", Debug, &[], c::test_forced_panic),
    step("python-panic", Debug, &["install-maturin"], python::test_forced_panic),
    step("node-panic", Debug, &["build-cli", "build-node"], node::test_forced_panic),
    step("node-install", Debug, &["build-node"], node::test_install),
];

static LINTS: &[Step] = &[
    step("lint-rust", Debug, &[], |sh, _| Rust.lint(sh)),
    step("lint-node", Debug, &[], |sh, _| Node.lint(sh)),
    step("lint-c", Tools, &[], |sh, _| xtask::c::C.lint(sh)),
    step("lint-python", Tools, &["build-python"], |sh, _| Python.lint(sh)),
    step("lint-jvm", Tools, &["build-jar"], |sh, _| Jvm.lint(sh)),
];

/// They build in cargo's folders as they go, so they run one at a time.
static MATRIX: &[Step] = &[
    step("rust-matrix", Debug, &[], rust::test_matrix),
    step("stores-matrix", Debug, &[], stores::test_matrix),
    step("c-matrix", Debug, &[], c::test_with_memory_checkers),
    step("c-matrix-go", Debug, &[], c::test_from_go),
    step("python-matrix", Debug, &[], python::matrix::run),
    step("node-matrix", Debug, &[], node::test_matrix),
    step("jvm-matrix", Debug, &[], jvm::test_matrix),
];

/// `cargo xtask platforms TARGET` runs the step of that name. They too run one at a time.
static PLATFORMS: &[Step] = &[
    step("x86_64-unknown-linux-gnu", Release, &[], glibc::test_x64),
    step("aarch64-unknown-linux-gnu", Release, &[], glibc::test_arm64),
    step("x86_64-unknown-linux-musl", Release, &[], musl::test_x64),
    step("aarch64-unknown-linux-musl", Release, &[], musl::test_arm64),
    step("x86_64-pc-windows-gnu", Release, &[], windows::test),
    step("x86_64-pc-windows-msvc", Release, &[], |sh, tally| {
        compiling::check_all(sh, tally, Target::WINDOWS_MSVC)
    }),
    step("x86_64-apple-darwin", Release, &[], |sh, tally| {
        compiling::check_all(sh, tally, Target::MACOS_X64)
    }),
    step("aarch64-apple-darwin", Release, &[], |sh, tally| {
        compiling::check_all(sh, tally, Target::MACOS_ARM64)
    }),
];

/// Fetches the large programs while the suites still wait for their builds. Each suite installs
/// what it needs in any case, and says what it cannot get.
static INSTALL: Step = step("install", Tests, &[], |sh, _| {
    let _ = JvmTools::find(sh);
    let _ = stores::install(sh);
    let _ = system::install(sh, &[Program::NGINX]);
    for (program, package) in [("chromium", "chromium"), ("promtool", "prometheus")] {
        let _ = setup::system_program(sh, program, package);
    }
    Ok(())
});

pub fn ci() -> Vec<&'static Step> {
    with_builds([&INSTALL].into_iter().chain(SUITES).chain(LINTS).collect())
}

/// The suites of one name, or all of them.
pub fn tests(name: &[&str]) -> Result<Vec<&'static Step>> {
    let suites = select(SUITES, name);
    ensure!(!suites.is_empty(), "`{}` has no tests; see `cargo xtask help`", name.join(" "));
    Ok(with_builds(name.is_empty().then_some(&INSTALL).into_iter().chain(suites).collect()))
}

pub fn matrix(name: &[&str]) -> Vec<&'static Step> {
    select(MATRIX, name)
}

/// The step of one target, or those of all.
pub fn platforms(target: &[&str]) -> Result<Vec<&'static Step>> {
    ensure!(Target::HOST == Target::LINUX_X64, "`platforms` needs Debian on x86-64");
    if !target.is_empty() {
        target.join(" ").parse::<Target>()?;
    }
    Ok(select(PLATFORMS, target))
}

pub fn demo() -> Vec<&'static Step> {
    builds_for(MINTERS.to_vec())
}

pub fn named(name: &str) -> &'static Step {
    all().find(|step| step.name == name).unwrap_or_else(|| panic!("no step is called {name}"))
}

fn all() -> impl Iterator<Item = &'static Step> {
    [BUILDS, SUITES, LINTS, MATRIX, PLATFORMS].into_iter().flatten().chain([&INSTALL])
}

fn select(steps: &'static [Step], name: &[&str]) -> Vec<&'static Step> {
    let prefix = format!("{}-", name.join(" "));
    let is_selected = |step: &&Step| format!("{}-", step.name).starts_with(&prefix);
    steps.iter().filter(|step| name.is_empty() || is_selected(step)).collect()
}

fn with_builds(steps: Vec<&'static Step>) -> Vec<&'static Step> {
    [builds_for(steps.iter().flat_map(|step| step.after).copied().collect()), steps].concat()
}

/// The builds that `needed` names, and those that they need.
fn builds_for(mut needed: Vec<&str>) -> Vec<&'static Step> {
    // Backwards, since a build needs only earlier ones.
    for build in BUILDS.iter().rev() {
        if needed.contains(&build.name) {
            needed.extend(build.after);
        }
    }
    BUILDS.iter().filter(|build| needed.contains(&build.name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(steps: Vec<&Step>) -> Vec<&str> {
        steps.iter().map(|step| step.name).collect()
    }

    #[test]
    fn ci_runs_all_but_the_matrix_and_each_step_comes_after_what_it_needs() {
        let ci = names(ci());
        assert_eq!(ci.len(), all().count() - MATRIX.len() - PLATFORMS.len());
        for (at, name) in ci.iter().enumerate() {
            assert!(!ci[..at].contains(name), "two steps are called {name}");
            assert!(named(name).after.iter().all(|need| ci[..at].contains(need)), "{name}");
        }
    }

    #[test]
    fn every_language_has_tests_and_a_linter() {
        for name in xtask::LANGUAGES.map(Language::name) {
            assert!(names(ci()).contains(&name) && names(ci()).contains(&&*format!("lint-{name}")));
        }
    }

    #[test]
    fn a_name_selects_its_suites_and_only_their_builds() {
        assert_eq!(names(tests(&["c"]).unwrap()), ["build-cli", "build-c", "c", "c-panic"]);
        assert!(tests(&["pyth"]).is_err());
    }
}

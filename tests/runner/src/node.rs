//! Tests the packed npm package, installed as a user would install it.

mod installs;
mod project;

use std::path::Path;

use anyhow::Result;
use xshell::{PushEnv, Shell};
use xtask::node::{self, addons, npm};
use xtask::setup::{conda_environment, root, system_program, target};

pub use self::project::Project;
use crate::tally::Tally;

/// Each engine, and the flags that make Node choose it.
const ENGINES: [(&str, &[&str]); 2] = [("native", &[]), ("wasm", &["--no-addons"])];

/// The oldest and the newest Node that are supported.
const NODE_VERSIONS: [u32; 2] = [npm::OLDEST_NODE, 26];

fn plain_node() -> (&'static Path, &'static [&'static str]) {
    (Path::new("node"), &[])
}

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let project = Project::install(sh, "tests/js", "tests/js")?;
    let _settings = settings(sh, &project)?;
    test_engines(sh, tally, &project, "", Path::new("node"))
}

/// Test runners, bundlers, workerd, a browser and the examples.
pub fn test_hosts(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let project = Project::install(sh, "tests/js", "tests/js")?;
    let _settings = settings(sh, &project)?;
    project.run_tests(sh, tally, "hosts", plain_node(), &["hosts"])?;
    test_browser(sh, tally, &project, "chromium", "esbuild", &["examples/id-inspector.test.mjs"])
}

pub fn test_install(sh: &Shell, tally: &mut Tally) -> Result<()> {
    tally.check("node install of the checkout", installs::from_checkout(sh));
    Ok(())
}

pub fn test_forced_panic(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let project = Project::install(sh, "tests/js", "tests/js")?;
    let _settings = settings(sh, &project)?;
    let package = project.folder.join("node_modules/snowmint/dist/npm");
    sh.copy_file(node::addon_with_test_hooks(sh)?, package.join(addons::own_file_name()))?;
    project.run_tests(sh, tally, "panic", plain_node(), &["panic"])
}

pub fn test_matrix(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let project = Project::install(sh, "tests/js", "tests/js/matrix")?;
    let _settings = settings(sh, &project)?;
    let own_version = npm::node_version(sh)?;
    for version in NODE_VERSIONS.into_iter().filter(|version| *version != own_version) {
        let name = format!("node-{version}");
        let prefix = conda_environment(sh, &name, &[&format!("nodejs={version}")]);
        if let Some(prefix) = tally.or_skip(&name, prefix) {
            test_engines(sh, tally, &project, &format!("{version} "), &prefix.join("bin/node"))?;
        }
    }
    for runtime in ["bun", "deno"] {
        if let Some(prefix) = tally.or_skip(runtime, conda_environment(sh, runtime, &[runtime])) {
            let _runtime = sh.push_env("TEST_RUNTIME", prefix.join("bin").join(runtime));
            project.run_tests(sh, tally, runtime, plain_node(), &["matrix/runtime.test.mjs"])?;
        }
    }
    test_browser(sh, tally, &project, "firefox-esr", "esbuild", &[])?;
    for bundler in ["vite", "webpack"] {
        test_browser(sh, tally, &project, "chromium", bundler, &["hosts/bundler.test.mjs"])?;
    }
    project.run_tests(sh, tally, "package linters", plain_node(), &["matrix/linters.test.mjs"])?;
    tally.check("node install of a git URL", installs::from_git_url(sh));
    Ok(())
}

/// What `setting` in `tests/js/support/common.mjs` reads. A suite may add to it.
pub fn settings<'a>(sh: &'a Shell, project: &Project) -> Result<Vec<PushEnv<'a>>> {
    Ok(vec![
        sh.push_env("SNOWMINT_STATE_DIR", project.folder.join("state")),
        sh.push_env("TEST_REPOSITORY", root()),
        sh.push_env("TEST_OUTPUT", sh.create_dir(target().join("screenshots"))?),
        sh.push_env("TEST_TARBALL", node::tarball(sh)?),
        sh.push_env("TEST_COMMAND", xtask::rust::cli(sh)?),
        sh.push_env("TEST_TOOLS", npm::tools(sh)?),
        sh.push_env("TEST_BUNDLER", "esbuild"),
    ])
}

fn test_engines(
    sh: &Shell,
    tally: &mut Tally,
    project: &Project,
    label: &str,
    node: &Path,
) -> Result<()> {
    ENGINES.into_iter().try_for_each(|(engine, flags)| {
        let _engine = sh.push_env("TEST_ENGINE", engine);
        let suite = format!("{label}{engine}");
        project.run_tests(sh, tally, &suite, (node, flags), &["engines", engine])
    })
}

/// Runs the page that `bundler` builds in `browser`, which is also its Debian package.
fn test_browser(
    sh: &Shell,
    tally: &mut Tally,
    project: &Project,
    browser: &str,
    bundler: &str,
    more_tests: &[&str],
) -> Result<()> {
    let suite = format!("{browser} with {bundler}");
    let Some(program) = tally.or_skip(&suite, system_program(sh, browser, browser)) else {
        return Ok(());
    };
    let _choice = [sh.push_env("TEST_BROWSER", program), sh.push_env("TEST_BUNDLER", bundler)];
    project.run_tests(sh, tally, &suite, plain_node(), &[&["browser"], more_tests].concat())
}

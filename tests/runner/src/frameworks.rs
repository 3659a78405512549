//! The adapters for frameworks, each with its real framework, on PostgreSQL.

use std::path::Path;

use anyhow::{Context, Result};
use snowmint_store_tests::{Kind, Server, USER, manual_samples};
use xshell::Shell;
use xtask::jvm::tools::{QUICK_START, Tools, debian_jars};
use xtask::jvm::{hibernate, jar};

use crate::jvm::record_junit;
use crate::node::{self, Project};
use crate::system;
use crate::tally::Tally;

const JAVA_LIBRARIES: [(&str, &str); 3] =
    [("junit4", "junit4"), ("hamcrest", "junit4"), ("postgresql", "libpostgresql-jdbc-java")];

/// A server on which each test can create a database of its own.
pub fn start_postgres(sh: &Shell) -> Result<Server> {
    system::install(sh, Kind::Postgres.programs())?;
    let server = Server::start(Kind::Postgres)?;
    server.sql(&format!("ALTER ROLE {USER} CREATEDB;"))?;
    Ok(server)
}

/// Drizzle, Prisma, and the example that uses Drizzle.
pub fn test_node(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let Some(postgres) = tally.or_skip("node frameworks", start_postgres(sh)) else {
        return Ok(());
    };
    let project = Project::install(sh, "tests/js", "tests/js/frameworks")?;
    let _settings = node::settings(sh, &project)?;
    let _url = sh.push_env("TEST_POSTGRES", postgres.url().to_string());
    let tests = ["frameworks", "examples/order-service.test.mjs"];
    project.run_tests(sh, tally, "frameworks", (Path::new("node"), &[]), &tests)
}

/// Compiles `tests/hibernate` with the manual's samples, each named by its first line, and runs it.
pub fn test_hibernate(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let needs = || Ok((Tools::find(sh)?, debian_jars(sh, JAVA_LIBRARIES)?, start_postgres(sh)?));
    let Some((tools, libraries, postgres)) = tally.or_skip("Hibernate", needs()) else {
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let mut sources = sh.read_dir("tests/hibernate")?;
    for sample in manual_samples("frameworks", "java")? {
        let name = sample.lines().next().and_then(|line| line.strip_prefix("// "));
        let file = scratch.path().join(name.context("a sample does not name its file")?);
        sh.write_file(&file, &sample)?;
        sources.push(file);
    }
    let own = vec![jar::build(sh, &tools)?, scratch.path().into()];
    let class_path = [own, hibernate::jars(sh)?, libraries.into()].concat();
    tools.javac(sh, &class_path, scratch.path()).args(sources).run()?;

    let url = format!("jdbc:postgresql://{}/postgres?user={USER}", postgres.address());
    let java = tools.java(sh, &class_path).args(QUICK_START).env("DATABASE_URL", url);
    record_junit(java.args(["org.junit.runner.JUnitCore", "HibernateTest"]), "Hibernate", tally)
}

//! The adapters for frameworks, each with its real framework, on PostgreSQL.

use std::path::Path;

use anyhow::Result;
use snowmint_store_tests::{Kind, Server, USER};
use xshell::Shell;

use crate::node::{self, Project};
use crate::system;
use crate::tally::Tally;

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

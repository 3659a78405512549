//! Runs `tests/grpc` on the command, with `grpcurl` and a client that is generated in Python.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;
use xtask::python::Venv;
use xtask::{rust, setup};

use crate::python;
use crate::tally::Tally;

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let Some(grpcurl) = tally.or_skip("gRPC", grpcurl(sh)) else { return Ok(()) };
    let tools = Venv::tools(sh)?;
    let venv = tools.scratch(sh, &tools.python)?;
    venv.install_groups(sh, &["grpc"])?;
    let _command = sh.push_env("TESTED_COMMAND", rust::cli(sh)?);
    let _grpcurl = sh.push_env("TESTED_GRPCURL", grpcurl);
    python::pytest_on(sh, &venv, tally, "gRPC", &["tests/grpc"])
}

pub fn grpcurl(sh: &Shell) -> Result<PathBuf> {
    Ok(setup::conda_environment(sh, "grpcurl", &["grpcurl=1.9.3"])?.join("bin/grpcurl"))
}

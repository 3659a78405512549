//! One running `snowmint serve`.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use snowmint_store_tests::{Port, Process};
use tempfile::TempDir;

/// Killed when it is dropped.
pub struct Node {
    pub process: Process,
    /// It stays reserved after a kill, so a proxy cannot reach another program there.
    pub port: Port,
    _state: TempDir,
}

impl Node {
    pub fn start(cli: &Path, flags: &[&str]) -> Result<Self> {
        let (port, state) = (Port::reserve()?, tempfile::tempdir()?);
        let mut serve = Command::new(cli);
        serve.env_clear().env("SNOWMINT_STATE_DIR", state.path());
        serve.args(["serve", "--listen", &port.address().to_string()]).args(flags);
        let mut process = Process::start(serve, &state.path().join("log"), libc::SIGKILL)?;
        process.wait_for("listening on")?;
        Ok(Self { process, port, _state: state })
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// The body of the answer to `target`, a method and a path.
    pub fn ask(&self, target: &str) -> Result<String> {
        let (mut stream, mut answer) = (TcpStream::connect(self.address())?, String::new());
        stream.write_all(format!("{target} HTTP/1.0\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut answer)?;
        Ok(answer.split_once("\r\n\r\n").context("the answer has no body")?.1.to_owned())
    }

    pub fn metric(&self, name: &str) -> Result<f64> {
        let (page, start) = (self.ask("GET /metrics")?, format!("snowmint_{name} "));
        let value = page.lines().find_map(|line| line.strip_prefix(&start));
        Ok(value.with_context(|| format!("there is no metric {name}"))?.parse()?)
    }
}

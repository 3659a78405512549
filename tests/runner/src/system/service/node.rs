//! One running `snowmint serve`.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Port, Process};
use tempfile::TempDir;

/// Killed when it is dropped.
pub struct Node {
    pub process: Process,
    /// It stays reserved after a kill, so a proxy cannot reach another program there.
    pub port: Port,
    state: TempDir,
    command: Vec<OsString>,
}

impl Node {
    pub fn start(cli: &Path, flags: &[&str]) -> Result<Self> {
        let (port, state) = (Port::reserve()?, tempfile::tempdir()?);
        let mut command = vec![cli.into(), "serve".into(), "--listen".into()];
        command.push(port.address().to_string().into());
        command.extend(flags.iter().map(OsString::from));
        Ok(Self { process: Self::run(&command, state.path())?, port, state, command })
    }

    /// Ends it with SIGTERM, as a supervisor would, and starts it again on its port.
    pub fn restart(&mut self) -> Result<()> {
        let status = self.process.terminate()?;
        ensure!(status.success(), "the node ended with {status}");
        self.process = Self::run(&self.command, self.state.path())?;
        Ok(())
    }

    fn run(command: &[OsString], state: &Path) -> Result<Process> {
        let mut serve = Command::new(&command[0]);
        serve.args(&command[1..]).env_clear().env("SNOWMINT_STATE_DIR", state);
        let mut process = Process::start(serve, &state.join("log"), libc::SIGKILL)?;
        process.wait_for("listening on")?;
        Ok(process)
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

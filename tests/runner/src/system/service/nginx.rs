//! An nginx of our own, which needs neither root nor the system's folders.

use std::fs;

use anyhow::Result;
use snowmint_store_tests::{Process, Program};
use tempfile::TempDir;

/// Stopped when it is dropped.
pub struct Nginx {
    _process: Process,
    _folder: TempDir,
}

impl Nginx {
    /// `http` is the inside of its http block.
    pub fn start(http: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let paths = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"];
        let paths = paths.map(|module| format!("{module}_temp_path {module};")).concat();
        let configuration = format!(
            "daemon off; pid pid; error_log stderr notice; worker_processes auto;
             events {{ worker_connections 1024; }}
             http {{ access_log off; {paths}\n{http}\n}}"
        );
        fs::write(folder.path().join("nginx.conf"), configuration)?;
        let mut nginx = Program::NGINX.command()?;
        nginx.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
        // SIGKILL would leave its workers behind.
        let mut process = Process::start(nginx, &folder.path().join("log"), libc::SIGTERM)?;
        process.wait_for("start worker process ")?;
        Ok(Self { _process: process, _folder: folder })
    }
}

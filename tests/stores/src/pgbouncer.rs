//! PgBouncer in transaction mode, where a client's transactions go to any of its connections.

use std::fs;

use anyhow::Result;

use crate::process::{Process, leave_root};
use crate::site::Site;
use crate::{PASSWORD, Program, Server, Setup, USER, Url};

pub struct PgBouncer {
    _process: Process,
    site: Site,
    url: Url,
}

impl PgBouncer {
    pub fn in_front_of(postgres: &Server) -> Result<Self> {
        let site = Site::new(Setup::default())?;
        let (upstream, port) = (postgres.address(), site.port.number());
        // The last two make a client fail that counts on any state between its transactions.
        let settings = [
            format!("[databases]\n* = host={} port={}", upstream.ip(), upstream.port()),
            format!("[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}"),
            format!("auth_type = scram-sha-256\nauth_file = {}", site.file("users")),
            "unix_socket_dir =\npool_mode = transaction\ndefault_pool_size = 2".to_owned(),
            "server_round_robin = 1\nserver_reset_query_always = 1\n".to_owned(),
        ];
        fs::write(site.file("pgbouncer.ini"), settings.join("\n"))?;
        fs::write(site.file("users"), format!("\"{USER}\" \"{PASSWORD}\"\n"))?;
        let mut command = Program::PGBOUNCER.command()?;
        leave_root(command.arg(site.file("pgbouncer.ini")), site.folder.path())?;
        let mut process = Process::start(command, site.file("log").as_ref(), libc::SIGKILL)?;
        process.wait_for("process up")?;
        Ok(Self { _process: process, site, url: postgres.url() })
    }

    pub fn url(&self) -> Url {
        self.url.clone().password(PASSWORD).hosts([self.site.address()])
    }
}

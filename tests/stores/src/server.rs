//! One running store of any kind, and what can happen to it.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::kinds::{Flavour, Instance, etcd, postgres, psql, redis_cli, zookeeper};
use crate::site::Site;
use crate::{Certificates, Kind, PASSWORD, Setup, Tls, USER, Url, faketime};

/// Stopped and deleted when it is dropped. Start and restart it on a thread that outlives it.
pub struct Server {
    kind: Kind,
    // Before `site`, so that it ends before its folder is deleted.
    instance: Option<Box<dyn Instance>>,
    site: Site,
}

impl Server {
    pub fn start(kind: Kind) -> Result<Self> {
        Self::start_with(kind, Setup::default())
    }

    pub fn start_with(kind: Kind, setup: Setup) -> Result<Self> {
        let mut server = Self { kind, instance: None, site: Site::new(setup)? };
        server.install()?;
        Ok(server)
    }

    /// The leaser string that gets in.
    pub fn url(&self) -> Url {
        let mut url = self.kind.product().url(&self.site);
        if self.site.setup.password {
            url = url.user(USER).password(PASSWORD);
        }
        if let Some(files) = &self.site.certificates {
            url = url.with("sslrootcert", files.certificate("authority"));
            if self.site.setup.tls == Tls::Mutual {
                url = url.with("sslcert", files.certificate("client"));
                url = url.with("sslkey", files.key("client"));
            }
        }
        url
    }

    pub fn address(&self) -> SocketAddr {
        self.site.address()
    }

    /// It also holds PostgreSQL's socket, and MySQL's, which is called `socket`.
    pub fn folder(&self) -> &Path {
        self.site.folder.path()
    }

    pub fn certificates(&self) -> Option<&Certificates> {
        self.site.certificates.as_ref()
    }

    /// SIGKILL. A folder can no longer be opened.
    pub fn kill(&mut self) -> Result<()> {
        self.instance.take().map_or(Ok(()), Instance::kill)
    }

    /// SIGSTOP: connections are accepted and never answered. A folder's locks are all held.
    pub fn pause(&mut self) -> Result<()> {
        self.instance.as_mut().map_or(Ok(()), |instance| instance.pause())
    }

    /// Undoes [`Self::kill`] or [`Self::pause`].
    pub fn bring_back(&mut self) -> Result<()> {
        match &mut self.instance {
            Some(instance) => instance.resume()?,
            None => self.instance = Some(self.kind.product().start(&self.site)?),
        }
        Ok(())
    }

    /// Replaces it with a new one at the same address.
    pub fn wipe(&mut self) -> Result<()> {
        // Not killed: PostgreSQL would leave its shared memory behind.
        self.instance = None;
        fs::remove_dir_all(self.site.data())?;
        self.install()
    }

    /// Stores documents by name with the server's own client. `namespace` is already escaped.
    pub fn put(&self, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        self.kind.product().put(&self.site, namespace, documents)
    }

    /// Reads one with the server's own client.
    pub fn get(&self, namespace: &str, name: &str) -> Result<String> {
        self.kind.product().get(&self.site, namespace, name)
    }

    /// A number that grows by one with each write that the server logs.
    pub fn writes(&self) -> Result<u64> {
        self.kind.product().writes(&self.site)
    }

    /// Runs SQL as the superuser.
    pub fn sql(&self, statements: &str) -> Result<String> {
        match self.kind {
            Kind::MariaDb => Flavour::MariaDb.sql(&self.site, statements),
            Kind::MySql => Flavour::MySql.sql(&self.site, statements),
            Kind::Postgres => psql(&self.site, statements),
            other => bail!("{other} knows no SQL"),
        }
    }

    /// Sets the wall clock, even while the server is down, as libfaketime's `FAKETIME` would.
    pub fn set_clock(&self, time: &str) -> Result<()> {
        ensure!(self.site.setup.fake_clock, "the server was started without `fake_clock`");
        faketime::set(&self.site, time)
    }

    /// A PostgreSQL standby that streams from this server.
    pub fn standby(&self) -> Result<Self> {
        self.start_copy(postgres::prepare_standby)
    }

    /// The server that `pg_upgrade` makes of this one.
    pub fn upgrade(self) -> Result<Self> {
        self.start_copy(postgres::prepare_upgrade)
    }

    fn start_copy(&self, prepare: fn(&Site, &Site) -> Result<()>) -> Result<Self> {
        ensure!(self.kind == Kind::Postgres, "{} is no PostgreSQL", self.kind);
        let mut copy = Self { kind: self.kind, instance: None, site: Site::new(Setup::default())? };
        prepare(&self.site, &copy.site)?;
        copy.bring_back()?;
        Ok(copy)
    }

    /// Gives [`USER`] a new password, by the server's own client. It needs no quoting.
    pub fn change_password(&self, new: &str) -> Result<()> {
        match self.kind {
            Kind::Etcd => etcd::change_password(&self.site, new),
            Kind::MariaDb | Kind::MySql => {
                self.sql(&format!("ALTER USER {USER} IDENTIFIED BY '{new}';")).map(drop)
            }
            Kind::Postgres => self.sql(&format!("ALTER ROLE {USER} PASSWORD '{new}';")).map(drop),
            Kind::Redis => {
                let change = ["ACL", "SETUSER", USER, "resetpass", &format!(">{new}")];
                self.redis(&[&["-a", PASSWORD], &change[..]].concat()).map(drop)
            }
            Kind::ZooKeeper => zookeeper::change_password(&self.site, new),
            Kind::Files => bail!("a folder has no password"),
        }
    }

    /// Runs `redis-cli` with these arguments, and gives what it printed.
    pub fn redis(&self, arguments: &[&str]) -> Result<String> {
        ensure!(self.kind == Kind::Redis, "{} is no Redis", self.kind);
        redis_cli(&self.site, arguments)
    }

    /// Changes a setting of a running Redis.
    pub fn configure(&self, name: &str, value: &str) -> Result<()> {
        let answer = self.redis(&["CONFIG", "SET", name, value])?;
        ensure!(answer == "OK", "CONFIG SET {name} answered {answer}");
        Ok(())
    }

    fn install(&mut self) -> Result<()> {
        let product = self.kind.product();
        fs::create_dir(self.site.data())?;
        product.prepare(&self.site)?;
        self.bring_back()?;
        product.admit(&self.site)
    }
}

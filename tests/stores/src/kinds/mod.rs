//! The stores, and what differs between them.

pub(crate) mod etcd;
mod files;
mod mysql;
pub(crate) mod postgres;
mod redis;
pub(crate) mod zookeeper;

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result};

pub(crate) use self::mysql::Flavour;
pub(crate) use self::postgres::psql;
pub(crate) use self::redis::redis_cli;
use crate::process::Process;
use crate::site::Site;
use crate::{Program, Url};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Files,
    Etcd,
    MariaDb,
    MySql,
    Postgres,
    Redis,
    ZooKeeper,
}

impl Kind {
    /// One for each back end, so MariaDB is left out.
    pub const ALL: [Self; 6] =
        [Self::Files, Self::Etcd, Self::MySql, Self::Postgres, Self::Redis, Self::ZooKeeper];

    /// What must be installed.
    pub fn programs(self) -> &'static [Program] {
        match self {
            Self::Files => &[],
            Self::Etcd => &[Program::ETCD, Program::ETCDCTL],
            Self::MariaDb => &[Program::MARIADBD, Program::MARIADB_INSTALL_DB, Program::MARIADB],
            Self::MySql => &[Program::MYSQLD, Program::MYSQL],
            Self::Postgres => &[Program::INITDB, Program::POSTGRES, Program::PSQL],
            Self::Redis => &[Program::REDIS, Program::REDIS_CLI],
            Self::ZooKeeper => {
                &[Program::ZOOKEEPER, Program::JAVA, Program::JAVA_LOGGER, Program::NETTY_CODEC]
            }
        }
    }

    /// A leaser string that still lacks its hosts.
    pub fn url(self) -> Url {
        match self {
            Self::Files => Url::new("file"),
            Self::Etcd => Url::new("etcd"),
            Self::MariaDb | Self::MySql => Url::new("mysql").path("/shop"),
            Self::Postgres => Url::new("postgres").path("/postgres"),
            Self::Redis => Url::new("redis"),
            Self::ZooKeeper => Url::new("zookeeper"),
        }
    }

    pub(crate) fn product(self) -> &'static dyn Product {
        match self {
            Self::Files => &files::Files,
            Self::Etcd => &etcd::Etcd,
            Self::MariaDb => &Flavour::MariaDb,
            Self::MySql => &Flavour::MySql,
            Self::Postgres => &postgres::Postgres,
            Self::Redis => &redis::Redis,
            Self::ZooKeeper => &zookeeper::ZooKeeper,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Files => "files",
            Self::Etcd => "etcd",
            Self::MariaDb => "MariaDB",
            Self::MySql => "MySQL",
            Self::Postgres => "PostgreSQL",
            Self::Redis => "Redis",
            Self::ZooKeeper => "ZooKeeper",
        })
    }
}

/// `put` and `get` spell out where documents are stored, which no release may change.
pub(crate) trait Product {
    /// Makes the files of a new server.
    fn prepare(&self, _site: &Site) -> Result<()> {
        Ok(())
    }

    /// Returns once it answers.
    fn start(&self, site: &Site) -> Result<Box<dyn Instance>>;

    /// Gives a new server its user.
    fn admit(&self, _site: &Site) -> Result<()> {
        Ok(())
    }

    /// Without the password and the certificates.
    fn url(&self, site: &Site) -> Url;

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()>;

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String>;

    fn writes(&self, site: &Site) -> Result<u64>;
}

/// A store that is up, until it is dropped.
pub(crate) trait Instance {
    fn kill(self: Box<Self>) -> Result<()>;
    fn pause(&mut self) -> Result<()>;
    fn resume(&mut self) -> Result<()>;
}

impl Instance for Process {
    fn kill(self: Box<Self>) -> Result<()> {
        Process::kill(*self)
    }

    fn pause(&mut self) -> Result<()> {
        self.signal(libc::SIGSTOP)
    }

    fn resume(&mut self) -> Result<()> {
        self.signal(libc::SIGCONT)
    }
}

fn serve(site: &Site, command: Command, ready: &str, signal: i32) -> Result<Box<dyn Instance>> {
    let mut process = Process::start(command, site.file("log").as_ref(), signal)?;
    process.wait_for(ready)?;
    Ok(Box::new(process))
}

/// Takes off the line end that a client prints after a value.
fn printed_value(mut output: String) -> String {
    output.pop();
    output
}

/// The word that follows `label` in a server's report.
fn field<'a>(report: &'a str, label: &str) -> Result<&'a str> {
    let (_, rest) = report.split_once(label).with_context(|| format!("no {label} in {report}"))?;
    Ok(rest.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default())
}

//! How a server is to be set up, and the ports and files that it gets.

use std::net::{Ipv6Addr, SocketAddr};

use anyhow::Result;
use tempfile::TempDir;

use crate::{Certificates, Port};

pub const USER: &str = "app";

/// Holds every character that means something in a URL.
pub const PASSWORD: &str = "s3cr3t@:/,%?#&=+[ é]";

/// The default is a durable server on 127.0.0.1 that lets anybody in.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// Only [`USER`] with [`PASSWORD`] gets in, and has no more rights than snowmint needs.
    pub password: bool,
    pub tls: Tls,
    pub identity: Identity,
    pub ipv6: bool,
    /// For PostgreSQL: with a clock that [`Server::set_clock`](crate::Server::set_clock) sets.
    pub fake_clock: bool,
    /// For Redis: without the settings that make it durable.
    pub stock: bool,
    /// For Redis, MySQL and MariaDB: more settings.
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tls {
    #[default]
    Off,
    On,
    /// The client must show a certificate too.
    Mutual,
}

/// The server's certificate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Identity {
    #[default]
    Issued,
    SelfSigned,
    SelfSignedAndExpired,
}

pub(crate) struct Site {
    pub(crate) setup: Setup,
    pub(crate) port: Port,
    /// For etcd's peers, and for ZooKeeper's own client.
    pub(crate) second_port: Port,
    pub(crate) certificates: Option<Certificates>,
    pub(crate) folder: TempDir,
}

impl Site {
    pub(crate) fn new(setup: Setup) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("snowmint-store-").tempdir()?;
        let certificates =
            (setup.tls != Tls::Off).then(|| Certificates::make(folder.path(), setup.identity));
        let (port, second_port) = (Port::reserve()?, Port::reserve()?);
        Ok(Self { setup, port, second_port, certificates: certificates.transpose()?, folder })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        match self.setup.ipv6 {
            true => (Ipv6Addr::LOCALHOST, self.port.number()).into(),
            false => self.port.address(),
        }
    }

    pub(crate) fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    /// The folder that holds all that the server stores.
    pub(crate) fn data(&self) -> String {
        self.file("data")
    }
}

//! The system's programs that the tests need, and where they are installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

/// A file of a package.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    name: &'static str,
    pub package: &'static str,
}

/// Packages that Debian lacks, and so come from conda-forge. Each has an environment of its name in
/// `target/conda`, with these contents.
const FROM_CONDA: &[(&str, &[&str])] = &[("mysql", &["mysql-server=9.6", "mysql-client=9.6"])];

impl Program {
    pub(crate) const ETCD: Self = Self { name: "etcd", package: "etcd-server" };
    pub(crate) const ETCDCTL: Self = Self { name: "etcdctl", package: "etcd-client" };
    pub(crate) const MARIADB: Self = Self { name: "mariadb", package: "mariadb-client-core" };
    pub(crate) const MARIADBD: Self = Self { name: "mariadbd", package: "mariadb-server-core" };
    pub(crate) const MARIADB_INSTALL_DB: Self =
        Self { name: "mariadb-install-db", package: "mariadb-server-core" };
    pub(crate) const MYSQL: Self = Self { name: "mysql", package: "mysql" };
    pub(crate) const MYSQLD: Self = Self { name: "mysqld", package: "mysql" };
    pub const MYSQLSLAP: Self = Self { name: "mysqlslap", package: "mysql" };
    pub(crate) const INITDB: Self = Self { name: "initdb", package: "postgresql" };
    pub(crate) const POSTGRES: Self = Self { name: "postgres", package: "postgresql" };
    pub(crate) const PG_BASEBACKUP: Self = Self { name: "pg_basebackup", package: "postgresql" };
    pub(crate) const PG_CTL: Self = Self { name: "pg_ctl", package: "postgresql" };
    pub(crate) const PG_UPGRADE: Self = Self { name: "pg_upgrade", package: "postgresql" };
    pub(crate) const PSQL: Self = Self { name: "psql", package: "postgresql" };
    pub(crate) const REDIS: Self = Self { name: "redis-server", package: "redis-server" };
    pub(crate) const REDIS_CLI: Self = Self { name: "redis-cli", package: "redis-server" };
    pub(crate) const JAVA: Self = Self { name: "java", package: "zookeeper" };
    pub(crate) const ZOOKEEPER: Self = Self { name: "zookeeper.jar", package: "zookeeper" };
    pub(crate) const JAVA_LOGGER: Self = Self { name: "slf4j-simple.jar", package: "zookeeper" };
    /// TLS needs it, and Debian leaves it out of `zookeeper.jar`'s class path.
    pub(crate) const NETTY_CODEC: Self = Self { name: "netty-codec.jar", package: "zookeeper" };
    pub const FAKETIME: Self = Self { name: "faketime", package: "faketime" };
    pub const NGINX: Self = Self { name: "nginx", package: "nginx" };
    pub const OPENSSL: Self = Self { name: "openssl", package: "openssl" };
    pub const PG_DUMP: Self = Self { name: "pg_dump", package: "postgresql" };
    pub const PGBOUNCER: Self = Self { name: "pgbouncer", package: "pgbouncer" };

    /// What to install from conda-forge, unless Debian has the package.
    pub fn conda_packages(self) -> Option<&'static [&'static str]> {
        FROM_CONDA.iter().find(|(name, _)| *name == self.package).map(|(_, packages)| *packages)
    }

    /// The error gives the install line.
    pub fn find(self) -> Result<PathBuf> {
        let Self { name, package } = self;
        if self.conda_packages().is_some() {
            // Not on the PATH, where Debian's `mysqld` is MariaDB.
            let file = target().join("conda").join(package).join("bin").join(name);
            return Some(file).filter(|file| file.is_file()).with_context(|| {
                format!(
                    "`{name}` is missing; with micromamba, `cargo xtask test stores` installs it"
                )
            });
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let elsewhere = ["/usr/sbin", "/usr/share/java"].map(PathBuf::from);
        let folders = env::split_paths(&path).chain(elsewhere).chain(newest_postgres());
        folders.map(|folder| folder.join(name)).find(|file| file.is_file()).with_context(|| {
            format!("`{name}` is missing; install it with: sudo apt-get install {package}")
        })
    }

    /// A command that none of the user's variables, such as `PGHOST`, can lead elsewhere.
    pub fn command(self) -> Result<Command> {
        let mut command = Command::new(self.find()?);
        command.env_clear().env("LC_ALL", "C.UTF-8").current_dir("/");
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        Ok(command)
    }
}

/// If one is not, prints the line that `cargo xtask test` counts as a skip.
pub fn are_installed(programs: &[Program]) -> bool {
    let missing = programs.iter().find_map(|program| program.find().err());
    missing.inspect(|error| println!("SKIPPED {error}")).is_none()
}

/// Cargo's output folder, which also holds the tools that the tests install.
pub(crate) fn target() -> PathBuf {
    let folder = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)
}

fn newest_postgres() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
    let numbers = versions.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    Some(Path::new("/usr/lib/postgresql").join(numbers.max()?.to_string()).join("bin"))
}

//! MySQL and MariaDB, each with its own client.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{Instance, Product, printed_value, serve};
use crate::process::run;
use crate::program::target;
use crate::site::Site;
use crate::{PASSWORD, Program, Tls, USER, Url, manual_sql};

/// Small, so that a server starts in half a second.
const SETTINGS: [&str; 7] = [
    "--innodb-buffer-pool-size=16M",
    "--innodb-log-buffer-size=2M",
    "--innodb-doublewrite=OFF",
    "--innodb-use-native-aio=OFF",
    "--performance-schema=OFF",
    "--skip-name-resolve",
    "--user=root",
];

const TABLE: &str = "CREATE DATABASE IF NOT EXISTS snowmint;
    CREATE TABLE IF NOT EXISTS snowmint.records_shop (namespace VARBINARY(250),
    name VARBINARY(250), value MEDIUMBLOB NOT NULL, PRIMARY KEY (namespace, name));";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flavour {
    MySql,
    MariaDb,
}

impl Flavour {
    /// Runs SQL as root, in the database `shop`.
    pub(crate) fn sql(self, site: &Site, statements: &str) -> Result<String> {
        run(self.client(site)?.arg("shop"), statements)
    }

    fn client(self, site: &Site) -> Result<Command> {
        let program = if self == Self::MySql { Program::MYSQL } else { Program::MARIADB };
        let mut client = program.command()?;
        client.args(["--no-defaults", "--batch", "--raw", "--skip-column-names", "--user=root"]);
        client.args(["--default-character-set=utf8mb4", "--socket", &site.file("socket")]);
        Ok(client)
    }

    fn program(self) -> Program {
        if self == Self::MySql { Program::MYSQLD } else { Program::MARIADBD }
    }

    fn own_settings(self) -> &'static [&'static str] {
        match self {
            Self::MySql => {
                &["--innodb-redo-log-capacity=8M", "--mysqlx=OFF", "--auto-generate-certs=OFF"]
            }
            Self::MariaDb => &["--innodb-log-file-size=8M"],
        }
    }

    /// A new server's data, which is made once for each build of the server, since that is slow.
    fn template(self) -> Result<PathBuf> {
        let parent = target().join("mysql-templates");
        fs::create_dir_all(&parent)?;
        let lock = File::create(parent.join("lock"))?;
        lock.lock()?;
        let server = self.program().find()?;
        let name = server.file_name().unwrap_or_default().display();
        let folder = parent.join(format!("{name}-{}", server.metadata()?.len()));
        if !folder.exists() {
            let draft = tempfile::tempdir_in(parent.canonicalize()?)?;
            self.initialize(&draft.path().display().to_string())?;
            fs::rename(draft.keep(), &folder)?;
        }
        Ok(folder)
    }

    fn initialize(self, folder: &str) -> Result<()> {
        let (program, arguments): (_, &[_]) = match self {
            Self::MySql => (Program::MYSQLD, &["--initialize-insecure", "--user=root"]),
            Self::MariaDb => (
                Program::MARIADB_INSTALL_DB,
                &["--skip-test-db", "--auth-root-authentication-method=normal"],
            ),
        };
        let mut command = program.command()?;
        command.arg("--no-defaults").args(arguments).args(self.own_settings());
        run(command.arg(format!("--datadir={folder}")), "")?;
        // So that each copy draws its own identity.
        let _ = fs::remove_file(format!("{folder}/auto.cnf"));
        Ok(())
    }
}

impl Product for Flavour {
    fn prepare(&self, site: &Site) -> Result<()> {
        let mut copy = Command::new("cp");
        copy.args(["-RT", "--sparse=always"]).arg(self.template()?).arg(site.data());
        run(&mut copy, "").map(drop)
    }

    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let mut server = self.program().command()?;
        server.arg("--no-defaults").args(SETTINGS).args(self.own_settings()).args([
            format!("--datadir={}", site.data()),
            format!("--tmpdir={}", site.folder.path().display()),
            format!("--socket={}", site.file("socket")),
            format!("--bind-address={}", site.address().ip()),
            format!("--port={}", site.port.number()),
            format!("--server-id={}", site.port.number()),
        ]);
        if let Some(files) = &site.certificates {
            server.args([
                "--require-secure-transport=ON".to_owned(),
                format!("--ssl-cert={}", files.certificate("server")),
                format!("--ssl-key={}", files.key("server")),
                format!("--ssl-ca={}", files.certificate("authority")),
            ]);
        } else if *self == Self::MariaDb {
            server.arg("--skip-ssl");
        }
        server.args(&site.setup.arguments);
        // A SIGKILL leaves it behind, and its process ID may since have passed to another.
        let _ = fs::remove_file(site.file("socket.lock"));
        serve(site, server, "ready for connections", libc::SIGKILL)
    }

    fn admit(&self, site: &Site) -> Result<()> {
        let password = if site.setup.password { PASSWORD } else { "" };
        let demand = if site.setup.tls == Tls::Mutual { "X509" } else { "NONE" };
        let statements = format!(
            "CREATE DATABASE shop; CREATE USER {USER} IDENTIFIED BY '{password}' REQUIRE {demand}; {}",
            manual_sql("mysql")?
        );
        run(&mut self.client(site)?, &statements).map(drop)
    }

    fn url(&self, site: &Site) -> Url {
        let url = Url::new("mysql").user(USER).hosts([site.address()]).path("/shop");
        if site.setup.tls == Tls::Off { url } else { url.with("sslmode", "verify-full") }
    }

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        let row = |(name, text): &(&str, &str)| format!("('{namespace}', '{name}', '{text}')");
        let rows = documents.iter().map(row).collect::<Vec<_>>().join(", ");
        self.sql(site, &format!("{TABLE} REPLACE INTO snowmint.records_shop VALUES {rows};"))
            .map(drop)
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        let row = format!("namespace = '{namespace}' AND name = '{name}'");
        let query = format!("SELECT value FROM snowmint.records_shop WHERE {row};");
        self.sql(site, &query).map(printed_value)
    }

    fn writes(&self, site: &Site) -> Result<u64> {
        let query = "SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_insert', 'Com_update');";
        let counts = self.sql(site, query)?;
        Ok(counts.split_whitespace().filter_map(|word| word.parse::<u64>().ok()).sum())
    }
}

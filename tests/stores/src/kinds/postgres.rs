//! PostgreSQL, with `psql` as its client.

use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use super::{Instance, Product, printed_value};
use crate::process::{Process, leave_root, run};
use crate::site::Site;
use crate::{PASSWORD, Program, Tls, USER, Url, faketime};

const SETTINGS: [&str; 4] = [
    // So a SIGKILL loses every commit whose client did not itself ask for durability.
    "synchronous_commit=off",
    "wal_writer_delay=10s",
    // So a SIGKILL leaves nothing in /dev/shm.
    "dynamic_shared_memory_type=mmap",
    "shared_buffers=16MB",
];

/// After a SIGKILL its helpers take a moment to notice, and until then it refuses to start.
const STILL_ENDING: &str = "is still in use";
const MAX_STARTS: u32 = 300;

const TABLE: &str = "CREATE TABLE IF NOT EXISTS public.snowmint_records
    (namespace text, name text, value text NOT NULL, PRIMARY KEY (namespace, name));";

pub(super) struct Postgres;

impl Product for Postgres {
    fn prepare(&self, site: &Site) -> Result<()> {
        let mut initdb = Program::INITDB.command()?;
        initdb.args(["--no-sync", "--locale=C", "-E", "UTF8", "-U", "postgres", &site.data()]);
        leave_root(&mut initdb, site.folder.path())?;
        run(&mut initdb, "")?;
        let method = if site.setup.password { "scram-sha-256" } else { "trust" };
        let rule = match site.setup.tls {
            Tls::Off => format!("host all all all {method}"),
            Tls::On => format!("hostssl all all all {method}"),
            Tls::Mutual => format!("hostssl all all all {method} clientcert=verify-full"),
        };
        let rules = format!("local all all trust\nlocal replication all trust\n{rule}\n");
        Ok(fs::write(site.file("data/pg_hba.conf"), rules)?)
    }

    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        for _ in 1..MAX_STARTS {
            match start_once(site) {
                Err(error) if error.to_string().contains(STILL_ENDING) => {}
                outcome => return outcome,
            }
            thread::sleep(Duration::from_millis(100));
        }
        start_once(site)
    }

    fn admit(&self, site: &Site) -> Result<()> {
        let role = format!("CREATE ROLE {USER} LOGIN PASSWORD '{PASSWORD}';");
        let grants = ["DATABASE postgres", "SCHEMA public"];
        let grants = grants.map(|place| format!("GRANT CREATE ON {place} TO {USER};"));
        psql(site, &(role + &grants.concat())).map(drop)
    }

    fn url(&self, site: &Site) -> Url {
        let url = Url::new("postgres").user(USER).hosts([site.address()]).path("/postgres");
        if site.setup.tls == Tls::Off { url } else { url.with("sslmode", "verify-full") }
    }

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        let row = |(name, text): &(&str, &str)| format!("('{namespace}', '{name}', '{text}')");
        let rows = documents.iter().map(row).collect::<Vec<_>>().join(", ");
        let statements = format!(
            "SET ROLE {USER}; {TABLE}
             INSERT INTO public.snowmint_records (namespace, name, value) VALUES {rows}
             ON CONFLICT (namespace, name) DO UPDATE SET value = excluded.value;"
        );
        psql(site, &statements).map(drop)
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        let row = format!("namespace = '{namespace}' AND name = '{name}'");
        let query = format!("SELECT value FROM public.snowmint_records WHERE {row};");
        psql(site, &query).map(printed_value)
    }

    fn writes(&self, site: &Site) -> Result<u64> {
        Ok(psql(site, "SELECT pg_snapshot_xmax(pg_current_snapshot());")?.trim().parse()?)
    }
}

fn start_once(site: &Site) -> Result<Box<dyn Instance>> {
    let mut postgres = Program::POSTGRES.command()?;
    postgres.args(["-D", &site.data(), "-h", &site.address().ip().to_string()]);
    postgres.args(["-p", &site.port.number().to_string(), "-k"]).arg(site.folder.path());
    postgres.args(SETTINGS.map(|setting| format!("--{setting}")));
    if let Some(files) = &site.certificates {
        postgres.args([
            "--ssl=on".to_owned(),
            format!("--ssl_cert_file={}", files.certificate("server")),
            format!("--ssl_key_file={}", files.key("server")),
            format!("--ssl_ca_file={}", files.certificate("authority")),
        ]);
    }
    if site.setup.fake_clock {
        faketime::preload(&mut postgres, site)?;
    }
    leave_root(&mut postgres, site.folder.path())?;
    // SIGQUIT ends it at once too, but with its helpers and its shared memory.
    let mut process = Process::start(postgres, site.file("log").as_ref(), libc::SIGQUIT)?;
    let ready = process.wait_for("ready to accept");
    faketime::tidy_after_faketime(process.id());
    ready.map(|()| Box::new(process) as _)
}

/// Fills `standby` with a copy of `primary`, which will follow it.
pub(crate) fn prepare_standby(primary: &Site, standby: &Site) -> Result<()> {
    let mut backup = Program::PG_BASEBACKUP.command()?;
    backup.args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "-U", "postgres"]);
    backup.args(["-D", &standby.data(), "-p", &primary.port.number().to_string()]);
    leave_root(backup.arg("-h").arg(primary.folder.path()), standby.folder.path())?;
    run(&mut backup, "").map(drop)
}

/// Shuts `old` down, and fills `new` from it. It is the same version, but a new cluster.
pub(crate) fn prepare_upgrade(old: &Site, new: &Site) -> Result<()> {
    let mut stop = Program::PG_CTL.command()?;
    leave_root(stop.args(["stop", "-D", &old.data()]), old.folder.path())?;
    run(&mut stop, "")?;
    Postgres.prepare(new)?;
    let mut upgrade = Program::PG_UPGRADE.command()?;
    upgrade.args(["--no-sync", "-U", "postgres", "-d", &old.data(), "-D", &new.data(), "-b"]);
    upgrade.arg(Program::PG_UPGRADE.find()?.with_file_name(""));
    leave_root(upgrade.current_dir(new.folder.path()), new.folder.path())?;
    run(&mut upgrade, "").map(drop)
}

pub(crate) fn psql(site: &Site, statements: &str) -> Result<String> {
    let mut psql = Program::PSQL.command()?;
    psql.env("PGOPTIONS", "-c synchronous_commit=on");
    psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]);
    psql.args(["-U", "postgres", "-p", &site.port.number().to_string()]);
    run(psql.arg("-h").arg(site.folder.path()), statements)
}

//! `next_id()` in PostgreSQL, against Instagram's function in the same layout and the same session.

use std::time::Instant;

use anyhow::Result;
use snowmint_store_tests::{Kind, Psql, Server};
use snowmint_test_runner::system;
use xshell::{Shell, cmd};

const ROUNDS: usize = 15;
const IDS: u32 = 200_000;

/// Each one's role, name and schema.
const RIVALS: [(&str, &str, &str); 2] =
    [("ours", "next_id", "snowmint"), ("peer", "Instagram's function", "instagram")];

/// `@` stands for the rival's schema.
const WORKS: [(&str, &str); 2] = [
    ("PostgreSQL calls", "SELECT count(@.next_id())"),
    ("PostgreSQL bulk insert", "INSERT INTO @.orders (item) SELECT n"),
];

pub fn run(sh: &Shell) -> Result<String> {
    system::install(sh, Kind::Postgres.programs())?;
    let (cli, server) = (xtask::rust::cli(sh)?, Server::start(Kind::Postgres)?);
    let url = server.url().to_string();
    // Without the user's variables, which could name another pool.
    cmd!(sh, "{cli} sql install --layout instagram --database {url}").env_clear().read()?;
    let mut session = Psql::connect(&server.url())?;
    session.run(include_str!("../../sql/instagram.sql"))?;
    let table = "CREATE TABLE @.orders (id bigint PRIMARY KEY DEFAULT @.next_id(), item int);";
    for (.., schema) in RIVALS {
        session.run(&table.replace('@', schema))?;
    }

    let mut lines = String::new();
    for (work, start) in WORKS {
        let statement = format!("{start} FROM generate_series(1, {IDS}) AS n;");
        let mut samples = RIVALS.map(|_| Vec::new());
        for round in 0..ROUNDS {
            for rival in [round % 2, 1 - round % 2] {
                let (.., schema) = RIVALS[rival];
                session.run(&format!("TRUNCATE {schema}.orders;"))?;
                let started = Instant::now();
                session.run(&statement.replace('@', schema))?;
                samples[rival]
                    .push((started.elapsed().as_secs_f64() * 1e9 / f64::from(IDS)).to_string());
            }
        }
        for ((role, name, _), samples) in RIVALS.into_iter().zip(samples) {
            lines += &format!("{work}\tns\t{role}\t{name}\t{}\n", samples.join(" "));
        }
    }
    Ok(lines)
}

//! A counter with blocks of one, against Flickr's ticket server on the same MySQL.
//!
//! MySQL's own load tool, `mysqlslap`, sends Flickr's statement on one held connection. It leaves
//! out Flickr's `SELECT LAST_INSERT_ID()`, since the reply to `REPLACE` already has the number.
//! The output is that of `bench/runner/src/figures.rs`.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use snowmint::Blocks;
use snowmint_store_tests::{Kind, Program, Server, USER};

const ROUNDS: usize = 15;
const CALLS: u32 = 1000;

const TABLE: &str = "CREATE TABLE tickets (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, \
                     stub char(1) NOT NULL UNIQUE) ENGINE=InnoDB;";

fn main() -> Result<()> {
    let servers = [Server::start(Kind::MySql)?, Server::start(Kind::MySql)?];
    let urls = servers.each_ref().map(|server| server.url().to_string());
    servers[0].sql(&format!("{TABLE} GRANT ALL ON tickets TO {USER};"))?;
    let one = Blocks::builder().block_size(1).open(&urls[0], "one")?;
    let pair = Blocks::builder().block_size(1).open_several(&urls, "pair")?;
    let rivals: [(_, _, &dyn Fn() -> Result<f64>); 3] = [
        ("ours", "one server", &|| seconds_of_ours(&one)),
        ("ours", "two servers", &|| seconds_of_ours(&pair)),
        ("peer", "Flickr's REPLACE INTO", &|| seconds_of_flickr(&servers[0])),
    ];

    let mut samples = rivals.map(|_| Vec::new());
    for round in 0..ROUNDS {
        for rival in (0..rivals.len()).map(|turn| (round + turn) % rivals.len()) {
            samples[rival].push((rivals[rival].2()? * 1e9 / f64::from(CALLS)).to_string());
        }
    }
    let last = servers[0].sql("SELECT id FROM tickets;")?;
    ensure!(last.trim() == (ROUNDS as u32 * CALLS).to_string(), "the peer gave {last} tickets");
    for ((role, name, _), samples) in rivals.into_iter().zip(samples) {
        println!("MySQL tickets\tns\t{role}\t{name}\t{}", samples.join(" "));
    }
    Ok(())
}

fn seconds_of_ours(counter: &Blocks) -> Result<f64> {
    let started = Instant::now();
    for _ in 0..CALLS {
        counter.next_id()?;
    }
    Ok(started.elapsed().as_secs_f64())
}

/// By the tool's own clock, so that starting its process does not count.
fn seconds_of_flickr(server: &Server) -> Result<f64> {
    let output = (Program::MYSQLSLAP.command()?)
        .args(["--no-defaults", "--create-schema=shop", "--ssl-mode=DISABLED"])
        .arg(format!("--user={USER}"))
        .arg(format!("--host={}", server.address().ip()))
        .arg(format!("--port={}", server.address().port()))
        .arg("--query=REPLACE INTO tickets (stub) VALUES ('a')")
        .args([format!("--number-of-queries={CALLS}"), "--csv".to_owned()])
        .output()?;
    let seconds = str::from_utf8(&output.stdout)?.split(',').nth(2).and_then(|it| it.parse().ok());
    seconds.with_context(|| format!("mysqlslap gave no time: {output:?}"))
}

//! Prints a line for each store, which `cargo xtask bench stores` judges. Fields are split by tabs:
//! `STORE EMPTY_MS CROWDED_MS NS_PER_ID RENEWALS_A_SECOND WRITES_A_SECOND`.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Result, ensure};
use snowmint::Snowflake;
use snowmint_store_tests::{Kind, Server};

const OPENS: usize = 101;
const TAKEN: u64 = 1000;

/// The fleet whose load is derived, at the default `lease_ttl_ms` of a network store.
const FLEET: f64 = 1024.0;
const FLEET_TTL_MS: f64 = 300_000.0;

/// The fleet that runs. A span this short is full from the start, so its holders are settled.
const MODEL: usize = 32;
const MODEL_TTL_MS: u64 = 2000;
const WINDOW: Duration = Duration::from_secs(10);

const ROUNDS: usize = 1001;
/// Fits in one tick, so the cost of a call is timed and not a wait.
const BURST: u32 = 4000;

fn main() -> Result<()> {
    let servers = Kind::ALL.into_iter().map(Server::start).collect::<Result<Vec<_>>>()?;
    let costs = ns_per_id(&servers)?;
    for ((kind, server), ns) in Kind::ALL.into_iter().zip(&servers).zip(costs) {
        eprintln!("==> measuring {kind}");
        let url = &server.url().to_string();
        // First, so that both timings meet a server that is warm.
        take_workers(url, "crowded")?;
        let empty_ms = first_id_ms(url, |open| format!("empty-{open}"))?;
        let crowded_ms = first_id_ms(url, |_| "crowded".to_owned())?;
        // A folder serves one host, and has a much shorter default span.
        let load = (kind != Kind::Files).then(|| fleet_load(server)).transpose()?;
        let load = load.map_or("-\t-".into(), |(renewals, writes)| format!("{renewals}\t{writes}"));
        println!("{kind}\t{empty_ms}\t{crowded_ms}\t{ns}\t{load}");
    }
    Ok(())
}

fn take_workers(url: &str, namespace: &str) -> Result<()> {
    let builder = Snowflake::builder().namespace(namespace).permanent(true);
    for worker in 0..TAKEN {
        mem::forget(builder.clone().workers(worker.to_string()).open(url)?);
    }
    Ok(())
}

/// The median time from `open` to the first ID.
fn first_id_ms(url: &str, namespace: impl Fn(usize) -> String) -> Result<f64> {
    let time = |open| {
        let builder = Snowflake::builder().namespace(namespace(open));
        let started = Instant::now();
        let ids = builder.open(url)?;
        ids.next_id()?;
        Ok(started.elapsed().as_secs_f64() * 1e3)
    };
    (0..OPENS).map(time).collect::<Result<_>>().map(median)
}

/// Renewals and the server's own count of writes, a second. Both are measured for the model, and
/// scaled: a settled holder renews a fixed fraction into its span, whatever the ttl.
fn fleet_load(server: &Server) -> Result<(f64, f64)> {
    let builder = Snowflake::builder().namespace("fleet").lease_ttl_ms(MODEL_TTL_MS);
    let open = |_| Ok(builder.clone().open(server.url().to_string())?);
    let holders = (0..MODEL).map(open).collect::<Result<Vec<_>>>()?;
    // Lets their jitter spread them out.
    thread::sleep(2 * Duration::from_millis(MODEL_TTL_MS));

    let sample = || -> Result<_> {
        let writes = server.writes()?;
        Ok((Instant::now(), holders.iter().map(|ids| ids.stats().renewals).sum::<u64>(), writes))
    };
    let before = sample()?;
    thread::sleep(WINDOW);
    let after = sample()?;
    let is_steady = holders.iter().all(|ids| ids.stats().renewal_failures == 0);
    ensure!(is_steady, "a renewal failed; measure on a quiet machine");

    let scale = FLEET / MODEL as f64 * MODEL_TTL_MS as f64 / FLEET_TTL_MS;
    let rate = |count: u64| count as f64 / (after.0 - before.0).as_secs_f64() * scale;
    Ok((rate(after.1 - before.1), rate(after.2 - before.2)))
}

/// The stores take turns, round after round, so that a drifting machine slows all alike.
fn ns_per_id(servers: &[Server]) -> Result<Vec<f64>> {
    let open = |server: &Server| Ok((Snowflake::open(server.url().to_string())?, Vec::new()));
    let mut rivals = servers.iter().map(open).collect::<Result<Vec<_>>>()?;
    for round in 0..ROUNDS {
        // Until a new tick. It spins, because a core that has slept is slow for whoever is first.
        let resting = Instant::now();
        while resting.elapsed() < Duration::from_millis(2) {}
        for turn in 0..servers.len() {
            let (ids, times) = &mut rivals[(round + turn) % servers.len()];
            let started = Instant::now();
            for _ in 0..BURST {
                black_box(ids.next_id()?);
            }
            times.push(started.elapsed().as_secs_f64() * 1e9 / f64::from(BURST));
        }
    }
    Ok(rivals.into_iter().map(|(_, times)| median(times)).collect())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

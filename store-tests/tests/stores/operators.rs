//! `snowmint leases list` and `release`.

use snowmint::host::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

const WEEK_MS: u64 = 7 * 24 * 60 * 60 * 1000;

on_every_store! {
    fn the_list_shows_holder_host_expiry_and_records_of_the_far_future(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = &server.url();
        assert!(list(url, "default").is_empty());

        let on = |worker: &str| Snowflake::builder().workers(worker).max_clock_skew_ms(0);
        open(on("1").clock(|| now_ms() - 60_000), url).close();
        let _permanent = open(on("10").permanent(true), url);
        let ahead_ms = now_ms() + WEEK_MS;
        open(on("100").clock(move || ahead_ms), url).close();
        // Its name begins with the other's, which must not list its records.
        let _neighbour = open(on("3").namespace("default-2"), url);
        server.put("default", &[("worker-1000", "snowmint=lease\n"), ("notes", "ours")]).unwrap();
        let held = open(on("2").lease_ttl_ms(10_000), url);
        let held_until_ms = decode(held.next_id().unwrap()).timestamp_ms;

        let entries = list(url, "default");
        let states: Vec<_> = entries.iter().map(|entry| (entry.worker, entry.state)).collect();
        let expected =
            [(1, "free"), (2, "held"), (10, "permanent"), (100, "far_future"), (1000, "corrupt")];
        assert_eq!(states, expected);
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        assert_eq!(entries[1].label, Some(format!("{}:{}", host.trim(), std::process::id())));
        assert_eq!(entries[1].holder.as_ref().map(String::len), Some(32));
        assert!((held_until_ms..now_ms() + 60_000).contains(&reserved_until_ms(&entries[1])));
        assert_eq!(reserved_until_ms(&entries[3]), ahead_ms);

        // The record of the far future is skipped, and only force lowers it.
        assert_refused(on("100"), url, Code::NoFreeWorker, &[]);
        let pool = Pool::open(&url.to_string(), "default").unwrap();
        assert_fails(pool.release(100, false), Code::InvalidArgument, &["--force"]);
        for worker in [100, 1000] {
            assert!(pool.release(worker, true).unwrap().forced);
            assert!(reserved_until_ms(&entry(url, worker)) < now_ms() + 60_000);
        }
    }
}

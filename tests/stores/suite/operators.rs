//! What `snowmint leases`, `counters` and `pool` do.

use snowmint::store::{Export, Pool};
use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

const WEEK_MS: u64 = 7 * 24 * 60 * 60 * 1000;

on_every_store! {
    fn a_pool_moves_from_a_folder_into_the_store_and_out_again(kind: Kind) {
        let servers = [Kind::Files, kind, Kind::Files].map(|kind| Server::start(kind).unwrap());
        let urls = servers.each_ref().map(|server| server.url().to_string());
        let (namespace, name) = ("Eu/é '", " a/B=%41 'é' ");
        let pools = urls.each_ref().map(|url| Pool::open(url, namespace).unwrap());
        let odd = |url| Blocks::builder().namespace(namespace).block_size(1).step(2).open(url, name);
        let seven = || Snowflake::builder().namespace(namespace).workers("7").permanent(true);
        let _held = open(seven(), &urls[0]);
        odd(&urls[0]).unwrap().fill(&mut [0; 2500]).unwrap();

        for (to, next) in [(1, 5001), (2, 10_001)] {
            let export = Export::parse(&pools[to - 1].export().unwrap().to_string()).unwrap();
            let raised = [(); 2].map(|()| pools[to].import(&export).unwrap().raised);
            assert_eq!(raised, [2, 0]);
            assert_eq!(odd(&urls[to]).unwrap().next_id().unwrap(), next);
            assert_refused(seven(), &urls[to], Code::NoFreeWorker, &[]);

            assert_eq!(pools[to].advance(name, 10_000, None, None).unwrap().step, 2);
            let listed = pools[to].counters().unwrap();
            assert_eq!((listed.len(), &*listed[0].name), (1, name));
            assert_eq!(listed[0].greatest, Some(next.max(9999)));
        }
    }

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
        let states: Vec<_> = entries.iter().map(|entry| (entry.worker, entry.state.as_str())).collect();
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

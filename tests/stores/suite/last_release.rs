//! This release and the last one, side by side on one pool.

use std::process::{Command, Stdio};

use snowmint::store::Pool;
use snowmint::{Backfill, Blocks, Code, Snowflake};
use snowmint_store_tests::{Kind, Server, last_release};

use crate::support::*;

fn old(url: &str, args: &str) -> Command {
    let mut command = Command::new(last_release().unwrap());
    command.env_clear().env("SNOWMINT_LEASER", url).args(args.split(' ')).stdout(Stdio::piped());
    command
}

fn printed(command: &mut Command) -> Vec<u64> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

on_stores! {
    // The stores that the last release has.
    [files: Files, etcd: Etcd, postgres: Postgres, redis: Redis, zookeeper: ZooKeeper]

    fn a_backfill_avoids_the_last_releases_workers_and_leaves_it_the_time_after_its_claim(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = &server.url().to_string();
        let earlier = printed(&mut old(url, "new --workers 0"))[0];
        let claim = || Backfill::builder().workers("0-1").open(url);
        let backfilled = claim().unwrap().at(decode(earlier).timestamp_ms).unwrap();
        assert_eq!(decode(backfilled).worker, 1);
        assert!(printed(&mut old(url, "new --workers 1"))[0] > backfilled.into());
        assert_eq!(claim().unwrap_err().code(), Code::NoFreeWorker);
    }

    fn both_releases_share_workers_and_counters_whichever_starts_first(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = &server.url().to_string();
        for namespace in ["new-first", "old-first"] {
            let old_ids = |flags: &str| old(url, &format!("new --namespace {namespace} {flags}"));
            let mut ids = Vec::new();
            if namespace == "old-first" {
                ids.extend(printed(&mut old_ids("-n 5000 --workers 0")));
            }
            let new = open(Snowflake::builder().namespace(namespace).workers("0").lease_ttl_ms(3000), url);
            until(|| new.stats().renewals > 0);
            let refused = old_ids("--workers 0 --acquire-timeout-ms 0").output().unwrap();
            assert!(String::from_utf8_lossy(&refused.stderr).contains("no_free_worker"), "{refused:?}");

            let beside = printed(&mut old_ids("-n 5000 --workers 0-1"));
            assert_eq!(decode(beside[0]).worker, 1);
            ids.extend((0..5000).map(|_| u64::from(new.next_id().unwrap())));
            new.close();
            ids.extend(printed(&mut old_ids("-n 5000 --workers 0")));
            assert!(ids.is_sorted_by(|a, b| a < b));

            let tickets = Blocks::builder().namespace(namespace).open(url, "tickets").unwrap();
            let first = tickets.next_id().unwrap();
            assert!(printed(&mut old_ids("--type sequential --name tickets"))[0] > first);
        }
    }
}

#[test]
fn the_last_release_follows_a_holder_that_ran_ahead() {
    let server = Server::start(Kind::Files).unwrap();
    let url = &server.url().to_string();
    let new = open(Snowflake::builder().workers("0").max_ahead_ms(1000), url);
    let mut burst = vec![0; 500 * 4096];
    new.fill(&mut burst).unwrap();
    new.close();
    assert!(printed(&mut old(url, "new --workers 0"))[0] > burst[burst.len() - 1]);
}

#[test]
fn the_last_release_refuses_a_pool_whose_layout_has_a_shard() {
    let server = Server::start(Kind::Files).unwrap();
    let url = &server.url().to_string();
    let layout = "worker=8,sequence=8,shard=6".parse().unwrap();
    let ids = open(Snowflake::builder().layout(layout), url);
    let marker = server.get("default", "marker").unwrap();
    for args in ["new", "new --layout worker=8,sequence=8", "leases release 0 --force"] {
        let refused = old(url, args).output().unwrap();
        let complaint = String::from_utf8_lossy(&refused.stderr);
        assert!(complaint.contains("unsupported") && complaint.contains("upgrade"), "{refused:?}");
        assert!(refused.stdout.is_empty(), "{refused:?}");
    }
    assert_eq!(server.get("default", "marker").unwrap(), marker);
    ids.next_in_shard(5).unwrap();
}

#[test]
fn the_last_release_gets_no_number_from_a_store_once_that_has_joined_a_set() {
    let servers = [(); 2].map(|()| Server::start(Kind::Files).unwrap());
    let urls = servers.each_ref().map(|server| server.url().to_string());
    let old_numbers = || old(&urls[0], "new --type sequential --name t -n 3");
    assert_eq!(printed(&mut old_numbers()), [1, 2, 3]);
    let pools = urls.each_ref().map(|url| Pool::open(url, "default").unwrap());
    Pool::advance_several(&pools, "t", 0, None, None, false).unwrap();

    let refused = old_numbers().output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("upgrade"), "{refused:?}");
    assert_eq!(Blocks::builder().open_several(&urls, "t").unwrap().next_id().unwrap(), 4);
}

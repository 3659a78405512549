//! Counters.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use snowmint::binding::Generator;
use snowmint::{Blocks, Code};
use snowmint_store_tests::{Kind, Proxy, Server};

use crate::alone::alone;
use crate::child::{Child, fork};
use crate::support::*;

fn take(blocks: &Blocks, count: usize) -> Vec<u64> {
    (0..count).map(|_| blocks.next_id().unwrap()).collect()
}

on_every_store! {
    fn processes_that_start_together_share_a_ticket_server_without_gap_or_repeat(kind: Kind) {
        alone(|| {
            let server = Server::start(kind).unwrap();
            let url = &server.url().to_string();
            let (gate, mut opener) = io::pipe().unwrap();
            let start = || {
                (&gate).read_exact(&mut [0]).unwrap();
                take(&Blocks::builder().block_size(1).open(url, "a/b 'c' É").unwrap(), 5)
            };
            let children = [(); 8].map(|()| fork(start));
            opener.write_all(&[0; 8]).unwrap();
            let mut numbers: Vec<_> = children.into_iter().flat_map(Child::join).collect();
            numbers.sort_unstable();
            assert_eq!(numbers, Vec::from_iter(1..=40));

            // A child drops its parent's block, and a counter is no worker.
            let parent = Blocks::open(url, "t").unwrap();
            assert_eq!(fork(|| take(&parent, 2)).join(), [1001, 1002]);
            assert_eq!(take(&parent, 2), [1, 2]);
            assert!(list(url, "default").is_empty());
        });
    }

    fn a_holder_finishes_its_blocks_without_the_store_then_fails_and_recovers(kind: Kind) {
        let mut server = Server::start(kind).unwrap();
        let url = &server.url().to_string();
        let odd = Blocks::builder().block_size(10).step(2).acquire_timeout_ms(3000);
        let blocks = odd.open(url, "t").unwrap();
        assert_eq!(take(&blocks, 1), [1]);
        until(|| blocks.is_finished());
        server.kill().unwrap();

        assert_eq!(take(&blocks, 19), Vec::from_iter((3..40).step_by(2)));
        assert_fails(blocks.next_id(), Code::StoreUnavailable, &[]);

        server.bring_back().unwrap();
        assert_fails(Blocks::open(url, "t"), Code::InvalidArgument, &["`step` 2"]);
        until(|| blocks.next_id().is_ok_and(|number| number == 41));
    }
}

on_stores! {
    [files: Files, mysql: MySql]

    fn a_pair_loses_no_call_and_repeats_no_number_while_either_store_is_killed(kind: Kind) {
        let mut servers = [(); 2].map(|()| Server::start(kind).unwrap());
        let urls = &servers.each_ref().map(|server| server.url().to_string());
        let open = |size| Blocks::builder().block_size(size).open_several(urls, "photos").unwrap();
        let (is_over, by_parity) = (&AtomicBool::new(false), &[0, 0].map(AtomicU64::new));
        let await_more = |parity: usize| {
            let before = by_parity[parity].load(SeqCst);
            until(|| by_parity[parity].load(SeqCst) > before + 30);
        };
        let mut all = Vec::new();
        std::thread::scope(|scope| {
            let _stop = SetOnDrop(is_over);
            let callers = [1, 1, 5].map(open).map(|blocks| scope.spawn(move || {
                let mut numbers = Vec::new();
                while !is_over.load(SeqCst) {
                    numbers.extend(take(&blocks, 1));
                    by_parity[numbers[numbers.len() - 1] as usize % 2].fetch_add(1, SeqCst);
                    std::thread::sleep(std::time::Duration::from_millis(2));
                }
                assert!(numbers.is_sorted());
                numbers
            }));
            // The first store has the odd numbers.
            for (server, parity) in servers.iter_mut().zip([1, 0]) {
                await_more(parity);
                server.kill().unwrap();
                await_more(1 - parity);
                all.extend(take(&open(1), 2));
                server.bring_back().unwrap();
                await_more(parity);
            }
            is_over.store(true, SeqCst);
            all.extend(callers.into_iter().flat_map(|caller| caller.join().unwrap()));
        });
        assert_distinct(all);
    }
}

/// Ends the callers' loops when the test fails, too.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

on_stores! {
    [etcd: Etcd, mysql: MySql, postgres: Postgres, redis: Redis]

    fn a_busy_counter_holds_its_connection_for_a_while_and_a_child_leaves_that_alone(kind: Kind) {
        alone(|| {
            let server = Server::start(kind).unwrap();
            let proxy = Proxy::to(server.address()).unwrap();
            let url = server.url().hosts([proxy.address()]).to_string();
            let blocks = Blocks::builder().block_size(1).open(&url, "t").unwrap();
            let mut all = Vec::new();
            // On a slow machine the calls may be too far apart, so this tries until they are not.
            until(|| {
                all.extend(take(&blocks, 2));
                let before = proxy.connections();
                let child = fork(|| {
                    let numbers = take(&blocks, 1);
                    blocks.close();
                    numbers
                });
                all.extend(child.join());
                all.extend(take(&blocks, 10));
                proxy.connections() == before + 1
            });
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(1..=all.len() as u64));

            // However busy, it connects again, and so checks the server again.
            let (before, began) = (proxy.connections(), Instant::now());
            while proxy.connections() == before {
                assert!(began.elapsed().as_secs() < 60, "it never connected again");
                take(&blocks, 1);
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            until(|| proxy.open_connections() == 0);
        });
    }

    fn a_held_connection_that_was_cut_fails_no_call(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let proxy = Proxy::to(server.address()).unwrap();
        let url = server.url().hosts([proxy.address()]).to_string();
        let blocks = Blocks::builder().block_size(1).open(&url, "t").unwrap();
        let mut all = Vec::new();
        for _ in 0..5 {
            all.extend(take(&blocks, 3));
            proxy.cut_connections();
        }
        assert!(all.is_sorted_by(|a, b| a < b), "{all:?}");
    }
}

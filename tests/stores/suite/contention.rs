//! More contenders than workers.

use std::thread;
use std::time::Duration;

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

const CONTENDERS: u64 = 6;
const TURNS: usize = 4;
const TTL_MS: u64 = 1000;

/// The last contender's clock is over a span ahead of the first's, so it takes workers that are in use.
const SKEW_STEP_MS: u64 = 250;

on_every_store! {
    fn spans_never_overlap_among_more_contenders_than_workers(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = &server.url().to_string();
        let turns: Vec<Vec<u64>> = thread::scope(|scope| {
            let contend = |index| scope.spawn(move || [(); TURNS].map(|()| take_turn(url, index)));
            let contenders: Vec<_> = (0..CONTENDERS).map(contend).collect();
            contenders.into_iter().flat_map(|contender| contender.join().unwrap()).collect()
        });

        let span = |ids: &Vec<u64>| {
            let (first, last) = (decode(ids[0]), decode(ids[ids.len() - 1]));
            assert!(first.worker == last.worker && first.worker <= 1);
            (first.worker, first.timestamp_ms, last.timestamp_ms)
        };
        let mut spans: Vec<_> = turns.iter().map(span).collect();
        spans.sort_unstable();
        for (earlier, later) in spans.iter().zip(&spans[1..]) {
            assert!(earlier.0 != later.0 || earlier.2 < later.1, "{earlier:?} overlaps {later:?}");
        }
    }
}

/// The IDs of one lease: at least one.
fn take_turn(url: &str, contender: u64) -> Vec<u64> {
    let builder = Snowflake::builder().workers("0-1").lease_ttl_ms(TTL_MS);
    let builder = builder.clock(move || now_ms() + contender * SKEW_STEP_MS).lazy(true);
    let mut minted = Vec::new();
    until(|| {
        let ids = open(builder.clone(), url);
        while minted.len() < 40 {
            match ids.next_id() {
                // After a failure the ID may be of another lease.
                Ok(id) if ids.stats().renewal_failures == 0 => minted.push(id.into()),
                Ok(_) => break,
                // A busy machine can outlast so short a span.
                Err(error)
                    if [Code::LeaseExpired, Code::StoreUnavailable].contains(&error.code()) =>
                {
                    break;
                }
                Err(error) => panic!("{error}"),
            }
            thread::sleep(Duration::from_millis(2));
        }
        !minted.is_empty()
    });
    minted
}

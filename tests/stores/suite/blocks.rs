//! Counters.

use std::io::{self, Read, Write};

use snowmint::binding::Generator;
use snowmint::{Blocks, Code};
use snowmint_store_tests::{Kind, Server};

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

//! Many processes, forks, and descriptors.

use std::io::{self, Read, Write};

use snowmint::Snowflake;
use snowmint_store_tests::{Kind, Server};

use crate::alone::alone;
use crate::child::{Child, fork};
use crate::support::*;

on_every_store! {
    fn fifty_processes_start_together_on_a_new_store(kind: Kind) {
        alone(|| {
            let server = Server::start(kind).unwrap();
            assert_fifty_start_together(&server.url().to_string());
        });
    }

    fn forked_children_lease_their_own_workers_and_leave_the_parents_alone(kind: Kind) {
        alone(|| {
            let server = Server::start(kind).unwrap();
            let mut parent = Holder::open(Snowflake::builder(), server.url());
            let worker = parent.mint().worker;
            // Only an acquisition changes it.
            let span_start = || {
                let record = server.get("default", &format!("worker-{worker}")).unwrap();
                record.lines().find(|line| line.starts_with("span_start_ms=")).unwrap().to_owned()
            };
            let first_start = span_start();

            // So that the forks meet the parent's thread in the middle of a renewal.
            parent.advance(RENEWAL_DUE_MS);
            parent.mint();
            let first_worker = || {
                // A child starts after its parent's last tick.
                parent.advance(1);
                vec![decode(parent.ids.next_id().unwrap()).worker]
            };
            let children = [(); 4].map(|()| fork(first_worker));
            let mut workers = vec![worker];
            workers.extend(children.map(|child| child.join()[0]));
            assert_distinct(workers);
            fork(|| {
                first_worker();
                parent.ids.close();
                Vec::new()
            })
            .join();

            parent.renew();
            assert_eq!(parent.ids.stats().renewal_failures, 0);
            assert!(entry(server.url(), worker).holder.is_some());
            assert_eq!(span_start(), first_start);
        });
    }

    fn no_descriptor_is_kept_between_renewals(kind: Kind) {
        alone(|| {
            let server = Server::start(kind).unwrap();
            let descriptors = || std::fs::read_dir("/proc/self/fd").unwrap().count();
            let before = descriptors();
            let mut holder = Holder::open(Snowflake::builder(), server.url());
            until(|| descriptors() == before);
            holder.renew();
            until(|| descriptors() == before);
        });
    }
}

/// Call it inside [`alone`].
pub fn assert_fifty_start_together(url: &str) {
    let (gate, mut opener) = io::pipe().unwrap();
    let start = || {
        (&gate).read_exact(&mut [0]).unwrap();
        // Barely enough workers, so that they also race for those.
        let ids = open(Snowflake::builder().workers("0-49").permanent(true), url);
        let worker = decode(ids.next_id().unwrap()).worker;
        std::mem::forget(ids);
        vec![worker]
    };
    let children: Vec<_> = (0..50).map(|_| fork(start)).collect();
    opener.write_all(&[0; 50]).unwrap();

    let mut workers: Vec<_> = children.into_iter().flat_map(Child::join).collect();
    workers.sort_unstable();
    assert_eq!(workers, Vec::from_iter(0..50));
    assert_eq!(list(url, "default").len(), 50);
}

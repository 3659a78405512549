//! The store dies, hangs, comes back, or is replaced by an empty one.

use anyhow::Result;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

on_every_store! {
    fn records_survive_a_sigkill_and_holders_go_on(kind: Kind) {
        let mut server = Server::start(kind).unwrap();
        let mut holder = Holder::open(Snowflake::builder().workers("7"), server.url());
        holder.renew();
        let permanent = Snowflake::builder().workers("8").permanent(true);
        // Its write is the last before the kill, and is never repeated.
        let _last = open(permanent.clone(), server.url());
        let acknowledged_ms = holder.now_ms() + holder.ids.stats().lease_remaining_ms;

        server.kill().unwrap();
        server.bring_back().unwrap();

        assert!(reserved_until_ms(&entry(server.url(), 7)) >= acknowledged_ms);
        assert_refused(permanent, server.url(), Code::NoFreeWorker, &[]);
        holder.renew();
        assert_eq!(holder.mint().worker, 7);
        assert_eq!(LOG.line_with(&[&format!("lost worker 7 of {}", holder.ids.stats().leaser)]), None);
    }

    fn no_call_fails_or_waits_while_a_dead_store_is_away_for_less_than_the_span(kind: Kind) {
        ride_out(kind, Server::kill);
    }

    fn no_call_fails_or_waits_while_a_hung_store_is_away_for_less_than_the_span(kind: Kind) {
        ride_out(kind, Server::pause);
    }

    fn calls_fail_at_once_while_a_dead_store_is_away_for_longer_and_then_recover(kind: Kind) {
        outlast(kind, Server::kill);
    }

    fn calls_fail_at_once_while_a_hung_store_is_away_for_longer_and_then_recover(kind: Kind) {
        outlast(kind, Server::pause);
    }

    fn a_permanent_holder_never_needs_the_store_again(kind: Kind) {
        const YEAR_MS: u64 = 365 * 24 * 60 * 60 * 1000;
        let mut server = Server::start(kind).unwrap();
        let mut holder = Holder::open(Snowflake::builder().permanent(true), server.url());
        server.kill().unwrap();
        for ms in [0, RENEWAL_DUE_MS, SPAN_OVER_MS, YEAR_MS, 10 * YEAR_MS] {
            holder.advance(ms);
            assert_eq!(holder.mint().timestamp_ms, holder.now_ms());
        }
        let stats = holder.ids.stats();
        assert_eq!((stats.healthy, stats.renewals, stats.renewal_failures), (true, 0, 0));
        // So that the release finds a server, which then ends in good order.
        server.bring_back().unwrap();
    }

    fn a_holder_notices_a_wipe_and_leases_afresh_and_reports_it(kind: Kind) {
        let mut server = Server::start(kind).unwrap();
        let mut holder = Holder::open(Snowflake::builder(), server.url());
        let old_name = entry(server.url(), holder.mint().worker).holder;

        server.wipe().unwrap();
        holder.advance(RENEWAL_DUE_MS);

        let report = ["ERROR", &format!("{} has lost writes", holder.ids.stats().leaser)];
        until(|| LOG.line_with(&report).is_some() && !list(server.url(), "default").is_empty());
        let new_name = entry(server.url(), holder.recover().worker).holder;
        assert!(new_name.is_some() && new_name != old_name);
        assert!(holder.ids.stats().renewal_failures > 0);
    }
}

fn ride_out(kind: Kind, take_away: fn(&mut Server) -> Result<()>) {
    let mut server = Server::start(kind).unwrap();
    let mut holder = Holder::open(impatient(), server.url());
    let worker = holder.mint().worker;
    take_away(&mut server).unwrap();

    holder.advance(RENEWAL_DUE_MS);
    holder.mint_until(|stats| stats.renewal_failures > 0);
    let during = holder.ids.stats();
    assert!(during.healthy && during.lease_remaining_ms > 0);

    server.bring_back().unwrap();
    holder.mint_until(|stats| stats.renewals > during.renewals);
    assert_eq!(holder.mint().worker, worker);
    assert!(holder.ids.stats().lease_remaining_ms > during.lease_remaining_ms);
}

fn outlast(kind: Kind, take_away: fn(&mut Server) -> Result<()>) {
    let mut server = Server::start(kind).unwrap();
    // One worker, because the locks of a folder hold up only the workers that it has had.
    let mut holder = Holder::open(impatient().workers("7"), server.url());
    holder.mint();
    take_away(&mut server).unwrap();

    holder.advance(holder.ids.stats().lease_remaining_ms + 1);
    assert_fails(holder.ids.next_id(), Code::LeaseExpired, &[]);
    // It gives nothing wherever `next_id` would wait, so this failure came at once.
    assert_fails(holder.ids.try_next_id(), Code::LeaseExpired, &[]);
    assert!(!holder.ids.stats().healthy);

    server.bring_back().unwrap();
    let id = holder.recover();
    assert!(reserved_until_ms(&entry(server.url(), 7)) >= id.timestamp_ms);
    assert!(holder.ids.stats().healthy);
}

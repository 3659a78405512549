//! What passes between a generator and its server, seen through a proxy.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Loss, Proxy, Server, Setup};

use crate::support::*;

/// The handshake, the clock, the marker, three blind tries, the list and the write, with room for
/// the protocols that need two for a step. One for each record would be a thousand.
const FEW_ROUND_TRIPS: u64 = 16;

fn behind_proxy(kind: Kind) -> (Server, Proxy, String) {
    let server = Server::start_with(kind, Setup { plain_text: true, ..Setup::default() }).unwrap();
    let proxy = Proxy::to(server.address()).unwrap();
    let url = server.url().hosts([proxy.address()]).to_string();
    (server, proxy, url)
}

on_every_network_store! {
    fn each_call_makes_one_connection_and_none_stays_open(kind: Kind) {
        let (_server, proxy, url) = behind_proxy(kind);
        let mut holder = Holder::open(Snowflake::builder(), url);
        until(|| proxy.open_connections() == 0);
        holder.renew();
        until(|| proxy.open_connections() == 0);
        holder.ids.close();
        assert_eq!(proxy.connections(), 2 + holder.ids.stats().renewals);
    }

    fn a_worker_is_found_in_few_round_trips_when_1000_of_1024_are_taken(kind: Kind) {
        let (server, proxy, url) = behind_proxy(kind);
        let on = |workers: String| Snowflake::builder().workers(workers).permanent(true);
        let direct = &server.url().to_string();
        std::thread::scope(|scope| {
            for first in 0..4 {
                let take = move |worker: u64| std::mem::forget(open(on(worker.to_string()), direct));
                scope.spawn(move || (first..1000).step_by(4).for_each(take));
            }
        });
        assert_eq!(list(direct, "default").len(), 1000);

        // Several, because one in fifteen is lucky in its blind tries.
        for _ in 0..5 {
            let before = proxy.round_trips();
            let ids = open(Snowflake::builder(), &url);
            let round_trips = proxy.round_trips() - before;
            assert!((3..=FEW_ROUND_TRIPS).contains(&round_trips), "{round_trips}");
            assert!(decode(ids.next_id().unwrap()).worker >= 1000);
        }
    }

    fn a_worker_whose_reply_was_lost_is_written_again_and_used(kind: Kind) {
        let (server, proxy, url) = behind_proxy(kind);
        assert_works(&url);
        for (loss, worker) in [(Loss::Cut, 7), (Loss::Silence, 8)] {
            let (writes, lost) = (proxy.writes(), proxy.lost_replies());
            proxy.lose_replies(loss, 1);
            // A client that took its own write for a rival's would find no worker.
            let builder = Snowflake::builder().namespace("lossy").workers(worker.to_string());
            let ids = open(builder.permanent(true), &url);
            assert_eq!(decode(ids.next_id().unwrap()).worker, worker);
            assert_eq!(proxy.lost_replies(), lost + 1);
            // What can be read may not be durable.
            assert!(proxy.writes() >= writes + 2);
            assert_eq!(list(server.url(), "lossy").pop().unwrap().state.as_str(), "permanent");
        }
    }

    fn a_renewal_whose_reply_was_lost_gives_no_time(kind: Kind) {
        let (server, proxy, url) = behind_proxy(kind);
        let mut holder = Holder::open(impatient().workers("7"), url);
        proxy.lose_replies(Loss::Cut, u64::MAX);
        holder.advance(RENEWAL_DUE_MS);
        holder.mint_until(|stats| stats.renewal_failures > 0);

        let granted_ms = holder.now_ms() + holder.ids.stats().lease_remaining_ms;
        until(|| reserved_until_ms(&entry(server.url(), 7)) > granted_ms);
        holder.advance(granted_ms - holder.now_ms());
        assert_eq!(holder.mint().timestamp_ms, granted_ms);
        holder.advance(1);
        assert_fails(holder.ids.next_id(), Code::LeaseExpired, &[]);

        proxy.lose_replies(Loss::Cut, 0);
        assert_eq!(holder.recover().worker, 7);
    }

    fn a_holder_keeps_and_releases_its_worker_however_many_replies_are_lost(kind: Kind) {
        let (server, proxy, url) = behind_proxy(kind);
        let mut holder = Holder::open(impatient().workers("7"), url);
        proxy.lose_replies(Loss::Cut, 3);
        holder.renew();
        assert_eq!((proxy.lost_replies(), list(server.url(), "default").len()), (3, 1));

        proxy.lose_replies(Loss::Cut, u64::MAX);
        holder.advance(RENEWAL_DUE_MS * 2);
        holder.mint_until(|_| proxy.lost_replies() > 3);
        holder.ids.close();
        assert_eq!(entry(server.url(), 7).holder, None);
    }

    fn a_permanent_open_that_fails_costs_short_spans_at_most(kind: Kind) {
        let (server, proxy, url) = behind_proxy(kind);
        assert_works(&url);
        proxy.lose_replies(Loss::Cut, u64::MAX);
        let ids = open(impatient().permanent(true).lazy(true), &url);
        assert_fails(ids.next_id(), Code::StoreUnavailable, &[]);
        until(|| proxy.lost_replies() >= 6);
        let ends: Vec<_> = list(server.url(), "default").iter().map(reserved_until_ms).collect();
        assert!(ends.len() > 1 && ends.iter().all(|ms| *ms <= now_ms() + SPAN_OVER_MS), "{ends:?}");
    }

    fn a_permanent_worker_that_is_not_released_is_not_said_to_expire(kind: Kind) {
        let (_server, proxy, url) = behind_proxy(kind);
        let ids = open(impatient().workers("977").permanent(true), &url);
        proxy.shut();
        ids.close();
        let remedy = "snowmint leases release 977 --force";
        assert!(LOG.line_with(&["ERROR", &ids.stats().leaser, remedy]).is_some());
        assert_eq!(LOG.line_with(&["worker 977 is left to expire"]), None);
    }
}

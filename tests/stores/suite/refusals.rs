//! What a store holds, or what its clock says, stops a generator.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

on_every_store! {
    fn another_layout_is_refused_in_a_namespace_but_not_beside_it(kind: Kind) {
        let server = Server::start(kind).unwrap();
        assert_works(server.url());
        let twitter = Snowflake::builder().layout("twitter".parse().unwrap());
        let epochs = ["1704067200000", "1288834974657"];
        assert_refused(twitter.clone(), server.url(), Code::LayoutMismatch, &epochs);
        assert_eq!(list(server.url(), "default").len(), 1);
        open(twitter.namespace("tweets"), server.url()).next_id().unwrap();
    }

    fn a_newer_format_is_refused_and_left_as_it_is(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let marker = sealed("snowmint=marker\nformat=3\n");
        server.put("default", &[("marker", &marker)]).unwrap();
        let mentions = ["format 3", "upgrade"];
        assert_refused(Snowflake::builder(), server.url(), Code::Unsupported, &mentions);
        assert_eq!(server.get("default", "marker").unwrap(), marker);
    }

    fn a_clock_a_minute_off_neither_acquires_nor_renews(kind: Kind) {
        use std::sync::Arc;
        use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

        let server = Server::start(kind).unwrap();
        for off_ms in [60_000, -60_000] {
            let builder = Snowflake::builder().clock(move || now_ms().saturating_add_signed(off_ms));
            assert_refused(builder, server.url(), Code::ClockSkew, &["max_clock_skew_ms"]);
        }
        assert!(list(server.url(), "default").is_empty());

        let ahead_ms = Arc::new(AtomicU64::new(0));
        let shared = ahead_ms.clone();
        let ids = open(Snowflake::builder().clock(move || now_ms() + shared.load(SeqCst)), server.url());
        ahead_ms.store(60_000, SeqCst);
        assert_fails(ids.next_id(), Code::LeaseExpired, &["clock_skew"]);
        let reserved_ms = list(server.url(), "default").iter().map(reserved_until_ms).max();
        assert!(reserved_ms.unwrap() < now_ms() + 50_000);
    }
}

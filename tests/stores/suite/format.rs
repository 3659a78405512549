//! Where and how each store keeps format 1. Every later release must pass these unchanged.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use crate::support::*;

macro_rules! stored {
    ($name:literal) => {
        ($name, include_str!(concat!("../../stored/format-1/ns-default/", $name)))
    };
}

const FORMAT_1: [(&str, &str); 4] =
    [stored!("marker"), stored!("worker-1"), stored!("worker-2"), stored!("worker-3")];

/// When those were written.
const T: u64 = 1_718_150_400_000;

on_every_store! {
    fn a_pool_of_format_1_still_opens(kind: Kind) {
        let server = Server::start(kind).unwrap();
        server.put("default", &FORMAT_1).unwrap();

        let entries = list(server.url(), "default");
        let shown: Vec<_> = entries.iter().map(|it| (it.worker, reserved_until_ms(it))).collect();
        assert_eq!(shown, [(1, T + 20), (2, T + 3000), (3, 3_903_090_455_551)]);

        let then = Snowflake::builder().clock(|| T + 1000).max_clock_skew_ms(0);
        let held = then.clone().workers("2-3").acquire_timeout_ms(1999);
        assert_refused(held, server.url(), Code::NoFreeWorker, &["2001 ms"]);
        let twitter = then.clone().layout("twitter".parse().unwrap());
        assert_refused(twitter, server.url(), Code::LayoutMismatch, &[]);

        let ids = open(then.workers("1-3"), server.url());
        assert_eq!(decode(ids.next_id().unwrap()).worker, 1);
        let record = server.get("default", "worker-1").unwrap();
        assert!(record.contains(&format!("\nspan_start_ms={}\n", T + 1000)), "{record}");
        assert_eq!(server.get("default", "marker").unwrap(), FORMAT_1[0].1);
    }

    fn a_new_pool_is_stored_in_format_1_under_its_escaped_name(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let builder = Snowflake::builder().namespace("Eu/é.a_b-1 '").workers("7").permanent(true);
        let _ids = open(builder, server.url());

        for (name, model) in [("marker", FORMAT_1[0].1), ("worker-7", FORMAT_1[3].1)] {
            let text = server.get("%45u%2F%C3%A9%2Ea_b-1%20%27", name).unwrap();
            assert_eq!(fixed_parts(&text), fixed_parts(model));
            assert_eq!(text, sealed(&text[..text.rfind("crc32=").unwrap()]));
        }
    }
}

/// Each line, without the values that differ from one pool to the next.
fn fixed_parts(document: &str) -> Vec<&str> {
    let is_fixed = |key| ["snowmint", "format", "layout", "reserved_until_ms"].contains(&key);
    let keys = document.lines().map(|line| (line.split('=').next().unwrap(), line));
    keys.map(|(key, line)| if is_fixed(key) { line } else { key }).collect()
}

//! The metric of the clock's skew.

use snowmint_store_tests::Proxy;

use super::node::{Node, eventually};
use crate::sql::support::postgres_with_fake_clock;
use crate::support::User;

const SKEW: &str = "clock_skew_seconds";

#[test]
fn the_skew_follows_the_stores_clock_even_while_renewals_are_refused() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let node = Node::start(&User::new(), &format!("--leaser {} --lease-ttl-ms 600", server.url()));
    let is_near = |seconds: f64| (node.metric(SKEW) - seconds).abs() < 1.0;
    assert!(is_near(0.0));
    server.set_clock("-7").unwrap();
    eventually("it is ahead", || is_near(7.0));

    server.set_clock("+1h").unwrap();
    eventually("it is refused", || {
        node.metric("ready") == 0.0 && node.log().contains("clock_skew")
    });
    assert!(is_near(-3600.0));
    server.set_clock("-2h").unwrap();
    eventually("it still follows", || is_near(7200.0));
    server.set_clock("+0").unwrap();
    eventually("it recovers", || is_near(0.0) && node.metric("ready") == 1.0);

    let proxy = Proxy::to(server.address()).unwrap();
    let url = server.url().hosts([proxy.address()]);
    let calm = Node::start(&User::new(), &format!("--leaser {url}"));
    (0..50).for_each(|_| _ = calm.metric(SKEW));
    // One connection leased, one made each renewal, and one may be making the next.
    let connections = proxy.connections() as f64;
    assert!(connections <= 2.0 + calm.metric("renewals_total"), "{connections}");
}

#[test]
fn the_skew_is_absent_where_no_clock_is_read_again() {
    let user = User::new();
    assert!(Node::start(&user, "").metric(SKEW).abs() < 1.0);
    for flags in ["--leaser fixed:7", "--permanent", "--max-clock-skew-ms 0"] {
        assert!(!Node::start(&user, flags).ask("GET /metrics", "").body.contains(SKEW), "{flags}");
    }
}

//! What only ZooKeeper has.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, PASSWORD, Server, USER};

use crate::support::*;

#[test]
fn the_path_is_the_root_node_and_its_parents_are_made() {
    on(Kind::ZooKeeper, |kind| {
        let server = Server::start(kind).unwrap();
        assert_works(server.url().path("/apps/orders/ids"));
        assert!(list(server.url(), "default").is_empty());
        assert_works(server.url().path("/apps/users"));
    });
}

/// ZooKeeper takes any password, and a node inherits no rights from its parent.
#[test]
fn nodes_that_were_made_with_a_password_are_closed_to_others() {
    on(Kind::ZooKeeper, |kind| {
        let server = Server::start(kind).unwrap();
        let url = server.url().user(USER).password(PASSWORD);
        assert_works(&url);
        for other in [url.password("another"), server.url()] {
            let builder = Snowflake::builder().max_clock_skew_ms(0);
            assert_refused(builder, other, Code::StoreDenied, &[]);
        }
    });
}

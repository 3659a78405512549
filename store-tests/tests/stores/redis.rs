//! What only Redis has.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, PASSWORD, Server, Setup};

use crate::support::*;

/// A durable one, but for `arguments`.
fn start(arguments: &str) -> Server {
    let arguments = arguments.split(' ').map(String::from).collect();
    Server::start_with(Kind::Redis, Setup { arguments, ..Setup::default() }).unwrap()
}

#[test]
fn a_default_redis_is_unsafe_unless_the_user_allows_it() {
    on(Kind::Redis, |kind| {
        let mut server =
            Server::start_with(kind, Setup { stock: true, ..Setup::default() }).unwrap();
        let mentions = ["appendonly", "allow_unsafe=true"];
        for url in [server.url(), server.url().with("allow_unsafe", false)] {
            assert_refused(Snowflake::builder(), url, Code::StoreUnsafe, &mentions);
        }
        assert_eq!(server.get("default", "marker").unwrap(), "");

        let allowed = server.url().with("allow_unsafe", true);
        assert_works(&allowed);
        // The warning is true.
        server.kill().unwrap();
        server.bring_back().unwrap();
        assert!(list(&allowed, "default").is_empty());
    });
}

#[test]
fn a_redis_that_may_evict_a_record_or_sync_it_late_is_unsafe() {
    on(Kind::Redis, |_| {
        for (arguments, mention) in [
            ("--maxmemory 64mb --maxmemory-policy allkeys-lru", "evict a"),
            ("--appendfsync everysec", "power cut"),
            ("--no-appendfsync-on-rewrite yes", "power cut"),
        ] {
            let server = start(arguments);
            assert_refused(Snowflake::builder(), server.url(), Code::StoreUnsafe, &[mention]);
        }
        // This evicts only keys with an expiry, and ours have none.
        assert_works(start("--maxmemory 64mb --maxmemory-policy volatile-lru").url());
    });
}

#[test]
fn a_managed_redis_without_config_works_and_is_still_checked() {
    on(Kind::Redis, |_| {
        assert_works(start("--rename-command CONFIG HIDDEN").url());
        let lossy = start("--rename-command CONFIG HIDDEN --appendonly no");
        assert_refused(Snowflake::builder(), lossy.url(), Code::StoreUnsafe, &["`appendonly`"]);
    });
}

#[test]
fn a_replica_is_passed_over_even_if_it_takes_writes() {
    on(Kind::Redis, |kind| {
        let primary = Server::start(kind).unwrap();
        let port = primary.address().port();
        let replica = start(&format!("--replicaof 127.0.0.1 {port} --replica-read-only no"));
        assert_refused(Snowflake::builder(), replica.url(), Code::StoreUnavailable, &["replica"]);
        assert_works(primary.url().hosts([replica.address(), primary.address()]));
        assert_eq!(list(primary.url(), "default").len(), 1);
    });
}

#[test]
fn a_password_needs_no_user_and_the_path_is_the_database() {
    on(Kind::Redis, |kind| {
        let server =
            Server::start_with(kind, Setup { password: true, ..Setup::default() }).unwrap();
        assert_works(server.url().user("").password(PASSWORD).path("/3"));
        assert!(list(server.url(), "default").is_empty());
        assert_eq!(list(server.url().path("/3"), "default").len(), 1);
    });
}

#[test]
fn nothing_is_granted_until_the_first_append_only_file_is_written() {
    on(Kind::Redis, |_| {
        // Writing a key takes it 30 s.
        let server = start("--appendonly no --rdb-key-save-delay 30000000");
        server.put("other", &[("notes", "ours")]).unwrap();
        server.configure("appendonly", "yes").unwrap();
        let outcome = impatient().open(server.url().to_string());
        // Before any check, because this ends the writer, which would outlive its server.
        server.configure("appendonly", "no").unwrap();
        assert_fails(outcome, Code::StoreUnavailable, &["first append-only file"]);

        server.configure("rdb-key-save-delay", "0").unwrap();
        server.configure("appendonly", "yes").unwrap();
        assert_works(server.url());
    });
}

//! What only Redis has.

use std::net::SocketAddr;

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{CannedServer, Kind, PASSWORD, Port, Server, Setup};

use crate::access::assert_denied;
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

/// Until Redis 7.2, a client cannot tell this from an ordinary rewrite.
#[test]
fn the_first_file_after_appendonly_was_off_for_a_while_is_refused_or_warned_of() {
    on(Kind::Redis, |kind| {
        let server = Server::start(kind).unwrap();
        assert_works(server.url());
        server.redis(&["BGREWRITEAOF"]).unwrap();
        until(|| server.redis(&["INFO"]).unwrap().contains("aof_rewrite_in_progress:0"));
        let can_tell = server.redis(&["COMMAND", "INFO", "WAITAOF"]).unwrap().contains("waitaof");
        server.configure("rdb-key-save-delay", "30000000").unwrap();

        // Each check waits until the writer has ended, which would outlive its server.
        server.redis(&["BGREWRITEAOF"]).unwrap();
        let in_ordinary_rewrite = Snowflake::open(server.url().to_string());
        server.configure("appendonly", "no").unwrap();
        in_ordinary_rewrite.unwrap();

        server.configure("appendonly", "yes").unwrap();
        let before = warnings(server.address(), "append-only");
        let outcome = Snowflake::open(server.url().to_string());
        server.configure("appendonly", "no").unwrap();
        if can_tell {
            assert_fails(outcome, Code::StoreUnavailable, &["first append-only file"]);
        } else {
            outcome.unwrap();
            assert_eq!(warnings(server.address(), "append-only"), before + 1);
        }
    });
}

/// How often the log has said that the server at `address` can repeat IDs, for that reason.
fn warnings(address: SocketAddr, reason: &str) -> usize {
    LOG.count(&["ERROR IDs can repeat", &format!("{address} "), reason])
}

#[test]
fn cluster_mode_works_as_before_with_one_warning() {
    on(Kind::Redis, |_| {
        let bus = Port::reserve().unwrap();
        let server = start(&format!("--cluster-enabled yes --cluster-port {}", bus.number()));
        server.redis(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]).unwrap();
        until(|| server.redis(&["CLUSTER", "INFO"]).unwrap().contains("cluster_state:ok"));
        let mut holder = Holder::open(Snowflake::builder(), server.url());
        holder.renew();
        holder.ids.close();
        assert_eq!(warnings(server.address(), "cluster mode"), 1);
    });
}

/// Debian has no KeyDB, so this replays the line by which its `INFO` differs.
#[test]
fn an_active_replica_of_keydb_gets_one_warning_even_with_allow_unsafe() {
    on(Kind::Redis, |_| {
        let info = "# Replication\r\nrole:active-replica\r\n";
        let answers = format!("${}\r\n{info}\r\n$-1\r\n*2\r\n:1\r\n:0\r\n*0\r\n", info.len());
        let keydb = CannedServer::start(answers.as_bytes(), b"").unwrap();
        let url = format!("redis://{}?allow_unsafe=true", keydb.address());
        let pool = Pool::open(&url, "default").unwrap();
        (0..3).for_each(|_| assert!(pool.list().unwrap().is_empty()));
        assert_eq!(warnings(keydb.address(), "active replica"), 1);
    });
}

#[test]
fn a_lone_word_before_the_host_is_a_password_or_else_a_user_who_has_none() {
    on(Kind::Redis, |_| {
        let server = start(&format!("--requirepass {SECRET} --user guest on nopass ~* +@all"));
        assert_works(server.url().user(SECRET));
        let refused = server.redis(&["--no-auth-warning", "-a", SECRET, "ACL", "LOG"]).unwrap();
        assert_eq!(refused, "");
        assert_works(server.url().user("guest"));
        assert_denied(server.url().user(&format!("not-{SECRET}")), &["password"]);
        assert_denied(server.url().user(SECRET).password(""), &["password"]);
    });
}

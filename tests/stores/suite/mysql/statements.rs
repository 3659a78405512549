//! A write means the same whatever the server's defaults and the table's collation.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use snowmint::store::Pool;
use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{CannedServer, Kind, Proxy, Server};

use super::{start_with, ticket};
use crate::support::*;

const TEXT_TABLE: &str = "CREATE DATABASE snowmint; CREATE TABLE snowmint.records_shop
    (namespace VARCHAR(250), name VARCHAR(250), value VARCHAR(1000), PRIMARY KEY (namespace, name))
    CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;";

on_mysql_and_mariadb! {
    fn unusual_defaults_of_the_server_change_nothing(kind: Kind) {
        let mut server = start_with(kind, &[
            "--autocommit=0",
            "--completion-type=CHAIN",
            "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
            "--character-set-server=gbk",
            "--default-time-zone=+09:00",
            "--transaction-isolation=READ-UNCOMMITTED",
            "--init-connect=SET NAMES gbk, sql_select_limit = 1, sql_safe_updates = 1; START TRANSACTION",
        ]);
        assert_works(server.url());
        let _held = ["1", "2"].map(|worker| open(Snowflake::builder().namespace("two").workers(worker), server.url()));
        assert_eq!([ticket(server.url()), ticket(server.url())], [1, 2]);
        server.kill().unwrap();
        server.bring_back().unwrap();
        assert_eq!((ticket(server.url()), list(server.url(), "two").len()), (3, 2));

        // Nor is a record cut short, although that `sql_mode` would allow it.
        server.sql("DELETE FROM snowmint.records_shop; ALTER TABLE snowmint.records_shop MODIFY value VARBINARY(20);").unwrap();
        assert_refused(impatient(), server.url(), Code::StoreUnavailable, &["too long"]);
    }

    fn records_are_compared_as_bytes_in_a_table_that_ignores_case_and_trailing_spaces(kind: Kind) {
        let server = Server::start(kind).unwrap();
        server.sql(TEXT_TABLE).unwrap();
        let proxy = Proxy::to(server.address()).unwrap();
        let pool = Pool::open(&server.url().hosts([proxy.address()]).to_string(), "default").unwrap();
        assert_works(server.url());
        // A damaged record is the one value that snowmint compares and did not write.
        for (read, meanwhile) in [("a", "A"), ("a", "a "), ("é''\\\\", "e''\\\\")] {
            server.put("default", &[("worker-7", read)]).unwrap();
            let before = proxy.writes();
            proxy.hold_writes();
            std::thread::scope(|scope| {
                let repair = scope.spawn(|| pool.release(7, true));
                until(|| proxy.writes() > before);
                server.put("default", &[("worker-7", meanwhile)]).unwrap();
                proxy.mend();
                assert!(repair.join().unwrap().unwrap().forced);
            });
            assert_eq!(proxy.writes(), before + 2, "{read:?} was taken for {meanwhile:?}");
        }
    }

    fn a_full_server_is_waited_for_and_no_connection_counts_as_aborted(kind: Kind) {
        let server = Server::start(kind).unwrap();
        server.sql("ALTER USER app WITH MAX_USER_CONNECTIONS 2;").unwrap();
        let (url, sum) = (&server.url().to_string(), &AtomicU64::new(0));
        assert_eq!(ticket(url), 1);
        let take = move || Blocks::builder().block_size(1).open(url, "t").unwrap().next_id().unwrap();
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(move || sum.fetch_add(take(), SeqCst)))));
        assert_eq!(sum.load(SeqCst), (2..=9).sum::<u64>());
        assert_eq!(server.sql("SHOW GLOBAL STATUS LIKE 'Aborted_clients';").unwrap(), "Aborted_clients\t0\n");
    }
}

#[test]
fn endless_replies_of_mysql_are_cut_short() {
    let packet =
        |sequence: u8, body: &[u8]| [&body.len().to_le_bytes()[..3], &[sequence], body].concat();
    let flags = b"\xff\xf7\x2d\x02\x00\xff\x00\x15\0\0\0\0\0\0\0\0\0\0";
    let greeting = [&b"\x0a9.0.0\0\x01\0\0\0abcdefgh\0"[..], flags, b"ijklmnopqrst\0other\0"];
    let ok = b"\0\0\0\x02\0\0\0";
    let signed_in = [packet(0, &greeting.concat()), packet(2, ok)].concat();
    let columns = [packet(1, b"\x01"), packet(2, b"column"), packet(3, b"\xfe\0\0\x02\0")].concat();
    // Empty columns take far more memory than bytes.
    let rows: Vec<_> = (4..=259).flat_map(|turn: u32| packet(turn as u8, &[0; 1000])).collect();
    for (answers, refrain) in [
        ([&signed_in[..], &columns].concat(), &rows[..]),
        ([&signed_in[..], b"\xff\xff\xff\x01"].concat(), b"x"),
        (b"\xff\xff\xff\0".to_vec(), b"x"),
    ] {
        let server = CannedServer::start(&answers, refrain).unwrap();
        let url = format!("mysql://app@{}/shop", server.address());
        assert_refused(Snowflake::builder(), url, Code::StoreUnavailable, &["too long"]);
    }
}

//! Servers and tables that can lose or fork a write.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Server};

use super::{assert_unsafe, start_with, ticket};
use crate::support::*;

on_mysql_and_mariadb! {
    fn a_server_that_does_not_flush_at_each_commit_is_refused(kind: Kind) {
        let server = start_with(kind, &["--log-bin=binlog", "--sync-binlog=1"]);
        let mut holder = Holder::open(Snowflake::builder(), server.url());
        let flush = "innodb_flush_log_at_trx_commit";
        for (setting, value) in [(flush, 0), (flush, 2), ("sync_binlog", 0), ("sync_binlog", 100)] {
            server.sql(&format!("SET GLOBAL {setting} = {value};")).unwrap();
            assert_unsafe(server.url(), &[&format!("{setting}=1")]);
            server.sql(&format!("SET GLOBAL {setting} = 1;")).unwrap();
        }

        server.sql(&format!("SET GLOBAL {flush} = 2;")).unwrap();
        holder.advance(SPAN_OVER_MS);
        assert_fails(holder.ids.next_id(), Code::LeaseExpired, &["store_unsafe"]);
        server.sql(&format!("SET GLOBAL {flush} = 1;")).unwrap();
        holder.recover();

        if kind == Kind::MySql {
            server.sql("ALTER INSTANCE DISABLE INNODB REDO_LOG;").unwrap();
            assert_unsafe(server.url(), &["redo log"]);
        }
    }

    fn a_table_that_is_not_innodb_or_has_no_primary_key_is_refused(kind: Kind) {
        let server = start_with(kind, &["--default-storage-engine=MyISAM"]);
        assert_eq!(ticket(server.url()), 1);
        let alter = |how| server.sql(&format!("ALTER TABLE snowmint.records_shop {how};")).unwrap();
        alter("ENGINE = MyISAM");
        assert_unsafe(server.url(), &["records_shop", "InnoDB"]);
        alter("ENGINE = InnoDB, DROP PRIMARY KEY");
        assert_unsafe(server.url(), &["records_shop", "primary key"]);
        alter("ADD PRIMARY KEY (namespace, name)");
        assert_eq!(ticket(server.url()), 2);
    }

    fn a_replica_is_never_used_until_it_has_been_promoted(kind: Kind) {
        let logging = ["--log-bin=binlog", "--sync-binlog=1"];
        let (mut primary, replica) = (start_with(kind, &logging), start_with(kind, &logging));
        follow(kind, &primary, &replica);
        assert_eq!(ticket(primary.url()), 1);
        let has_counter = || replica.get("default", "counter-t").is_ok_and(|it| !it.is_empty());
        until(has_counter);

        // A replica takes writes unless it is told not to.
        assert_unsafe(replica.url(), &["replica", "read_only"]);
        replica.sql("REVOKE REPLICATION CLIENT ON *.* FROM app;").unwrap();
        assert_unsafe(replica.url(), &["replica", "read_only"]);
        replica.sql("SET GLOBAL read_only = ON;").unwrap();
        assert_refused(impatient(), replica.url(), Code::StoreUnavailable, &["read-only"]);
        let both = primary.url().hosts([replica.address(), primary.address()]);
        assert_eq!(ticket(&both), 2);

        until(|| replica.get("default", "counter-t").unwrap().contains("taken=2\n"));
        primary.kill().unwrap();
        let privilege = if kind == Kind::MySql { "REPLICATION CLIENT" } else { "REPLICA MONITOR" };
        let stop = format!("STOP REPLICA; SET GLOBAL read_only = OFF; GRANT {privilege} ON *.* TO app;");
        replica.sql(&stop).unwrap();
        assert_unsafe(&both, &["RESET REPLICA ALL"]);
        replica.sql("RESET REPLICA ALL;").unwrap();
        assert_eq!(ticket(&both), 3);
    }
}

/// From now on, since both servers already have the same users.
fn follow(kind: Kind, primary: &Server, replica: &Server) {
    let grant = "CREATE USER copier; GRANT REPLICATION SLAVE ON *.* TO copier;";
    let (show, change, word, more) = match kind {
        Kind::MySql => (
            "BINARY LOG",
            "REPLICATION SOURCE",
            "SOURCE",
            ", SOURCE_AUTO_POSITION = 0, SOURCE_SSL = 0",
        ),
        _ => ("MASTER", "MASTER", "MASTER", ""),
    };
    let status = primary.sql(&format!("{grant} SHOW {show} STATUS;")).unwrap();
    let [file, position, ..] = status.split('\t').collect::<Vec<_>>()[..] else {
        panic!("{status}")
    };
    let port = primary.address().port();
    let statements = format!(
        "CHANGE {change} TO {word}_HOST = '127.0.0.1', {word}_PORT = {port}, {word}_USER = 'copier',
         {word}_LOG_FILE = '{file}', {word}_LOG_POS = {position}{more}; START REPLICA;"
    );
    replica.sql(&statements).unwrap();
}

#[test]
fn a_mysql_group_with_several_primaries_is_refused() {
    on(Kind::MySql, |kind| {
        let group = [
            "--plugin-load-add=group_replication.so",
            "--group-replication-start-on-boot=OFF",
            "--group-replication-group-name=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa",
        ];
        let server = start_with(kind, &group);
        assert_eq!(ticket(server.url()), 1);
        server.sql("SET GLOBAL group_replication_single_primary_mode = OFF;").unwrap();
        assert_unsafe(server.url(), &["several primaries"]);
    });
}

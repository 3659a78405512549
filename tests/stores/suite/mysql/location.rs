//! Where a pool lives: beside migration tools, and for users with different privileges.

use snowmint::store::{Export, Pool};
use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{Kind, Server, Url, alembic_upgrade, drizzle_push, manual_samples};

use super::{assert_unsafe, ticket};
use crate::support::*;

const OWN: &str = "snowmint.records_shop\n";
const FALLBACK: &str = "shop.snowmint_records\n";

fn tables(server: &Server) -> String {
    let query = "SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables
        WHERE table_schema IN ('shop', 'snowmint') AND table_name LIKE '%records%' ORDER BY 1;";
    server.sql(query).unwrap()
}

/// The usual user of an application, which may do anything in its own database and nothing beyond.
fn owner(server: &Server) -> Url {
    server.sql("CREATE USER owner; GRANT ALL ON shop.* TO owner;").unwrap();
    server.url().user("owner")
}

fn manual_sql(index: usize) -> String {
    manual_samples("mysql", "sql").unwrap().swap_remove(index)
}

/// A tool keeps the fallback table with the manual's `setting`. Without, it drops it, and we notice.
fn assert_guarded(setting: &str, migrate: fn(&Url, &str) -> anyhow::Result<String>) {
    let page = include_str!("../../../../docs/mysql.md");
    let setting = page.split('`').find(|code| code.starts_with(setting)).unwrap();
    on(Kind::MySql, |kind| {
        let server = Server::start(kind).unwrap();
        let url = &owner(&server);
        let mut holder = Holder::open(Snowflake::builder(), url);
        assert_eq!((ticket(url), &*tables(&server)), (1, FALLBACK));
        let migration = migrate(url, setting).unwrap();
        assert!(migration.contains("orders") && !migration.contains("records"), "{migration}");
        holder.renew();

        server.sql("DROP TABLE IF EXISTS alembic_version;").unwrap();
        migrate(url, "").unwrap();
        assert_eq!(tables(&server), "");
        assert_unsafe(url, &["has had a pool", "docs/mysql.md"]);
        assert_unsafe(server.url(), &["has had a pool"]);
        holder.advance(holder.ids.stats().lease_remaining_ms + 1);
        assert_fails(holder.ids.next_id(), Code::LeaseExpired, &[]);
        assert_eq!(tables(&server), "");

        // The recovery of the manual, by a user that can keep the new pool out of the tool's sight.
        server
            .sql("DROP PROCEDURE shop.snowmint_guard; GRANT ALL ON snowmint.* TO owner;")
            .unwrap();
        Pool::open(&url.to_string(), "default").unwrap().advance("t", 10, None, None).unwrap();
        server.sql("DROP TABLE IF EXISTS alembic_version, orders;").unwrap();
        let migration = migrate(url, "").unwrap();
        assert!(migration.contains("orders") && !migration.contains("records"), "{migration}");
        assert_eq!((ticket(url), &*tables(&server)), (11, OWN));
    });
}

#[test]
fn alembic_cannot_drop_a_mysql_pool_unnoticed() {
    assert_guarded("include_name", alembic_upgrade);
}

#[test]
fn drizzle_kit_cannot_drop_a_mysql_pool_unnoticed() {
    assert_guarded("tablesFilter", drizzle_push);
}

on_mysql_and_mariadb! {
    fn a_user_that_cannot_see_the_pool_never_makes_another(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let owner = &owner(&server);
        server.sql("CREATE USER builder; GRANT SELECT, INSERT, UPDATE, CREATE ON shop.* TO builder;").unwrap();
        assert_eq!(ticket(server.url()), 1);
        assert_unsafe(owner, &["snowmint.`records_shop`", "grant"]);
        let builder = server.url().user("builder");
        assert_refused(Snowflake::builder(), builder, Code::StoreDenied, &["docs/mysql.md"]);
        assert_eq!(tables(&server), OWN);

        // A reset takes the guard and leaves the pool, and the next write puts the guard back.
        server.sql("DROP DATABASE shop; CREATE DATABASE shop;").unwrap();
        assert_eq!(ticket(server.url()), 2);
        assert_unsafe(owner, &["has had a pool"]);
    }

    fn users_with_different_privileges_that_start_together_make_one_pool(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let urls = [server.url(), owner(&server)].map(|url| url.to_string());
        server.sql("GRANT SELECT, INSERT, UPDATE ON shop.* TO app;").unwrap();
        for _ in 0..4 {
            let take = |url| Blocks::builder().block_size(1).open(url, "t")?.next_id();
            let tickets: Vec<_> = std::thread::scope(|scope| {
                let takers = [0, 1, 0, 1].map(|user| &urls[user]).map(|url| scope.spawn(move || take(url)));
                takers.into_iter().filter_map(|taker| taker.join().unwrap().ok()).collect()
            });
            assert!(tickets.len() >= 2 && [OWN, FALLBACK].contains(&&*tables(&server)), "{tickets:?}");
            assert_distinct(tickets);
            server.sql("DROP DATABASE IF EXISTS snowmint; DROP DATABASE shop; CREATE DATABASE shop;").unwrap();
        }
    }

    fn a_pool_is_made_by_hand_for_a_user_that_may_create_nothing(kind: Kind) {
        let server = Server::start(kind).unwrap();
        server.sql(&format!("DROP USER app; CREATE USER app; {}", manual_sql(1))).unwrap();
        assert_works(server.url());

        server.sql("CREATE DATABASE bare; GRANT SELECT, INSERT, UPDATE ON bare.* TO app;
            CREATE TABLE bare.snowmint_records LIKE snowmint.records_shop;").unwrap();
        assert_eq!(ticket(server.url().path("/bare")), 1);
        assert!(LOG.line_with(&["WARN", "`bare`.snowmint_guard", "unnoticed"]).is_some());
    }

    fn a_pool_is_moved_under_a_holder_and_a_second_one_is_merged(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = &owner(&server);
        let mut holder = Holder::open(Snowflake::builder(), url);
        assert_eq!((ticket(url), &*tables(&server)), (1, FALLBACK));
        server.sql(&(manual_sql(0).replace("TO app", "TO owner") + &manual_sql(2))).unwrap();
        holder.renew();
        assert_eq!((ticket(url), &*tables(&server)), (2, OWN));
        assert_eq!(holder.ids.stats().renewal_failures, 0);

        server.sql("CREATE TABLE snowmint_records LIKE snowmint.records_shop;
            INSERT INTO snowmint_records SELECT * FROM snowmint.records_shop;
            DELETE FROM snowmint.records_shop WHERE name = 'counter-t';").unwrap();
        assert_unsafe(url, &["two pools"]);
        server.sql("CREATE DATABASE spare; GRANT ALL ON spare.* TO owner;
            RENAME TABLE snowmint_records TO spare.snowmint_records;").unwrap();
        let pool = |url: Url| Pool::open(&url.to_string(), "default").unwrap();
        let export = pool(url.clone().path("/spare")).export().unwrap().to_string();
        pool(url.clone()).import(&Export::parse(&export).unwrap()).unwrap();
        assert_eq!(ticket(url), 3);
    }

    fn each_database_has_its_own_pool_whatever_its_name(kind: Kind) {
        let server = Server::start(kind).unwrap();
        server.sql("GRANT CREATE ROUTINE, EXECUTE ON *.* TO app;").unwrap();
        let long = "x".repeat(63);
        let names = ["Shop", "snowmint", "a`b'c\\ é;", &format!("{long}a"), &format!("{long}b")];
        assert_eq!(ticket(server.url()), 1);
        for name in names {
            // The client would take a backslash for a command of its own.
            let create = format!("CREATE DATABASE IF NOT EXISTS `{}`", name.replace('`', "``"));
            let hex: String = create.bytes().map(|byte| format!("{byte:02x}")).collect();
            server.sql(&format!("SET @s = _utf8mb4 X'{hex}'; PREPARE s FROM @s; EXECUTE s;")).unwrap();
            let path: String = name.bytes().map(|byte| format!("%{byte:02x}")).collect();
            let url = server.url().path(&format!("/{path}"));
            assert_eq!([ticket(&url), ticket(&url)], [1, 2], "{name}");
        }
        let missing = server.url().path("/missing");
        assert_refused(Snowflake::builder(), missing, Code::StoreUnavailable, &["missing"]);
    }
}

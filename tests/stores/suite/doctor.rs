//! What `snowmint doctor` finds in each store. The command's own tests are in `tests/cli/doctor/`.

use std::fmt::Display;

use snowmint::binding::doctor::Check::{self, Clock, Durability, OtherPools, Pool, Store, Workers};
use snowmint::binding::doctor::Level::{self, Note, Unsafe, Warning};
use snowmint::binding::doctor::{Fact, Finding, examine};
use snowmint::{Builder, Code, Snowflake};
use snowmint_store_tests::{Kind, Port, Proxy, Server, Setup, USER, Url};

use crate::support::*;

const HOUR_MS: i64 = 3_600_000;

#[derive(Debug)]
struct Report(Vec<Finding>);

impl Report {
    #[track_caller]
    fn of(url: impl Display) -> Self {
        Self::with(Snowflake::builder(), url)
    }

    #[track_caller]
    fn with(options: Builder, url: impl Display) -> Self {
        let findings = examine(options, &url.to_string()).unwrap();
        assert_no_secret(&format!("{findings:?}"));
        for finding in &findings {
            assert_eq!(finding.remedy.is_none(), finding.level == Level::Ok, "{finding:?}");
        }
        Self(findings)
    }

    /// The finding that has `words` in its message or its remedy.
    #[track_caller]
    fn has(&self, level: Level, check: Check, words: &str) -> &Finding {
        let says = |it: &Finding| format!("{}; {:?}", it.message, it.remedy).contains(words);
        let found = self.0.iter().find(|it| (it.level, it.check) == (level, check) && says(it));
        found.unwrap_or_else(|| panic!("no {level:?} {check:?} with {words:?} in {self:#?}"))
    }

    /// Checks that there is neither a warning nor anything unsafe.
    #[track_caller]
    fn is_clean(&self) -> &Self {
        assert!(self.0.iter().all(|it| it.level < Warning), "{self:#?}");
        self
    }
}

fn fact<'a>(finding: &'a Finding, name: &str) -> &'a Fact {
    &finding.facts.iter().find(|(known, _)| *known == name).unwrap().1
}

/// Its clock stands still, so it writes nothing more.
fn hold(options: Builder, url: impl Display) -> Holder {
    Holder::open(options.permanent(true), url)
}

on_every_store_with_passwords! {
    fn a_pool_is_followed_from_before_its_first_id_to_an_outage(kind: Kind) {
        let setup = Setup { password: true, ..Setup::default() };
        let mut server = Server::start_with(kind, setup).unwrap();
        let url = server.url();
        let report = Report::of(&url);
        report.is_clean().has(Note, Pool, "does not exist yet");
        report.has(Level::Ok, Workers, "1024 free, 0 held");

        let _holder = hold(Snowflake::builder().workers("7"), &url);
        let report = Report::of(&url);
        report.is_clean().has(Level::Ok, Check::Layout, "the pool has this layout");
        assert!(!format!("{report:?}").contains("does not exist yet"));
        assert_eq!(fact(report.has(Level::Ok, Workers, "1023 free"), "permanent"), &Fact::Number(1));
        let full = Report::with(Snowflake::builder().workers("7"), &url);
        assert_eq!(full.has(Unsafe, Workers, "0 free").code, Some(Code::NoFreeWorker));
        let other = Report::with(Snowflake::builder().layout("twitter".parse().unwrap()), &url);
        assert_eq!(other.has(Unsafe, Check::Layout, "use that layout").code, Some(Code::LayoutMismatch));

        let denied = Report::of(url.clone().password("not-the-s3cr3t"));
        assert_eq!(denied.has(Unsafe, Store, "cannot use").code, Some(Code::StoreDenied));
        server.kill().unwrap();
        let down = Report::of(&url);
        assert_eq!(down.has(Unsafe, Store, "refused").code, Some(Code::StoreUnavailable));
        down.has(Note, Workers, "were not checked");
        down.has(Level::Ok, Check::Layout, "years left");
    }
}

on_every_network_store! {
    fn it_finds_other_namespaces_and_wrong_clocks_without_a_write(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = server.url();
        let writes = || match kind {
            // It counts nothing before the first write.
            Kind::Redis => server.writes().unwrap_or(0),
            // It counts sessions too. Its one likely write is looked for below.
            Kind::ZooKeeper => 0,
            // A cluster writes all the time by itself.
            Kind::Kubernetes => {
                let versions = "--output=jsonpath={.items[*].metadata.resourceVersion}";
                let versions = server.kubectl(&["get", "configmaps", versions], "").unwrap();
                versions.split_whitespace().map(|it| it.parse::<u64>().unwrap()).sum()
            }
            _ => server.writes().unwrap(),
        };
        let examined = |namespace: &str| {
            let before = writes();
            let report = Report::with(Snowflake::builder().namespace(namespace), &url);
            assert_eq!(writes(), before);
            report
        };
        examined("a").is_clean().has(Level::Ok, OtherPools, "no other namespace");
        if kind == Kind::ZooKeeper {
            // A stamp on the node `clock` would show that this clock is slow.
            let slow = Snowflake::builder().clock(|| now_ms().saturating_add_signed(-HOUR_MS));
            Report::with(slow, &url).has(Note, Clock, "only to a writer");
        }

        let names = ["a", "Zoë; \"x\"", "a-b", "a0"];
        let _holders = names.map(|name| hold(Snowflake::builder().namespace(name), &url));
        let others = Fact::Texts(names[1..].iter().map(|name| name.to_string()).collect());
        assert_eq!(fact(examined("a").is_clean().has(Note, OtherPools, "a0"), "namespaces"), &others);
        examined("b").has(Warning, OtherPools, "no namespace \"b\" yet");
        assert_clocks_are_judged_by_the_limit(kind, &url);
    }
}

/// The store must have granted a lease.
fn assert_clocks_are_judged_by_the_limit(kind: Kind, url: &Url) {
    for (off_ms, words) in [(HOUR_MS, "ahead of"), (-HOUR_MS, "behind")] {
        let off = Snowflake::builder()
            .namespace("a")
            .clock(move || now_ms().saturating_add_signed(off_ms));
        let limit = |ms: i64| Report::with(off.clone().max_clock_skew_ms(ms as u64), url);
        assert_refused(off.clone(), url, Code::ClockSkew, &[]);
        let report = Report::with(off.clone(), url);
        // ZooKeeper shows only a time that has passed.
        if kind == Kind::ZooKeeper && off_ms > 0 {
            report.is_clean().has(Note, Clock, "only to a writer");
            continue;
        }
        let finding = report.has(Unsafe, Clock, words);
        let Fact::Number(skew_ms) = fact(finding, "skew_ms") else { panic!("{finding:?}") };
        assert!(skew_ms.abs_diff(off_ms.into()) < 600_000, "{finding:?}");
        limit(HOUR_MS * 3 / 2).has(Warning, Clock, "synchronise");
        limit(HOUR_MS * 3).is_clean();
        limit(0).has(Warning, Clock, "turns the check off");
    }
}

on_mysql_and_mariadb! {
    fn each_risk_of_a_mysql_is_found_and_goes_with_its_remedy(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = server.url();
        let run = |sql: &str| drop(server.sql(&sql.replace("WHO", USER)).unwrap());
        let is_sound = || _ = Report::of(&url).is_clean().has(Level::Ok, Durability, "flushed");

        is_sound();
        run("REVOKE CREATE ON snowmint.* FROM WHO;");
        Report::of(&url).has(Unsafe, Store, "may not create");
        assert_refused(Snowflake::builder(), &url, Code::StoreDenied, &[]);
        run("GRANT SELECT, INSERT, UPDATE, CREATE ON shop.* TO WHO;");
        Report::of(&url).has(Warning, Durability, "would be in `shop`");
        assert_eq!(server.sql("SHOW TABLES; SHOW DATABASES LIKE 'snowmint';").unwrap(), "");
        assert_works(&url);
        Report::of(&url).has(Warning, Durability, "is in `shop`");
        run("CREATE DATABASE snowmint; RENAME TABLE snowmint_records TO snowmint.records_shop;");
        is_sound();

        for (risk, level, check, words, remedy) in [
            (
                "SET GLOBAL innodb_flush_log_at_trx_commit = 2;",
                Unsafe, Durability, "does not flush",
                "SET GLOBAL innodb_flush_log_at_trx_commit = 1;",
            ),
            (
                "REVOKE UPDATE ON snowmint.* FROM WHO;",
                Unsafe, Store, "not write",
                "GRANT UPDATE ON snowmint.* TO WHO;",
            ),
            (
                "DROP PROCEDURE snowmint_guard;",
                Warning, Durability, "no guard",
                "CREATE PROCEDURE snowmint_guard() SQL SECURITY INVOKER BEGIN END;",
            ),
        ] {
            run(risk);
            Report::of(&url).has(level, check, words);
            run(remedy);
            is_sound();
        }
        // Only MySQL keeps a binary log unless it is told to.
        let is_noted = format!("{:?}", Report::of(&url)).contains("waits for no replica");
        assert_eq!(is_noted, kind == Kind::MySql);
    }
}

#[test]
fn hosts_that_are_not_one_store_are_unsafe_and_one_that_is_down_is_named() {
    on(Kind::Redis, |kind| {
        let [a, b] = [(); 2].map(|()| Server::start(kind).unwrap());
        let (alias, down) = (Proxy::to(a.address()).unwrap(), Port::reserve().unwrap());
        let with = |other| Report::of(a.url().hosts([a.address(), other]));
        with(b.address()).is_clean().has(Note, Store, "after the first ID");
        assert_works(a.url());
        with(b.address()).has(Unsafe, Store, "different pools");
        assert_works(b.url());
        with(b.address()).has(Unsafe, Store, "different pools");
        with(alias.address()).is_clean().has(Level::Ok, Store, "2 hosts have the same pool");
        with(down.address()).has(Warning, Store, &format!("{} refused", down.address()));
    });
}

#[test]
fn a_kubernetes_role_that_cannot_renew_is_unsafe() {
    on(Kind::Kubernetes, |kind| {
        let server = Server::start(kind).unwrap();
        Report::of(server.url()).is_clean().has(Note, Durability, "deleted with their namespace");
        let patch = r#"--patch=[{"op":"remove","path":"/rules/0/verbs/3"}]"#;
        server.kubectl(&["patch", "role", "snowmint", "--type=json", patch], "").unwrap();
        until(|| Report::of(server.url()).0.iter().any(|it| it.level == Unsafe));
        Report::of(server.url()).has(Unsafe, Store, "may not update");
    });
}

#[test]
fn a_lossy_redis_is_unsafe_even_if_the_url_allows_it() {
    on(Kind::Redis, |kind| {
        let server = Server::start(kind).unwrap();
        let waived = server.url().with("allow_unsafe", true);
        Report::of(server.url()).is_clean().has(Level::Ok, Durability, "synced");
        Report::of(&waived).has(Warning, Durability, "remove that option");

        server.configure("appendfsync", "everysec").unwrap();
        let refused = Report::of(server.url());
        assert_eq!(
            refused.has(Unsafe, Durability, "appendfsync always").code,
            Some(Code::StoreUnsafe)
        );
        Report::of(&waived).has(Unsafe, Durability, "power cut");
    });
}

#[test]
fn what_redis_hides_is_noted_and_its_replicas_and_other_databases_are_found() {
    on(Kind::Redis, |kind| {
        let server = Server::start(kind).unwrap();
        assert_works(server.url().path("/3"));
        Report::of(server.url()).has(Warning, OtherPools, "database 3");
        let third = Report::of(server.url().path("/3"));
        third.is_clean().has(Level::Ok, OtherPools, "no other");

        server.redis(&["ACL", "SETUSER", "default", "-config", "-scan"]).unwrap();
        let hidden = Report::of(server.url().path("/3"));
        hidden.is_clean().has(Note, Durability, "`appendfsync`");
        hidden.has(Note, OtherPools, "did not list");

        let arguments = ["--replicaof", "127.0.0.1", &server.address().port().to_string()];
        let setup = Setup { arguments: arguments.map(String::from).into(), ..Setup::default() };
        let _replica = Server::start_with(kind, setup).unwrap();
        until(|| server.redis(&["INFO", "replication"]).unwrap().contains("connected_slaves:1"));
        Report::of(server.url().path("/3")).has(Warning, Durability, "has a replica");
    });
}

#[test]
fn each_risk_of_a_postgres_is_found_and_goes_with_its_remedy() {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        let url = server.url();
        let run = |sql: &str| drop(server.sql(&sql.replace("ROLE", USER)).unwrap());
        let set = |name: &str, value: &str| {
            run(&format!("ALTER SYSTEM SET {name} = '{value}'; SELECT pg_reload_conf();"));
            until(|| server.sql(&format!("SHOW {name};")).unwrap().trim() == value);
        };
        let is_sound =
            || _ = Report::of(&url).is_clean().has(Level::Ok, Durability, "`fsync` is on");

        run(
            "REVOKE CREATE ON DATABASE postgres FROM ROLE; REVOKE CREATE ON SCHEMA public FROM ROLE, PUBLIC;",
        );
        Report::of(&url).has(Unsafe, Store, "may not create");
        assert_refused(Snowflake::builder(), &url, Code::StoreDenied, &[]);
        run("GRANT CREATE ON DATABASE postgres TO ROLE; GRANT CREATE ON SCHEMA public TO ROLE;");
        is_sound();
        let elsewhere = url.clone().with("schema", "shop");
        Report::of(&elsewhere).has(Unsafe, Store, "does not exist");
        assert_works(&url);

        for (risk, level, check, words, remedy) in [
            (
                "ALTER TABLE snowmint.records SET UNLOGGED;",
                Unsafe,
                Durability,
                "SET LOGGED",
                "ALTER TABLE snowmint.records SET LOGGED;",
            ),
            (
                "REVOKE UPDATE ON snowmint.records, snowmint_records FROM ROLE;",
                Unsafe,
                Store,
                "not write",
                "GRANT UPDATE ON snowmint.records, snowmint_records TO ROLE;",
            ),
        ] {
            run(risk);
            Report::of(&url).has(level, check, words);
            run(remedy);
            is_sound();
        }

        set("fsync", "off");
        let report = Report::of(&url);
        report.has(Unsafe, Durability, "fsync=off");
        assert!(!format!("{report:?}").contains("`fsync` is on"), "{report:#?}");
        set("fsync", "on");

        run("DROP VIEW snowmint_records;");
        Report::of(&url).has(Warning, Durability, "lacks the view");
        assert_eq!(server.sql("SELECT to_regclass('snowmint_records');").unwrap().trim(), "");
        assert_works(&url);
        is_sound();

        run("CREATE SCHEMA shop AUTHORIZATION ROLE;");
        Report::of(&elsewhere).has(Warning, OtherPools, "the same `schema`");

        let _standby = server.standby().unwrap();
        until(|| server.sql("SELECT count(*) FROM pg_stat_replication;").unwrap().trim() != "0");
        Report::of(&url).has(Warning, Durability, "synchronous_standby_names");
        set("synchronous_standby_names", "*");
        is_sound();
    });
}

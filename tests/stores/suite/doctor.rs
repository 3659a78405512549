//! What `snowmint doctor` finds in each store. The command's own tests are in `tests/cli/doctor/`.

use std::fmt::Display;
use std::process::Command;

use snowmint::binding::doctor::Check::{self, Clock, Durability, OtherPools, Pool, Store, Workers};
use snowmint::binding::doctor::Level::{self, Note, Unsafe, Warning};
use snowmint::binding::doctor::{Fact, Finding, examine};
use snowmint::{Builder, Code, Snowflake};
use snowmint_store_tests::{Kind, Port, Program, Proxy, Server, Setup, USER, are_installed};

use crate::alone::alone_in;
use crate::support::*;

const HOUR_MS: u64 = 3_600_000;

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

on_every_network_store! {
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

        let denied = Report::of(match kind {
            Kind::Kubernetes => url.clone().without("token_file"),
            _ => url.clone().password("not-the-s3cr3t"),
        });
        assert_eq!(denied.has(Unsafe, Store, "cannot use").code, Some(Code::StoreDenied));
        server.kill().unwrap();
        let down = Report::of(&url);
        assert_eq!(down.has(Unsafe, Store, "refused").code, Some(Code::StoreUnavailable));
        down.has(Level::Ok, Check::Layout, "years left");
    }

    fn it_writes_nothing_and_finds_the_other_namespaces(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let proxy = Proxy::to(server.address()).unwrap();
        let proxied = server.url().hosts([proxy.address()]);
        let writes = || match kind {
            // It counts nothing before the first write.
            Kind::Redis => server.writes().unwrap_or(0),
            // A session's start and its end are logged.
            Kind::ZooKeeper => server.writes().unwrap().wrapping_sub(2 * proxy.connections()),
            _ => server.writes().unwrap(),
        };
        let examined = |namespace: &str| {
            let mut report = None;
            until(|| {
                let before = writes();
                report = Some(Report::with(Snowflake::builder().namespace(namespace), &proxied));
                // ZooKeeper may log a session's end late. A write would show in each round.
                until(|| proxy.open_connections() == 0);
                let is_unchanged = writes() == before;
                assert!(is_unchanged || kind == Kind::ZooKeeper);
                is_unchanged
            });
            report.unwrap()
        };
        examined("a").is_clean().has(Level::Ok, OtherPools, "no other namespace");

        let names = ["a", "Zoë; \"x\"", "a-b", "a0"];
        let _holders = names.map(|name| hold(Snowflake::builder().namespace(name), &proxied));
        let others = Fact::Texts(names[1..].iter().map(|name| name.to_string()).collect());
        assert_eq!(fact(examined("a").is_clean().has(Note, OtherPools, "a0"), "namespaces"), &others);
        examined("b").has(Warning, OtherPools, "no namespace \"b\" yet");
    }

    fn a_clock_that_is_an_hour_off_is_judged_by_the_limit(kind: Kind) {
        if !are_installed(&[Program::FAKETIME]) {
            return;
        }
        // ZooKeeper shows only a time that has passed. A slow clock would refuse a new certificate.
        let (offset, sign) = if kind == Kind::ZooKeeper { ("-1h", -1) } else { ("+1h", 1) };
        let mut faketime = Command::new("faketime");
        faketime.args(["-m", "--exclude-monotonic", "-f", offset]).arg(std::env::current_exe().unwrap());
        alone_in(faketime, || {
            let server = Server::start(kind).unwrap();
            let limit = |ms| Snowflake::builder().max_clock_skew_ms(ms);
            if kind == Kind::ZooKeeper {
                Report::of(server.url()).is_clean().has(Note, Clock, "only to a writer");
            }
            assert_refused(Snowflake::builder(), server.url(), Code::ClockSkew, &[]);

            let report = Report::of(server.url());
            let finding = report.has(Unsafe, Clock, if sign > 0 { "ahead of" } else { "behind" });
            let Fact::Number(skew_ms) = fact(finding, "skew_ms") else { panic!("{finding:?}") };
            assert!((sign * skew_ms).abs_diff(HOUR_MS.into()) < 60_000, "{finding:?}");
            Report::with(limit(HOUR_MS * 3 / 2), server.url()).has(Warning, Clock, "synchronise");
            Report::with(limit(HOUR_MS * 3), server.url()).is_clean();
            Report::with(limit(0), server.url()).has(Warning, Clock, "turns the check off");
        });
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

//! `snowmint sql print`, `install` and `uninstall`.

use std::process::Child;

use snowmint::Timestamp;
use snowmint_store_tests::{Proxy, Url};

use super::support::*;
use crate::support::{Ran, User, run, spawn};

const OBJECTS: &str = "SELECT (SELECT count(*) FROM pg_proc WHERE oid >= 16384), \
    (SELECT count(*) FROM pg_class WHERE oid >= 16384), \
    (SELECT count(*) FROM pg_namespace WHERE oid >= 16384);";

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

/// Kills `snowmint sql ARGS` at its first `event`, such as an `INSERT`, on the table of leases.
fn kill_at(database: &Url, args: &str, event: &str) {
    let mut gate = Session::on(database);
    gate.run(&format!(
        "CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
             AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
         CREATE TRIGGER gate BEFORE {event} ON snowmint.snowmint_lease EXECUTE FUNCTION gate();
         SELECT pg_advisory_lock(1);"
    ));
    let mut child = spawn(&mut command(database, args));
    gate.await_a_waiter();
    child.kill().unwrap();
    child.wait().unwrap();
    gate.run("SELECT pg_advisory_unlock(1); DROP FUNCTION gate CASCADE;");
}

#[test]
fn the_printed_script_holds_no_worker_and_keeps_the_one_that_install_gives() {
    let Some(server) = postgres() else { return };
    let (user, mut session) = (User::new(), Session::on(&server.url()));
    let script = user.run("sql print").ok().to_owned();
    assert_eq!(
        session.run(&format!("BEGIN; {script} SHOW search_path; COMMIT;")),
        "\"$user\", public"
    );
    session.cannot_mint();

    let worker = install(&server.url(), "");
    let before = session.mint(10);
    session.run(&script);
    assert!(sql(&server.url(), "install").ok().contains("already mints"));
    assert_increasing(&[before, session.mint(10)].concat());
    assert_eq!(permanent_workers(&server.url()), [worker]);

    session.fails(user.run("sql print --layout discord").ok(), "snowmint: layout_mismatch: ");
    sql(&server.url(), "install --layout discord --namespace other")
        .fails("layout_mismatch", &["epoch=1704067200000"]);
    assert_eq!(session.run("SELECT snowmint.time_of(0);"), "2024-01-01 00:00:00+00");
}

#[test]
fn uninstall_removes_only_its_own_objects_and_only_when_nothing_needs_them() {
    let Some(server) = postgres() else { return };
    let (url, mut session) = (server.url(), Session::on(&server.url()));
    assert!(sql(&url, "uninstall").ok().contains("nothing to remove"));
    User::new().run(&format!("new --leaser {url}")).ok();
    session.run("CREATE SCHEMA mine;");
    let before = session.run(OBJECTS);

    for schema in ["snowmint", "mine", "made"] {
        let worker = install(&url, &format!("--schema {schema}"));
        session.run(&format!("CREATE TABLE orders (id bigint DEFAULT {schema}.next_id());"));
        let uninstall = format!("uninstall --schema {schema}");
        sql(&url, &uninstall).fails("invalid_argument", &["column id of table public.orders"]);
        session.run("INSERT INTO orders DEFAULT VALUES; DROP TABLE orders;");
        assert!(sql(&url, &uninstall).ok().contains(&format!("worker {worker} is free after")));
        assert_eq!(session.run(OBJECTS), before, "{schema}");
    }
    assert!(!leases(&url).is_empty() && permanent_workers(&url).is_empty());
}

#[test]
fn uninstall_waits_for_an_open_transaction_and_covers_its_last_id() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let url = server.url();
    let worker = install(&url, "");
    let [mut long, mut other] = [(); 2].map(|()| Session::on(&url));
    long.run("BEGIN;");
    long.mint(1);
    sql(&url, "uninstall").fails("store_unavailable", &["open transactions"]);
    assert_eq!((other.worker(), permanent_workers(&url)), (worker, vec![worker]));

    let uninstall = spawn(&mut command(&url, "uninstall"));
    other.await_a_waiter();
    // A tick that the installer's own clock does not cover.
    long.run("SELECT setval('snowmint.snowmint_counter', currval('snowmint.snowmint_counter') + 4096e6::bigint);");
    let last = long.mint(1)[0];
    long.run("ROLLBACK;");
    finish(uninstall).ok();
    assert_eq!(leases(&url)[0].reserved_until.unwrap().as_ms(), fields(last).timestamp_ms);
}

#[test]
fn sessions_that_mint_through_a_change_of_worker_stay_inside_each_span() {
    let Some(server) = postgres() else { return };
    let url = server.url();
    install(&url, "--workers 0");
    let mut stale = Session::on(&url);
    stale.mint(1);
    stale.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;");
    let loads = [(); 2].map(|()| {
        let mut session = Session::on(&url);
        let mint = move || session.0.run(&minting(50)).map(|ids| numbers(&ids)).unwrap_or_default();
        snowmint_store_tests::Load::start(std::time::Duration::from_millis(5), mint)
    });
    for worker in 1..=3 {
        loads.iter().for_each(|load| load.take_more(100));
        install(&url, &format!("--workers {worker}"));
    }
    loads.iter().for_each(|load| load.take_more(100));

    let entries = leases(&url);
    let ids: Vec<_> = loads.iter().flat_map(|load| load.taken()).map(fields).collect();
    for entry in &entries {
        let last_ms =
            ids.iter().filter(|id| id.worker == entry.worker).map(|id| id.timestamp_ms).max();
        assert!(last_ms.unwrap() <= entry.reserved_until.unwrap().as_ms(), "{entry:?}");
    }
    snowmint_store_tests::Load::assert_no_repeat(loads);
    assert_eq!(permanent_workers(&url), [3]);
    // Its snapshot still shows the first worker.
    stale.cannot_mint();
    stale.run("ROLLBACK;");
    assert_eq!(stale.worker(), 3);
}

#[test]
fn installs_at_once_lease_one_worker() {
    let Some(server) = postgres() else { return };
    let url = server.url();
    server.sql("ALTER ROLE app SET default_transaction_isolation = serializable;").unwrap();
    let mut expected = Vec::new();
    for args in ["install --workers 10-1000", "install --schema shard --workers 5"] {
        let children = [(); 4].map(|()| spawn(&mut command(&url, args)));
        let workers = children.map(|child| installed(&finish(child), ""));
        assert_eq!(workers, [workers[0]; 4]);
        expected.insert(0, workers[0]);
    }
    assert_eq!(permanent_workers(&url), expected);
}

#[test]
fn a_killed_install_or_uninstall_leaves_no_worker_that_the_next_run_cannot_release() {
    let Some(server) = postgres() else { return };
    let (url, mut session) = (server.url(), Session::on(&server.url()));
    session.run(User::new().run("sql print").ok());

    kill_at(&url, "install --workers 1", "INSERT");
    assert!(leases(&url).len() == 1 && permanent_workers(&url).is_empty());

    kill_at(&url, "install --workers 2", "UPDATE");
    assert_eq!(permanent_workers(&url), [2]);
    session.cannot_mint();
    install(&url, "--workers 3");
    assert_eq!((session.worker(), permanent_workers(&url)), (3, vec![3]));

    kill_at(&url, "uninstall", "UPDATE");
    assert_eq!((session.worker(), permanent_workers(&url)), (3, vec![3]));
    kill_at(&url, "uninstall", "DELETE");
    session.cannot_mint();
    sql(&url, "uninstall").ok();
    assert_eq!(permanent_workers(&url), [0; 0]);
}

#[test]
fn a_failed_install_leaves_no_object_and_no_worker() {
    let Some(server) = postgres() else { return };
    let (url, user, mut session) = (server.url(), User::new(), Session::on(&server.url()));
    let pool = format!("file://{}", user.state.path().display());
    server.sql("CREATE ROLE web LOGIN;").unwrap();
    session.run("CREATE FUNCTION public.uuid7() RETURNS int RETURN 7;");
    user.run(&format!("new --layout discord --namespace chat --leaser {pool}")).ok();
    let down = Proxy::to(server.address()).unwrap();
    down.shut();
    let before = session.run(OBJECTS);

    let on_pool = |args| format!("install --leaser {pool} {args}");
    sql(&url.clone().user("web"), &on_pool("")).fails("store_denied", &["permission denied"]);
    sql(&url, &on_pool("--schema public")).fails("invalid_argument", &["uuid7()", "rename it"]);
    sql(&url, &on_pool("--namespace chat")).fails("layout_mismatch", &["chat"]);
    sql(&url, &on_pool("--workers 1024")).fails("invalid_argument", &["0 to 1023"]);
    sql(&url, "install --leaser fixed:7").fails("invalid_argument", &["name a store"]);
    let unreachable = url.clone().hosts([down.address()]);
    sql(&url, &format!("install --leaser {unreachable}")).fails("store_unavailable", &[]);
    sql(&unreachable, &on_pool("")).fails("store_unavailable", &[]);
    user.run(&format!("sql install --database {pool}")).fails("invalid_argument", &["postgres://"]);

    assert_eq!(session.run(OBJECTS), before);
    let entries = leases(&pool);
    assert!(
        !entries.is_empty() && entries.iter().all(|entry| entry.holder.is_none()),
        "{entries:?}"
    );
}

#[test]
fn another_pool_is_refused_and_a_lease_that_the_pool_lost_is_replaced() {
    let Some(server) = postgres() else { return };
    let (url, user, mut session) = (server.url(), User::new(), Session::on(&server.url()));
    let pool = format!("file://{}", user.state.path().display());
    install(&url, &format!("--leaser {pool} --workers 1"));
    for args in ["install", "uninstall", &format!("install --leaser {pool} --namespace other")] {
        sql(&url, args).fails("invalid_argument", &["worker 1 is leased from", &pool]);
    }
    assert_eq!(session.worker(), 1);

    let release = format!("leases release 1 --force --after 2024-01-01 --leaser {pool}");
    assert_eq!(user.run(&release).status, Some(0));
    let ran = sql(&url, &format!("install --leaser {pool} --workers 1-2"));
    assert_eq!((installed(&ran, "no longer had this schema's lease"), session.worker()), (2, 2));
}

#[test]
fn a_forced_release_needs_the_time_of_the_last_id_and_covers_its_tick() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let (url, user) = (server.url(), User::new());
    let pool = format!("--leaser file://{}", user.state.path().display());
    install(&url, &format!("{pool} --layout sonyflake --workers 7"));
    server.set_clock("2040-01-01 00:00:00").unwrap();
    let mut session = Session::on(&url);
    let last = session.run("SELECT snowmint.time_of(snowmint.next_id());");
    session.run("DROP SCHEMA snowmint CASCADE;");

    let release = format!("leases release 7 --force {pool}");
    user.run(&release).fails("invalid_argument", &["sql uninstall", "--after"]);
    let released = run(user.command(&release).args(["--after", &last]));
    let tick_end = last.parse::<Timestamp>().unwrap().as_ms() + 9;
    let free_after: Timestamp = released.stdout.split_whitespace().last().unwrap().parse().unwrap();
    assert_eq!(free_after.as_ms(), tick_end);
    user.run(&format!("new {pool} --layout sonyflake --workers 7")).fails("no_free_worker", &[]);
}

#[test]
fn a_pool_that_kept_only_the_first_short_lease_does_not_count_as_holding_it() {
    let Some(server) = postgres() else { return };
    let (url, user, mut session) = (server.url(), User::new(), Session::on(&server.url()));
    let pool = format!("--leaser file://{}", user.state.path().display());
    install(&url, &format!("{pool} --workers 1"));
    // The row now expects a renewal that the pool never saw, and its token names the pool's holder.
    session.run(
        "UPDATE snowmint.snowmint_lease SET next_holder = repeat('0', 32),
             token = overlay(token PLACING next_holder FROM 1);",
    );
    let ran = sql(&url, &format!("install {pool} --workers 1-2"));
    assert_eq!(installed(&ran, "no longer had this schema's lease"), 2);
}

#[test]
fn a_function_of_a_lesser_role_is_never_called() {
    let Some(server) = postgres() else { return };
    let (url, user) = (server.url(), User::new());
    server
        .sql(
            "CREATE ROLE web; CREATE SCHEMA snowmint AUTHORIZATION app;
              CREATE FUNCTION snowmint.snowmint_layout() RETURNS text
                  LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
              ALTER FUNCTION snowmint.snowmint_layout OWNER TO web;",
        )
        .unwrap();
    for args in ["install", "uninstall"] {
        sql(&url, args).fails("store_denied", &["the role web", "connect as"]);
    }
    Session::on(&url).fails(user.run("sql print").ok(), "snowmint: store_denied: ");
}

#[test]
fn a_schemas_name_stays_text() {
    let Some(server) = postgres() else { return };
    server.sql("ALTER ROLE app SET standard_conforming_strings = off;").unwrap();
    let (user, mut session) = (User::new(), Session::on(&server.url()));
    let longest = "é".repeat(31) + "x";
    for name in [
        "Mixed Case.with(a, dot)",
        "\"; DROP SCHEMA public; --",
        "it's \\ $body$ $script$ %s :name",
        "{{schema}}\n{{end}}\n\\q",
        "$user",
        "select",
        &longest,
    ] {
        let with_name = |args| run(command(&server.url(), args).args(["--schema", name]));
        session.run(run(user.command("sql print --schema").arg(name)).ok());
        let worker = installed(&with_name("install"), "");
        let schema = format!("\"{}\"", name.replace('"', "\"\""));
        let minted = session.run(&format!("SELECT {schema}.worker_of({schema}.next_id());"));
        assert_eq!(minted, worker.to_string(), "{name}");
        with_name("uninstall").ok();
    }
    let schemas = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|inf)' ORDER BY 1;";
    assert_eq!(session.run(schemas), "public\nsnowmint");

    for name in ["", "pg_temp", &(longest + "x")] {
        run(user.command("sql print --schema").arg(name)).fails("invalid_argument", &["63 bytes"]);
    }
}

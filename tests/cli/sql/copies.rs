//! Copies of a database that mints.

use snowmint_store_tests::{Program, Server, Url};

use super::support::*;
use crate::support::{User, run};

const COPY_WARNING: &str = "is a copy of one that leased worker";

fn dump(database: &Url, options: &[&str]) -> String {
    let mut dump = Program::PG_DUMP.command().unwrap();
    run(dump.args(options).arg(database.to_string())).ok().to_owned()
}

fn create_database(server: &Server, name: &str, template: &str) -> Url {
    server.sql(&format!("CREATE DATABASE {name} OWNER app TEMPLATE {template};")).unwrap();
    server.url().path(&format!("/{name}"))
}

/// A pool outside the server, which the copies share.
fn outside_pool(user: &User) -> String {
    format!("file://{}", user.state.path().display())
}

#[test]
fn a_restored_dump_and_a_templates_copy_refuse_until_they_have_their_own_workers() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let (user, original) = (User::new(), create_database(&server, "shop", "template0"));
    let pool = outside_pool(&user);
    let worker = install(&original, &format!("--leaser {pool}"));
    // With the clock in the tick of the last ID, a copy is not led to the slow path.
    server.set_clock("2040-01-01 00:00:00").unwrap();
    Session::on(&original).mint(1);

    let from_template = create_database(&server, "staging", "shop");
    let restored = create_database(&server, "restored", "template0");
    Session::on(&restored).run(&dump(&original, &[]));
    for copy in [from_template, restored] {
        let mut session = Session::on(&copy);
        session.cannot_mint();
        let own = installed(&sql(&copy, &format!("install --leaser {pool}")), COPY_WARNING);
        assert!(own != worker && session.worker() == own);
        assert_eq!(session.run("SELECT worker FROM snowmint.snowmint_lease;"), own.to_string());
    }
    assert_eq!(Session::on(&original).worker(), worker);
    assert_eq!(permanent_workers(&pool).len(), 3);
}

#[test]
fn uninstall_in_a_copy_keeps_the_originals_worker() {
    let Some(server) = postgres() else { return };
    let (user, original) = (User::new(), create_database(&server, "shop", "template0"));
    let pool = outside_pool(&user);
    let worker = install(&original, &format!("--leaser {pool}"));
    let copy = create_database(&server, "staging", "shop");

    assert!(sql(&copy, &format!("uninstall --leaser {pool}")).ok().contains("held no worker"));
    Session::on(&copy).fails(&minting(1), "does not exist");
    assert_eq!(permanent_workers(&pool), [worker]);
    assert_eq!(Session::on(&original).worker(), worker);
}

#[test]
fn a_copy_with_a_copy_of_the_pool_gets_another_worker_and_a_warning() {
    let Some(server) = postgres() else { return };
    let original = create_database(&server, "shop", "template0");
    install(&original, "--workers 0");
    let copy = create_database(&server, "staging", "shop");
    let ran = sql(&copy, "install --workers 0-1");
    assert_eq!(installed(&ran, "keep their IDs out of one column"), 1);
    assert_eq!(permanent_workers(&original), [0]);
}

#[test]
fn a_restore_over_an_installed_schema_is_noticed_by_open_sessions_too() {
    let Some(server) = postgres() else { return };
    let (user, original) = (User::new(), create_database(&server, "shop", "template0"));
    let (pool, other) = (outside_pool(&user), create_database(&server, "other", "template0"));
    let options = |worker| format!("--leaser {pool} --workers {worker}");
    install(&original, &options(1));
    install(&other, &options(2));
    let mut session = Session::on(&other);
    assert_eq!(session.worker(), 2);

    Session::on(&other).run(&dump(&original, &["--data-only"]));
    session.cannot_mint();
    Session::on(&other).cannot_mint();
    installed(&sql(&other, &format!("install {}", options(2))), COPY_WARNING);
    assert_eq!(session.worker(), 2);

    // Its own dump is a copy too, since that worker may have been released meanwhile.
    Session::on(&other).run(&dump(&other, &["--clean"]));
    session.cannot_mint();
}

#[test]
fn a_standby_reads_ids_and_mints_only_once_it_is_promoted() {
    let Some(mut primary) = postgres() else { return };
    let worker = install(&primary.url(), "");
    let store = "CREATE TABLE t AS SELECT snowmint.next_id() AS id FROM generate_series(1, 500);";
    Session::on(&primary.url()).run(store);
    let standby = primary.standby().unwrap();
    let mut session = Session::on(&standby.url());
    session.fails(&minting(1), "read-only transaction");
    assert_eq!(session.run("SELECT DISTINCT snowmint.worker_of(id) FROM t;"), worker.to_string());
    session.run("SELECT snowmint.uuid7();");
    sql(&standby.url(), "install").fails("store_unavailable", &["standby"]);

    let lost = Session::on(&primary.url()).mint(500);
    primary.kill().unwrap();
    standby.sql("SELECT pg_promote();").unwrap();
    let stored = numbers(&session.run("SELECT id FROM t ORDER BY id;"));
    assert_increasing(&[stored, lost, session.mint(500)].concat());
    assert_eq!(session.worker(), worker);
}

#[test]
fn after_pg_upgrade_a_shard_takes_its_worker_back() {
    let Some(old) = postgres() else { return };
    install(&old.url(), "--workers 5");
    let before = Session::on(&old.url()).mint(10);
    let new = old.upgrade().unwrap();
    let mut session = Session::on(&new.url());
    session.cannot_mint();
    sql(&new.url(), "install --workers 5").fails("no_free_worker", &["workers 5"]);

    let last = session.run(&format!("SELECT snowmint.time_of({});", before[9]));
    let mut release =
        User::new().command(&format!("leases release 5 --force --leaser {}", new.url()));
    assert_eq!(run(release.args(["--after", &last])).status, Some(0));
    assert_eq!(installed(&sql(&new.url(), "install --workers 5"), COPY_WARNING), 5);
    assert_increasing(&[before, session.mint(10)].concat());
}

//! `next_id` on a sound server.

use std::time::Duration;

use snowmint::{Layout, Snowflake};
use snowmint_store_tests::{Load, PgBouncer, Program, Url, are_installed};

use super::support::*;

/// Each session commits, rolls back and rolls back to a savepoint. It sees its IDs increase.
fn mint_side_by_side(database: &Url, sessions: usize, batch: usize) -> Vec<u64> {
    let mint = minting(batch);
    let round = format!("{mint} BEGIN; {mint} SAVEPOINT s; {mint} ROLLBACK TO s; {mint} ROLLBACK;");
    let mut sessions: Vec<_> = (0..sessions).map(|_| Session::on(database)).collect();
    sessions.iter_mut().for_each(|session| session.0.send(&round.repeat(4)).unwrap());
    std::thread::scope(|scope| {
        let readers = sessions.iter_mut().map(|it| scope.spawn(|| it.0.receive().unwrap()));
        let lists = readers.collect::<Vec<_>>().into_iter().map(|it| numbers(&it.join().unwrap()));
        let check = |ids: &Vec<u64>| {
            assert_eq!(ids.len(), 16 * batch);
            assert_increasing(ids);
        };
        lists.inspect(check).flatten().collect()
    })
}

#[test]
fn sixteen_sessions_and_their_rollbacks_repeat_nothing() {
    let Some(server) = postgres() else { return };
    let worker = install(&server.url(), "");
    let ids = mint_side_by_side(&server.url(), 16, 1000);
    assert!(ids.iter().all(|id| fields(*id).worker == worker));
    assert_distinct(ids);
}

/// Only a call that is paused between its two readings of the base can go wrong, so this pauses one.
#[test]
fn a_call_that_straddles_a_rise_of_the_base_starts_again() {
    let Some(server) = postgres() else { return };
    install(&server.url(), "");
    let mut session = Session::on(&server.url());
    session.mint(1);
    let base = session.run("SELECT pg_sequence_last_value('snowmint.snowmint_base');");
    let attempt = format!("SELECT snowmint.snowmint_try({base}, 1000, 0) IS NULL;");
    assert_eq!(session.run(&attempt), "f");
    session.run("SELECT pg_sleep(0.01); SELECT snowmint.next_id();");
    assert_eq!(session.run(&attempt), "t");
}

#[test]
fn pgbouncer_in_transaction_mode_serves_the_installer_and_the_sessions() {
    let Some(server) = postgres().filter(|_| are_installed(&[Program::PGBOUNCER])) else { return };
    let bouncer = PgBouncer::in_front_of(&server).unwrap();
    let worker = install(&bouncer.url(), "");
    assert_distinct(mint_side_by_side(&bouncer.url(), 6, 100));
    // Another address of the same pool is no other pool.
    assert_eq!(install(&server.url(), ""), worker);
    sql(&bouncer.url(), "uninstall").ok();
    assert_eq!(permanent_workers(&server.url()), [0; 0]);
}

#[test]
fn insert_select_copy_and_applications_share_a_column() {
    let Some(server) = postgres() else { return };
    let url = server.url();
    install(&url, "--workers 0-1");
    let ids = Snowflake::builder().workers("0-1").open(url.to_string()).unwrap();
    let mut writer = Session::on(&url);
    writer.run("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowmint.next_id(), n int);");
    let application = Load::start(Duration::from_millis(1), move || {
        let id = u64::from(ids.next_id().unwrap());
        writer.run(&format!("INSERT INTO t VALUES ({id}, 0);"));
        vec![id]
    });

    let mut session = Session::on(&url);
    application.take_more(5);
    session.run("INSERT INTO t (n) SELECT generate_series(1, 20000);");
    session.run(&format!("COPY t (n) FROM STDIN;\n{}\\.", "1\n".repeat(5000)));
    session.run("INSERT INTO t (n) VALUES (1), (2);");
    application.take_more(5);
    Load::assert_no_repeat([application]);

    let tally =
        "SELECT count(*) FILTER (WHERE n > 0), count(DISTINCT snowmint.worker_of(id)) FROM t;";
    assert_eq!(session.run(tally), "25002|2");
    let is_timely = "SELECT clock_timestamp() AS before, snowmint.next_id() AS id \\gset\n\
        SELECT :id BETWEEN snowmint.min_id(timestamptz :'before' - interval '1 ms') \
        AND snowmint.max_id(clock_timestamp() + interval '1 ms');";
    assert_eq!(session.run(is_timely), "t");

    // As the manual warns, minting changes `lastval`, and no `currval`.
    session.run("CREATE SEQUENCE serial START 700000; SELECT nextval('serial');");
    session.mint(1);
    assert_eq!(session.run("SELECT currval('serial'), lastval() = 700000;"), "700000|f");
}

#[test]
fn an_open_transaction_stalls_neither_minting_nor_a_repeated_install() {
    let Some(server) = postgres() else { return };
    let worker = install(&server.url(), "");
    let [mut long, mut other] = [(); 2].map(|()| Session::on(&server.url()));
    long.run("BEGIN ISOLATION LEVEL REPEATABLE READ;");
    let first = long.mint(5000);
    assert_eq!(other.run("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory';"), "0");

    other.run("SET lock_timeout = '1ms';");
    let second = other.mint(5000);
    assert_eq!(install(&server.url(), ""), worker);
    assert_increasing(&[first, second, long.mint(10), other.mint(10)].concat());
}

#[test]
fn every_shape_of_layout_mints_increasing_ids_of_its_own_worker() {
    let Some(server) = postgres() else { return };
    let odd = [
        // Thousands of full ticks, with and without a sequence.
        "sequence=2",
        "sequence=0",
        "tick=60000,time=30,sequence=8",
        "time=30,tick=1000,worker=32,sequence=1",
        "worker=8,sequence=8,shard=6",
        "sonyflake,worker=10,shard=6",
    ];
    let mut session = Session::on(&server.url());
    for (index, spec) in Layout::presets().chain(odd).enumerate() {
        let layout: Layout = spec.parse().unwrap();
        let (worker, shard) = (layout.max_worker(), layout.max_shard());
        let place = format!("--schema s{index} --namespace n{index}");
        install(&server.url(), &format!("--layout {spec} --workers {worker} {place}"));
        let call =
            if shard == 0 { "next_id()".into() } else { format!("next_id_in_shard({shard})") };

        let before_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let ids = numbers(
            &session.run(&format!("SELECT s{index}.{call} FROM generate_series(1, 5000);")),
        );
        assert_increasing(&ids);
        let decoded: Vec<_> = ids.iter().map(|id| layout.decode(*id).unwrap()).collect();
        let is_ours = |it: &snowmint::Fields| (it.worker, it.shard.unwrap_or(0)) == (worker, shard);
        assert!(decoded.iter().all(is_ours), "{spec}");
        let around_now = before_ms - layout.tick_ms() - 1..before_ms + 90_000;
        assert!(around_now.contains(&decoded[0].timestamp_ms), "{spec}");
    }
}

#[test]
fn a_layout_with_a_shard_needs_one_that_fits() {
    let Some(server) = postgres() else { return };
    install(&server.url(), "--layout worker=8,sequence=8,shard=6");
    let mut session = Session::on(&server.url());
    session.fails(&minting(1), "call next_id_in_shard with one from 0 to 63");
    for shard in ["64", "-1", "NULL"] {
        session.fails(&format!("SELECT snowmint.next_id_in_shard({shard});"), "use 0 to 63");
    }
    let falling = "SELECT snowmint.next_id_in_shard(n) FROM generate_series(63, 0, -1) AS n;";
    let ids = numbers(&session.run(falling));
    assert_increasing(&ids);
    assert!(ids.iter().map(|id| id % 64).eq((0..64).rev()));
    sql(&server.url(), "uninstall").ok();
}

#[test]
fn an_application_role_can_mint_and_nothing_more() {
    let Some(server) = postgres() else { return };
    server
        .sql(
            "CREATE ROLE web LOGIN; CREATE SCHEMA mine AUTHORIZATION web;
             ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT ALL ON TABLES TO web;
             ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT ALL ON SEQUENCES TO web, PUBLIC;
             ALTER DEFAULT PRIVILEGES FOR ROLE app REVOKE ALL ON FUNCTIONS FROM PUBLIC;",
        )
        .unwrap();
    let worker = install(&server.url(), "");
    server.sql("GRANT EXECUTE ON FUNCTION snowmint.next_id TO web;").unwrap();
    let mut web = Session::on(&server.url().user("web"));

    // The role's own functions and operators come first in its search path.
    web.run(
        "CREATE FUNCTION mine.nextval(regclass) RETURNS bigint RETURN 1;
         CREATE FUNCTION mine.pg_sequence_last_value(regclass) RETURNS bigint RETURN 1;
         CREATE FUNCTION mine.clock_timestamp() RETURNS timestamptz RETURN timestamptz '2090-01-01';
         CREATE OPERATOR mine.+ (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = int8mi);
         CREATE OPERATOR mine.| (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = int8and);
         CREATE TEMPORARY TABLE pg_database (oid oid, datname name);
         SET search_path = mine, pg_catalog;",
    );
    let ids = web.mint(5000);
    assert_increasing(&ids);
    let year_2089_ms = 3_755_289_600_000;
    assert!(
        ids.iter()
            .all(|id| fields(*id).worker == worker && fields(*id).timestamp_ms < year_2089_ms)
    );

    server.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA snowmint TO web;").unwrap();
    for forbidden in [
        "SELECT setval('snowmint.snowmint_counter', 0);",
        "SELECT setval('snowmint.snowmint_logged_base', 0);",
        "SELECT pg_catalog.nextval('snowmint.snowmint_base');",
        "SELECT token FROM snowmint.snowmint_lease;",
        "SELECT snowmint.snowmint_catch_up(2000000000000);",
    ] {
        assert!(web.0.run(forbidden).is_err(), "{forbidden}");
    }
    let unfixed = "SELECT count(*) FROM pg_proc WHERE pronamespace = 'snowmint'::regnamespace \
                   AND prosecdef AND proconfig IS DISTINCT FROM '{\"search_path=pg_catalog, pg_temp\"}';";
    assert_eq!(Session::on(&server.url()).run(unfixed), "0");
    sql(&server.url().user("web"), "uninstall").fails("store_denied", &["belong to the role app"]);
}

//! `next_id` under crashes and wrong clocks.

use snowmint_store_tests::Server;

use super::support::*;

const HOUR_MS: u64 = 3_600_000;

/// Mints in a transaction that is still open when the server dies.
fn mint_until_a_crash(server: &mut Server) -> Vec<u64> {
    let mut session = Session::on(&server.url());
    session.run("BEGIN;");
    let ids = session.mint(500);
    // Its backend is not told, so it cannot log an abort.
    server.kill().unwrap();
    ids
}

#[test]
fn crashes_repeat_no_uncommitted_id() {
    let Some(mut server) = postgres() else { return };
    install(&server.url(), "");
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.extend(mint_until_a_crash(&mut server));
        server.bring_back().unwrap();
    }
    assert_increasing(&ids);
}

#[test]
fn a_crash_within_a_long_tick_leaves_that_tick() {
    let Some(mut server) = postgres_with_fake_clock() else { return };
    install(&server.url(), "--layout tick=3600000,time=20,sequence=20");
    server.set_clock("@2080-01-01 00:10:00").unwrap();
    let before = mint_until_a_crash(&mut server);
    server.bring_back().unwrap();
    assert_increasing(&[before, Session::on(&server.url()).mint(500)].concat());
}

#[test]
fn a_crash_with_the_clock_set_back_repeats_nothing() {
    let Some(mut server) = postgres_with_fake_clock() else { return };
    install(&server.url(), "");
    let store = "SET synchronous_commit = on; CREATE TABLE t (id bigint PRIMARY KEY); \
        INSERT INTO t SELECT snowmint.next_id() FROM generate_series(1, 500) RETURNING id;";
    let stored = numbers(&Session::on(&server.url()).run(store));
    let mut uncommitted = Vec::new();
    // The clock goes back during the first crash. The second loses the skip that followed it.
    for _ in 0..2 {
        uncommitted.extend(mint_until_a_crash(&mut server));
        server.set_clock("-1h").unwrap();
        server.bring_back().unwrap();
    }
    let later = Session::on(&server.url()).mint(500);
    assert_increasing(&[&stored[..], &later].concat());
    assert_distinct([stored, uncommitted, later].concat());
}

#[test]
fn a_clock_that_steps_back_or_stands_still_repeats_nothing_where_instagrams_function_does() {
    let Some(server) = postgres_with_fake_clock() else { return };
    install(&server.url(), "--layout instagram");
    let mut session = Session::on(&server.url());
    let mut ids = Vec::new();
    for clock in ["+0", "-0.05", "-1h", "1990-01-01 00:00:00", "+0", "2040-01-01 00:00:00"] {
        server.set_clock(clock).unwrap();
        ids.extend(session.mint(2048));
    }
    assert_increasing(&ids);

    session.run(include_str!("../../../bench/sql/instagram.sql"));
    let theirs = "SELECT count(DISTINCT instagram.next_id()) FROM generate_series(1, 2048);";
    assert_eq!(session.run(theirs), "1024");
}

#[test]
fn a_reading_far_ahead_sticks_until_the_worker_changes_and_its_release_covers_it() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let url = server.url();
    install(&url, "--workers 1");
    let mut session = Session::on(&url);
    let timely = session.mint(1)[0];
    server.set_clock("+24h").unwrap();
    let early = session.mint(1)[0];
    // A reading beyond the layout's end is refused, and changes nothing.
    server.set_clock("2100-01-01 00:00:00").unwrap();
    session.fails(&minting(1), "snowmint: time_exhausted: ");
    server.set_clock("+0").unwrap();
    let last = session.mint(1)[0];
    assert!(early < last && fields(last).timestamp_ms < fields(early).timestamp_ms + HOUR_MS);

    assert_eq!(installed(&sql(&url, "install"), "ahead of the clock"), 1);
    install(&url, "--workers 2");
    let mended = fields(session.mint(1)[0]);
    assert!(mended.worker == 2 && mended.timestamp_ms < fields(timely).timestamp_ms + HOUR_MS);
    assert_eq!(leases(&url)[0].reserved_until.unwrap().as_ms(), fields(last).timestamp_ms);
    sql(&url, "install --workers 1").fails("no_free_worker", &[]);
    assert_eq!(session.worker(), 2);
}

#[test]
fn no_id_is_before_the_span_or_after_the_layouts_end() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let before_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    server.set_clock("-1h").unwrap();
    sql(&server.url(), "install").fails("clock_skew", &[]);
    install(&server.url(), "--max-clock-skew-ms 0 --workers 1022");
    let mut session = Session::on(&server.url());
    assert!(fields(session.mint(1)[0]).timestamp_ms >= before_ms);

    // The last 552 ticks.
    server.set_clock("2093-09-06 15:47:35").unwrap();
    session.mint(1);
    session.run("SELECT setval('snowmint.snowmint_counter', currval('snowmint.snowmint_counter') + 552 * 4096 - 2);");
    let last = fields(session.mint(1)[0]);
    let end_ms = snowmint::Layout::default().end_ms();
    assert_eq!((last.timestamp_ms, last.worker, last.sequence), (end_ms, 1022, 4095));
    session.fails(&minting(1), "snowmint: time_exhausted: ");
}

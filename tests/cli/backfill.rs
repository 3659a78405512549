use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use snowmint::Layout;

use crate::support::{Ran, User, run, spawn};

/// 2024-01-31T00:00:00Z.
const MIDNIGHT: u64 = 1_706_659_200_000;
const HOUR: u64 = 3_600_000;

/// 13:04:05 on that day.
const AFTERNOON: u64 = MIDNIGHT + 13 * HOUR + 245_000;

fn backfill(flags: &[&str], times: &[&str]) -> Ran {
    let user = User::new();
    run(user.command("backfill").args(flags).args(times))
}

#[track_caller]
fn assert_reads(flags: &[&str], times: &[&str], unix_ms: u64) {
    let time_of = |id| Layout::default().decode(id).unwrap().timestamp_ms;
    let read: Vec<_> = backfill(flags, times).ids().into_iter().map(time_of).collect();
    assert_eq!(read, vec![unix_ms; times.len()], "{times:?}");
}

fn claims(user: &User) -> usize {
    user.run("leases list --json").stdout.matches("backfill on ").count()
}

#[test]
fn times_are_read_as_databases_and_people_write_them() {
    let dates = [
        "2024-01-31",
        "2024-1-31",
        "2024/01/31",
        "31.01.2024",
        "31 Jan 2024",
        "31 January 2024",
        "31-JAN-2024",
        "Jan 31, 2024",
        "1706659200000",
        "1706659200000.0",
        "2024-01-31 12:00 AM UTC",
    ];
    assert_reads(&[], &dates, MIDNIGHT);
    let instants = [
        "2024-01-31T13:04:05Z",
        "2024-01-31 13:04:05+00",
        "2024-01-31 18:34:05.000123+05:30",
        "2024-01-31 13:04:05 UTC",
        "2024-01-31 05:04:05.000 -0800",
        "2024-01-31 14:04:05.0000000 +01:00",
        "2024-01-31 13:04:05 +0000 UTC",
        "Wed, 31 Jan 2024 13:04:05 GMT",
        "Jan 31, 2024, 1:04:05 PM UTC",
    ];
    assert_reads(&[], &instants, AFTERNOON);
    assert_reads(&[], &["2024-01-31 13:04:05.123+00"], AFTERNOON + 123);
}

#[test]
fn a_zone_applies_only_to_times_that_name_none() {
    let times = ["2024-01-31 08:04:05", "31.01.2024 08:04:05", "2024-01-31T13:04:05Z"];
    assert_reads(&["--zone", "-05:00"], &times, AFTERNOON);
    assert_reads(&["--zone", "+02:00"], &["2024-01-31"], MIDNIGHT - 2 * HOUR);
    backfill(&["--zone", "Europe/Berlin"], &[]).fails("invalid_argument", &["summer time"]);
}

#[test]
fn an_ambiguous_time_is_refused_with_flags_that_then_read_it() {
    for (time, flag, value, unix_ms) in [
        ("2024-01-31 13:04:05", "--zone", "UTC", AFTERNOON),
        ("01/02/2024", "--time-format", "%d/%m/%Y", MIDNIGHT + 24 * HOUR),
        ("1/31/24", "--time-format", "%m/%d/%y", MIDNIGHT),
        ("31-01-2024", "--time-format", "%d-%m-%Y", MIDNIGHT),
        ("20240131", "--time-format", "%Y%m%d", MIDNIGHT),
        ("1706659200", "--time-format", "%s%.f", MIDNIGHT),
        ("1706659200.25", "--time-format", "%s%.f", MIDNIGHT + 250),
    ] {
        backfill(&[], &[time]).fails("invalid_argument", &["time 1: ", time, flag, value]);
        assert_reads(&[flag, value], &[time], unix_ms);
    }
    assert_reads(&["--time-format", "%d/%m/%Y %T %z"], &["31/01/2024 18:34:05 +0530"], AFTERNOON);
}

#[test]
fn what_is_no_time_is_refused_with_its_cause() {
    for (time, cause) in [
        ("2024-02-30", "not a time"),
        ("2024-01-311", "not a time"),
        ("31.01.24", "not a time"),
        ("2024-01-31 13:04:05 IST", "a zone's name"),
        ("45322", "format the column as a date"),
        ("1.70666E+12", "rounded by a spreadsheet"),
        ("2019-03-04", "`epoch=2019-01-01`"),
        ("9999-12-31", "a new backfill"),
    ] {
        backfill(&[], &[time]).fails("invalid_argument", &[cause]);
    }
}

#[test]
fn a_run_that_mints_nothing_uses_no_worker_and_fixes_no_layout() {
    let user = User::new();
    user.feed("backfill", b"").ok();
    user.feed("backfill --column made", b"created\n2024-01-31\n").fails("invalid_argument", &[]);
    user.run("backfill 2019-03-04").fails("invalid_argument", &["epoch"]);
    assert_eq!(claims(&user), 0);
    user.run("backfill 2019-03-04 --layout epoch=2019-01-01").ok();
    assert_eq!(claims(&user), 1);
}

#[test]
fn a_layout_with_a_shard_needs_the_flag() {
    let (user, args) = (User::new(), "backfill 2024-01-31 --layout worker=8,sequence=8,shard=6");
    user.run(args).fails("invalid_argument", &["--shard"]);
    assert_eq!(user.run(&format!("{args} --shard 5")).ids()[0] % 64, 5);
}

#[test]
fn a_claim_that_fails_ends_the_run_with_one_error() {
    let user = User::new();
    user.run("new --workers 3").ok();
    let ran = user.run("backfill --workers 3 2024-01-31 2024-02-01");
    ran.fails("no_free_worker", &["never leased"]);
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn a_run_repeats_no_id_of_one_that_runs_beside_it_or_was_killed() {
    let (user, args) = (User::new(), "backfill --workers 0-2");
    let mut first = spawn(user.command(args).stdin(Stdio::piped()));
    let times = "2024-01-31\n".repeat(1000);
    first.stdin.as_ref().unwrap().write_all(times.as_bytes()).unwrap();
    let printed = BufReader::new(first.stdout.take().unwrap()).lines().take(1000);
    let mut ids: BTreeSet<u64> = printed.map(|line| line.unwrap().parse().unwrap()).collect();

    ids.extend(user.feed(args, times.as_bytes()).ids());
    first.kill().unwrap();
    first.wait().unwrap();
    ids.extend(user.feed(args, times.as_bytes()).ids());
    assert_eq!(ids.len(), 3000);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_shows_progress_and_an_error_has_a_line_of_its_own() {
    use std::fs;
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: the first two pointers are to integers, and the others may be null.
    assert_eq!(unsafe { libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()) }, 0);
    // SAFETY: both descriptors are new, and nothing else owns them.
    let [mut screen, terminal] = [screen, terminal].map(|it| unsafe { fs::File::from_raw_fd(it) });

    let user = User::new();
    let table = user.state.path().join("orders.csv");
    fs::write(&table, "at\n2024-01-31\nsoon\n2024-01-31\n").unwrap();
    let ran = run(user.command("backfill --column at --input").arg(table).stderr(terminal));
    assert_eq!((ran.status, ran.stdout.lines().count()), (Some(1), 4));

    let mut shown = String::new();
    while !shown.ends_with("snowmint: rows read: 3 (100%)\r\n") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap_or_else(|_| panic!("it ended with {shown:?}"));
        shown.push(byte[0].into());
    }
    assert!(shown.starts_with("\rsnowmint: rows read: 1 "), "{shown:?}");
    assert!(shown.contains("  \rsnowmint: invalid_argument: row 3: "), "{shown:?}");
}

//! `snowmint doctor`. What it finds in each server is tested in `tests/stores/suite/doctor.rs`.

mod folders;
mod nodes;

use std::io;

use serde_json::Value;

use crate::manual::matches;
use crate::sql::support::postgres_with_fake_clock;
use crate::support::{Ran, User, root, run};

/// The findings of a run with `--json`.
#[derive(Debug)]
struct Report(Vec<Value>);

impl Report {
    #[track_caller]
    fn of(user: &User, flags: &str) -> Self {
        user.run(&format!("doctor --json {flags}")).into()
    }

    /// The finding that has `words` in any of its fields.
    #[track_caller]
    fn has(&self, level: &str, check: &str, words: &str) -> &Value {
        let is_it = |it: &&Value| it["level"] == level && it["check"] == check;
        let found = self.0.iter().filter(is_it).find(|it| it.to_string().contains(words));
        found.unwrap_or_else(|| panic!("no {level} {check} with {words:?} in {self:#?}"))
    }

    #[track_caller]
    fn is_safe(&self) -> &Self {
        assert!(self.0.iter().all(|it| it["level"] != "unsafe"), "{self:#?}");
        self
    }
}

/// Checks what holds of every report.
impl From<Ran> for Report {
    #[track_caller]
    fn from(ran: Ran) -> Self {
        assert!(ran.stderr.is_empty() && !ran.stdout.contains("hunter2"), "{ran:?}");
        let findings: Vec<Value> =
            ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for finding in &findings {
            assert_eq!(finding["remedy"].is_null(), finding["level"] == "ok", "{finding}");
        }
        let is_unsafe = findings.iter().any(|finding| finding["level"] == "unsafe");
        assert_eq!(ran.status, Some(is_unsafe.into()), "{ran:?}");
        Self(findings)
    }
}

#[test]
fn a_fixed_worker_is_a_warning_and_no_failure() {
    let report = Report::of(&User::new(), "--leaser fixed:7");
    report.is_safe().has("warning", "store", "its own number");
    assert_eq!(report.has("ok", "pool", "")["leaser"], "fixed:7");
}

#[test]
fn a_layout_is_judged_by_its_time_left() {
    let now_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let ending_in = |days: i64| {
        let epoch_ms = now_ms + days * 86_400_000 - (1 << 40);
        let epoch = snowmint::Timestamp::from_ms(epoch_ms as u64).unwrap();
        let layout = format!("time=40,worker=10,sequence=12,epoch={epoch}");
        Report::of(&User::new(), &format!("--leaser fixed:7 --layout {layout}"))
    };
    ending_in(1096).has("ok", "layout", "3.0 years left");
    ending_in(365).is_safe().has("warning", "layout", "1.0 years left");
    assert_eq!(ending_in(-1).has("unsafe", "layout", "time_exhausted")["remaining_ms"], 0);
    let future = Report::of(&User::new(), "--leaser fixed:7 --layout epoch=2200-01-01");
    future.has("unsafe", "layout", "before the layout's epoch");
}

#[test]
fn options_that_no_generator_would_take_are_an_error_without_the_password() {
    let user = User::new();
    for (flags, mention) in [
        ("--leaser postgress://ada:hunter2@127.0.0.1/ids", "postgres"),
        ("--leaser postgres://ada:hunter2@127.0.0.1:0/ids", "port"),
        ("--leaser fixed:1024", "1023"),
        ("--workers 9-3", "reversed"),
        ("--after-id 9000000000000000000", "after_id"),
        ("--block-size 5", "no effect"),
    ] {
        let ran = user.run(&format!("doctor {flags}"));
        ran.fails("invalid_argument", &[mention]);
        assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_closed_pipe_does_not_hide_that_something_is_unsafe() {
    for (layout, status) in [("default", 0), ("epoch=2200-01-01", 1)] {
        let (_, closed) = io::pipe().unwrap();
        let mut doctor = User::new().command(&format!("doctor --leaser fixed:7 --layout {layout}"));
        assert_eq!(run(doctor.stdout(closed)).status, Some(status));
    }
}

#[test]
fn the_sample_of_the_manual_is_what_postgresql_gives() {
    let Some(server) = postgres_with_fake_clock() else { return };
    let (user, url) = (User::new(), server.url().password("hunter2"));
    let _holder = user.holder(&format!("--leaser {url} --namespace orders"));
    server.sql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf();").unwrap();
    crate::serve::node::eventually("it is off", || server.sql("SHOW fsync;").unwrap() == "off\n");

    let manual = std::fs::read_to_string(root().join("docs/cli.md")).unwrap();
    let sample = manual.split("```text\n$ snowmint doctor").nth(1).unwrap().split("```").next();
    let (flags, shown) = sample.unwrap().split_once('\n').unwrap();
    let ran = run(user.command(&format!("doctor {flags}")).env("SNOWMINT_LEASER", url.to_string()));
    assert!(matches(shown, &ran.stdout, true), "{}", ran.stdout);
    assert!(ran.status == Some(1) && !format!("{ran:?}").contains("hunter2"), "{ran:?}");

    server.set_clock("+1h").unwrap();
    let report = Report::of(&user, &format!("--leaser {url}?channel_binding=x"));
    let skew_ms = report.has("unsafe", "clock", "behind")["skew_ms"].as_i64().unwrap();
    assert!(skew_ms.abs_diff(-3_600_000) < 60_000, "{skew_ms}");
    report.has("warning", "pool", "`channel_binding` is unknown");
}

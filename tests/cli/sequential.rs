use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::thread;
use std::time::Duration;

use crate::support::{User, run, spawn};

const NEW: &str = "new --type sequential --name";

#[test]
fn runs_leave_no_gap_unless_they_ask_for_blocks() {
    let user = User::new();
    assert_eq!(user.run(&format!("{NEW} tickets")).ids(), [1]);
    assert_eq!(user.run(&format!("{NEW} tickets -n 9000")).ids(), Vec::from_iter(2..=9001));
    assert_eq!(user.run(&format!("{NEW} tickets --block-size 100")).ids(), [9002]);
    assert_eq!(user.run(&format!("{NEW} tickets")).ids(), [9102]);
    assert_eq!(user.run(&format!("{NEW} tickets --namespace other")).ids(), [1]);
}

#[test]
fn a_counter_remembers_its_start_and_step() {
    let user = User::new();
    assert_eq!(user.run(&format!("{NEW} even --start 2 --step 2 -n 3")).ids(), [2, 4, 6]);
    user.run(&format!("{NEW} even")).fails("invalid_argument", &["step"]);
    let mut by_variable = user.command(&format!("{NEW} even"));
    assert_eq!(run(by_variable.env("SNOWMINT_START", "2").env("SNOWMINT_STEP", "2")).ids(), [8]);
}

#[test]
fn a_counter_at_its_end_refuses() {
    let (user, last) = (User::new(), format!("{NEW} c --start {}", i64::MAX));
    assert_eq!(user.run(&last).ids(), [i64::MAX as u64]);
    user.run(&last).fails("counter_exhausted", &[]);
}

#[test]
fn a_flag_of_another_type_is_refused() {
    for (args, mention) in [
        ("new --type sequential", "--name"),
        ("new --name c", "sequential"),
        ("new --step 2", "--step"),
        ("new --type sequential --name c --layout twitter", "--layout"),
        ("new --type sequential --name c --block-size 0", "block_size"),
        ("new --type sequential --name c --leaser fixed:7", "store"),
    ] {
        User::new().run(args).fails("invalid_argument", &[mention]);
    }
}

/// What a process printed before it was killed, a random moment after its first number.
fn killed_at_random(user: &User, block_size: u64) -> Vec<u64> {
    let args = format!("{NEW} c -n {} --block-size {block_size}", u64::MAX);
    let mut child = spawn(&mut user.command(&args));
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| output.read_to_string(&mut text).unwrap());
        thread::sleep(Duration::from_micros(fastrand::u64(..30_000)));
        child.kill().unwrap();
    });
    // Windows has no signals, and gives a killed process the status of a failure.
    let (ended, status_of_kill) = (child.wait_with_output().unwrap(), cfg!(windows).then_some(1));
    assert!(ended.status.code() == status_of_kill && ended.stderr.is_empty(), "{ended:?}");
    // The last line may be cut.
    text[..text.rfind('\n').unwrap()].lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn processes_killed_at_random_leave_gaps_and_no_repeat() {
    let user = &User::new();
    let victims = |size| (0..6).flat_map(|_| killed_at_random(user, size)).collect::<Vec<_>>();
    let all = thread::scope(|scope| {
        let contenders = [1, 1000, 10_000].map(|size| scope.spawn(move || victims(size)));
        contenders.map(|contender| contender.join().unwrap()).concat()
    });
    let distinct = BTreeSet::from_iter(&all);
    assert_eq!(distinct.len(), all.len(), "a number was repeated");
    let greatest = **distinct.last().unwrap();
    assert!(greatest > all.len() as u64, "no kill left a gap");
    assert!(user.run(&format!("{NEW} c")).ids()[0] > greatest);
}

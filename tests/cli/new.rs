use std::collections::HashSet;

use snowmint::{Uuid, binding};

use crate::support::{User, cases, run, spawn, typed};

#[test]
fn exactly_the_count_is_minted_in_increasing_order() {
    let user = User::new();
    assert_eq!(user.run("new").ids().len(), 1);
    for count in [0, 4096, 10_000] {
        let ids = user.run(&format!("new -n {count}")).ids();
        assert_eq!(ids.len(), count);
        assert!(ids.is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn each_run_releases_its_worker_to_the_next() {
    let user = User::new();
    // Were it not released, a permanent lease would refuse the next run.
    let ids: Vec<_> = (0..20).flat_map(|_| user.run("new --workers 7 --permanent").ids()).collect();
    assert!(ids.len() == 20 && ids.is_sorted_by(|a, b| a < b), "{ids:?}");
}

#[test]
fn a_closed_pipe_releases_the_lease() {
    let user = User::new();
    let mut child = spawn(&mut user.command("new -n 999999999999 --workers 7 --permanent"));
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(user.run("new --workers 7").ids().len(), 1);
}

#[test]
fn runs_at_the_same_time_get_different_workers_until_the_pool_is_full() {
    let user = User::new();
    let holders = [(); 2].map(|()| user.holder("--workers 0-1 --permanent"));
    let workers = holders.each_ref().map(|holder| user.worker_of(&holder.first_id.to_string()));
    assert_eq!(HashSet::from(workers), HashSet::from([0, 1]));
    user.run("new --workers 0-1 --acquire-timeout-ms 2000").fails("no_free_worker", &[]);
}

#[test]
fn uuids_have_their_version_and_need_no_state() {
    let user = User::new();
    for (kind, version) in [("uuid7", 7), ("opaque", 4)] {
        let ran = user.run(&format!("new -n 5000 --type {kind}"));
        let uuids: HashSet<Uuid> = ran.ok().lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(uuids.len(), 5000);
        assert!(uuids.iter().all(|uuid| uuid.get_version_num() == version));
        assert_eq!(ran.ok().lines().is_sorted(), version == 7);
    }
    assert_eq!(user.state.path().read_dir().unwrap().count(), 0);
}

#[test]
fn typeids_have_their_prefix_and_sort_as_they_are_made() {
    let user = User::new();
    let ran = user.run("new -n 5000 --type typeid --prefix line_item");
    let read = |line| snowmint::parse_typeid(line, Some("line_item")).unwrap();
    let uuids: Vec<_> = ran.ok().lines().map(read).collect();
    assert!(uuids.len() == 5000 && uuids.iter().all(|uuid| uuid.get_version_num() == 7));
    assert!(ran.ok().lines().is_sorted_by(|a, b| a < b));
    for (flags, mention) in [
        ("--type typeid", "add --prefix"),
        ("--type typeid --prefix User -n 0", "lower-case"),
        ("--type typeid --prefix user --layout twitter", "--layout"),
        ("--type typeid --prefix user --shard 1", "--shard"),
        ("--prefix user", "--type typeid"),
    ] {
        user.run(&format!("new {flags}")).fails("invalid_argument", &[mention]);
    }
}

#[test]
fn a_shard_is_given_exactly_if_the_layout_has_one_and_a_mistake_stores_nothing() {
    const LAYOUT: &str = "--layout worker=8,sequence=8,shard=6";
    let user = User::new();
    user.run("new --shard 0").fails("invalid_argument", &["has none"]);
    user.run(&format!("new {LAYOUT}")).fails("invalid_argument", &["--shard"]);
    user.run(&format!("new {LAYOUT} --shard 64")).fails("invalid_argument", &["0 to 63"]);
    assert_eq!(user.state.path().read_dir().unwrap().count(), 0);

    let ids = user.run(&format!("new -n 5000 {LAYOUT} --shard 5")).ids();
    assert!(ids.len() == 5000 && ids.is_sorted_by(|a, b| a < b));
    assert!(ids.iter().all(|id| id % 64 == 5));
    assert_eq!(user.run(&format!("decode --json {LAYOUT} {}", ids[0])).json()[0]["shard"], 5);
}

#[test]
fn a_generator_flag_is_refused_for_a_uuid_but_a_variable_is_not() {
    let user = User::new();
    user.run("new --type uuid7 --layout twitter").fails("invalid_argument", &["--layout"]);
    let ran = run(user.command("new --type uuid7").env("SNOWMINT_LAYOUT", "twitter"));
    assert_eq!(ran.ok().len(), 37);
}

#[test]
fn a_flag_wins_over_its_variable() {
    let user = User::new();
    for (args, worker) in [("new", 3), ("new --workers 4", 4), ("new --leaser fixed:3", 3)] {
        let ran = run(user.command(args).env("SNOWMINT_WORKERS", "3"));
        assert_eq!(user.worker_of(ran.ok()), worker);
    }
}

#[test]
fn every_option_of_the_core_has_a_flag_and_a_variable() {
    let help = User::new().run("new --help");
    for option in binding::OPTIONS.iter().filter(|&&option| option != "clock") {
        assert!(help.ok().contains(&format!("--{}", option.replace('_', "-"))), "{option}");
        assert!(help.ok().contains(&format!("SNOWMINT_{}", option.to_uppercase())), "{option}");
    }
}

#[test]
fn bad_options_are_refused_with_their_cause() {
    for (args, cause) in [
        ("--leaser fixed:1024", "0 to 1023"),
        ("--layout epoch=1401277473", "seconds"),
        ("--lease-ttl-ms -5", "lease_ttl_ms"),
        ("--permanent=perhaps", "permanent"),
        ("--namspace orders", "--namespace"),
        ("--type serial", "sortable"),
        ("-n -1", "whole number"),
    ] {
        User::new().run(&format!("new {args}")).fails("invalid_argument", &[cause]);
    }
}

#[test]
fn opening_fails_as_in_the_shared_table_by_flag_and_by_variable() {
    // The command line has no injected clock, which these cases need.
    let needs_clock = |case: &serde_json::Value| {
        typed(&case["name"]).contains("clock") || case["options"].get("after_id").is_some()
    };
    let user = User::new();
    for case in cases("open").iter().filter(|case| !needs_clock(case)) {
        let (mut by_flag, mut by_variable) = (user.command("new"), user.command("new"));
        let options = case["options"].as_object().unwrap().iter();
        for (name, value) in options.chain([(&"leaser".to_owned(), &case["leaser"])]) {
            by_flag.arg(format!("--{}={}", name.replace('_', "-"), typed(value)));
            by_variable.env(format!("SNOWMINT_{}", name.to_uppercase()), typed(value));
        }
        assert!(run(&mut by_flag).fails_as_in(case), "{case} expects no error");
        if case.get("by_name").is_none() {
            run(&mut by_variable).fails_as_in(case);
        }
    }
}

#[test]
fn after_id_notices_a_forgotten_layout() {
    let user = User::new();
    let last = user.run("new --leaser fixed:7 --layout twitter").ids()[0];
    let args = format!("new --leaser fixed:7 --after-id {last}");
    user.run(&args).fails("invalid_argument", &["layout", "twitter"]);
    assert!(user.run(&format!("{args} --layout twitter")).ids()[0] > last);
}

#[test]
fn a_run_that_follows_one_that_ran_ahead_stays_above_it() {
    // One ID in each tick, so that 2,000 of them would take 2 seconds.
    let (user, args) = (User::new(), "new --layout sequence=0 --workers 0");
    let ahead = run(user.command(&format!("{args} -n 2000")).env("SNOWMINT_MAX_AHEAD_MS", "5000"));
    let (ahead, next) = (ahead.ids(), user.run(args).ids()[0]);
    assert!(ahead.is_sorted_by(|a, b| a < b) && ahead[1999] < next);
    user.run("new --leaser fixed:7 --max-ahead-ms 1").fails("invalid_argument", &["no record"]);
}

#[test]
fn a_switch_is_set_by_its_variable_and_cleared_by_its_flag() {
    let with_variable = |args: &str| {
        let user = User::new();
        let mut command = user.command(&format!("new --layout sonyflake {args}"));
        run(command.env("SNOWMINT_RANDOM_SEQUENCE_START", "1"))
    };
    with_variable("").fails("invalid_argument", &["worker-sequence"]);
    assert_eq!(with_variable("--random-sequence-start=false").ids().len(), 1);
}

#[test]
fn a_pool_refuses_another_layout() {
    let user = User::new();
    user.run("new").ok();
    user.run("new --layout twitter").fails("layout_mismatch", &[]);
}

#[test]
fn after_id_on_a_counter_names_the_command_that_advances_it() {
    const REMEDY: &str = "`snowmint counters advance NAME --above N`";
    let (user, args) = (User::new(), "new --type sequential --name c");
    user.run(&format!("{args} --after-id 2500")).fails("invalid_argument", &[REMEDY]);
    let ran = run(user.command(args).env("SNOWMINT_AFTER_ID", "2500"));
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(0), "1\n"));
    assert!(
        ran.stderr.starts_with("snowmint: warning: ") && ran.stderr.contains(REMEDY),
        "{ran:?}"
    );
}

use crate::support::{User, cases, run, typed};

#[test]
fn layouts_read_as_in_the_shared_table() {
    for case in cases("layout") {
        let ran = run(User::new().command("layout").arg(typed(&case["layout"])));
        if !ran.fails_as_in(&case) {
            let first_row: Vec<_> = ran.ok().split_whitespace().take(2).collect();
            assert_eq!(first_row, ["spec", &typed(&case["expect"])]);
        }
    }
}

#[test]
fn bounds_are_as_in_the_shared_table() {
    for case in cases("bounds") {
        let mut command = User::new().command("bounds --layout");
        let ran = run(command.args([typed(&case["layout"]), typed(&case["time"])]));
        if !ran.fails_as_in(&case) {
            let [least, greatest] = [0, 1].map(|end| typed(&case["expect"][end]));
            assert_eq!(ran.ok(), format!("{least}\n{greatest}\n"));
        }
    }
}

#[test]
fn uuid_bounds_are_as_in_the_shared_table() {
    for case in cases("uuid7_bounds") {
        let ran = run(User::new().command("bounds --type uuid7").arg(typed(&case["time"])));
        let [least, greatest] = [0, 1].map(|end| typed(&case["expect"][end]));
        assert_eq!(ran.ok(), format!("{least}\n{greatest}\n"));
    }
}

#[test]
fn only_a_layout_with_a_shard_shows_one() {
    let user = User::new();
    let sharded = user.run("layout worker=8,sequence=8,shard=6");
    assert!(sharded.ok().ends_with("\nshard       6 bits, 0 to 63\n"), "{sharded:?}");
    assert!(!user.run("layout").ok().contains("shard"));
}

#[test]
fn every_command_that_takes_a_layout_reads_the_variable() {
    let user = User::new();
    for (command, flag) in
        [("layout", ""), ("decode 1", "--layout"), ("bounds 2025-01-01", "--layout")]
    {
        let by_variable = run(user.command(command).env("SNOWMINT_LAYOUT", "discord"));
        assert_eq!(by_variable.ok(), user.run(&format!("{command} {flag} discord")).ok());
        assert_ne!(by_variable.ok(), user.run(command).ok());
    }
}

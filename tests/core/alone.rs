//! Gives a test a process of its own. The store tests share this file.

use std::process::Command;
use std::{env, thread};

const ALONE: &str = "SNOWMINT_TEST_ALONE";

/// Runs the calling test again as the only one of a process, since it changes or copies that.
pub fn alone(test: impl FnOnce()) {
    alone_in(Command::new(env::current_exe().unwrap()), test);
}

/// As [`alone`], where `command` starts this program.
pub fn alone_in(mut command: Command, test: impl FnOnce()) {
    if env::var_os(ALONE).is_some() {
        return test();
    }
    let name = thread::current().name().unwrap().to_owned();
    let ran = command.args([&name, "--exact", "--nocapture"]).env(ALONE, "1").output().unwrap();
    let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    output.lines().filter(|line| line.starts_with("SKIPPED")).for_each(|line| println!("{line}"));
    assert!(ran.status.success() && output.contains(" 1 passed"), "{output}");
}

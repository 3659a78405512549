//! Gives a test a process of its own. The store tests share this file.

use std::ffi::OsString;
use std::process::Command;
use std::{env, thread};

const ALONE: &str = "SNOWMINT_TEST_ALONE";

/// Runs the calling test again as the only one of a process, since it changes or copies that.
pub fn alone(test: impl FnOnce()) {
    let mut words = this_program();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    alone_in(command, test);
}

/// The words that start this program. Only the emulator can start one for another processor.
pub fn this_program() -> impl Iterator<Item = OsString> {
    let launcher = env::var_os("SNOWMINT_TEST_LAUNCHER");
    launcher.into_iter().chain([env::current_exe().unwrap().into()])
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

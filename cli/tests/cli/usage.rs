use std::io;

use crate::support::{User, run};

const PRINTING_COMMANDS: [&str; 9] = [
    "new",
    "new -n 999999999999",
    "new -n 999999999999 --type uuid7",
    "decode 1",
    "bounds 2025-01-01",
    "layout",
    "leases list",
    "completions bash",
    "--help",
];

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let user = User::new();
    for args in PRINTING_COMMANDS {
        let (_, closed) = io::pipe().unwrap();
        assert_eq!(run(user.command(args).stdout(closed)).ok(), "", "{args}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let user = User::new();
    for args in PRINTING_COMMANDS.into_iter().filter(|&args| args != "--help") {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        run(user.command(args).stdout(full)).fails("io_error", &["No space left"]);
    }
}

#[test]
fn help_shows_no_secret_from_the_environment() {
    for args in ["new --help", "new -h", "leases list --help", "completions zsh"] {
        let mut command = User::new().command(args);
        command.env("SNOWMINT_TOKEN", "hunter2").env("SNOWMINT_LEASER", "fixed:hunter2");
        let ran = run(&mut command);
        assert!(ran.ok().contains("--leaser") && !ran.ok().contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_mistake_in_the_arguments_has_status_2_and_a_code() {
    let ran = User::new().run("decod 1");
    ran.fails("invalid_argument", &["decode"]);
    assert_eq!(ran.status, Some(2));
}

#[test]
fn no_arguments_show_the_help() {
    let ran = User::new().run("");
    assert!(ran.status == Some(2) && ran.stderr.contains("Commands:"), "{ran:?}");
}

#[test]
fn every_shell_completes_the_generator_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let ran = User::new().run(&format!("completions {shell}"));
        assert!(ran.ok().contains("lease-ttl-ms"), "{shell}");
    }
}

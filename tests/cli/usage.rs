use std::io;

use crate::support::{User, run};

const PRINTING_COMMANDS: [&str; 12] = [
    "new",
    "new -n 999999999999",
    "new -n 999999999999 --type uuid7",
    "decode 1",
    "bounds 2025-01-01",
    "layout",
    "leases list",
    "counters list",
    "counters advance t --above 1",
    "pool export",
    "completions bash",
    "--help",
];

fn user_with_a_counter() -> User {
    let user = User::new();
    user.run("new --type sequential --name t").ok();
    user
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let user = user_with_a_counter();
    for args in PRINTING_COMMANDS {
        let (_, closed) = io::pipe().unwrap();
        assert_eq!(run(user.command(args).stdout(closed)).ok(), "", "{args}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let user = user_with_a_counter();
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
fn no_error_shows_the_password_of_a_url() {
    // Port 0 is refused before any connection.
    let url = "postgres://ada:hunter2@127.0.0.1:0/ids";
    for args in ["#", "new #", "new --leaser #", "new --leasr=#", "new -n #", "leases list #"] {
        let ran = User::new().run(&args.replace('#', url));
        assert!(ran.stderr.starts_with("snowmint: ") && !ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn an_error_names_the_variables_that_may_have_caused_it() {
    let user = User::new();
    for (args, variable) in [
        ("new --datacenter 1", "SNOWMINT_WORKERS"),
        ("decode 1", "SNOWMINT_LAYOUT"),
        ("leases list", "SNOWMINT_LEASER"),
    ] {
        run(user.command(args).env(variable, "")).fails("invalid_argument", &[variable]);
    }
    let overridden = run(user.command("new --workers x").env("SNOWMINT_WORKERS", "3"));
    overridden.fails("invalid_argument", &["workers"]);
    assert!(!overridden.stderr.contains("SNOWMINT_"), "{overridden:?}");
}

#[test]
fn a_misspelt_variable_gets_a_warning_and_an_unrelated_one_does_not() {
    let user = User::new();
    // Windows ignores the case of a variable's name, so there it takes a typo too.
    let small = if cfg!(windows) { "snowmint_leasr" } else { "snowmint_leaser" };
    for (variable, nearest) in
        [("SNOWMINT_NAMSPACE", "SNOWMINT_NAMESPACE"), (small, "SNOWMINT_LEASER")]
    {
        let ran = run(user.command("new").env(variable, "orders"));
        assert!(ran.stderr.starts_with("snowmint: warning: "), "{ran:?}");
        assert!(ran.stderr.contains(variable) && ran.stderr.contains(nearest), "{ran:?}");
    }
    run(user.command("new").env("SNOWMINT_PORT", "8080")).ok();
}

#[test]
fn a_home_that_takes_no_folder_is_not_a_reason_to_use_a_temporary_one() {
    let (user, home) = (User::new(), tempfile::NamedTempFile::new().unwrap());
    let ran = run(user.command("new").env_remove("SNOWMINT_STATE_DIR").env("HOME", home.path()));
    let mentions = ["a store on the network", "a pool of its own", "never to a temporary one"];
    ran.fails("store_unavailable", &mentions);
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

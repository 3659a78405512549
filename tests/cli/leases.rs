use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{User, run};

/// The worker and state of each row.
fn listed(user: &User, options: &str) -> Vec<String> {
    let ran = user.run(&format!("leases list {options}"));
    assert_eq!(ran.status, Some(0), "{ran:?}");
    let start = |row: &str| row.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
    ran.stdout.lines().skip(1).map(start).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn the_list_tells_free_held_and_permanent_workers_apart() {
    let user = User::new();
    user.run("new --workers 3").ok();
    let _held = user.holder("--workers 12 --lease-ttl-ms 60000");
    let _permanent = user.holder("--workers 100 --permanent");
    assert_eq!(listed(&user, ""), ["3 free", "12 held", "100 permanent"]);
}

#[test]
fn the_list_in_json_has_an_object_for_each_worker_and_nothing_else() {
    let user = User::new();
    assert_eq!(user.run("leases list --json").stdout, "");
    user.run("new --workers 3").ok();
    let _permanent = user.holder("--workers 100 --permanent");
    let [free, held] = user.run("leases list --json").json().try_into().unwrap();
    assert!(free["worker"] == 3 && free["holder"].is_null() && free["problem"].is_null());
    assert!(held["worker"] == 100 && held["state"] == "permanent" && held["label"].is_string());
    assert_eq!(held["reserved_until_ms"], 3_903_090_455_551_u64);
    assert_eq!(held["reserved_until"], "2093-09-06T15:47:35.551Z");
}

#[test]
fn listing_an_unused_pool_says_where_it_looked_and_creates_nothing() {
    let user = User::new();
    let ran = user.run("leases list");
    assert_eq!((ran.status, ran.stdout.lines().count()), (Some(0), 1));
    assert!(ran.stderr.starts_with("snowmint: warning: "), "{ran:?}");
    assert!(ran.stderr.contains(user.state.path().to_str().unwrap()), "{ran:?}");
    assert_eq!(user.state.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_leaser_and_the_namespace_choose_the_pool() {
    let (user, other) = (User::new(), User::new());
    let leaser = format!("--leaser file://{}", other.state.path().display());
    let _holder = user.holder(&format!("{leaser} --namespace orders --workers 5 --permanent"));
    assert_eq!(listed(&user, &format!("{leaser} --namespace orders")), ["5 permanent"]);
    assert!(listed(&user, &leaser).is_empty());
    assert!(listed(&user, "--namespace orders").is_empty());
    let by_variable = run(other.command("leases list").env("SNOWMINT_NAMESPACE", "orders"));
    assert!(by_variable.ok().contains("permanent"));
}

#[test]
fn an_unexpired_lease_is_released_only_by_force_and_with_a_warning() {
    let user = User::new();
    drop(user.holder("--workers 7 --permanent"));
    user.run("leases release 7").fails("invalid_argument", &["--force"]);
    assert_eq!(listed(&user, ""), ["7 permanent"]);

    let forced = user.run("leases release 7 --force");
    assert_eq!(forced.status, Some(0), "{forced:?}");
    assert!(forced.stdout.starts_with("worker 7 is free after "), "{forced:?}");
    assert!(forced.stderr.contains("warning: worker 7 was released by force; IDs can repeat"));
    assert_eq!(listed(&user, ""), ["7 released"]);
    assert_eq!(user.worker_of(user.run("new --workers 7").ok()), 7);
}

#[test]
fn releasing_a_free_worker_needs_no_force_and_gives_no_warning() {
    let user = User::new();
    user.run("new --workers 7").ok();
    assert!(user.run("leases release 7").ok().starts_with("worker 7 is free after "));
}

#[test]
fn a_worker_that_was_never_leased_or_a_leaser_without_a_store_is_refused() {
    let user = User::new();
    user.run("leases release 7 --force").fails("invalid_argument", &["never leased"]);
    user.run("leases list --leaser fixed:7").fails("invalid_argument", &["stores no leases"]);
}

#[test]
fn a_garbled_record_is_listed_harmlessly_and_mended_only_by_force() {
    let user = User::new();
    user.run("new --workers 1").ok();
    let others = files(user.state.path());
    user.run("new --workers 2").ok();
    for file in files(user.state.path()).iter().filter(|file| !others.contains(file)) {
        fs::write(file, "\x1b[2J\x07\n9 free").unwrap();
    }
    assert_eq!(listed(&user, ""), ["1 free", "2 corrupt"]);
    assert!(!user.run("leases list").stdout.contains(|c: char| c.is_control() && c != '\n'));

    user.run("leases release 2").fails("store_corrupt", &["--force"]);
    assert_eq!(user.run("leases release 2 --force").status, Some(0));
    assert_eq!(listed(&user, ""), ["1 free", "2 released"]);
}

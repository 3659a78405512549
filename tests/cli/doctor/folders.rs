//! `local` and `file:`. Each kind of mount is a real one, in a mount namespace of the test's own.

use std::fs;
use std::process::Command;

use super::Report;
use crate::support::{BINARY, User, run};

/// Runs the command in a container: a layered root with mounts of several kinds.
const CONTAINER: &str = r#"
    mount -t tmpfs tmpfs "$HERE/layers" && cd "$HERE/layers" && mkdir lower upper work root
    mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work root
    for folder in /usr /lib /lib64 /proc; do
        if [ -e $folder ]; then mkdir root$folder && mount --rbind $folder root$folder; fi
    done
    touch root/snowmint && mount --bind "$BINARY" root/snowmint
    mkdir root/volume root/scratch root/memory root/sealed
    mount --bind "$HERE/volume" root/volume
    mount --bind "$HERE/kubernetes.io~empty-dir/ids" root/scratch
    mount -t tmpfs tmpfs root/memory
    mount -t tmpfs -o ro tmpfs root/sealed
    mkdir root/layered lower2 upper2 work2
    mount -t overlay overlay -o lowerdir=lower2,upperdir=upper2,workdir=work2 root/layered
    ln -s /memory root/volume/link
    exec chroot root /snowmint doctor --json
"#;

/// `None` if the test must be skipped.
fn in_container(variable: &str, value: &str) -> Option<Report> {
    let unshare = ["--map-root-user", "--mount"];
    if !Command::new("unshare").args(unshare).arg("true").status().is_ok_and(|it| it.success()) {
        println!("SKIPPED a container's folders: it needs root or user namespaces");
        return None;
    }
    // On a disk, which the temporary folder need not be.
    let here = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for folder in ["layers", "volume", "kubernetes.io~empty-dir/ids"] {
        fs::create_dir_all(here.path().join(folder)).unwrap();
    }
    let mut shell = Command::new("unshare");
    shell.args(unshare).args(["sh", "-ec", CONTAINER]).env_clear();
    shell.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("HERE", here.path());
    shell.env("BINARY", BINARY).env("HOME", "/root");
    Some(run(shell.env(variable, value)).into())
}

#[test]
fn in_a_container_only_a_volume_outlives_it() {
    let Some(local) = in_container("HOME", "/root") else { return };
    local.has("ok", "pool", "file:///root/.local/state/snowmint");
    local.has("unsafe", "durability", "deleted with its container");

    let at = |folder| in_container("SNOWMINT_STATE_DIR", folder).unwrap();
    at("/volume/ids").is_safe().has("ok", "durability", "each write is synced");
    at("/scratch").has("unsafe", "durability", "deleted with its pod");
    at("/memory/ids").has("unsafe", "durability", "in memory");
    at("/volume/link/ids").has("unsafe", "durability", "in memory");
    at("/layered/ids").has("warning", "durability", "as long as its upper layer");
    at("/sealed/ids").has("unsafe", "store", "Read-only");

    let counters =
        in_container("SNOWMINT_COUNTER_STORE", "file:///volume/a file:///memory/b").unwrap();
    counters.has("unsafe", "durability", "in a store for counters, ");
    counters.has("unsafe", "durability", "in memory");
}

#[test]
fn a_temporary_folder_is_never_called_durable_and_stays_empty() {
    let user = User::new();
    let report = Report::of(&user, &format!("--leaser file://{}/a/b", user.state.path().display()));
    let mut durability = report.0.iter().filter(|it| it["check"] == "durability");
    // It is worse than temporary if these tests run in a container.
    assert!(durability.next().unwrap()["message"].as_str().unwrap().contains("IDs can repeat"));
    report.has("note", "pool", "does not exist yet");
    report.has("note", "pool", "one host");
    Report::of(&user, "").has("ok", "other_pools", "no other");
    assert_eq!(user.state.path().read_dir().unwrap().count(), 0);
}

#[test]
fn workers_are_counted_among_those_that_are_allowed() {
    let user = User::new();
    let _holders = [1, 2].map(|it| user.holder(&format!("--workers {it} --lease-ttl-ms 300000")));
    fs::write(user.state.path().join("ns-default/worker-9"), "damaged").unwrap();

    let roomy = Report::of(&user, "--workers 0-3");
    let workers = roomy.has("ok", "workers", "workers 0-3: 2 free, 2 held");
    assert!(workers["free"] == 2 && workers["held"] == 2 && workers["corrupt"] == 0, "{workers}");
    assert!(!format!("{roomy:?}").contains("generators skip"));
    Report::of(&user, "--workers 0-2").has("warning", "workers", "rolling deployment");
    Report::of(&user, "--workers 1-2").has("unsafe", "workers", "no_free_worker");
    Report::of(&user, "").has("warning", "workers", "skip the workers 9,");
}

#[test]
fn another_layout_another_namespace_and_a_damaged_marker_are_found() {
    let user = User::new();
    user.run("new --namespace orders").ok();
    Report::of(&user, "--namespace orders").has("ok", "layout", "the pool has this layout");
    Report::of(&user, "--namespace orders --layout twitter").has(
        "unsafe",
        "layout",
        "layout_mismatch",
    );
    let misspelt = Report::of(&user, "--namespace order");
    assert_eq!(misspelt.has("warning", "other_pools", "use it")["namespaces"][0], "orders");

    fs::write(user.state.path().join("ns-orders/marker"), "damaged").unwrap();
    Report::of(&user, "--namespace orders").has("unsafe", "store", "delete only the marker");
}

#[test]
fn a_stored_name_cannot_forge_a_line() {
    let user = User::new();
    fs::create_dir(user.state.path().join("ns-a%0Aok%1B[2J")).unwrap();
    let text = user.run("doctor").stdout;
    assert!(text.contains(r#""a\nok\u{1b}[2J""#) && !text.contains('\x1b'), "{text}");
}

//! Follows the two runbooks of `docs/recovery.md`, with their own commands, while generators mint.

use std::path::Path;
use std::time::Duration;
use std::{env, thread};

use snowmint::{Blocks, Snowflake};
use snowmint_store_tests::{Kind, Load, Proxy, Server, are_installed, manual_samples};

use crate::support::{BINARY, User, run};

const TTL_MS: u64 = 3000;
const PAUSE: Duration = Duration::from_millis(1);

/// Two generators fill the pool, so a third that gets in too early shares a worker.
fn generators(store: &str) -> [Load; 2] {
    [(); 2].map(|()| {
        let builder = Snowflake::builder().workers("0-1").lease_ttl_ms(TTL_MS).lazy(true);
        let ids = builder.open(store).unwrap();
        Load::start(PAUSE, move || ids.next_id().map(u64::from).into_iter().collect())
    })
}

fn counter(store: &str, block_size: u64) -> Load {
    let tickets =
        Blocks::builder().block_size(block_size).lazy(true).open(store, "tickets").unwrap();
    Load::start(PAUSE, move || tickets.next_id().into_iter().collect())
}

fn take_more<'a>(loads: impl IntoIterator<Item = &'a Load>) {
    loads.into_iter().for_each(|load| load.take_more(100));
}

/// Runs the page's shell sample that holds `command`.
fn follow(command: &str, variables: &[(&str, &str)]) {
    let samples = manual_samples("recovery", "sh").unwrap();
    let sample = samples.iter().find(|sample| sample.contains(command)).unwrap();
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let (user, path) = (User::new(), format!("{binaries}:{}", env::var("PATH").unwrap()));
    let mut shell = user.program("sh");
    shell.args(["-ec", sample]).env("PATH", path).envs(variables.iter().copied());
    run(shell.current_dir(&user.state)).ok();
}

#[test]
fn moving_to_another_store_under_load_repeats_nothing() {
    if !are_installed(Kind::Postgres.programs()) {
        return;
    }
    let (server, folder) = (Server::start(Kind::Postgres).unwrap(), tempfile::tempdir().unwrap());
    let (old, new) = (server.url().to_string(), format!("file://{}", folder.path().display()));
    let (old_ids, old_numbers) = (generators(&old), [20, 100_000].map(|size| counter(&old, size)));
    take_more(old_ids.iter().chain(&old_numbers));

    server.sql(&manual_samples("recovery", "sql").unwrap().concat()).unwrap();
    let as_superuser = server.sql("UPDATE snowmint.records SET value = value;");
    assert!(as_superuser.unwrap_err().to_string().contains("retired"));
    follow("pool import", &[("OLD", &old), ("NEW", &new)]);

    let (new_ids, new_numbers) = (generators(&new), counter(&new, 20));
    take_more(new_ids.iter().chain([&new_numbers, &old_numbers[1]]));
    Load::assert_no_repeat(old_numbers.into_iter().chain([new_numbers]));
    Load::assert_no_repeat(old_ids.into_iter().chain(new_ids));
}

#[test]
fn recovering_from_a_restore_under_load_repeats_nothing() {
    if !are_installed(Kind::Postgres.programs()) {
        return;
    }
    let server = Server::start(Kind::Postgres).unwrap();
    let proxy = Proxy::to(server.address()).unwrap();
    let (direct, store) =
        (server.url().to_string(), server.url().hosts([proxy.address()]).to_string());
    User::new().run(&format!("new --type sequential --name tickets --leaser {direct}")).ok();
    server.sql("CREATE TABLE backup AS TABLE snowmint.records;").unwrap();
    let (ids, numbers) = (generators(&store), [20, 1000].map(|size| counter(&store, size)));
    take_more(ids.iter().chain(&numbers));
    // Its block is the highest, and the column shows none of it.
    let idle = Blocks::open(&store, "tickets").unwrap();

    proxy.shut();
    server.sql("TRUNCATE snowmint.records; INSERT INTO snowmint.records TABLE backup;").unwrap();
    let greatest = numbers.iter().flat_map(Load::taken).max().unwrap().to_string();
    follow("counters advance", &[("STORE", &direct), ("GREATEST", &greatest)]);
    thread::sleep(Duration::from_millis(TTL_MS));

    // Newcomers ask first, before any old holder can raise the counter from its memory.
    let [new_ids, new_numbers] =
        ["--workers 0-1", "--type sequential --name tickets"].map(|kind| {
            let mut batch =
                User::new().run(&format!("new {kind} -n 20000 --leaser {direct}")).ids();
            Load::start(PAUSE, move || std::mem::take(&mut batch))
        });
    proxy.mend();
    let woken = Load::start(PAUSE, move || idle.next_id().into_iter().collect());
    take_more(ids.iter().chain(&numbers).chain([&woken]));
    Load::assert_no_repeat(numbers.into_iter().chain([new_numbers, woken]));
    Load::assert_no_repeat(ids.into_iter().chain([new_ids]));
}

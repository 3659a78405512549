//! Runs the samples of `docs/sql.md`, and `examples/postgres-minting`.

use std::env;
use std::path::Path;

use snowmint_store_tests::{Url, manual_samples};

use super::support::*;
use crate::support::{BINARY, Ran, User, root, run};

const EXAMPLE: &str = "examples/postgres-minting";

fn shell(database: &Url, script: &str, folder: &Path) -> Ran {
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let (user, path) = (User::new(), format!("{binaries}:{}", env::var("PATH").unwrap()));
    let mut shell = user.program("sh");
    shell.args(["-ec", script]).env("PATH", path).env("DATABASE_URL", database.to_string());
    run(shell.env("LC_ALL", "C.UTF-8").current_dir(folder))
}

#[test]
fn the_manuals_samples_run() {
    let Some(server) = postgres() else { return };
    let folder = tempfile::tempdir().unwrap();
    server.sql("CREATE ROLE web LOGIN;").unwrap();
    for sample in manual_samples("sql", "sh").unwrap() {
        shell(&server.url(), &sample, folder.path()).ok();
    }
    let mut session = Session::on(&server.url());
    let printed: Vec<_> =
        manual_samples("sql", "sql").unwrap().iter().map(|sample| session.run(sample)).collect();
    assert!(printed[0].lines().count() == 2 && printed[0].ends_with("|tea"), "{printed:?}");
    assert_eq!(printed.last().unwrap(), "5");

    let as_web = "INSERT INTO orders (item) VALUES ('milk');";
    Session::on(&server.url().user("web")).run(as_web);
}

#[test]
fn the_example_prunes_partitions_and_reads_a_shard_from_its_id() {
    let Some(server) = postgres() else { return };
    let samples = manual_samples(&format!("../{EXAMPLE}/README"), "sh").unwrap();
    let printed =
        samples.iter().map(|it| shell(&server.url(), it, &root().join(EXAMPLE)).ok().to_owned());
    let [partitions, shards] = &printed.collect::<Vec<_>>()[..] else { panic!("{samples:?}") };

    let scans =
        |plan: &str| plan.matches(" on events_").count() - plan.matches("Bitmap Index").count();
    let (by_id, by_time) = partitions.split_once("no partition is pruned").unwrap();
    assert_eq!((scans(by_id), scans(by_time)), (1, 4), "{partitions}");
    assert!(shards.contains("shard_2 | a photo by user 31342"), "{shards}");
}

//! `cargo xtask bench`: runs each benchmark, shows what it measured, and holds that against the targets.

mod chart;
mod figures;
mod grpc;
mod languages;
mod memory;
mod page;
mod peers;
mod service;
mod sql;
mod start;
mod stores;
mod targets;
mod tickets;
mod versions;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use snowmint_store_tests::Kind;
use snowmint_test_runner::system::{self, locality};
use xshell::Shell;
use xtask::setup;

use self::figures::Figures;
use self::languages::Benchmark;
use self::targets::{Standing, Verdict};

fn main() -> Result<()> {
    // SAFETY: no thread has been started.
    let sh = &unsafe { setup::start() }?;
    match std::env::args().skip(1).collect::<Vec<_>>().join(" ").as_str() {
        "" => run(sh, &languages::ALL),
        "page" => write_page(sh, &languages::ALL),
        "stores" => stores::run(sh),
        "service" => service::run(sh),
        "grpc" => grpc::run(sh),
        "locality" => index_locality(sh),
        name => match languages::ALL.iter().find(|benchmark| benchmark.language == name) {
            Some(benchmark) => run(sh, std::slice::from_ref(benchmark)),
            None => bail!("`{name}` is not a benchmark; `cargo xtask help` lists them"),
        },
    }
}

fn index_locality(sh: &Shell) -> Result<()> {
    system::install(sh, Kind::Postgres.programs())?;
    let (rounds, rows_a_round) = ("40", "125000");
    let chart = setup::root().join("docs/index-locality.svg");
    println!("{}", locality::run(sh, [rounds, rows_a_round], &chart)?);
    Ok(())
}

fn run(sh: &Shell, benchmarks: &[Benchmark]) -> Result<()> {
    for benchmark in benchmarks {
        setup::progress(&format!("measuring {}", benchmark.language));
        sh.write_file(last_run(benchmark), (benchmark.run)(sh)?)?;
    }
    let (figures, verdicts) = judge(sh, benchmarks)?;
    println!("\n{}\n{}", page::every_figure(&figures), page::targets(&verdicts));
    let missed = verdicts.iter().filter(|verdict| verdict.standing == Standing::Missed);
    let missed: Vec<_> = missed.map(|it| format!("{} ({})", it.ours.work, it.ours.name)).collect();
    ensure!(missed.is_empty(), "missed targets: {}", missed.join("; "));
    Ok(())
}

/// Rewrites the tables and the chart of the manual's page.
fn write_page(sh: &Shell, benchmarks: &[Benchmark]) -> Result<()> {
    let (figures, verdicts) = judge(sh, benchmarks)?;
    let docs = setup::root().join("docs");
    let text = sh.read_file(docs.join("performance.md"))?;
    let text = page::with_table(&text, "targets", &page::targets(&verdicts))?;
    let text = page::with_table(&text, "peers", &page::peers(&figures)?)?;
    let text = page::with_table(&text, "versions", &versions::table(sh)?)?;
    sh.write_file(docs.join("performance.md"), text)?;
    Ok(sh.write_file(docs.join("performance.svg"), chart::draw(&figures)?)?)
}

fn last_run(benchmark: &Benchmark) -> PathBuf {
    setup::target().join("bench").join(format!("{}.tsv", benchmark.language))
}

fn judge(sh: &Shell, benchmarks: &[Benchmark]) -> Result<(Figures, Vec<Verdict>)> {
    let (mut figures, mut verdicts) = (Figures::default(), Vec::new());
    for benchmark in benchmarks {
        let name = benchmark.language;
        let lines = sh.read_file(last_run(benchmark));
        figures.add(&lines.with_context(|| format!("run `cargo xtask bench {name}` first"))?)?;
        for target in targets::of(name) {
            verdicts.push(target.judge(&figures)?);
        }
    }
    Ok((figures, verdicts))
}

fn measurement(text: &str, line: &str) -> Result<f64> {
    let number = text.parse::<f64>().ok().filter(|n| n.is_finite() && *n > 0.0);
    number.with_context(|| format!("{text:?} is no measurement, in {line:?}"))
}

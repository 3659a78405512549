//! The project's chores: `cargo xtask help` lists them.

mod bench;
mod c;
mod chaos;
mod demo;
mod jvm;
mod language;
mod ledger;
mod locality;
mod minter;
mod node;
mod node_checks;
mod python;
mod rust;
mod service;
mod setup;
mod stores;
mod table;
mod tally;

use anyhow::{Context, Result, bail};
use xshell::Shell;

use crate::language::{Language, Minting};
use crate::tally::Tally;

const LANGUAGES: [&dyn Language; 5] = [&rust::Rust, &c::C, &python::Python, &node::Node, &jvm::Jvm];
const MINTING: [&dyn Minting; 4] = [&rust::Rust, &c::C, &python::Python, &node::Node];

const HELP: &str = "\
usage: cargo xtask CHORE

  demo               mint from one pool in every language, kill one, and check for repeats
  test [LANGUAGE]    run the tests; with no language, the named suites below as well
  test --all [LANGUAGE]
                     those tests, and every other runtime, bundler and way to install
  test --matrix [LANGUAGE]
                     only what --all adds
  test shared-pool   the demo, and then one short round of `chaos faults`
  test stores        test every store on real servers, and mint from each in every language
  test service       check the alert rules, lease over TLS, and break the example deployment
  test locality      run the index locality example at a small size
  lint [LANGUAGE]    run the formatters' checks, the linters and the type checkers
  dist [LANGUAGE]    write the release packages to dist/
  bench [LANGUAGE]   measure against other libraries, and fail if a target is missed
  bench page         put the last figures of every language into the manual, with their chart
  bench stores       measure each store: the time to open, an ID, and a fleet's load
  bench service      measure `snowmint serve` with wrk, beside nginx
  bench locality     measure three kinds of key in PostgreSQL, and redraw the manual's chart
  chaos [PART]       the long tests of the promise; with no part, all of these:
  chaos rules        break each rule in a copy, and see the simulation find a duplicate
  chaos threads      try the orders of a generator's threads, with loom
  chaos simulation   a million seeds; SNOWMINT_SEEDS=N sets how many, and SNOWMINT_SEED=N replays one
  chaos faults       kill, stop, fork, cut off and mislead minters of every language, on every store
  chaos fuzz         fuzz each parser for 45 s; SNOWMINT_FUZZ_SECONDS=N sets how long
  help               show this text

LANGUAGE is rust, c, python, node (with wasm) or jvm (with Swift). Each chore does its own set-up.";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let sh = &setup::shell()?;
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo::run(sh, &MINTING),
        ["test", "--all", ref name @ ..] => test(sh, name, &[Extent::Usual, Extent::Matrix]),
        ["test", "--matrix", ref name @ ..] => test(sh, name, &[Extent::Matrix]),
        ["test", ref name @ ..] => test(sh, name, &[Extent::Usual]),
        ["lint", ref name @ ..] => each(name, "linting", |language| language.lint(sh)),
        ["dist", ref name @ ..] => each(name, "packaging", |language| language.dist(sh)),
        ["bench", "page"] => bench::write_page(sh, &LANGUAGES),
        ["bench", "stores"] => stores::bench(sh),
        ["bench", "service"] => service::bench::run(sh),
        ["bench", "locality"] => locality::bench(sh),
        ["bench", ref name @ ..] => bench::run(sh, &select(name)?),
        ["chaos", ref name @ ..] => chaos::run(sh, name),
        [] | ["help" | "--help" | "-h"] => {
            println!("{HELP}");
            Ok(())
        }
        _ => bail!("`{}` is not a chore\n\n{HELP}", args.join(" ")),
    }
}

/// The named language, or all of them.
fn select(name: &[&str]) -> Result<Vec<&'static dyn Language>> {
    let is_selected = |language: &&dyn Language| name.is_empty() || name == [language.name()];
    let selected: Vec<_> = LANGUAGES.into_iter().filter(is_selected).collect();
    if selected.is_empty() {
        bail!("`{}` is not a language\n\n{HELP}", name.join(" "));
    }
    Ok(selected)
}

fn each(name: &[&str], doing: &str, chore: impl Fn(&dyn Language) -> Result<()>) -> Result<()> {
    select(name)?.into_iter().try_for_each(|language| {
        let step = format!("{doing} {}", language.name());
        setup::progress(&step);
        chore(language).with_context(|| format!("{step} failed"))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Usual,
    Matrix,
}

type Suite = fn(&Shell, &[&dyn Minting], &mut Tally) -> Result<()>;

/// The tests that belong to no one language.
const SHARED: &[(&str, Suite)] = &[
    ("shared-pool", shared_pool),
    ("stores", stores::test),
    ("service", service::test),
    ("locality", locality::test),
];

fn shared_pool(sh: &Shell, languages: &[&dyn Minting], tally: &mut Tally) -> Result<()> {
    tally.check("demo", demo::run(sh, languages));
    chaos::faults::test(sh, tally)
}

fn test(sh: &Shell, name: &[&str], extents: &[Extent]) -> Result<()> {
    let shared: Vec<_> = SHARED.iter().filter(|it| name.is_empty() || name == [it.0]).collect();
    let languages = if name.is_empty() || shared.is_empty() { select(name)? } else { Vec::new() };
    let mut tally = Tally::default();
    for extent in extents {
        for language in &languages {
            tally.run(language.name(), |tally| match extent {
                Extent::Usual => language.test(sh, tally),
                Extent::Matrix => language.test_matrix(sh, tally),
            });
        }
    }
    for (name, suite) in shared.into_iter().filter(|_| extents.contains(&Extent::Usual)) {
        tally.run(name, |tally| suite(sh, &MINTING, tally));
    }
    tally.finish()
}

//! The project's chores: `cargo xtask help` lists them.

use anyhow::{Context, Result, bail};
use xtask::language::Language;
use xtask::{BENCH_RUNNER, LANGUAGES, TEST_RUNNER, chaos, run_package, setup, smoke};

const HELP: &str = "\
usage: cargo xtask CHORE

  demo               mint from one pool in every language, kill one, and check for repeats
  test --quick       the developer's loop: the core's and the command's tests, with 500 seeds of
                     the simulation; no binding, store suite, last release, manual sample or linter
  test [LANGUAGE]    run the tests; with no language, the named suites below as well
  test --all [LANGUAGE]
                     those tests, and every other runtime, bundler and way to install
  test --matrix [LANGUAGE]
                     only what --all adds
  test shared-pool   the demo, and then one short round of `chaos faults`
  test stores        test every store on real servers, and mint from each in every language
  test service       check the alert rules, lease over TLS, and break the example deployment
  test locality      run the index locality example at a small size
  platforms [TARGET] build the packages of other platforms, and run them: on an old glibc, on musl,
                     under qemu and under Wine
  smoke              install this machine's packages of `dist --target`, and mint with each
  lint [LANGUAGE]    run the formatters' checks, the linters and the type checkers
  ci                 lint and test, side by side
  dist [LANGUAGE]    write the release packages for this machine to dist/
  dist [LANGUAGE] --target TARGET
                     write those for a platform, such as aarch64-unknown-linux-musl
  bench [LANGUAGE]   measure against other libraries, and fail if a target is missed
  bench page         put the last figures of every language into the manual, with their chart
  bench start        measure the time from starting a process to its first UUID
  bench sql          measure `next_id()` in PostgreSQL against Instagram's function
  bench tickets      measure a counter on MySQL against Flickr's `REPLACE INTO`
  bench stores       measure each store: the time to open, an ID, and a fleet's load
  bench service      measure `snowmint serve` with wrk, beside nginx
  bench grpc         measure its gRPC port with h2load, beside its HTTP port
  bench locality     measure three kinds of key in PostgreSQL, and redraw the manual's chart
  chaos [PART]       the long tests of the promise; with no part, all of these:
  chaos rules        break each rule in turn, and see the simulation find a duplicate
  chaos threads      try the orders of a generator's threads, with loom
  chaos simulation   a million seeds; SNOWMINT_SEEDS=N sets how many, and SNOWMINT_SEED=N replays one
  chaos faults       kill, stop, fork, cut off and mislead minters of every language, on every store
  chaos fuzz         fuzz each parser for 45 s; SNOWMINT_FUZZ_SECONDS=N sets how long
  help               show this text

LANGUAGE is rust, c, python, node (with wasm) or jvm (with Swift). Each chore does its own set-up.";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    // SAFETY: no thread has been started.
    let sh = &unsafe { setup::start() }?;
    match args[..] {
        ["demo"] => {
            sh.set_var(setup::UNOPTIMIZED, "1");
            run_package(sh, TEST_RUNNER, &args)
        }
        ["test" | "platforms", ..] | ["ci"] => run_package(sh, TEST_RUNNER, &args),
        ["lint", ref name @ ..] => each(name, "linting", |language| language.lint(sh)),
        ["dist", ref name @ .., "--target", target]
        | ["dist", "--target", target, ref name @ ..] => {
            let target = target.parse()?;
            each(name, "packaging", |language| language.dist_for(sh, target))
        }
        ["dist", ref name @ ..] => each(name, "packaging", |language| language.dist(sh)),
        ["smoke"] => smoke::run(sh),
        ["bench", ref name @ ..] => run_package(sh, BENCH_RUNNER, name),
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

//! Runs each language's benchmark, shows what it measured, and holds that against the targets.

mod chart;
mod figures;
mod page;
mod peers;
mod targets;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use self::figures::Figures;
use self::targets::{Standing, Verdict};
use crate::language::Language;
use crate::setup;

pub fn run(sh: &Shell, languages: &[&dyn Language]) -> Result<()> {
    for language in languages {
        setup::progress(&format!("measuring {}", language.name()));
        sh.write_file(last_run(*language), language.bench(sh)?)?;
    }
    let (figures, verdicts) = judge(sh, languages)?;
    println!("\n{}\n{}", page::every_figure(&figures), page::targets(&verdicts));
    let missed = verdicts.iter().filter(|verdict| verdict.standing == Standing::Missed);
    let missed: Vec<_> = missed.map(|it| format!("{} ({})", it.ours.work, it.ours.name)).collect();
    ensure!(missed.is_empty(), "missed targets: {}", missed.join("; "));
    Ok(())
}

/// Rewrites the tables and the chart of the manual's page.
pub fn write_page(sh: &Shell, languages: &[&dyn Language]) -> Result<()> {
    let (figures, verdicts) = judge(sh, languages)?;
    let docs = setup::root().join("docs");
    let text = sh.read_file(docs.join("performance.md"))?;
    let text = page::with_table(&text, "targets", &page::targets(&verdicts))?;
    let text = page::with_table(&text, "peers", &page::peers(&figures)?)?;
    sh.write_file(docs.join("performance.md"), text)?;
    Ok(sh.write_file(docs.join("performance.svg"), chart::draw(&figures)?)?)
}

fn last_run(language: &dyn Language) -> PathBuf {
    setup::target().join("bench").join(format!("{}.tsv", language.name()))
}

fn judge(sh: &Shell, languages: &[&dyn Language]) -> Result<(Figures, Vec<Verdict>)> {
    let (mut figures, mut verdicts) = (Figures::default(), Vec::new());
    for language in languages {
        let name = language.name();
        let lines = sh.read_file(last_run(*language));
        figures.add(&lines.with_context(|| format!("run `cargo xtask bench {name}` first"))?)?;
        for target in targets::of(name) {
            verdicts.push(target.judge(&figures)?);
        }
    }
    Ok((figures, verdicts))
}

pub fn measurement(text: &str, line: &str) -> Result<f64> {
    let number = text.parse::<f64>().ok().filter(|n| n.is_finite() && *n > 0.0);
    number.with_context(|| format!("{text:?} is no measurement, in {line:?}"))
}

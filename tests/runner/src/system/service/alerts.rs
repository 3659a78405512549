//! Holds the alert rules, a real node's metrics and the manual against each other.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::example;
use super::node::Node;

pub fn test(sh: &Shell, promtool: &Path, cli: &Path) -> Result<()> {
    let (rules, cases) = (example("alerts.yml"), example("alerts-test.yml"));
    let page = Node::start(cli, &[])?.ask("GET /metrics")?;
    cmd!(sh, "{promtool} check metrics").stdin(&page).run()?;
    cmd!(sh, "{promtool} check rules {rules}").run()?;
    cmd!(sh, "{promtool} test rules {cases}").run()?;

    let (rules, cases) = (sh.read_file(rules)?, sh.read_file(cases)?);
    let manual = sh.read_file("docs/operations.md")?;
    for metric in words(&rules, "snowmint_").chain(words(&manual, "snowmint_")) {
        ensure!(words(&page, "snowmint_").any(|real| real == metric), "no node has {metric}");
    }
    let types = page.lines().filter(|line| line.starts_with("# TYPE"));
    for name in types.flat_map(|line| words(line, "snowmint_")).chain(words(&rules, "Snowmint")) {
        ensure!(manual.contains(&format!("`{name}`")), "the manual does not explain {name}");
    }
    for alert in words(&rules, "Snowmint") {
        ensure!(cases.contains(alert), "no case makes {alert} fire");
    }
    Ok(())
}

fn words<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let all = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    all.filter(move |word| word.starts_with(start))
}

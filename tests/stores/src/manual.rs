//! The manual's samples. The tests' users get the privileges that it asks for, and no more.

use anyhow::{Result, ensure};

fn page(name: &str) -> Result<String> {
    Ok(std::fs::read_to_string(format!("{}/../../docs/{name}.md", env!("CARGO_MANIFEST_DIR")))?)
}

/// Every sample of a page in one language.
pub fn manual_samples(name: &str, language: &str) -> Result<Vec<String>> {
    let (page, fence) = (page(name)?, format!("```{language}\n"));
    let samples = page.split(&fence).skip(1).filter_map(|rest| rest.split("```").next());
    let samples: Vec<_> = samples.map(String::from).collect();
    ensure!(!samples.is_empty(), "docs/{name}.md has no {language} sample");
    Ok(samples)
}

/// The first SQL sample of a page.
pub fn manual_sql(name: &str) -> Result<String> {
    Ok(manual_samples(name, "sql")?.swap_remove(0))
}

/// The arguments on each line that calls `program`. None has a space in it.
pub(crate) fn calls_of(program: &str) -> Result<Vec<Vec<String>>> {
    let page = page("stores")?;
    let lines = page.lines().filter_map(|line| line.strip_prefix(program)?.strip_prefix(' '));
    let words = |line: &str| line.split(' ').map(|word| word.replace('\'', "")).collect();
    let calls: Vec<_> = lines.map(words).collect();
    ensure!(!calls.is_empty(), "docs/stores.md does not call {program}");
    Ok(calls)
}

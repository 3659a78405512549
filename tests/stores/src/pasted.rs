//! The manual's table of URLs that can be pasted.

use anyhow::Result;

/// Each pasted URL, with the plain one that names the same pool.
pub fn manual_urls() -> Result<Vec<(String, String)>> {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/stores.md"))?;
    let table = page.lines().skip_while(|line| !line.starts_with("| from | as pasted"));
    let pair = |row: &str| {
        let mut urls = row.split('`').skip(1).step_by(2).map(String::from);
        urls.next().zip(urls.next())
    };
    Ok(table.take_while(|line| line.starts_with('|')).filter_map(pair).collect())
}

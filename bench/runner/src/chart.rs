//! One call in each language, beside its fastest peer, as SVG.

use anyhow::Result;

use super::figures::{Figure, Figures, rounded};

const WORKS: [&str; 11] = [
    "Rust UUIDv7",
    "Rust Snowflake",
    "Python uuid.UUID",
    "Python UUIDv7 text",
    "Python Snowflake",
    "Node UUIDv7 text",
    "Node Snowflake",
    "wasm UUIDv7 text",
    "wasm Snowflake",
    "Chromium UUIDv7 text",
    "Chromium Snowflake",
];

const LEFT: f64 = 160.0;
const LONGEST_BAR: f64 = 460.0;
const TOP: usize = 44;
const ROW: usize = 42;

pub fn draw(figures: &Figures) -> Result<String> {
    let mut rows = String::new();
    for (work, y) in WORKS.into_iter().zip((TOP..).step_by(ROW)) {
        let (ours, peer) = (figures.ours(work)?, figures.best_peer(work)?);
        let scale = LONGEST_BAR / ours.median.max(peer.median);
        let bar = |figure: &Figure, name: &str, y: usize, colour: &str| {
            let (width, ns) = (figure.median * scale, rounded(figure.median));
            format!(
                r#"<rect x="{LEFT}" y="{y}" width="{width:.0}" height="15" fill="{colour}"/><text x="{:.0}" y="{}">{name}, {ns} ns</text>"#,
                LEFT + width + 6.0,
                y + 12,
            )
        };
        rows += &format!(
            "<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{work}</text>{}{}\n",
            LEFT - 10.0,
            y + 20,
            bar(ours, "snowmint", y, "#0072b2"),
            bar(peer, &peer.name, y + 16, "#bbb"),
        );
    }
    let height = TOP + ROW * WORKS.len();
    let title = "Time for one ID, beside the fastest peer. Each pair has its own scale.";
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 {height}" font-family="sans-serif" font-size="12" fill="#333">
<title>{title}</title>
<rect width="820" height="{height}" fill="#fff"/>
<text x="{LEFT}" y="26" font-size="14">{title}</text>
{rows}</svg>
"##
    ))
}

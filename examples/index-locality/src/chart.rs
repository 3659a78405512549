//! Two line charts side by side, as SVG.

use crate::{Key, Round, rate_against_snowflake};

const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 220.0;
/// Told apart by colour-blind readers too.
const COLOURS: [&str; 3] = ["#0072b2", "#009e73", "#d55e00"];
/// A point of the rate is the median of this many rounds on either side, and its own.
const SMOOTHING: usize = 3;
const LINE_HEIGHT: f64 = 14.0;

struct Panel {
    title: &'static str,
    lines: [Vec<f64>; 3],
    label: fn(f64) -> String,
    /// A dashed level, and its name.
    level: Option<(f64, &'static str)>,
}

pub fn draw(rounds: &[Round], rows_a_round: usize, shared_buffers_mb: f64) -> String {
    let around =
        |at: usize| &rounds[at.saturating_sub(SMOOTHING)..rounds.len().min(at + SMOOTHING + 1)];
    let rates = |key| (0..rounds.len()).map(|at| rate_against_snowflake(around(at), key)).collect();
    let sizes = |key| rounds.iter().map(|round| round[key as usize].index_mb).collect();
    let rate = Panel {
        title: "Insert rate, against Snowflake keys",
        lines: Key::ALL.map(rates),
        label: |ratio| format!("{ratio:.2}×"),
        level: None,
    };
    let size = Panel {
        title: "Size of the index",
        lines: Key::ALL.map(sizes),
        label: |mb| format!("{mb:.0} MB"),
        level: Some((shared_buffers_mb, "shared_buffers")),
    };
    let millions = (rounds.len() * rows_a_round) as f64 / 1e6;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 320" font-family="sans-serif" font-size="12" fill="#333">
<title>Insert rate and index size of three kinds of key in PostgreSQL</title>
<rect width="960" height="320" fill="#fff"/>
<g transform="translate(60 48)">
{}</g>
<g transform="translate(540 48)">
{}</g>
</svg>
"##,
        rate.draw(millions),
        size.draw(millions),
    )
}

impl Panel {
    fn draw(&self, millions: f64) -> String {
        let values = self.lines.iter().flatten().copied().chain(self.level.map(|(mb, _)| mb));
        let highest = values.fold(0.0, f64::max);
        let top = (highest / step(highest)).ceil() * step(highest);
        let y = |value: f64| HEIGHT * (1.0 - value / top);

        let mut svg = text(0.0, -22.0, r#"font-size="14" font-weight="bold""#, self.title);
        for value in ticks(top, step(highest)) {
            svg += &rule(y(value), r##"stroke="#ddd""##);
            svg += &text(-8.0, y(value) + 4.0, r#"text-anchor="end""#, &(self.label)(value));
        }
        let centred = r#"text-anchor="middle""#;
        for value in ticks(millions, step(millions)) {
            let label = (value as f32).to_string();
            svg += &text(WIDTH * value / millions, HEIGHT + 18.0, centred, &label);
        }
        svg += &text(WIDTH / 2.0, HEIGHT + 38.0, centred, "rows in the table, in millions");
        if let Some((value, name)) = self.level {
            svg += &rule(y(value), r##"stroke="#333" stroke-dasharray="4 4""##);
            svg += &text(WIDTH + 8.0, y(value) + 4.0, "", name);
        }

        // From the highest line down, so that each name can give way to the one above it.
        let mut keys = Key::ALL.map(|key| (key, *self.lines[key as usize].last().unwrap_or(&0.0)));
        keys.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut name_y = f64::MIN;
        for (key, last) in keys {
            let (line, colour) = (&self.lines[key as usize], COLOURS[key as usize]);
            let x = |at: usize| WIDTH * (at + 1) as f64 / line.len() as f64;
            let point = |(at, value): (usize, &f64)| format!("{:.1},{:.1}", x(at), y(*value));
            let points = line.iter().enumerate().map(point).collect::<Vec<_>>().join(" ");
            let style = format!(r#"fill="none" stroke="{colour}" stroke-width="2.5""#);
            svg += &format!("<polyline {style} points=\"{points}\"/>\n");
            name_y = (y(last) + 4.0).max(name_y + LINE_HEIGHT);
            let name = format!("{} {}", key.name(), (self.label)(last));
            svg += &text(WIDTH + 8.0, name_y, &format!(r#"fill="{colour}""#), &name);
        }
        svg
    }
}

/// A round number that divides `range` into at most six parts.
fn step(range: f64) -> f64 {
    let unit = 10f64.powf((range / 6.0).log10().floor());
    [1.0, 2.0, 5.0].map(|n| n * unit).into_iter().find(|n| range / n <= 6.0).unwrap_or(10.0 * unit)
}

fn ticks(end: f64, step: f64) -> impl Iterator<Item = f64> {
    (0..=(end / step + 1e-9) as u32).map(move |n| f64::from(n) * step)
}

fn rule(y: f64, style: &str) -> String {
    format!("<path {style} d=\"M0 {y:.1}h{WIDTH}\"/>\n")
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {style}>{words}</text>\n")
}

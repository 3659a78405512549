//! The tables of the terminal and of the manual.

use anyhow::{Context, Result};
use xtask::table::markdown;

use super::figures::{Figure, Figures, Role, rounded};
use super::peers::does_not_promise;
use super::targets::{Aim, Standing, Verdict};

pub fn every_figure(figures: &Figures) -> String {
    let row = |it: &Figure| {
        let against_best = figures.best_peer(&it.work).map(|best| times(it.ratio_to(best)));
        let (median, against_best) = (rounded(it.median), against_best.unwrap_or_default());
        [it.work.clone(), it.name.clone(), median, it.unit.clone(), spread(it), against_best]
    };
    let header = ["work", "rival", "median", "unit", "spread", "against the best peer"];
    markdown(header, &figures.0.iter().map(row).collect::<Vec<_>>())
}

pub fn targets(verdicts: &[Verdict]) -> String {
    let row = |Verdict { ours, rival, aim, value, standing }: &Verdict| {
        let (result, target) = match *aim {
            Aim::TimesBest(most) | Aim::Times(most, _) => {
                (times(*value), format!("≤ {}", times(most)))
            }
            Aim::Over(most, _) => (format!("{value:+.1}"), format!("≤ +{most}")),
            Aim::AtMost(most) => (String::new(), format!("≤ {most}")),
            Aim::AtLeast(least) => (String::new(), format!("≥ {least}")),
        };
        let standing = match standing {
            Standing::Met => "met",
            Standing::AtFloor => "**missed**: at a floor",
            Standing::Missed => "**missed**",
        };
        let rival = rival.as_ref().map(|rival| format!("{} {}", rival.name, rounded(rival.median)));
        let measured = format!("{} {}", rounded(ours.median), ours.unit);
        let work = format!("{}: {}", ours.work, ours.name);
        [work, measured, rival.unwrap_or_default(), result, target, standing.into()]
    };
    let header = ["work", "snowmint", "against", "result", "target", "standing"];
    markdown(header, &verdicts.iter().map(row).collect::<Vec<_>>())
}

/// A row for each peer, with a ratio in bold where it beats us.
pub fn peers(figures: &Figures) -> Result<String> {
    let (mut rows, mut last_work) = (Vec::new(), "");
    for peer in figures.0.iter().filter(|figure| figure.role != Role::Ours) {
        let ours = figures.ours(&peer.work)?;
        let shown =
            |it: &Figure| format!("{} {}", rounded(it.median), spread(it)).trim().to_owned();
        let [work, our_figure] = match std::mem::replace(&mut last_work, &peer.work) == peer.work {
            true => Default::default(),
            false if peer.unit == "ns" => [peer.work.clone(), shown(ours)],
            false => [format!("{}, {}", peer.work, peer.unit), shown(ours)],
        };
        let ratio = ours.ratio_to(peer);
        let ratio = if ratio > 1.0 { format!("**{}**", times(ratio)) } else { times(ratio) };
        let gaps = does_not_promise(&peer.name)?.into();
        rows.push([work, our_figure, peer.name.clone(), shown(peer), ratio, gaps]);
    }
    Ok(markdown(["work", "snowmint", "peer", "its figure", "ratio", "it does not promise"], &rows))
}

/// `text`, with `table` between the two comments that bear `name`.
pub fn with_table(text: &str, name: &str, table: &str) -> Result<String> {
    let [begin, end] = [format!("<!-- {name} -->"), format!("<!-- /{name} -->")];
    let (before, rest) =
        text.split_once(&begin).with_context(|| format!("the page lacks {begin}"))?;
    let (_, after) = rest.split_once(&end).with_context(|| format!("the page lacks {end}"))?;
    // Without its padding, so that a new figure changes one line.
    let unpadded = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    let table: String = table.lines().map(unpadded).collect();
    Ok(format!("{before}{begin}\n\n{table}\n{end}{after}"))
}

fn times(ratio: f64) -> String {
    if ratio < 0.15 { format!("{ratio:.3}×") } else { format!("{ratio:.2}×") }
}

fn spread(figure: &Figure) -> String {
    if figure.spread == 0.0 { String::new() } else { format!("±{:.0}%", figure.spread * 100.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_row_that_we_lose_is_bold() {
        let mut figures = Figures::default();
        let lines = "w\tns\tours\tus\t10\nw\tns\tpeer\tsnowid\t40\nw\tns\tother\tferroid\t5";
        figures.add(lines).unwrap();
        let table = peers(&figures).unwrap();
        assert!(table.contains(" 0.25× ") && table.contains("**2.00×**"), "{table}");

        figures.add("w\tns\tpeer\ta stranger\t1").unwrap();
        assert!(peers(&figures).is_err());
    }

    #[test]
    fn a_table_replaces_only_what_is_between_its_comments() {
        let text = with_table("a\n<!-- t -->\nold\n<!-- /t -->\nb", "t", "| x   |\n").unwrap();
        assert_eq!(text, "a\n<!-- t -->\n\n| x |\n\n<!-- /t -->\nb");
        assert!(with_table("a", "t", "").is_err());
    }
}

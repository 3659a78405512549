//! What the benchmarks print: one line for each rival, with tabs between five fields.
//!
//! | field | meaning |
//! |---|---|
//! | work | what was measured. Rivals at one work took turns. |
//! | unit | such as `ns`, which is always for one ID |
//! | role | `ours`; `peer`; or `other`, which is shown but lacks what the work's target asks of a peer |
//! | name | the call, or the library |
//! | samples | a number for each round, with spaces between them |

use anyhow::{Context, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Ours,
    Peer,
    Other,
}

#[derive(Clone, Debug)]
pub struct Figure {
    pub work: String,
    pub unit: String,
    pub role: Role,
    pub name: String,
    pub median: f64,
    /// Half the distance between the quartiles, as a share of the median.
    pub spread: f64,
    rounds: Vec<f64>,
}

impl Figure {
    /// The median of what `compare` makes of each round. A machine that is slow for a while
    /// disturbs that less than it does two medians.
    pub fn against(&self, rival: &Self, compare: fn(f64, f64) -> f64) -> f64 {
        let rounds = self.rounds.iter().zip(&rival.rounds);
        quartiles(rounds.map(|(ours, theirs)| compare(*ours, *theirs)).collect())[1]
    }

    pub fn ratio_to(&self, rival: &Self) -> f64 {
        self.against(rival, |ours, theirs| ours / theirs)
    }
}

fn quartiles(mut numbers: Vec<f64>) -> [f64; 3] {
    numbers.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarters| numbers[numbers.len() * quarters / 4])
}

#[derive(Default)]
pub struct Figures(pub Vec<Figure>);

impl Figures {
    pub fn add(&mut self, lines: &str) -> Result<()> {
        for line in lines.lines().filter(|line| !line.is_empty()) {
            self.0.push(parse(line).with_context(|| format!("in the line {line:.200?}"))?);
        }
        Ok(())
    }

    pub fn of<'a>(&'a self, work: &'a str) -> impl Iterator<Item = &'a Figure> {
        self.0.iter().filter(move |figure| figure.work == work)
    }

    pub fn named<'a>(&'a self, work: &'a str, name: &str) -> Result<&'a Figure> {
        let found = self.of(work).find(|figure| figure.name == name);
        found.with_context(|| format!("{name} was not measured at {work}"))
    }

    /// The first that the benchmark names, which is the plain call.
    pub fn ours<'a>(&'a self, work: &'a str) -> Result<&'a Figure> {
        let found = self.of(work).find(|figure| figure.role == Role::Ours);
        found.with_context(|| format!("snowmint was not measured at {work}"))
    }

    pub fn best_peer<'a>(&'a self, work: &'a str) -> Result<&'a Figure> {
        let peers = self.of(work).filter(|figure| figure.role == Role::Peer);
        let best = peers.min_by(|a, b| a.median.total_cmp(&b.median));
        best.with_context(|| format!("no peer was measured at {work}"))
    }
}

fn parse(line: &str) -> Result<Figure> {
    let [work, unit, role, name, samples] = line.split('\t').collect::<Vec<_>>()[..] else {
        bail!("there must be five fields");
    };
    let role = match role {
        "ours" => Role::Ours,
        "peer" => Role::Peer,
        "other" => Role::Other,
        _ => bail!("{role:?} is no role"),
    };
    // Only memory can stand still. A time of 0 is a loop that the compiler has removed.
    let is_sound = |number: &f64| number.is_finite() && (*number > 0.0 || unit == "kB");
    let sample = |text: &str| text.parse().ok().filter(is_sound);
    let samples: Option<Vec<f64>> = samples.split(' ').map(sample).collect();
    let rounds = samples.context("a sample is no measurement")?;
    let [low, median, high] = quartiles(rounds.clone());
    let spread = if high > low { (high - low) / 2.0 / median } else { 0.0 };
    Ok(Figure {
        work: work.into(),
        unit: unit.into(),
        role,
        name: name.into(),
        median,
        spread,
        rounds,
    })
}

/// Three digits that count, or every whole one.
pub fn rounded(number: f64) -> String {
    match number {
        0.0 | 99.95.. => xtask::table::grouped(number.round() as u64),
        9.995.. => format!("{number:.1}"),
        _ => format!("{number:.2}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_and_the_spread_ignore_outliers() {
        let figure = parse("w\tns\tours\tus\t900 11 10 1 9").unwrap();
        assert_eq!((figure.median, figure.spread), (10.0, 0.1));
    }

    #[test]
    fn a_ratio_is_taken_round_by_round() {
        let [ours, peer] =
            ["10 20 21", "20 21 42"].map(|it| parse(&format!("w\tns\tours\ta\t{it}")));
        assert_eq!(ours.unwrap().ratio_to(&peer.unwrap()), 0.5);
    }

    #[test]
    fn a_line_that_measures_nothing_is_an_error() {
        for rest in ["ns\tpeer\ta\tNaN", "ns\trival\ta\t5", "ns\tours\ta\t1 0", "ns\tours\ta\t", ""]
        {
            assert!(parse(&format!("w\t{rest}")).is_err(), "{rest}");
        }
    }

    #[test]
    fn a_number_keeps_three_digits() {
        assert_eq!(
            [0.0, 0.456, 9.999, 13.14, 1234.5].map(rounded),
            ["0", "0.46", "10.0", "13.1", "1,235"]
        );
    }
}

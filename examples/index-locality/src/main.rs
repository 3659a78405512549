//! Inserts three kinds of key into PostgreSQL, in turns, and draws what each costs.

mod chart;
mod database;

use std::{env, fs};

use snowmint::Snowflake;

use crate::database::{Cost, Database};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
enum Key {
    Snowflake,
    Uuid7,
    Uuid4,
}

impl Key {
    const ALL: [Self; 3] = [Self::Snowflake, Self::Uuid7, Self::Uuid4];

    fn name(self) -> &'static str {
        match self {
            Self::Snowflake => "Snowflake",
            Self::Uuid7 => "UUIDv7",
            Self::Uuid4 => "UUIDv4",
        }
    }

    fn sql_type(self) -> &'static str {
        match self {
            Self::Snowflake => "bigint",
            Self::Uuid7 | Self::Uuid4 => "uuid",
        }
    }

    fn mint(self, ids: &Snowflake) -> Result<String> {
        Ok(match self {
            Self::Snowflake => ids.next_id()?.to_string(),
            Self::Uuid7 => snowmint::try_uuid7()?.to_string(),
            Self::Uuid4 => snowmint::try_uuid4()?.to_string(),
        })
    }
}

/// One insert into each table, in the order of [`Key::ALL`].
type Round = [Cost; 3];

/// The median of the rounds' own ratios, so that other load on the machine mostly cancels.
fn rate_against_snowflake(rounds: &[Round], key: Key) -> f64 {
    let ratio = |round: &Round| round[Key::Snowflake as usize].ms / round[key as usize].ms;
    let mut ratios: Vec<_> = rounds.iter().map(ratio).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

fn main() -> Result<()> {
    const USAGE: &str = "usage: index-locality ROUNDS ROWS_A_ROUND CHART.svg";
    let [rounds, rows, chart] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let (Ok(count @ 1..), Ok(rows @ 1..)) = (rounds.parse::<usize>(), rows.parse::<usize>()) else {
        return Err(USAGE.into());
    };

    let (ids, database) = (Snowflake::open("local")?, Database::create()?);
    let mut rounds = vec![Round::default(); count];
    for (number, round) in rounds.iter_mut().enumerate() {
        eprintln!("round {} of {count}", number + 1);
        // Each takes its turn at going first.
        for key in Key::ALL.into_iter().cycle().skip(number).take(Key::ALL.len()) {
            let keys = (0..rows).map(|_| key.mint(&ids)).collect::<Result<Vec<_>>>()?;
            round[key as usize] = database.insert(key, &keys)?;
        }
    }

    fs::write(chart, chart::draw(&rounds, rows, database.shared_buffers_mb()?))?;
    println!("key\tlate insert rate\tindex MB\tpages read\tWAL MB");
    for key in Key::ALL {
        let costs = || rounds.iter().map(|round| &round[key as usize]);
        println!(
            "{}\t{:.2}\t{:.1}\t{}\t{:.1}",
            key.name(),
            rate_against_snowflake(&rounds[count * 3 / 4..], key),
            rounds[count - 1][key as usize].index_mb,
            costs().map(|cost| cost.pages_read).sum::<f64>(),
            costs().map(|cost| cost.wal_mb).sum::<f64>(),
        );
    }
    Ok(())
}

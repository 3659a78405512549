//! Backfills beside the generators: a real claim, and real IDs from the span that it gives.

use super::broken_rules;
use super::clock::true_wall;
use super::executor::{pick, roll, sleep};
use super::network::Client;
use super::scenario::{MS, START_MS};
use super::world::{trace, world};
use crate::generator::backfill::Past;
use crate::store::claim_past;
use crate::{Code, Snowflake, Timestamp};

/// Backfills are numbered from here, above all processes.
const FIRST_NUMBER: usize = 1000;

/// One job, which is killed after a few rows and begun again.
pub(super) fn run(job: usize) {
    let world = world();
    let (scenario, number) = (&world.scenario, FIRST_NUMBER + job);
    let options = Snowflake::builder().layout(scenario.layout).max_clock_skew_ms(pick(&[0, 20]));
    let terms = options.terms().expect("the options are sound");
    for _ in 0..roll(1..=3) {
        // Generators soon use the pool up, so most runs begin with them.
        sleep(pick(&[0, 0, scenario.a_while()]));
        let error = pick(&[0, scenario.a_while()]);
        let now_ms = (true_wall() + roll(..=2 * error) - error) / MS;
        let mut claim = match claim_past(&Client, &terms, now_ms) {
            Ok(claim) => claim,
            Err(error) => {
                use Code::*;
                if !matches!(error.code(), ClockSkew | NoFreeWorker | StoreUnavailable) {
                    world.fail(format!("backfill {number} met {error}"));
                }
                continue;
            }
        };
        trace!("backfill {number} claimed {claim:?}");
        broken_rules::on_claim(&mut claim);
        let mut past = Past::new(scenario.layout, &claim);
        for _ in 0..roll(..60) {
            sleep(roll(..MS));
            // One date for all, the claim's last tick, and times on either side of that.
            let near_ms = now_ms + roll(..30) - 20;
            if let Ok(id) = past.mint(Timestamp(pick(&[START_MS - 1000, now_ms, near_ms]))) {
                trace!("backfill {number} minted {:?}", scenario.layout.decode(id).unwrap());
                world.record_id(id, number);
            }
        }
    }
}

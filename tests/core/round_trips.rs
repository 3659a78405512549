//! What goes in comes out again, for layouts and values of every shape.
//!
//! The cases are the same in each run. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose others.

use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use snowmint::binding::{self, Value};
use snowmint::{Cipher, Code, Id, Layout, SnowflakeId, Timestamp};

use crate::support::*;

pub const MAX_MS: u64 = (1 << 53) - 1;

pub fn seeded(cases: u32) -> ProptestConfig {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    ProptestConfig { cases, rng_seed, failure_persistence, ..ProptestConfig::default() }
}

/// Both ends, and numbers of every magnitude. An even choice would find only huge ones.
pub fn within(range: RangeInclusive<u64>) -> impl Strategy<Value = u64> {
    let (least, most) = range.clone().into_inner();
    let near_least = (0..=most - least, 0..64).prop_map(move |(up, shift)| least + (up >> shift));
    prop_oneof![1 => Just(least), 1 => Just(most), 3 => range, 3 => near_least]
}

/// As a date, which is never taken for seconds.
#[cfg(not(windows))]
fn instant(ms: u64) -> std::time::SystemTime {
    std::time::UNIX_EPOCH + std::time::Duration::from_millis(ms)
}

/// The dates of Windows end in the year 30828, and a number that large is not taken for seconds.
#[cfg(windows)]
fn instant(ms: u64) -> &'static str {
    binding::instant(ms.into()).map_or(ms.to_string(), |instant| instant.to_string()).leak()
}

/// A layout as the manual describes it, so that the tests need not ask the code under test.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub epoch_ms: u64,
    pub tick_ms: u64,
    time: u64,
    worker: u64,
    sequence: u64,
    datacenter: u64,
    is_worker_higher: bool,
}

impl Shape {
    fn parts(&self) -> Vec<String> {
        let order = if self.is_worker_higher { "worker-sequence" } else { "sequence-worker" };
        let epoch = binding::instant(self.epoch_ms.into()).unwrap();
        vec![
            format!("epoch={epoch}"),
            format!("tick={}", self.tick_ms),
            format!("time={}", self.time),
            format!("worker={}", self.worker),
            format!("sequence={}", self.sequence),
            format!("datacenter={}", self.datacenter),
            format!("order={order}"),
        ]
    }

    pub fn layout(&self) -> Layout {
        self.parts().join(",").parse().unwrap()
    }

    fn last_ms(&self) -> u64 {
        self.epoch_ms + (self.tick_ms << self.time) - 1
    }

    fn id(&self, ms: u64, worker: u64, sequence: u64) -> SnowflakeId {
        let low = match self.is_worker_higher {
            true => (worker << self.sequence) + sequence,
            false => (sequence << self.worker) + worker,
        };
        ((((ms - self.epoch_ms) / self.tick_ms) << (self.worker + self.sequence)) + low).into()
    }
}

/// Every layout that is valid.
pub fn shapes() -> impl Strategy<Value = Shape> {
    let times = within(1..=53)
        .prop_flat_map(|time| (Just(time), within(1..=(1 << (53 - time)).min(u32::MAX.into()))));
    let workers = times
        .prop_flat_map(|(time, tick_ms)| (Just((time, tick_ms)), within(0..=(64 - time).min(53))));
    workers.prop_flat_map(|((time, tick_ms), worker)| {
        let epochs = within(0..=MAX_MS + 1 - (tick_ms << time));
        let sequences = within(0..=(64 - time - worker).min(53));
        (epochs, sequences, within(0..=worker), any::<bool>()).prop_map(
            move |(epoch_ms, sequence, datacenter, is_worker_higher)| Shape {
                epoch_ms,
                tick_ms,
                time,
                worker,
                sequence,
                datacenter,
                is_worker_higher,
            },
        )
    })
}

/// A layout, and a time, a worker and a sequence that fit it.
fn fields() -> impl Strategy<Value = (Shape, u64, u64, u64)> {
    shapes().prop_flat_map(|shape| {
        let [workers, sequences] =
            [shape.worker, shape.sequence].map(|bits| within(0..=(1 << bits) - 1));
        (Just(shape), within(shape.epoch_ms..=shape.last_ms()), workers, sequences)
    })
}

fn minted_ids() -> impl Strategy<Value = u64> {
    within(0..=i64::MAX as u64)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn decode_gives_back_what_was_composed((shape, ms, worker, sequence) in fields()) {
        let id = shape.layout().compose(instant(ms), worker, sequence).unwrap();
        assert_eq!(id, shape.id(ms, worker, sequence));

        let found = shape.layout().decode(id).unwrap();
        let tick_start_ms = ms - (ms - shape.epoch_ms) % shape.tick_ms;
        assert_eq!(found.timestamp_ms, tick_start_ms);
        assert_eq!((found.worker, found.sequence), (worker, sequence));
        let machines = 1 << (shape.worker - shape.datacenter);
        let split = (shape.datacenter > 0).then_some((worker / machines, worker % machines));
        assert_eq!((found.datacenter, found.machine), split.unzip());
    }

    #[test]
    fn a_number_decodes_whole_or_is_too_wide(shape in shapes(), id in within(0..=u64::MAX)) {
        let layout = shape.layout();
        if u128::from(id) >> (shape.time + shape.worker + shape.sequence) > 0 {
            assert_fails(layout.decode(id), Code::InvalidId, &["wider"]);
        } else {
            let found = layout.decode(id).unwrap();
            let composed = layout.compose(instant(found.timestamp_ms), found.worker, found.sequence);
            assert_eq!(composed.unwrap(), id.into());
        }
    }

    #[test]
    fn a_field_one_beyond_its_range_is_refused((shape, ms, worker, sequence) in fields()) {
        let before = shape.epoch_ms.checked_sub(1).map(|ms| (ms, worker, sequence));
        let beyond = [
            (shape.last_ms() + 1, worker, sequence),
            (ms, 1 << shape.worker, sequence),
            (ms, worker, 1 << shape.sequence),
        ];
        for (ms, worker, sequence) in beyond.into_iter().chain(before) {
            let composed = shape.layout().compose(instant(ms), worker, sequence);
            assert_fails(composed, Code::InvalidArgument, &[]);
        }
    }

    #[test]
    fn bounds_are_the_least_and_greatest_id_of_their_tick((shape, ms, ..) in fields()) {
        let greatest = shape.id(ms, (1 << shape.worker) - 1, (1 << shape.sequence) - 1);
        assert_eq!(shape.layout().bounds(instant(ms)).unwrap(), (shape.id(ms, 0, 0), greatest));
    }

    #[test]
    fn a_spec_means_the_same_in_any_order_case_and_spacing(
        (shape, parts) in shapes().prop_flat_map(|it| (Just(it), Just(it.parts()).prop_shuffle())),
    ) {
        let untidy = parts.join(" , ").replace('=', " = ").to_uppercase();
        let layout: Layout = untidy.parse().unwrap();
        assert_eq!(layout, shape.layout());
        assert_eq!((layout.epoch_ms(), layout.tick_ms()), (shape.epoch_ms, shape.tick_ms));
        assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
    }

    #[test]
    fn a_time_parses_as_it_is_shown(ms in within(0..=MAX_MS)) {
        let shown = binding::instant(ms.into()).unwrap().to_string();
        assert_eq!(shown.parse::<Timestamp>().unwrap().as_ms(), ms);
    }

    #[test]
    fn an_id_parses_as_it_is_shown(id in within(0..=u64::MAX).prop_map(SnowflakeId::from)) {
        let decoded = snowmint::decode(&format!(" {id}\r\n"), &"discord".parse().unwrap());
        assert_eq!(decoded.unwrap().id, Id::Snowflake(id));
    }

    #[test]
    fn a_uuid7_lies_in_its_bounds_and_decodes_in_every_spelling(ms in within(0..=(1 << 48) - 1)) {
        let uuid = snowmint::uuid7_at(instant(ms)).unwrap();
        let (least, greatest) = snowmint::uuid7_bounds(instant(ms)).unwrap();
        assert!((least..=greatest).contains(&uuid));
        assert_eq!([least, greatest].map(|it| it.as_u128() >> 80), [ms.into(); 2]);
        let spellings = format!("{uuid} {} {:X} {:X}", uuid.simple(), uuid.braced(), uuid.urn());
        for text in spellings.split(' ') {
            let decoded = snowmint::decode(text, &Layout::default()).unwrap();
            assert_eq!((decoded.id, decoded.timestamp_ms), (Id::Uuid(uuid), ms));
        }
    }

    #[test]
    fn an_id_is_read_from_its_big_endian_bytes(id in within(0..=u64::MAX)) {
        let (bytes, layout) = (id.to_be_bytes(), "discord".parse().unwrap());
        assert_eq!(binding::snowflake_id(Value::Bytes(&bytes)).unwrap(), id.into());
        let from_text = snowmint::decode(&id.to_string(), &layout).unwrap();
        assert_eq!(binding::decode(Value::Bytes(&bytes), &layout).unwrap(), from_text);
    }

    #[test]
    fn a_uuid7_is_read_from_its_big_endian_bytes(ms in within(0..=(1 << 48) - 1)) {
        let uuid = snowmint::uuid7_at(instant(ms)).unwrap();
        let bytes = uuid.as_u128().to_be_bytes();
        assert_eq!(binding::uuid(Value::Bytes(&bytes)).unwrap(), uuid);
        let decoded = binding::decode(Value::Bytes(&bytes), &Layout::default()).unwrap();
        assert_eq!((decoded.id, decoded.timestamp_ms), (Id::Uuid(uuid), ms));
    }

    #[test]
    fn scatter_is_its_own_inverse(id in minted_ids()) {
        assert_eq!(snowmint::scatter(snowmint::scatter(id).unwrap()).unwrap(), id.into());
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_cipher_is_undone_in_both_directions(
        key in any::<[u8; 32]>(),
        tweak in vec(any::<u8>(), 0..40),
        id in minted_ids(),
    ) {
        let cipher = Cipher::with_tweak(&key, &tweak).unwrap();
        let public = cipher.encrypt(id).unwrap();
        assert_ne!(public, id.into());
        assert_eq!(cipher.decrypt(public).unwrap(), id.into());
        assert_eq!(cipher.encrypt(cipher.decrypt(id).unwrap()).unwrap(), id.into());
    }
}

//! The text forms for values and text of every shape. `vectors.json` has their single cases.

use proptest::collection::vec;
use proptest::prelude::*;
use snowmint::binding::{self, Value};
use snowmint::{
    Cipher, Code, Codec, Id, Layout, Result, Uuid, from_base32, parse_typeid, parse_uuid,
    to_base32, to_typeid, uuid_timestamp_ms,
};

use crate::round_trips::{seeded, shapes, within};
use crate::support::*;

/// As the TypeID specification gives it.
const PREFIX: &str = "([a-z]([a-z_]{0,61}[a-z])?)?";

/// Valid text of each form, or that with one character changed, added or taken out.
const NEAR_MISS: &str = "([a-z_]{0,3}_)?[0-9a-hA-H][0-9a-hjkmnp-tv-z]{5}(|[0-9a-zA-Z_ -]{1,2}|\\PC)\
                         [0-9a-hjkmnp-tv-z]{6}([0-9a-hjkmnp-tv-z]{13})?";

/// Steps of 100 ns from 1582-10-15 to 1970, from RFC 9562.
const STEPS_BEFORE_1970: u64 = 0x01B2_1DD2_1381_4000;

fn uuids() -> impl Strategy<Value = Uuid> {
    [within(0..=u64::MAX), within(0..=u64::MAX)].prop_map(|[a, b]| Uuid::from_u64_pair(a, b))
}

#[track_caller]
fn accepted<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| assert_eq!(error.code(), Code::InvalidId, "{error}")).ok()
}

#[test]
fn new_typeids_increase_and_hold_the_present() {
    let before = now_ms();
    let texts: Vec<_> = (0..1000).map(|_| snowmint::typeid("user").unwrap()).collect();
    assert_increasing(&texts);
    let uuid = parse_typeid(&texts[0], Some("user")).unwrap();
    assert!((before - 1000..=now_ms()).contains(&snowmint::uuid7_timestamp_ms(uuid).unwrap()));
}

#[test]
fn huge_text_is_refused_by_its_length() {
    let huge = "a_".repeat(40_000);
    let refusals = [
        parse_typeid(&huge, None).map(drop),
        from_base32(&huge).map(drop),
        parse_uuid(&huge).map(drop),
        huge.parse::<Id>().map(drop),
        Codec::new("a").unwrap().decode(&huge).map(drop),
    ];
    for refusal in refusals {
        assert_fails(refusal, Code::InvalidId, &["80000 bytes"]);
    }
}

#[test]
fn a_column_names_its_first_bad_index_however_far_in() {
    let discord: Layout = "discord".parse().unwrap();
    for index in [0, 1023, 1024, 4999] {
        let mut ids = vec![1; 5000];
        ids[index..].fill(u64::MAX);
        let named = format!("index {index},");
        assert_fails(Layout::default().timestamps_ms(&ids), Code::InvalidId, &[&named, "63 bits"]);
        assert_eq!(discord.timestamps_ms(&ids).unwrap()[index], 5_818_116_911_103);
        let signed = binding::timestamps_ms(&discord, &mut ids, true);
        assert_fails(signed, Code::InvalidId, &[&named, "negative"]);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn an_id_comes_back_from_text_that_sorts_as_it_does(
        ids in [within(0..=u64::MAX), within(0..=u64::MAX)],
        prefix in PREFIX,
    ) {
        let codec = Codec::new(&prefix).unwrap();
        let (tsids, texts) = (ids.map(to_base32), ids.map(|id| codec.encode(id).unwrap()));
        assert_eq!(from_base32(&tsids[0]).unwrap(), ids[0].into());
        assert_eq!(from_base32(&tsids[0].to_lowercase()).unwrap(), ids[0].into());
        assert_eq!(codec.decode(&texts[0]).unwrap(), ids[0].into());
        assert_eq!([tsids, texts].map(|[a, b]| a.cmp(&b)), [ids[0].cmp(&ids[1]); 2]);
    }

    #[test]
    fn a_uuid_comes_back_from_text_that_sorts_as_it_does(
        uuids in [uuids(), uuids()],
        prefix in PREFIX,
    ) {
        let (ulids, texts) = (uuids.map(to_base32), uuids.map(|it| to_typeid(&prefix, it).unwrap()));
        assert_eq!(from_base32(&ulids[0]).unwrap(), uuids[0].into());
        assert_eq!(parse_typeid(&texts[0], Some(&prefix)).unwrap(), uuids[0]);
        assert_eq!(parse_typeid(&texts[0], None).unwrap(), uuids[0]);
        assert_eq!([ulids, texts].map(|[a, b]| a.cmp(&b)), [uuids[0].cmp(&uuids[1]); 2]);

        let uuid = uuids[0];
        for text in format!("{uuid} {} {:X} {:X}", uuid.simple(), uuid.braced(), uuid.urn()).split(' ') {
            assert_eq!(parse_uuid(text).unwrap(), uuid);
        }
    }

    #[test]
    fn only_text_that_would_be_written_is_read(text in NEAR_MISS) {
        let prefix = text.rsplit_once('_').map_or("", |(prefix, _)| prefix);
        if let Some(uuid) = accepted(parse_typeid(&text, None)) {
            assert_eq!(to_typeid(prefix, uuid).unwrap(), text);
        }
        let codec = Codec::new(prefix).or_else(|_| Codec::new("a")).unwrap();
        if let Some(id) = accepted(codec.decode(&text)) {
            assert_eq!(codec.encode(id).unwrap(), text);
        }
        if let Some(id) = accepted(from_base32(&text)) {
            let tidy = text.to_uppercase().replace('O', "0").replace(['I', 'L'], "1");
            assert_eq!(to_base32(id), tidy);
        }
        assert_eq!(accepted(parse_uuid(&text)), None);
        accepted(text.parse::<Id>());
    }

    #[test]
    fn digits_stay_a_decimal_id(id in within(0..=9_999_999_999_999), width in 13..=26_usize) {
        assert_eq!(format!("{id:0width$}").parse::<Id>().unwrap(), id.into());
    }

    #[test]
    fn a_ulid_gives_its_time_whatever_its_random_bits(uuid in uuids()) {
        let ulid = to_base32(uuid);
        prop_assume!(ulid.contains(char::is_alphabetic));
        let expected = (uuid.as_u128() >> 80) as u64;
        assert_eq!(binding::uuid_timestamp_ms(Value::Text(&ulid)).unwrap(), expected);
        assert_eq!(snowmint::decode(&ulid, &Layout::default()).unwrap().timestamp_ms, expected);
    }

    #[test]
    fn versions_1_and_6_give_the_time_that_the_uuid_crate_wrote(
        steps in within(STEPS_BEFORE_1970..=(1 << 60) - 1),
        (counter, node) in any::<(u16, [u8; 6])>(),
    ) {
        use uuid::Builder;
        for build in [Builder::from_gregorian_timestamp, Builder::from_sorted_gregorian_timestamp] {
            let uuid = build(steps, counter, &node).into_uuid();
            assert_eq!(uuid_timestamp_ms(uuid).unwrap(), (steps - STEPS_BEFORE_1970) / 10_000);
            assert_fails(snowmint::uuid7_timestamp_ms(uuid), Code::InvalidId, &["UUIDv7"]);
        }
    }

    #[test]
    fn a_column_gives_what_decode_gives(shape in shapes(), ids in vec(within(0..=u64::MAX), 0..4)) {
        let layout = shape.layout();
        let one_by_one = ids.iter().map(|id| Some(accepted(layout.decode(*id))?.timestamp_ms));
        assert_eq!(accepted(layout.timestamps_ms(&ids)), one_by_one.collect());
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_codec_with_a_key_is_the_cipher_with_the_prefix_as_tweak(
        key in any::<[u8; 32]>(),
        prefix in PREFIX,
        id in within(0..=i64::MAX as u64),
    ) {
        let codec = Codec::with_key(&prefix, &key).unwrap();
        let public = Cipher::with_tweak(&key, prefix.as_bytes()).unwrap().encrypt(id).unwrap();
        let text = codec.encode(id).unwrap();
        assert_eq!(text, Codec::new(&prefix).unwrap().encode(public).unwrap());
        assert_eq!(codec.decode(&text).unwrap(), id.into());
    }
}

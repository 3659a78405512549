//! Runs the table that every language shares.

use serde_json::{Value as Json, json};
use snowmint::binding::{self, Naming, Value};
use snowmint::{Cipher, Codec, Decoded, Layout, Result, Snowflake};

use crate::support::ManualClock;

#[test]
fn every_case_of_the_shared_table_holds() {
    let table: Json = serde_json::from_str(include_str!("../vectors.json")).unwrap();
    let cases = table["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        check(case, run(case), &case["expect"], &case["error"]);
    }
}

fn check(case: &Json, outcome: Result<Json>, expected: &Json, expected_error: &Json) {
    let name = &case["name"];
    match outcome {
        Ok(found) => assert_eq!((&found, &Json::Null), (expected, expected_error), "{name}"),
        Err(error) => {
            assert_eq!(error.code().as_str(), expected_error["code"], "{name}: {error}");
            for mention in expected_error["mentions"].as_array().unwrap() {
                assert!(error.message().contains(mention.as_str().unwrap()), "{name}: {error}");
            }
        }
    }
}

fn value(json: &Json) -> Value<'_> {
    match json {
        Json::Bool(flag) => Value::Bool(*flag),
        Json::String(text) => Value::Text(text),
        _ => json.as_i64().map_or_else(
            || Value::Number(json.as_f64().unwrap()),
            |integer| Value::Integer(integer.into()),
        ),
    }
}

fn pair<T: ToString>((least, greatest): (T, T)) -> Json {
    json!([least.to_string(), greatest.to_string()])
}

fn run(case: &Json) -> Result<Json> {
    let text = |key: &str| case[key].as_str().unwrap();
    let layout = || text("layout").parse::<Layout>();
    let time = || binding::timestamp(value(&case["time"]));
    let id = || binding::snowflake_id(value(&case["id"]));
    let number = |key: &str| case[key].as_u64().unwrap();
    Ok(match case["call"].as_str().unwrap() {
        "decode" => fields(snowmint::decode(text("id"), &layout()?)?),
        "decode_bytes" => fields(binding::decode(Value::Bytes(&bytes(text("hex"))), &layout()?)?),
        "compose" => {
            let (worker, sequence) = (number("worker"), number("sequence"));
            let id = match case["shard"].as_u64() {
                Some(shard) => layout()?.compose_in_shard(time()?, worker, sequence, shard),
                None => layout()?.compose(time()?, worker, sequence),
            };
            json!(id?.to_string())
        }
        "timestamps_ms" => {
            let ids = case["ids"].as_array().unwrap().iter();
            let ids: Vec<_> = ids.map(|id| id.as_str().unwrap().parse().unwrap()).collect();
            json!(layout()?.timestamps_ms(&ids)?)
        }
        "bounds" => pair(layout()?.bounds(time()?)?),
        "layout" => json!(layout()?.to_string()),
        "uuid7_at" => json!(snowmint::uuid7_at(time()?)?.to_string()[..15]),
        "uuid7_bounds" => pair(snowmint::uuid7_bounds(time()?)?),
        "uuid7_timestamp_ms" => {
            json!(snowmint::uuid7_timestamp_ms(binding::uuid(value(&case["uuid"]))?)?)
        }
        "uuid_timestamp_ms" => json!(binding::uuid_timestamp_ms(value(&case["uuid"]))?),
        "parse_uuid" => json!(snowmint::parse_uuid(text("text"))?.to_string()),
        "typeid" => json!(snowmint::to_typeid(text("prefix"), text("uuid").parse().unwrap())?),
        "parse_typeid" => {
            json!(snowmint::parse_typeid(text("text"), case["prefix"].as_str())?.to_string())
        }
        "to_base32" => json!(snowmint::to_base32(binding::id(value(&case["id"]))?)),
        "from_base32" => json!(snowmint::from_base32(text("text"))?.to_string()),
        "codec_encode" => json!(codec(case)?.encode(id()?)?),
        "codec_decode" => json!(codec(case)?.decode(text("text"))?.to_string()),
        "encrypt" => json!(cipher(case)?.encrypt(id()?)?.to_string()),
        "decrypt" => json!(cipher(case)?.decrypt(id()?)?.to_string()),
        "scatter" => json!(snowmint::scatter(id()?)?.to_string()),
        "open" => open(case).map(|_| Json::Null)?,
        "mint" => {
            let (ids, clock) = open(case)?;
            for step in case["steps"].as_array().unwrap() {
                clock.set(step["clock_ms"].as_u64().unwrap());
                let mut count = 0..step["count"].as_u64().unwrap();
                let next = || match step["shard"].as_u64() {
                    Some(shard) => ids.next_in_shard(shard),
                    None => ids.next_id(),
                };
                let last = count.try_fold(Json::Null, |_, _| Ok(json!(next()?.to_string())));
                check(case, last, &step["last"], &step["error"]);
            }
            Json::Null
        }
        unknown => panic!("the table has an unknown call: {unknown}"),
    })
}

fn fields(id: Decoded) -> Json {
    let mut fields = json!({
        "timestamp_ms": id.timestamp_ms, "worker": id.worker, "sequence": id.sequence,
        "datacenter": id.datacenter, "machine": id.machine,
    });
    if let Some(shard) = id.shard {
        fields["shard"] = shard.into();
    }
    fields
}

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn cipher(case: &Json) -> Result<Cipher> {
    Cipher::new(&bytes(case["key_hex"].as_str().unwrap()))
}

fn codec(case: &Json) -> Result<Codec> {
    let prefix = case["prefix"].as_str().unwrap();
    match case["key_hex"].as_str() {
        Some(hex) => Codec::with_key(prefix, &bytes(hex)),
        None => Codec::new(prefix),
    }
}

fn open(case: &Json) -> Result<(Snowflake, ManualClock)> {
    let clock = ManualClock::at(case["clock_ms"].as_u64().unwrap());
    let mut builder = clock.builder();
    for (name, option) in case["options"].as_object().unwrap() {
        binding::set_option(&mut builder, name, value(option), Naming::Snake)?;
    }
    Ok((builder.open(case["leaser"].as_str().unwrap())?, clock))
}

//! Turns the table of cases that every language runs into C tests, as C has no JSON parser.

use anyhow::{Context, Result, bail};
use serde_json::Value;

const TEXT_OUT: &str = "got.text, sizeof got.text";

/// A source file for the harness of `tests/c`.
pub fn to_c(table: &str) -> Result<String> {
    let table: Value = serde_json::from_str(table)?;
    let mut source = String::from("#include \"vectors.h\"\n");
    for (index, case) in list(&table["cases"]).iter().enumerate() {
        // In C an unknown option is a compile error.
        if case["by_name"] != true {
            let name = literal(&case["name"]);
            let body = statements(case).with_context(|| name.clone())?.join(";\n    ");
            source += &format!("\nNAMED_TEST(case_{index}, {name}) {{\n    {body};\n}}\n");
        }
    }
    Ok(source)
}

fn statements(case: &Value) -> Result<Vec<String>> {
    let (time, layout) = (&case["time"], literal(&case["layout"]));
    let expect = &case["expect"];
    let (call, checks) = match case["call"].as_str().unwrap_or_default() {
        "decode" => (
            format!("snowmint_decode_text({}, {layout}, &got.decoded)", literal(&case["id"])),
            decoded_checks(expect),
        ),
        "decode_bytes" => (
            format!("snowmint_decode_bytes({}, {layout}, &got.decoded)", bytes(&case["hex"])),
            decoded_checks(expect),
        ),
        "compose" => {
            let fields = ["worker", "sequence", "shard"].iter().filter_map(|name| case.get(name));
            let fields = fields.map(number).collect::<Vec<_>>().join(", ");
            let ending = if case["shard"].is_null() { "" } else { "_in_shard" };
            let arguments = format!("{fields}, {layout}, &got.numbers[0]");
            (call_at(time, &format!("snowmint_compose{ending}"), &arguments), number_checks(expect))
        }
        "timestamps_ms" => {
            let ids = list(&case["ids"]);
            let items: String = ids.iter().map(|id| number(id) + ", ").collect();
            let column = format!("(uint64_t[]){{{items}0}}, {}", ids.len());
            (
                format!("snowmint_timestamps_ms({column}, {layout}, got.numbers)"),
                number_checks(expect),
            )
        }
        "bounds" => {
            let arguments = format!("{layout}, &got.numbers[0], &got.numbers[1]");
            (call_at(time, "snowmint_bounds", &arguments), number_checks(expect))
        }
        "uuid7_bounds" => (
            call_at(time, "snowmint_uuid7_bounds", "&got.uuids[0], &got.uuids[1]"),
            uuid_checks(expect),
        ),
        "uuid7_at" => (call_at(time, "snowmint_uuid7_at", "&got.uuids[0]"), uuid_checks(expect)),
        "uuid7_timestamp_ms" => {
            let uuid = format!("parsed_uuid({})", literal(&case["uuid"]));
            (format!("snowmint_uuid7_timestamp_ms({uuid}, &got.numbers[0])"), number_checks(expect))
        }
        "uuid_timestamp_ms" => (
            format!("snowmint_uuid_text_timestamp_ms({}, got.numbers)", literal(&case["uuid"])),
            number_checks(expect),
        ),
        "layout" => (format!("snowmint_layout_spec({layout}, {TEXT_OUT})"), text_checks(expect)),
        call @ ("encrypt" | "decrypt") => {
            let (key, id) = (bytes(&case["key_hex"]), number(&case["id"]));
            (format!("under_key({key}, snowmint_cipher_{call}, {id})"), number_checks(expect))
        }
        "scatter" => (
            format!("snowmint_scatter({}, &got.numbers[0])", number(&case["id"])),
            number_checks(expect),
        ),
        "open" | "mint" => (open(case), mint_steps(list(&case["steps"]))),
        _ => text_form(case)?,
    };
    Ok(outcome(&call, &case["error"], checks))
}

/// The call and the checks of a case that writes or reads an ID's text.
fn text_form(case: &Value) -> Result<(String, Vec<String>)> {
    let (text, id, expect) = (literal(&case["text"]), &case["id"], &case["expect"]);
    let prefix = case.get("prefix").map_or("NULL".to_owned(), literal);
    let key = case.get("key_hex").map_or("NULL, 0".to_owned(), bytes);
    let uuid = |text| format!("parsed_uuid({})", literal(text));
    Ok(match case["call"].as_str().unwrap_or_default() {
        "parse_uuid" => (format!("snowmint_uuid_parse({text}, got.uuids)"), uuid_checks(expect)),
        "typeid" => (
            format!("snowmint_typeid({prefix}, {}, {TEXT_OUT})", uuid(&case["uuid"])),
            text_checks(expect),
        ),
        "parse_typeid" => {
            (format!("snowmint_parse_typeid({text}, {prefix}, got.uuids)"), uuid_checks(expect))
        }
        "to_base32" if plain(id).contains('-') => {
            (format!("snowmint_uuid_to_base32({}, {TEXT_OUT})", uuid(id)), text_checks(expect))
        }
        "to_base32" => {
            (format!("snowmint_to_base32({}, {TEXT_OUT})", number(id)), text_checks(expect))
        }
        "from_base32" if plain(expect).contains('-') => {
            (format!("snowmint_uuid_from_base32({text}, got.uuids)"), uuid_checks(expect))
        }
        "from_base32" => {
            (format!("snowmint_from_base32({text}, got.numbers)"), number_checks(expect))
        }
        "codec_encode" => {
            (format!("through_codec({prefix}, {key}, {}, NULL)", number(id)), text_checks(expect))
        }
        "codec_decode" => {
            (format!("through_codec({prefix}, {key}, 0, {text})"), number_checks(expect))
        }
        other => bail!("unknown call `{other}`"),
    })
}

/// Expects `error` if there is one, and otherwise success and then `checks`.
fn outcome(call: &str, error: &Value, checks: Vec<String>) -> Vec<String> {
    let Some(code) = error["code"].as_str() else {
        return [vec![format!("OK({call})")], checks].concat();
    };
    let mentions =
        list(&error["mentions"]).iter().map(|text| format!("MENTIONS({})", literal(text)));
    let gives = format!("GIVES({call}, SNOWMINT_{})", code.to_uppercase());
    std::iter::once(gives).chain(mentions).collect()
}

fn call_at(time: &Value, function: &str, arguments: &str) -> String {
    match time.as_u64() {
        Some(_) => format!("{function}({}, {arguments})", number(time)),
        None => format!("CALL_AT({}, {function}, {arguments})", literal(time)),
    }
}

fn open(case: &Value) -> String {
    let mut options = format!(".clock = clock_at({})", number(&case["clock_ms"]));
    for (name, value) in case["options"].as_object().into_iter().flatten() {
        let field = if name == "namespace" { "namespace_" } else { name };
        let value = match value {
            Value::Bool(flag) => flag.to_string(),
            Value::String(_) if name != "after_id" => literal(value),
            _ => format!("SNOWMINT_SOME({})", number(value)),
        };
        options += &format!(", .{field} = {value}");
    }
    format!("snowmint_snowflake_open({}, OPTIONS({options}), &got.ids)", literal(&case["leaser"]))
}

fn mint_steps(steps: &[Value]) -> Vec<String> {
    let step = |step: &Value| {
        let shard = step["shard"].as_u64().map_or("NULL".into(), |n| format!("&(uint64_t){{{n}}}"));
        let call = format!("mint_at({}, {}, {shard})", number(&step["clock_ms"]), step["count"]);
        outcome(&call, &step["error"], number_checks(&step["last"]))
    };
    steps.iter().flat_map(step).chain(["snowmint_snowflake_free(got.ids)".to_owned()]).collect()
}

fn decoded_checks(expect: &Value) -> Vec<String> {
    let check = |(field, value): (&String, &Value)| match (field.as_str(), value) {
        ("timestamp_ms", _) => format!("EQUAL(got.decoded.{field}, {})", number(value)),
        (_, Value::Null) => format!("CHECK(!got.decoded.{field}.is_set)"),
        _ => format!("HOLDS(got.decoded.{field}, {})", number(value)),
    };
    let no_shard = expect.get("shard").is_none().then(|| "CHECK(!got.decoded.shard.is_set)".into());
    expect.as_object().into_iter().flatten().map(check).chain(no_shard).collect()
}

fn text_checks(expect: &Value) -> Vec<String> {
    vec![format!("SAME_TEXT(got.text, {})", literal(expect))]
}

fn number_checks(expect: &Value) -> Vec<String> {
    let check = |(index, value)| format!("EQUAL(got.numbers[{index}], {})", number(value));
    list(expect).iter().enumerate().map(check).collect()
}

fn uuid_checks(expect: &Value) -> Vec<String> {
    let check = |(index, text)| format!("UUID_STARTS(got.uuids[{index}], {})", literal(text));
    list(expect).iter().enumerate().map(check).collect()
}

/// An array's items, none for null, or else the one value.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn number(value: &Value) -> String {
    format!("UINT64_C({})", plain(value))
}

/// Two arguments: the bytes that `hex` spells, and their number.
fn bytes(hex: &Value) -> String {
    let hex = plain(hex);
    let escaped: String =
        (0..hex.len()).step_by(2).map(|at| ["\\x", &hex[at..at + 2]].concat()).collect();
    format!("(const uint8_t *)\"{escaped}\", {}", hex.len() / 2)
}

fn literal(value: &Value) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", plain(value).bytes().map(escape).collect::<String>())
}

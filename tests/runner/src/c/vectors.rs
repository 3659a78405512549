//! Turns the table of cases that every language runs into C tests, as C has no JSON parser.

use anyhow::{Context, Result, bail};
use serde_json::Value;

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
        "compose" => {
            let (worker, sequence) = (number(&case["worker"]), number(&case["sequence"]));
            let arguments = format!("{worker}, {sequence}, {layout}, &got.numbers[0]");
            (call_at(time, "snowmint_compose", &arguments), number_checks(expect))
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
        "layout" => (
            format!("snowmint_layout_spec({layout}, got.spec, sizeof got.spec)"),
            vec![format!("SAME_TEXT(got.spec, {})", literal(expect))],
        ),
        call @ ("encrypt" | "decrypt") => {
            let (key, id) = (literal(&case["key_hex"]), number(&case["id"]));
            (format!("under_key({key}, snowmint_cipher_{call}, {id})"), number_checks(expect))
        }
        "scatter" => (
            format!("snowmint_scatter({}, &got.numbers[0])", number(&case["id"])),
            number_checks(expect),
        ),
        "open" | "mint" => (open(case), mint_steps(list(&case["steps"]))),
        other => bail!("unknown call `{other}`"),
    };
    Ok(outcome(&call, &case["error"], checks))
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
        let call = format!("mint_at({}, {})", number(&step["clock_ms"]), step["count"]);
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
    expect.as_object().into_iter().flatten().map(check).collect()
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

fn literal(value: &Value) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", plain(value).bytes().map(escape).collect::<String>())
}

//! Holds an answer against the OpenAPI document. It is stricter than JSON Schema: a field that is
//! not documented fails, and so does a keyword that it does not know.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::node::{Answer, Node, TOKEN};
use crate::support::User;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../cli/src/serve/openapi.json")).unwrap()
});

pub fn check(target: &str, answer: &Answer) -> Result<(), String> {
    let (method, path) = target.split('?').next().unwrap().split_once(' ').unwrap();
    let path = if path.starts_with("/v1/ids/") { "/v1/ids/{id}" } else { path };
    let response = match (&DOCUMENT["paths"][path][method.to_lowercase()], answer.status) {
        (Value::Null, 204) if method == "OPTIONS" => return Ok(()),
        (Value::Null, 404 | 405) => &DOCUMENT["components"]["responses"]["BadRequest"],
        (operation, status) => resolved(&operation["responses"][status.to_string()]),
    };
    require(response.is_object(), "the status is not documented")?;
    for (name, header) in entries(&response["headers"]) {
        let text = answer.headers.get(&name.to_lowercase()).ok_or(format!("no {name}"))?;
        conforms(&header["schema"], &text.parse().unwrap_or(json!(text)))?;
    }
    let Some(media_type) = answer.headers.get("content-type") else {
        return require(response["content"].is_null() && answer.body.is_empty(), "no content");
    };
    let schema = &response["content"][media_type.split(';').next().unwrap()]["schema"];
    conforms(schema, &answer.body.parse().unwrap_or(json!(answer.body)))
}

pub fn check_request(path: &str, body: &Value) -> Result<(), String> {
    let content = &DOCUMENT["paths"][path]["post"]["requestBody"]["content"];
    conforms(&content["application/json"]["schema"], body)
}

fn conforms(schema: &Value, value: &Value) -> Result<(), String> {
    let schema = resolved(schema);
    require(schema.is_object(), format!("{value} is not documented"))?;
    for (keyword, rule) in entries(schema) {
        let holds = match keyword.as_str() {
            "type" => rule == type_of(value) || items(rule).any(|name| name == type_of(value)),
            "enum" => items(rule).any(|allowed| allowed == value),
            "required" => items(rule).all(|name| value.get(name.as_str().unwrap()).is_some()),
            "minimum" => value.is_null() || value.as_f64() >= rule.as_f64(),
            "maximum" => value.as_f64() <= rule.as_f64(),
            "maxItems" => Some(items(value).count() as u64) <= rule.as_u64(),
            "items" => items(value).try_for_each(|item| conforms(rule, item)).map(|()| true)?,
            "properties" => {
                entries(value).try_for_each(|(name, field)| conforms(&rule[name], field))?;
                true
            }
            "additionalProperties" | "default" | "description" | "format" | "writeOnly" => true,
            _ => false,
        };
        require(holds, format!("{value} breaks {keyword}: {rule}"))?;
    }
    Ok(())
}

fn resolved(node: &Value) -> &Value {
    node["$ref"].as_str().map_or(node, |target| DOCUMENT.pointer(&target[1..]).unwrap())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn require(holds: bool, flaw: impl Into<String>) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| flaw.into())
}

#[test]
fn the_node_serves_this_document_and_each_of_its_routes() {
    let user = User::new();
    let node = Node::with_token(&user, "");
    assert_eq!(node.ask("GET /openapi.json", "").json(200), *DOCUMENT);
    for (path, operations) in entries(&DOCUMENT["paths"]) {
        for (method, _) in entries(operations) {
            let target = format!("{} {}", method.to_uppercase(), path.replace("{id}", "1"));
            let answer = node.ask_with(&target, &format!("Authorization: Bearer {TOKEN}\r\n"), "");
            assert!(matches!(answer.status, 200 | 201 | 400), "{target}: {answer:?}");
        }
    }
}

#[test]
fn an_answer_that_strays_from_the_document_is_noticed() {
    let answer = |status, body: &str| Answer {
        status,
        headers: [("content-type".into(), "application/json".into())].into(),
        body: body.into(),
    };
    assert_eq!(check("POST /v1/ids", &answer(201, r#"{"ids":["1"]}"#)), Ok(()));
    for (status, body) in [
        (200, r#"{"ids":["1"]}"#),
        (201, r#"{"ids":[1]}"#),
        (201, r#"{"id":"1"}"#),
        (201, r#"{"ids":[],"more":1}"#),
        (503, "{}"),
    ] {
        assert!(check("POST /v1/ids", &answer(status, body)).is_err(), "{status} {body}");
    }
}

//! What a client asks to have minted: in a query and a body, or in a gRPC message.

use clap::ValueEnum;
use serde_json::Value as Json;

use super::response::{Problem, quoted};
use crate::series::{Kind, Series};

const MAX_COUNT: u64 = 10_000;

pub struct MintRequest {
    pub kind: Kind,
    pub count: usize,
    pub series: Series,
}

#[derive(Default)]
struct Fields {
    kind: Option<Kind>,
    count: Option<usize>,
    name: Option<String>,
    prefix: Option<String>,
    shard: Option<u64>,
}

impl MintRequest {
    pub fn parse(query: &str, body: &[u8]) -> Result<Self, Problem> {
        let mut fields = Fields::default();
        for (field, value) in form_urlencoded::parse(query.as_bytes()) {
            fields.set(&field, Some(&value), value.parse().ok())?;
        }
        if !body.trim_ascii().is_empty() {
            for (field, value) in &object(body)? {
                fields.set(field, value.as_str(), whole(value))?;
            }
        }
        fields.into_request()
    }

    /// From fields that have their types already, each with its name and its value if it has one.
    pub fn of_fields(
        texts: &[(&str, Option<&str>)],
        numbers: &[(&str, Option<u64>)],
    ) -> Result<Self, Problem> {
        let mut fields = Fields::default();
        for &(field, text) in texts.iter().filter(|(_, text)| text.is_some()) {
            fields.set(field, text, None)?;
        }
        for &(field, number) in numbers.iter().filter(|(_, number)| number.is_some()) {
            fields.set(field, None, number)?;
        }
        fields.into_request()
    }
}

impl Fields {
    fn into_request(self) -> Result<MintRequest, Problem> {
        let Self { kind, count, name, prefix, shard } = self;
        let (kind, count) = (kind.unwrap_or(Kind::Sortable), count.unwrap_or(1));
        let series = Series::new(kind, name, prefix, shard, |field| format!("`{field}`"))?;
        Ok(MintRequest { kind, count, series })
    }

    /// A value is given as each of the two types that it can be read as.
    fn set(&mut self, field: &str, text: Option<&str>, whole: Option<u64>) -> Result<(), Problem> {
        let must_be = |what: &str| Problem::bad_request(format!("`{field}` must be {what}"));
        let string = || text.map(String::from).ok_or_else(|| must_be("a string"));
        let was_set = match field {
            "type" => {
                let kind = text.and_then(|text| Kind::from_str(text, true).ok());
                let kind =
                    kind.ok_or_else(|| must_be("sortable, uuid7, opaque, sequential or typeid"))?;
                self.kind.replace(kind).is_some()
            }
            "count" => {
                let count = whole.filter(|count| (1..=MAX_COUNT).contains(count));
                let count = count.ok_or_else(|| must_be("a whole number from 1 to 10,000"))?;
                self.count.replace(count as usize).is_some()
            }
            "name" => self.name.replace(string()?).is_some(),
            "prefix" => self.prefix.replace(string()?).is_some(),
            "shard" => {
                let shard = whole.ok_or_else(|| must_be("a whole number from 0 up"))?;
                self.shard.replace(shard).is_some()
            }
            _ => {
                let detail = format!(
                    "{} is no field; use `type`, `count`, `name`, `prefix` or `shard`",
                    quoted(field)
                );
                return Err(Problem::bad_request(detail));
            }
        };
        if was_set { Err(must_be("given only once, in the query or the body")) } else { Ok(()) }
    }
}

fn object(body: &[u8]) -> Result<serde_json::Map<String, Json>, Problem> {
    let flaw = match serde_json::from_slice(body) {
        Ok(Json::Object(fields)) => return Ok(fields),
        Ok(_) => "no object".to_owned(),
        Err(error) => format!("not JSON ({error})"),
    };
    Err(Problem::bad_request(format!(r#"the body is {flaw}; send one such as {{"count": 2}}"#)))
}

/// To JSON, 2.0 is as whole as 2.
fn whole(value: &Json) -> Option<u64> {
    let is_whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
    value.as_f64().filter(is_whole).map(|number| number as u64)
}

//! A generator's options by name.

use super::value::{self, Value};
use crate::Builder;
use crate::error::{Result, bail};
use crate::quote::quoted;
use crate::text::{check_length, digits, nearest};

/// Every option, in snake case.
pub const OPTIONS: &[&str] = &[
    "layout",
    "namespace",
    "workers",
    "datacenter",
    "after_id",
    "lease_ttl_ms",
    "permanent",
    "acquire_timeout_ms",
    "lazy",
    "max_clock_step_ms",
    "max_clock_skew_ms",
    "max_ahead_ms",
    "random_sequence_start",
    "token",
    "clock",
];

/// How a language spells the options.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    /// `lease_ttl_ms`
    Snake,
    /// `leaseTtlMs`
    Camel,
}

impl Naming {
    /// The one of `options` that `name` spells.
    pub(super) fn find(self, name: &str, options: &[&'static str]) -> Result<&'static str> {
        let spelled: Vec<_> = options.iter().map(|option| self.spell(option)).collect();
        let Some(index) = spelled.iter().position(|known| known == name) else {
            let nearest = nearest(name, spelled.iter().map(String::as_str));
            bail!(InvalidArgument, "{} is not an option; the nearest is `{nearest}`", quoted(name));
        };
        Ok(options[index])
    }

    fn spell(self, option: &str) -> String {
        let mut words = option.split('_');
        match self {
            Self::Snake => option.to_owned(),
            Self::Camel => {
                let first = words.next().unwrap_or_default().to_owned();
                words.fold(first, |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
            }
        }
    }
}

/// Sets one option. Numbers and flags may come as text, as from a command line.
pub fn set_option(target: &mut Builder, name: &str, value: Value, naming: Naming) -> Result<()> {
    let (builder, given) = (target.clone(), Given { name, value });
    *target = match naming.find(name, OPTIONS)? {
        "layout" => builder.layout(value::layout(value)?),
        "namespace" => builder.namespace(given.text("a string")?),
        "workers" => builder.workers(given.text(r#"a string such as "0-31,40""#)?),
        "datacenter" => builder.datacenter(given.number()?),
        "after_id" => builder.after_id(value::snowflake_id(value)?),
        "lease_ttl_ms" => builder.lease_ttl_ms(given.number()?),
        "permanent" => builder.permanent(given.flag()?),
        "acquire_timeout_ms" => builder.acquire_timeout_ms(given.number()?),
        "lazy" => builder.lazy(given.flag()?),
        "max_clock_step_ms" => builder.max_clock_step_ms(given.number()?),
        "max_clock_skew_ms" => builder.max_clock_skew_ms(given.number()?),
        "max_ahead_ms" => builder.max_ahead_ms(given.number()?),
        "random_sequence_start" => builder.random_sequence_start(given.flag()?),
        "token" => builder.token(given.text("a string")?),
        // A function is no `Value`: its binding calls `Builder::clock`.
        _ => bail!(InvalidArgument, "`{name}` must be a function that gives Unix ms, not {value}"),
    };
    Ok(())
}

pub(super) struct Given<'a> {
    pub(super) name: &'a str,
    pub(super) value: Value<'a>,
}

impl Given<'_> {
    pub(super) fn text(&self, expected: &str) -> Result<&str> {
        match self.value {
            Value::Text(text) => Ok(text),
            other => bail!(InvalidArgument, "`{}` must be {expected}, not {other}", self.name),
        }
    }

    pub(super) fn number(&self) -> Result<u64> {
        let name = format!("`{}`", self.name);
        let Value::Text(text) = self.value else { return value::whole(&name, self.value) };
        check_length(&name, text)?;
        match digits(text.trim()) {
            Some(number) => Ok(number),
            None => bail!(InvalidArgument, "{name} must be a whole number, not {}", quoted(text)),
        }
    }

    pub(super) fn flag(&self) -> Result<bool> {
        if let Value::Text(text) = self.value {
            check_length(&format!("`{}`", self.name), text)?;
        }
        let found = match self.value {
            Value::Bool(flag) => return Ok(flag),
            Value::Text(text) => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "1" | "yes" | "on" => return Ok(true),
                "false" | "0" | "no" | "off" => return Ok(false),
                _ => quoted(text),
            },
            other => other.to_string(),
        };
        bail!(InvalidArgument, "`{}` must be true or false, not {found}", self.name)
    }
}

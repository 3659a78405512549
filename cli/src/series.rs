//! The kinds of ID that `snowmint new` and the service mint, and what each must be told.

use clap::ValueEnum;
use snowmint::{Code, Error};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    /// A 64-bit Snowflake ID, from a leased worker
    Sortable,
    /// A UUID that sorts by time
    Uuid7,
    /// A random UUID (version 4)
    Opaque,
    /// A small number from a named counter
    Sequential,
    /// A UUIDv7 as a TypeID, which has a prefix
    Typeid,
}

/// A kind, with all that it needs.
pub enum Series {
    Sortable { shard: Option<u64> },
    Uuid7,
    Opaque,
    Sequential { name: String },
    Typeid { prefix: String },
}

impl Series {
    /// Refuses a field that the kind lacks or has no use for. `spell` names it in a message.
    pub fn new(
        kind: Kind,
        name: Option<String>,
        prefix: Option<String>,
        shard: Option<u64>,
        spell: fn(&str) -> String,
    ) -> snowmint::Result<Self> {
        let mistake = |message| Error::new(Code::InvalidArgument, message);
        for (field, is_given, owner, owners_name) in [
            ("name", name.is_some(), Kind::Sequential, "sequential"),
            ("prefix", prefix.is_some(), Kind::Typeid, "typeid"),
            ("shard", shard.is_some(), Kind::Sortable, "sortable"),
        ] {
            if is_given && kind != owner {
                let (field, kind) = (spell(field), spell("type"));
                let message =
                    format!("{field} applies only to {kind} {owners_name}; drop it, or set that");
                return Err(mistake(message));
            }
        }
        let missing = |reason, field| mistake(format!("{reason}; add {}", spell(field)));
        Ok(match kind {
            Kind::Sortable => Self::Sortable { shard },
            Kind::Uuid7 => Self::Uuid7,
            Kind::Opaque => Self::Opaque,
            Kind::Sequential => Self::Sequential {
                name: name.ok_or_else(|| missing("sequential IDs come from a counter", "name"))?,
            },
            Kind::Typeid => Self::Typeid {
                prefix: prefix.ok_or_else(|| missing("a TypeID names its type", "prefix"))?,
            },
        })
    }
}

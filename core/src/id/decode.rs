//! Takes apart an ID of either kind, as people paste it.

use std::str::FromStr;

use uuid::Uuid;

use super::layout::Fields;
use super::text_form::base32::{ID_LENGTH, UUID_LENGTH};
use super::text_form::prefix::SEPARATOR;
use super::text_form::{from_base32, parse_typeid};
use super::uuid::{leading_ms, try_parse_uuid, uuid_timestamp_ms};
use crate::error::{Error, Result, bail};
use crate::quote::quoted;
use crate::text::{digits, is_digits};
use crate::{Id, Layout, SnowflakeId};

/// The fields of an ID of either kind. A UUID has only its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// The ID itself.
    pub id: Id,
    /// The first millisecond of its tick, in Unix time.
    pub timestamp_ms: u64,
    /// The whole worker field.
    pub worker: Option<u64>,
    /// Its place in its tick.
    pub sequence: Option<u64>,
    /// The worker's top bits, where the layout splits it.
    pub datacenter: Option<u64>,
    /// The worker's other bits, where the layout splits it.
    pub machine: Option<u64>,
    /// The ID's lowest bits, where the layout has a shard.
    pub shard: Option<u64>,
}

impl Decoded {
    #[inline]
    pub(crate) fn of_snowflake(id: SnowflakeId, layout: &Layout) -> Result<Self> {
        let Fields { timestamp_ms, worker, sequence, datacenter, machine, shard } =
            layout.decode(id)?;
        let (id, worker, sequence) = (Id::Snowflake(id), Some(worker), Some(sequence));
        Ok(Self { id, timestamp_ms, worker, sequence, datacenter, machine, shard })
    }

    pub(crate) fn of_uuid(uuid: Uuid) -> Result<Self> {
        Ok(Self::of_time(uuid, uuid_timestamp_ms(uuid)?))
    }

    fn of_time(uuid: Uuid, timestamp_ms: u64) -> Self {
        let [worker, sequence, datacenter, machine, shard] = [None; 5];
        Self { id: Id::Uuid(uuid), timestamp_ms, worker, sequence, datacenter, machine, shard }
    }
}

/// Decodes a Snowflake ID of `layout`, in decimal or as a TSID; a UUID of version 1, 6 or 7, in
/// any usual spelling or as a TypeID; or a ULID. Thirteen digits are a decimal number, so give a
/// TSID that may have no letter to [`from_base32`].
#[inline]
pub fn decode(text: &str, layout: &Layout) -> Result<Decoded> {
    match plain_decimal(text) {
        Some(id) => Decoded::of_snowflake(id, layout),
        None => decode_any_form(text, layout),
    }
}

fn decode_any_form(text: &str, layout: &Layout) -> Result<Decoded> {
    match read(text)? {
        Form::Snowflake(id) => Decoded::of_snowflake(id, layout),
        Form::Uuid(uuid) => Decoded::of_uuid(uuid),
        Form::Ulid(uuid) => Ok(Decoded::of_time(uuid, leading_ms(uuid))),
    }
}

/// The Unix time of a UUID, a TypeID or a ULID.
pub(crate) fn uuid_text_timestamp_ms(text: &str) -> Result<u64> {
    match read_unless_decimal(text)? {
        Some(Form::Uuid(uuid)) => uuid_timestamp_ms(uuid),
        Some(Form::Ulid(uuid)) => Ok(leading_ms(uuid)),
        Some(Form::Snowflake(_)) | None => bail!(
            InvalidId,
            "{} is not a UUID, a TypeID or a ULID; pass one of these, or give a Snowflake ID to \
             `decode`",
            quoted(text)
        ),
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match plain_decimal(text).map_or_else(|| read(text), |id| Ok(Form::Snowflake(id)))? {
            Form::Snowflake(id) => id.into(),
            Form::Uuid(uuid) | Form::Ulid(uuid) => uuid.into(),
        })
    }
}

enum Form {
    Snowflake(SnowflakeId),
    Uuid(Uuid),
    /// Its bits are random where a UUID has its version, so they must not be read as one.
    Ulid(Uuid),
}

/// The usual input, which is tried first. Longer digits may be a UUID.
#[inline]
fn plain_decimal(text: &str) -> Option<SnowflakeId> {
    (text.len() < UUID_LENGTH).then(|| digits(text))?.map(Into::into)
}

fn read(text: &str) -> Result<Form> {
    // The decimal parser also knows the usual mistakes, so it refuses what has no form.
    read_unless_decimal(text)?.map_or_else(|| text.parse().map(Form::Snowflake), Ok)
}

fn read_unless_decimal(text: &str) -> Result<Option<Form>> {
    if let Some(uuid) = try_parse_uuid(text)? {
        return Ok(Some(Form::Uuid(uuid)));
    }
    let text = text.trim();
    let suffix = text.rsplit_once(SEPARATOR).map_or(text, |(_, suffix)| suffix);
    let has_prefix = suffix.len() < text.len();
    let is_word = !is_digits(text) && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric());
    Ok(match suffix.len() {
        UUID_LENGTH if has_prefix => Some(Form::Uuid(parse_typeid(text, None)?)),
        ID_LENGTH if has_prefix && is_word => bail!(
            InvalidId,
            "{} looks like the text of a `Codec`, which may be encrypted; decode it with that codec",
            quoted(text)
        ),
        ID_LENGTH | UUID_LENGTH if is_word => Some(match from_base32(text)? {
            Id::Snowflake(id) => Form::Snowflake(id),
            Id::Uuid(uuid) => Form::Ulid(uuid),
        }),
        _ => None,
    })
}

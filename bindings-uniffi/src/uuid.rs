//! The UUID functions, and the generator on an injected clock.

use std::sync::Arc;

use snowmint::Uuid;
use snowmint::binding::{self, Value};

use crate::callbacks::{Clock, HostClock};
use crate::error::{SnowmintError, boundary, panic_if_hooked};
use crate::values::{Id, Time, integer, signed};

// `uniffi.toml` makes each language's own type of the text.
uniffi::custom_type!(Uuid, String, {
    remote,
    lower: |uuid| uuid.to_string(),
    try_lift: |text| Ok(binding::uuid(Value::Text(&text))?),
});

/// The least and the greatest UUIDv7 of an instant.
#[derive(uniffi::Record)]
pub struct UuidBounds {
    least: Uuid,
    greatest: Uuid,
}

/// A UUIDv7, greater than every earlier one of this process.
#[uniffi::export]
fn uuid7() -> Result<Uuid, SnowmintError> {
    boundary(|| {
        panic_if_hooked();
        snowmint::try_uuid7()
    })
}

/// A random UUID, which reveals neither time nor order.
#[uniffi::export]
fn uuid4() -> Result<Uuid, SnowmintError> {
    boundary(snowmint::try_uuid4)
}

/// `count` increasing UUIDv7, at most 10,000,000.
#[uniffi::export]
fn uuid7_batch(count: i32) -> Result<Vec<Uuid>, SnowmintError> {
    boundary(|| {
        let mut uuids = vec![Uuid::nil(); binding::count(integer(count.into()))?];
        snowmint::uuid7_fill(&mut uuids)?;
        Ok(uuids)
    })
}

/// A random UUIDv7 that carries `time`, for backfills. It does not affect `uuid7`.
#[uniffi::export]
fn uuid7_at(time: Time) -> Result<Uuid, SnowmintError> {
    boundary(|| snowmint::uuid7_at(time.timestamp()?))
}

/// The Unix milliseconds that a UUIDv7 carries.
#[uniffi::export]
fn uuid7_timestamp_ms(uuid: Uuid) -> Result<i64, SnowmintError> {
    boundary(|| snowmint::uuid7_timestamp_ms(uuid).map(signed))
}

/// The Unix milliseconds of a UUID of version 1, 6 or 7, a TypeID or a ULID.
#[uniffi::export]
fn uuid_timestamp_ms(id: Id) -> Result<i64, SnowmintError> {
    boundary(|| binding::uuid_timestamp_ms(id.value()).map(signed))
}

/// Reads a UUID in either case, with or without hyphens, in braces or as a URN.
#[uniffi::export]
fn parse_uuid(text: &str) -> Result<Uuid, SnowmintError> {
    boundary(|| snowmint::parse_uuid(text))
}

/// The UUID with these 16 big-endian bytes.
#[uniffi::export]
fn uuid_from_bytes(bytes: Vec<u8>) -> Result<Uuid, SnowmintError> {
    boundary(|| binding::uuid(Value::Bytes(&bytes)))
}

/// The least and the greatest UUIDv7 of an instant, for range scans.
#[uniffi::export]
fn uuid7_bounds(time: Time) -> Result<UuidBounds, SnowmintError> {
    boundary(|| {
        let (least, greatest) = snowmint::uuid7_bounds(time.timestamp()?)?;
        Ok(UuidBounds { least, greatest })
    })
}

/// A UUIDv7 sequence of its own, on a clock that a test controls.
#[derive(uniffi::Object)]
pub struct Uuid7Generator(snowmint::Uuid7Generator);

#[uniffi::export]
impl Uuid7Generator {
    #[uniffi::constructor(default(clock = None))]
    fn new(clock: Option<Arc<dyn Clock>>) -> Result<Self, SnowmintError> {
        use snowmint::Uuid7Generator as Core;
        boundary(|| Ok(Self(clock.map(HostClock).map_or_else(Core::new, Core::with_clock))))
    }

    fn next(&self) -> Result<Uuid, SnowmintError> {
        boundary(|| self.0.next_uuid())
    }
}

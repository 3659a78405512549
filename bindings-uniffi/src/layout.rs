//! Layouts, and the functions that take IDs apart and put them together.

use snowmint::binding;

use crate::direct::address_of;
use crate::error::{SnowmintError, boundary};
use crate::values::{self, Id, Time, integer, signed};

/// How a Snowflake ID's bits are divided.
#[derive(uniffi::Record)]
pub struct Layout {
    /// The canonical spec.
    spec: String,
    epoch_ms: i64,
    tick_ms: i64,
    time_bits: i32,
    worker_bits: i32,
    sequence_bits: i32,
    datacenter_bits: i32,
    order: String,
    max_worker: i64,
    max_sequence: i64,
    end_ms: i64,
    shard_bits: i32,
    max_shard: i64,
}

impl From<snowmint::Layout> for Layout {
    fn from(layout: snowmint::Layout) -> Self {
        Self {
            spec: layout.to_string(),
            epoch_ms: signed(layout.epoch_ms()),
            tick_ms: signed(layout.tick_ms()),
            time_bits: layout.time_bits().cast_signed(),
            worker_bits: layout.worker_bits().cast_signed(),
            sequence_bits: layout.sequence_bits().cast_signed(),
            datacenter_bits: layout.datacenter_bits().cast_signed(),
            order: layout.order().to_string(),
            max_worker: signed(layout.max_worker()),
            max_sequence: signed(layout.max_sequence()),
            end_ms: signed(layout.end_ms()),
            shard_bits: layout.shard_bits().cast_signed(),
            max_shard: signed(layout.max_shard()),
        }
    }
}

/// A layout for the JVM's direct calls, and for nothing else.
#[derive(uniffi::Object)]
pub struct ParsedLayout(snowmint::Layout);

#[uniffi::export]
impl ParsedLayout {
    #[uniffi::constructor]
    fn new(spec: &str) -> Result<Self, SnowmintError> {
        boundary(|| parse(spec).map(Self))
    }

    /// It holds while this object lives.
    fn address(&self) -> i64 {
        address_of::<snowmint::Layout>(&self.0)
    }
}

/// The fields of an ID. A UUID has only its time.
#[derive(uniffi::Record)]
pub struct Decoded {
    id: String,
    timestamp_ms: i64,
    worker: Option<i64>,
    sequence: Option<i64>,
    datacenter: Option<i64>,
    machine: Option<i64>,
    shard: Option<i64>,
}

impl From<snowmint::Decoded> for Decoded {
    fn from(decoded: snowmint::Decoded) -> Self {
        Self {
            id: decoded.id.to_string(),
            timestamp_ms: signed(decoded.timestamp_ms),
            worker: decoded.worker.map(signed),
            sequence: decoded.sequence.map(signed),
            datacenter: decoded.datacenter.map(signed),
            machine: decoded.machine.map(signed),
            shard: decoded.shard.map(signed),
        }
    }
}

/// The least and the greatest ID of an instant.
#[derive(uniffi::Record)]
pub struct IdBounds {
    least: i64,
    greatest: i64,
}

/// The layout that a preset or a spec string names.
#[uniffi::export]
fn parse_layout(spec: &str) -> Result<Layout, SnowmintError> {
    boundary(|| Ok(parse(spec)?.into()))
}

/// Takes apart a Snowflake ID, a TSID, a UUID of version 1, 6 or 7, a TypeID or a ULID.
#[uniffi::export(default(layout = "default"))]
fn decode(id: Id, layout: &str) -> Result<Decoded, SnowmintError> {
    boundary(|| binding::decode(id.value(), &parse(layout)?).map(Decoded::from))
}

/// The Unix milliseconds of each Snowflake ID. An error names the index of the ID at fault.
#[uniffi::export(default(layout = "default"))]
fn timestamps_ms(ids: Vec<i64>, layout: &str) -> Result<Vec<i64>, SnowmintError> {
    boundary(|| {
        let mut column: Vec<_> = ids.into_iter().map(i64::cast_unsigned).collect();
        binding::timestamps_ms(&parse(layout)?, &mut column, true)?;
        Ok(column.into_iter().map(signed).collect())
    })
}

/// The Snowflake ID with these fields. Nothing makes it unique.
#[uniffi::export(default(layout = "default", shard = None))]
fn compose(
    time: Time,
    worker: i64,
    sequence: i64,
    layout: &str,
    shard: Option<i64>,
) -> Result<i64, SnowmintError> {
    boundary(|| {
        let worker = binding::whole("worker", integer(worker))?;
        let sequence = binding::whole("sequence", integer(sequence))?;
        let shard = shard.map(values::shard).transpose()?;
        binding::compose(&parse(layout)?, time.timestamp()?, worker, sequence, shard)?.try_into()
    })
}

/// The least and the greatest Snowflake ID of an instant, for range scans.
#[uniffi::export(default(layout = "default"))]
fn bounds(time: Time, layout: &str) -> Result<IdBounds, SnowmintError> {
    boundary(|| {
        let (least, greatest) = parse(layout)?.bounds(time.timestamp()?)?;
        Ok(IdBounds { least: least.try_into()?, greatest: greatest.try_into()? })
    })
}

fn parse(spec: &str) -> snowmint::Result<snowmint::Layout> {
    spec.parse()
}

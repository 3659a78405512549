//! Where each field lies in an ID. All bit arithmetic on Snowflake IDs is here.

mod column;
mod spec;

use std::fmt;

use crate::error::{Error, Result, bail, error};
use crate::{IntoTimestamp, SnowflakeId, Timestamp};

/// The fields of a Snowflake ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fields {
    /// The first millisecond of its tick, in Unix time.
    pub timestamp_ms: u64,
    /// The whole worker field.
    pub worker: u64,
    /// Its place in its tick.
    pub sequence: u64,
    /// The worker's top bits, where the layout splits it.
    pub datacenter: Option<u64>,
    /// The worker's other bits, where the layout splits it.
    pub machine: Option<u64>,
    /// The ID's lowest bits, where the layout has a shard.
    pub shard: Option<u64>,
}

/// Which of worker and sequence lies higher. A shard lies below both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Time, worker, sequence: the usual order.
    WorkerSequence,
    /// Time, sequence, worker: Sonyflake's order.
    SequenceWorker,
}

impl Order {
    const fn as_str(self) -> &'static str {
        match self {
            Self::WorkerSequence => "worker-sequence",
            Self::SequenceWorker => "sequence-worker",
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// The shape of a Snowflake ID. It parses from a preset's name or a spec string, and displays
/// as its canonical spec.
///
/// ```
/// let discord: snowmint::Layout = "discord".parse()?;
/// assert_eq!(discord.decode(175928847299117063)?.timestamp_ms, 1462015105796);
///
/// let small: snowmint::Layout = "epoch=2025-01-01,worker=5,sequence=7".parse()?;
/// assert_eq!(small.max_worker(), 31);
/// # Ok::<(), snowmint::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    spec: Spec,
    // `of` works these out once, since that would be most of the time of a decode.
    max_id: u64,
    max_worker: u64,
    max_sequence: u64,
    time_shift: u8,
    worker_shift: u8,
    sequence_shift: u8,
}

/// What a spec string sets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Spec {
    epoch_ms: u64,
    tick_ms: u64,
    time_bits: u32,
    worker_bits: u32,
    sequence_bits: u32,
    datacenter_bits: u32,
    shard_bits: u32,
    order: Order,
}

impl Spec {
    const fn width(&self) -> u32 {
        self.time_bits + self.worker_bits + self.sequence_bits + self.shard_bits
    }
}

impl Default for Layout {
    fn default() -> Self {
        const { Self::of(spec::DEFAULT) }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}

#[inline]
const fn mask(bits: u32) -> u64 {
    if bits == u64::BITS { u64::MAX } else { (1 << bits) - 1 }
}

impl Layout {
    /// The only constructor. `spec` is at most 64 bits wide.
    const fn of(spec: Spec) -> Self {
        let Spec { worker_bits, sequence_bits, shard_bits, .. } = spec;
        let (below_worker, below_sequence) = match spec.order {
            Order::WorkerSequence => (sequence_bits, 0),
            Order::SequenceWorker => (0, worker_bits),
        };
        Self {
            spec,
            max_id: mask(spec.width()),
            max_worker: mask(worker_bits),
            max_sequence: mask(sequence_bits),
            time_shift: (worker_bits + sequence_bits + shard_bits) as u8,
            worker_shift: (below_worker + shard_bits) as u8,
            sequence_shift: (below_sequence + shard_bits) as u8,
        }
    }

    /// The names of the presets.
    pub fn presets() -> impl Iterator<Item = &'static str> {
        spec::PRESETS.iter().map(|(name, _)| *name)
    }

    /// The Unix time of tick 0.
    pub const fn epoch_ms(&self) -> u64 {
        self.spec.epoch_ms
    }

    /// The length of a tick.
    pub const fn tick_ms(&self) -> u64 {
        self.spec.tick_ms
    }

    /// The width of the time field.
    pub const fn time_bits(&self) -> u32 {
        self.spec.time_bits
    }

    /// The width of the worker field.
    pub const fn worker_bits(&self) -> u32 {
        self.spec.worker_bits
    }

    /// The width of the sequence field.
    pub const fn sequence_bits(&self) -> u32 {
        self.spec.sequence_bits
    }

    /// How many of the worker's top bits name a datacenter. 0 means no split.
    pub const fn datacenter_bits(&self) -> u32 {
        self.spec.datacenter_bits
    }

    /// How many of an ID's lowest bits name its shard. 0 means that there is none.
    pub const fn shard_bits(&self) -> u32 {
        self.spec.shard_bits
    }

    /// The order of worker and sequence.
    pub const fn order(&self) -> Order {
        self.spec.order
    }

    /// The greatest worker.
    #[inline]
    pub const fn max_worker(&self) -> u64 {
        self.max_worker
    }

    /// The greatest sequence.
    #[inline]
    pub const fn max_sequence(&self) -> u64 {
        self.max_sequence
    }

    /// The greatest shard.
    #[inline]
    pub const fn max_shard(&self) -> u64 {
        mask(self.spec.shard_bits)
    }

    /// The last Unix millisecond in which an ID can be minted. The sign bit is never set.
    pub fn end_ms(&self) -> u64 {
        self.last_ms(mask(self.spec.time_bits.min(63 - u32::from(self.time_shift))))
    }

    /// Takes `id` apart. This covers all the layout's bits, the sign bit too.
    #[inline]
    pub fn decode(&self, id: impl Into<SnowflakeId>) -> Result<Fields> {
        let id = id.into();
        let bits = u64::from(id);
        if bits > self.max_id {
            return Err(self.too_wide(id));
        }
        let worker = self.worker_of(bits);
        let is_split = self.spec.datacenter_bits > 0;
        Ok(Fields {
            timestamp_ms: self.first_ms(self.tick_of(bits)),
            worker,
            sequence: self.sequence_of(bits),
            datacenter: is_split.then(|| worker >> self.machine_bits()),
            machine: is_split.then(|| worker & mask(self.machine_bits())),
            shard: (self.spec.shard_bits > 0).then(|| bits & self.max_shard()),
        })
    }

    #[cold]
    fn too_wide(&self, id: SnowflakeId) -> Error {
        let width = self.spec.width();
        error!(InvalidId, "{id} is wider than this layout's {width} bits; pass its own layout")
    }

    /// The ID with these fields. It takes no lease, so nothing makes it unique.
    pub fn compose(
        &self,
        time: impl IntoTimestamp,
        worker: u64,
        sequence: u64,
    ) -> Result<SnowflakeId> {
        self.compose_with(time.into_timestamp()?, worker, sequence, None)
    }

    /// As [`Self::compose`], for a layout that has a shard.
    pub fn compose_in_shard(
        &self,
        time: impl IntoTimestamp,
        worker: u64,
        sequence: u64,
        shard: u64,
    ) -> Result<SnowflakeId> {
        self.compose_with(time.into_timestamp()?, worker, sequence, Some(shard))
    }

    pub(crate) fn compose_with(
        &self,
        time: Timestamp,
        worker: u64,
        sequence: u64,
        shard: Option<u64>,
    ) -> Result<SnowflakeId> {
        let tick = self.checked_tick(time)?;
        check_range("worker", worker, self.max_worker())?;
        check_range("sequence", sequence, self.max_sequence())?;
        Ok((self.pack(tick, worker, sequence) | self.check_shard(shard)?).into())
    }

    /// The bits to set for `shard`, which must be given exactly if the layout has one. A default
    /// would send a row to the wrong shard in silence.
    #[inline]
    pub(crate) fn check_shard(&self, shard: Option<u64>) -> Result<u64> {
        match (shard, self.max_shard()) {
            (None, 0) => Ok(0),
            (Some(shard), max @ 1..) if shard <= max => Ok(shard),
            (_, max) => Err(wrong_shard(shard, max)),
        }
    }

    /// The least and the greatest ID of an instant, for range scans. They cover every shard.
    pub fn bounds(&self, time: impl IntoTimestamp) -> Result<(SnowflakeId, SnowflakeId)> {
        let least = self.pack(self.checked_tick(time.into_timestamp()?)?, 0, 0);
        Ok((least.into(), (least | mask(self.time_shift.into())).into()))
    }

    fn checked_tick(&self, time: Timestamp) -> Result<u64> {
        let (epoch, last) =
            (Timestamp(self.spec.epoch_ms), Timestamp(self.last_ms(self.max_tick())));
        if time < epoch {
            bail!(InvalidArgument, "{time} is before the layout's epoch; pass {epoch} or later");
        }
        if time > last {
            bail!(InvalidArgument, "{time} is past the layout's end; pass {last} or earlier");
        }
        Ok(self.tick_at(time.0))
    }

    /// Refuses a clock reading at which no ID can be minted.
    #[inline(always)]
    pub(crate) fn check_clock(&self, now_ms: u64) -> Result<()> {
        if now_ms < self.spec.epoch_ms {
            bail!(
                InvalidArgument,
                "the clock reads {}, before the layout's epoch, {}; set the clock, or correct \
                 the epoch",
                Timestamp(now_ms),
                Timestamp(self.spec.epoch_ms)
            );
        }
        if now_ms > self.end_ms() {
            bail!(
                TimeExhausted,
                "the clock reads {}, and the layout's time ended at {}; set the clock, or move \
                 to a layout with more time bits",
                Timestamp(now_ms),
                Timestamp(self.end_ms())
            );
        }
        Ok(())
    }

    /// The first and last worker of a datacenter.
    pub(crate) fn datacenter_workers(&self, datacenter: u64) -> Result<(u64, u64)> {
        if self.spec.datacenter_bits == 0 {
            bail!(
                InvalidArgument,
                "this layout has no datacenter bits; add `datacenter=` to it, or set `workers`"
            );
        }
        check_range("datacenter", datacenter, mask(self.spec.datacenter_bits))?;
        let first = datacenter << self.machine_bits();
        Ok((first, first | mask(self.machine_bits())))
    }

    /// The layout without what only names its fields.
    pub(crate) fn identity(&self) -> Self {
        Self::of(Spec { datacenter_bits: 0, ..self.spec })
    }

    /// Only what decides an ID's bits, so that all layouts which mint the same IDs are equal.
    pub(crate) fn stamp(&self) -> Self {
        let has_order = self.spec.worker_bits > 0 && self.spec.sequence_bits > 0;
        let order = if has_order { self.spec.order } else { Order::WorkerSequence };
        Self::of(Spec { time_bits: 0, order, ..self.identity().spec })
    }

    const fn max_tick(&self) -> u64 {
        mask(self.spec.time_bits)
    }

    const fn machine_bits(&self) -> u32 {
        self.spec.worker_bits - self.spec.datacenter_bits
    }

    /// The distance between neighbouring IDs of one worker and tick.
    #[inline]
    pub(crate) const fn stride(&self) -> u64 {
        1 << self.sequence_shift
    }

    /// The ID in shard 0.
    pub(crate) fn pack(&self, tick: u64, worker: u64, sequence: u64) -> u64 {
        debug_assert!(tick <= self.max_tick());
        debug_assert!(worker <= self.max_worker() && sequence <= self.max_sequence());
        tick << self.time_shift | worker << self.worker_shift | sequence << self.sequence_shift
    }

    pub(crate) const fn tick_of(&self, id: u64) -> u64 {
        id >> self.time_shift
    }

    pub(crate) const fn worker_of(&self, id: u64) -> u64 {
        id >> self.worker_shift & self.max_worker()
    }

    #[inline]
    pub(crate) const fn sequence_of(&self, id: u64) -> u64 {
        id >> self.sequence_shift & self.max_sequence()
    }

    /// The tick that holds `unix_ms`, or tick 0 for an earlier time.
    pub(crate) const fn tick_at(&self, unix_ms: u64) -> u64 {
        unix_ms.saturating_sub(self.spec.epoch_ms) / self.spec.tick_ms
    }

    pub(crate) const fn first_ms(&self, tick: u64) -> u64 {
        self.spec.epoch_ms + tick * self.spec.tick_ms
    }

    pub(crate) const fn last_ms(&self, tick: u64) -> u64 {
        self.first_ms(tick) + (self.spec.tick_ms - 1)
    }

    /// The first and last tick that lie wholly inside a span and can be minted, if any do.
    /// A partial overlap would let two holders share one tick.
    pub(crate) fn ticks_within(&self, not_before_ms: u64, not_after_ms: u64) -> Option<(u64, u64)> {
        let first = not_before_ms.saturating_sub(self.spec.epoch_ms).div_ceil(self.spec.tick_ms);
        let after = self.tick_at(not_after_ms.min(self.end_ms()) + 1);
        (first < after).then(|| (first, after - 1))
    }
}

#[cold]
fn wrong_shard(shard: Option<u64>, max: u64) -> Error {
    match shard {
        None => error!(
            InvalidArgument,
            "each ID of this layout is in a shard, and none was given; give one from 0 to {max}, \
             as `next_in_shard` and `--shard` do"
        ),
        Some(_) if max == 0 => error!(
            InvalidArgument,
            "a shard was given, but this layout has none; leave it out, or use a layout such as \
             `worker=8,sequence=8,shard=6` in a new namespace"
        ),
        Some(shard) => out_of_range("shard", shard, max),
    }
}

pub(crate) fn check_range(field: &str, value: u64, max: u64) -> Result<()> {
    if value > max { Err(out_of_range(field, value, max)) } else { Ok(()) }
}

fn out_of_range(field: &str, value: u64, max: u64) -> Error {
    error!(InvalidArgument, "{field} {value} does not fit this layout; use 0 to {max}")
}

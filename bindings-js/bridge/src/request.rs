//! The one way to call the core: a request in JSON, and its answer. `protocol.ts` lists the same.

use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::instances::uuid7_order;
use snowmint::{
    Cipher, Codec, Decoded, Layout, Result, SnowflakeId, Stats, Uuid, Uuid7Generator, binding,
};

use crate::argument::{self, Argument, Digits, Options, layout_or_default};
use crate::blocks::BlocksState;
use crate::clock::{LastReading, Reading, in_ms};
use crate::leaser::Reply;
use crate::objects::{self, Object, unknown_handle};
use crate::polling::{self, Wait};
use crate::snowflake::{self, SnowflakeState};
use crate::{failure, logs, text_forms};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Count { count: Argument },
    Shard { shard: Argument },
    Layout { layout: Option<Argument> },
    LayoutOf { handle: u32 },
    KeepLayout { layout: Option<Argument> },
    Decode { id: Argument, layout: Option<Argument> },
    TimestampsMs { is_signed: bool, layout: Option<Argument> },
    Compose(Box<Fields>),
    Bounds { time: Argument, layout: Option<Argument> },
    Uuid7 {},
    Uuid7Bytes {},
    Uuid4 {},
    Uuid7At { time: Argument },
    Uuid7Bounds { time: Argument },
    Uuid7TimestampMs { uuid: Argument },
    UuidTimestampMs { uuid: Argument },
    ParseUuid { uuid: Argument },
    Typeid { prefix: Argument, uuid: Option<Argument> },
    ParseTypeid { text: Argument, prefix: Option<Argument> },
    ToBase32 { id: Argument },
    FromBase32 { text: Argument },
    NewCodec { prefix: Argument, key: Option<Argument> },
    CodecEncode { handle: u32, id: Argument },
    CodecDecode { handle: u32, text: Argument },
    NewUuid7Generator { order: Option<Digits> },
    NextUuid7 { handle: u32, reading: Reading },
    NewCipher { key: Argument, tweak: Argument },
    Encrypt { handle: u32, id: Argument },
    Decrypt { handle: u32, id: Argument },
    Scatter { id: Argument },
    NewSnowflake(Box<snowflake::Arguments>),
    NewBlocks { stores: Vec<Argument>, name: Argument, options: Options },
    PollOpen { handle: u32, waiter: u32 },
    Wait { handle: u32, how: Wait },
    BeginClose { handle: u32 },
    PollClose { handle: u32, polls: u32 },
    Close { handle: u32 },
    SetClock { handle: u32, reading: Reading },
    Step { handle: u32 },
    Reply { handle: u32, reply: Reply },
    Claim { handle: u32, is_taken: bool, last_id: Option<Digits> },
    Stats { handle: u32 },
    Free { handle: usize },
    TakeLogs { queue: usize, wants_more: bool },
}

#[derive(Deserialize)]
struct Fields {
    time: Argument,
    worker: Argument,
    sequence: Argument,
    shard: Option<Argument>,
    layout: Option<Argument>,
}

/// Answers a request with `{"ok": …}` or `{"error": …}`. Never panics.
pub fn call(request: &str) -> String {
    call_on_column(request, &mut [])
}

/// As [`call`], for a request that reads and rewrites more IDs than JSON could carry.
pub fn call_on_column(request: &str, column: &mut [u64]) -> String {
    // The parser's message could quote a token or a key.
    let unreadable = |_| failure::bug("the engine could not read a request");
    match binding::guard(|| answer(serde_json::from_str(request).map_err(unreadable)?, column)) {
        Ok(answer) => format!(r#"{{"ok":{answer}}}"#),
        Err(error) => format!(r#"{{"error":{}}}"#, failure::describe(&error)),
    }
}

fn answer(request: Request, column: &mut [u64]) -> Result<Json> {
    match request {
        Request::Count { count } => Ok(json!(binding::count(count.value())?)),
        Request::Shard { shard } => Ok(json!(argument::shard(shard.value())?)),
        Request::Layout { layout } => Ok(describe_layout(&layout_or_default(layout)?)),
        Request::LayoutOf { handle } => on_snowflake(handle, |it| Ok(it.ids.layout().to_string())),
        Request::KeepLayout { layout } => {
            let layout = layout_or_default(layout)?;
            Ok(json!(objects::with(|objects| objects.keep_layout(layout))))
        }
        Request::Decode { id, layout } => {
            Ok(describe_decoded(&binding::decode(id.value(), &layout_or_default(layout)?)?))
        }
        Request::TimestampsMs { is_signed, layout } => {
            binding::timestamps_ms(&layout_or_default(layout)?, column, is_signed)?;
            // JavaScript reads the column as a `Float64Array`, in which every time is exact.
            column.iter_mut().for_each(|ms| *ms = (ms.cast_signed() as f64).to_bits());
            Ok(Json::Null)
        }
        Request::Compose(fields) => {
            let Fields { time, worker, sequence, shard, layout } = *fields;
            let worker = binding::whole("worker", worker.value())?;
            let sequence = binding::whole("sequence", sequence.value())?;
            let shard = shard.map(|shard| argument::shard(shard.value())).transpose()?;
            let layout = layout_or_default(layout)?;
            let id = binding::compose(&layout, time.timestamp()?, worker, sequence, shard)?;
            Ok(json!(id.to_string()))
        }
        Request::Bounds { time, layout } => {
            Ok(describe_pair(layout_or_default(layout)?.bounds(time.timestamp()?)?))
        }
        Request::Uuid7 {} => Ok(json!(snowmint::try_uuid7()?.to_string())),
        Request::Uuid7Bytes {} => Ok(json!(snowmint::try_uuid7()?.as_bytes())),
        Request::Uuid4 {} => {
            failure::test_hook();
            Ok(json!(Uuid::from_u128(binding::uuid4_bits()?).to_string()))
        }
        Request::Uuid7At { time } => Ok(json!(snowmint::uuid7_at(time.timestamp()?)?.to_string())),
        Request::Uuid7Bounds { time } => {
            Ok(describe_pair(snowmint::uuid7_bounds(time.timestamp()?)?))
        }
        Request::Uuid7TimestampMs { uuid } => {
            Ok(json!(snowmint::uuid7_timestamp_ms(binding::uuid(uuid.value())?)?))
        }
        Request::UuidTimestampMs { uuid } => Ok(json!(binding::uuid_timestamp_ms(uuid.value())?)),
        Request::ParseUuid { uuid } => Ok(json!(binding::uuid(uuid.value())?.to_string())),
        Request::Typeid { prefix, uuid } => Ok(json!(text_forms::typeid(&prefix, uuid.as_ref())?)),
        Request::ParseTypeid { text, prefix } => {
            Ok(json!(text_forms::parse_typeid(&text, prefix.as_ref())?))
        }
        Request::ToBase32 { id } => Ok(json!(snowmint::to_base32(binding::id(id.value())?))),
        Request::FromBase32 { text } => text_forms::from_base32(&text),
        Request::NewCodec { prefix, key } => {
            let codec = text_forms::codec(&prefix, key.as_ref())?;
            Ok(keep(Object::Codec(Box::new(codec)), json!({})))
        }
        Request::CodecEncode { handle, id } => on_codec(handle, |codec| codec.encode(id.id()?)),
        Request::CodecDecode { handle, text } => {
            on_codec(handle, |codec| Ok(codec.decode(text.id_text()?)?.to_string()))
        }
        Request::NewUuid7Generator { order } => {
            // Every `NextUuid7` brings its own reading, so this one is never used.
            let clock = LastReading::new(Reading::Returned(Argument::Date(0)));
            let uuids = Uuid7Generator::with_clock(clock.clone());
            let word = uuid7_order(Some(&uuids));
            word.store(order.map_or(0, |order| order.0), Relaxed);
            let address = word.as_ptr().addr();
            Ok(keep(Object::Uuid7Generator(uuids, clock), json!({ "address": address })))
        }
        Request::NextUuid7 { handle, reading } => on_object(handle, |object| {
            let Object::Uuid7Generator(uuids, clock) = object else { return Err(unknown_handle()) };
            clock.set(reading);
            Ok(uuids.next_uuid()?.to_string())
        }),
        Request::NewCipher { key, tweak } => {
            let cipher = Cipher::with_tweak(key.bytes()?, tweak.bytes()?)?;
            Ok(keep(Object::Cipher(Box::new(cipher)), json!({})))
        }
        Request::Encrypt { handle, id } => on_cipher(handle, |cipher| cipher.encrypt(id.id()?)),
        Request::Decrypt { handle, id } => on_cipher(handle, |cipher| cipher.decrypt(id.id()?)),
        Request::Scatter { id } => Ok(json!(snowmint::scatter(id.id()?)?.to_string())),
        Request::NewSnowflake(arguments) => {
            let snowflake = SnowflakeState::start(*arguments)?;
            let description = snowflake.describe();
            Ok(keep(Object::Snowflake(snowflake), description))
        }
        Request::NewBlocks { stores, name, options } => {
            let blocks = BlocksState::start(&stores, &name, &options)?;
            let description = blocks.describe();
            Ok(keep(Object::Blocks(blocks), description))
        }
        Request::PollOpen { handle, waiter } => Ok(json!(polling::open(handle, waiter))),
        Request::Wait { handle, how } => objects::with(|all| polling::wait(all, handle, how)),
        Request::BeginClose { handle } => on_object(handle, |object| {
            object.generator()?.begin_close();
            let Object::Snowflake(it) = object else { return Ok(None) };
            Ok(it.last_id_of_fixed_worker().map(|id| id.to_string()))
        }),
        Request::PollClose { handle, polls } => on_object(handle, |object| {
            Ok(binding::timers::poll_close(object.generator()?, polls).map(in_ms))
        }),
        Request::Close { handle } => on_snowflake(handle, |it| {
            it.ids.close();
            Ok(())
        }),
        Request::SetClock { handle, reading } => {
            on_snowflake(handle, |it| Ok(it.clock.as_ref().map(|clock| clock.set(reading))))
        }
        Request::Step { handle } => on_object(handle, |object| match object {
            Object::Snowflake(it) => Ok(it.step()),
            Object::Blocks(it) => Ok(it.step()),
            _ => Err(unknown_handle()),
        }),
        Request::Reply { handle, reply } => on_object(handle, |object| {
            match object {
                Object::Snowflake(it) => it.reply(reply),
                Object::Blocks(it) => it.reply(&reply),
                _ => return Err(unknown_handle()),
            }
            Ok(())
        }),
        Request::Claim { handle, is_taken, last_id } => {
            on_snowflake(handle, |it| it.claim_fixed_worker(is_taken, last_id.map(|id| id.0)))
        }
        Request::Stats { handle } => on_snowflake(handle, |it| Ok(describe_stats(&it.ids.stats()))),
        Request::Free { handle } => {
            objects::with(|objects| objects.by_handle.try_remove(handle));
            Ok(Json::Null)
        }
        Request::TakeLogs { queue, wants_more } => Ok(logs::take(queue, wants_more)),
    }
}

/// Gives `object` a handle, and adds that to `answer`.
fn keep(object: Object, mut answer: Json) -> Json {
    answer["handle"] = objects::with(|objects| objects.by_handle.insert(object)).into();
    answer
}

fn on_object<T: Into<Json>>(
    handle: u32,
    action: impl FnOnce(&mut Object) -> Result<T>,
) -> Result<Json> {
    objects::with(|objects| Ok(action(objects.get(handle)?)?.into()))
}

fn on_snowflake<T: Into<Json>>(
    handle: u32,
    action: impl FnOnce(&mut SnowflakeState) -> Result<T>,
) -> Result<Json> {
    on_object(handle, |object| match object {
        Object::Snowflake(it) => action(it),
        _ => Err(unknown_handle()),
    })
}

fn on_cipher(handle: u32, map: impl FnOnce(&Cipher) -> Result<SnowflakeId>) -> Result<Json> {
    on_object(handle, |object| match object {
        Object::Cipher(cipher) => Ok(map(cipher)?.to_string()),
        _ => Err(unknown_handle()),
    })
}

fn on_codec(handle: u32, convert: impl FnOnce(&Codec) -> Result<String>) -> Result<Json> {
    on_object(handle, |object| match object {
        Object::Codec(codec) => convert(codec),
        _ => Err(unknown_handle()),
    })
}

fn describe_pair<T: ToString>((least, greatest): (T, T)) -> Json {
    json!([least.to_string(), greatest.to_string()])
}

fn describe_layout(layout: &Layout) -> Json {
    json!({
        "spec": layout.to_string(),
        "epochMs": layout.epoch_ms(),
        "tickMs": layout.tick_ms(),
        "timeBits": layout.time_bits(),
        "workerBits": layout.worker_bits(),
        "sequenceBits": layout.sequence_bits(),
        "datacenterBits": layout.datacenter_bits(),
        "shardBits": layout.shard_bits(),
        "order": layout.order().to_string(),
        "endMs": layout.end_ms(),
        "maxWorker": layout.max_worker(),
        "maxSequence": layout.max_sequence(),
        "maxShard": layout.max_shard(),
    })
}

fn describe_decoded(decoded: &Decoded) -> Json {
    json!({
        "timestampMs": decoded.timestamp_ms,
        "worker": decoded.worker,
        "sequence": decoded.sequence,
        "datacenter": decoded.datacenter,
        "machine": decoded.machine,
        "shard": decoded.shard,
    })
}

fn describe_stats(stats: &Stats) -> Json {
    failure::test_hook();
    json!({
        "leaser": stats.leaser,
        "worker": stats.worker,
        "healthy": stats.healthy,
        "ids": stats.ids,
        "sequenceWaits": stats.sequence_waits,
        "clockSteps": stats.clock_steps,
        "clockErrors": stats.clock_errors,
        "renewals": stats.renewals,
        "renewalFailures": stats.renewal_failures,
        "leaseRemainingMs": stats.lease_remaining_ms,
        "layoutRemainingMs": stats.layout_remaining_ms,
        "aheadMs": stats.ahead_ms,
    })
}

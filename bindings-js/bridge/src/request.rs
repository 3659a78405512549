//! Every call but minting, as JSON. `bindings-js/src/bridge.ts` lists the same requests with their answers.

use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::instances::uuid7_order;
use snowmint::{
    Cipher, Code, Decoded, Error, Layout, Result, SnowflakeId, Stats, Uuid7Generator, binding,
};

use crate::argument::{Argument, Bytes, Word, layout_or_default};
use crate::clock::{LastReading, Reading};
use crate::generator::{self, Generator};
use crate::leaser::Reply;
use crate::objects::{self, unknown_handle};
use crate::remote::Outcome;
use crate::source::{CounterArguments, Source};
use crate::{failure, logs, minting};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Count { count: Argument },
    Layout { layout: Option<Argument> },
    KeepLayout { layout: Option<Argument> },
    Decode { id: Argument, layout: Option<Argument> },
    Compose { time: Argument, worker: Argument, sequence: Argument, layout: Option<Argument> },
    Bounds { time: Argument, layout: Option<Argument> },
    Uuid7At { time: Argument },
    Uuid7Bounds { time: Argument },
    Uuid7TimestampMs { uuid: Argument },
    NewUuid7Generator { order: Option<Word> },
    NextUuid7 { handle: usize, reading: Reading },
    FreeUuid7Generator { handle: usize },
    NewCipher { key: Bytes, tweak: Bytes },
    Encrypt { handle: usize, id: Argument },
    Decrypt { handle: usize, id: Argument },
    FreeCipher { handle: usize },
    Scatter { id: Argument },
    StartGenerator(Box<generator::Arguments>),
    StartCounter(CounterArguments),
    Open { handle: u32, ticket: u32 },
    Park { handle: u32 },
    SetClock { handle: u32, reading: Reading },
    Step { handle: u32 },
    Reply { handle: u32, reply: Reply },
    Claim { handle: u32, is_open: bool, last_id: Option<Word> },
    Fetched { handle: u32, outcome: Outcome },
    Stats { handle: u32 },
    BeginClose { handle: usize },
    IsReleased { handle: u32 },
    Close { handle: u32 },
    Free { handle: usize },
    TakeLogs { inbox: usize, wants_more: bool },
}

/// Answers a request with `{"ok": …}` or `{"error": …}`. Never panics.
pub fn call(request: &str) -> String {
    let outcome = binding::guard(|| {
        answer(serde_json::from_str(request).map_err(|_| {
            // The parser's message could quote a token or a key.
            Error::new(
                Code::Internal,
                "the engine could not read a request; please report this bug",
            )
        })?)
    });
    match outcome {
        Ok(answer) => format!(r#"{{"ok":{answer}}}"#),
        Err(error) => format!(r#"{{"error":{}}}"#, failure::describe(&error)),
    }
}

fn answer(request: Request) -> Result<Json> {
    match request {
        Request::Count { count } => Ok(json!(binding::count(count.value())?)),
        Request::Layout { layout } => Ok(describe_layout(&layout_or_default(layout)?)),
        Request::KeepLayout { layout } => {
            let layout = layout_or_default(layout)?;
            Ok(json!(objects::with(|objects| objects.keep_layout(layout))))
        }
        Request::Decode { id, layout } => {
            Ok(describe_decoded(&binding::decode(id.value(), &layout_or_default(layout)?)?))
        }
        Request::Compose { time, worker, sequence, layout } => {
            let worker = binding::whole("worker", worker.value())?;
            let sequence = binding::whole("sequence", sequence.value())?;
            let id = layout_or_default(layout)?.compose(time.timestamp()?, worker, sequence)?;
            Ok(json!(id.to_string()))
        }
        Request::Bounds { time, layout } => {
            Ok(describe_pair(layout_or_default(layout)?.bounds(time.timestamp()?)?))
        }
        Request::Uuid7At { time } => Ok(json!(snowmint::uuid7_at(time.timestamp()?)?.to_string())),
        Request::Uuid7Bounds { time } => {
            Ok(describe_pair(snowmint::uuid7_bounds(time.timestamp()?)?))
        }
        Request::Uuid7TimestampMs { uuid } => {
            Ok(json!(snowmint::uuid7_timestamp_ms(binding::uuid(uuid.value())?)?))
        }
        Request::NewUuid7Generator { order } => {
            // Every `NextUuid7` brings its own reading, so this one is never used.
            let clock = LastReading::new(Reading::Returned(Argument::Date(0)));
            let uuids = Uuid7Generator::with_clock(clock.clone());
            let word = uuid7_order(Some(&uuids));
            word.store(order.map_or(0, u64::from), Relaxed);
            let address = word.as_ptr().addr();
            let handle = objects::with(|objects| objects.uuid_generators.insert((uuids, clock)));
            Ok(json!({ "handle": handle, "address": address }))
        }
        Request::NextUuid7 { handle, reading } => objects::with(|objects| {
            let (uuids, clock) = objects.uuid_generators.get(handle).ok_or_else(unknown_handle)?;
            clock.set(reading);
            Ok(json!(uuids.next_uuid()?.to_string()))
        }),
        Request::FreeUuid7Generator { handle } => {
            objects::with(|objects| objects.uuid_generators.try_remove(handle));
            Ok(Json::Null)
        }
        Request::NewCipher { key, tweak } => {
            let cipher = Cipher::with_tweak(key.as_slice()?, tweak.as_slice()?)?;
            Ok(json!(objects::with(|objects| objects.ciphers.insert(cipher))))
        }
        Request::Encrypt { handle, id } => on_cipher(handle, |cipher| cipher.encrypt(id.id()?)),
        Request::Decrypt { handle, id } => on_cipher(handle, |cipher| cipher.decrypt(id.id()?)),
        Request::FreeCipher { handle } => {
            objects::with(|objects| objects.ciphers.try_remove(handle));
            Ok(Json::Null)
        }
        Request::Scatter { id } => Ok(json!(snowmint::scatter(id.id()?)?.to_string())),
        Request::StartGenerator(arguments) => {
            let generator = Generator::start(*arguments)?;
            let description = generator.describe(objects::with(|it| it.sources.vacant_key()));
            keep(Source::Generator(generator));
            Ok(description)
        }
        Request::StartCounter(arguments) => Source::start_counter(arguments).map(keep),
        Request::Open { handle, ticket } => Ok(json!(minting::open(handle, ticket))),
        Request::Park { handle } => objects::with(|objects| minting::park(objects, handle)),
        Request::SetClock { handle, reading } => {
            on_generator(handle, |it| it.clock.as_ref().map(|clock| clock.set(reading)))
        }
        Request::Step { handle } => on_generator(handle, Generator::step),
        Request::Claim { handle, is_open, last_id } => objects::with(|objects| {
            objects.generator(handle)?.claim(is_open, last_id).map(Json::from)
        }),
        Request::Fetched { handle, outcome } => on_generator(handle, |it| it.fetched(&outcome)),
        Request::Reply { handle, reply } => {
            on_generator(handle, |it| it.reply(reply.into_result(&it.ids)))
        }
        Request::Stats { handle } => on_generator(handle, |it| describe_stats(&it.ids.stats())),
        Request::BeginClose { handle } => objects::with(|objects| {
            Ok(json!(objects.sources.get_mut(handle).ok_or_else(unknown_handle)?.begin_close()))
        }),
        Request::IsReleased { handle } => {
            objects::with(|objects| Ok(json!(objects.source(handle)?.is_released())))
        }
        Request::Close { handle } => on_generator(handle, |it| it.ids.close()),
        Request::Free { handle } => {
            objects::with(|objects| objects.sources.try_remove(handle));
            Ok(Json::Null)
        }
        Request::TakeLogs { inbox, wants_more } => Ok(logs::take(inbox, wants_more)),
    }
}

fn keep(source: Source) -> Json {
    json!(objects::with(|objects| objects.sources.insert(source)))
}

fn on_generator<T: Into<Json>>(
    handle: u32,
    action: impl FnOnce(&mut Generator) -> T,
) -> Result<Json> {
    objects::with(|objects| Ok(action(objects.generator(handle)?).into()))
}

fn on_cipher(handle: usize, map: impl FnOnce(&Cipher) -> Result<SnowflakeId>) -> Result<Json> {
    let id =
        objects::with(|objects| map(objects.ciphers.get(handle).ok_or_else(unknown_handle)?))?;
    Ok(json!(id.to_string()))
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
        "order": layout.order().to_string(),
        "endMs": layout.end_ms(),
        "maxWorker": layout.max_worker(),
        "maxSequence": layout.max_sequence(),
    })
}

fn describe_decoded(decoded: &Decoded) -> Json {
    json!({
        "timestampMs": decoded.timestamp_ms,
        "worker": decoded.worker,
        "sequence": decoded.sequence,
        "datacenter": decoded.datacenter,
        "machine": decoded.machine,
    })
}

fn describe_stats(stats: &Stats) -> Json {
    crate::test_hook();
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
    })
}

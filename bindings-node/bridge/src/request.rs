//! Every call but minting, as JSON. `js/bridge.ts` lists the same requests with their answers.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::host::{self, Naming};
use snowmint::{Builder, Code, Decoded, Error, Layout, Result, Stats, Uuid7Generator};

use crate::argument::{Argument, layout_or_default};
use crate::clock::{LastReading, Reading};
use crate::leaser::{self, Reply};
use crate::objects::{self, Generator, unknown_handle};
use crate::{failure, minting};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Count {
        count: Argument,
    },
    Layout {
        layout: Option<Argument>,
    },
    Decode {
        id: Argument,
        layout: Option<Argument>,
    },
    Compose {
        time: Argument,
        worker: Argument,
        sequence: Argument,
        layout: Option<Argument>,
    },
    Bounds {
        time: Argument,
        layout: Option<Argument>,
    },
    Uuid7At {
        time: Argument,
    },
    Uuid7Bounds {
        time: Argument,
    },
    Uuid7TimestampMs {
        uuid: Argument,
    },
    NewUuid7Generator {},
    NextUuid7 {
        handle: usize,
        reading: Reading,
    },
    FreeUuid7Generator {
        handle: usize,
    },
    /// No `leaser` means one written in JavaScript, and no `reading` the system's clock.
    Start {
        leaser: Option<Argument>,
        options: Vec<(String, Argument)>,
        reading: Option<Reading>,
    },
    Open {
        handle: u32,
        ticket: u32,
    },
    Park {
        handle: u32,
    },
    SetClock {
        handle: u32,
        reading: Reading,
    },
    Step {
        handle: u32,
    },
    Reply {
        handle: u32,
        reply: Reply,
    },
    Stats {
        handle: u32,
    },
    BeginClose {
        handle: u32,
    },
    IsReleased {
        handle: u32,
    },
    Close {
        handle: u32,
    },
    Free {
        handle: usize,
    },
}

/// Answers a request with `{"ok": …}` or `{"error": …}`. Never panics.
pub fn call(request: &str) -> String {
    let outcome = host::guard(|| {
        answer(serde_json::from_str(request).map_err(|_| {
            // The parser's message could quote a token.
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
        Request::Count { count } => Ok(json!(host::count(count.value())?)),
        Request::Layout { layout } => Ok(describe_layout(&layout_or_default(layout)?)),
        Request::Decode { id, layout } => {
            Ok(describe_decoded(&host::decode(id.value(), &layout_or_default(layout)?)?))
        }
        Request::Compose { time, worker, sequence, layout } => {
            let worker = host::whole("worker", worker.value())?;
            let sequence = host::whole("sequence", sequence.value())?;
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
            Ok(json!(snowmint::uuid7_timestamp_ms(host::uuid(uuid.value())?)?))
        }
        Request::NewUuid7Generator {} => {
            // Every `NextUuid7` brings its own reading, so this one is never used.
            let clock = LastReading::new(Reading::Returned(Argument::Date(0)));
            let uuids = Uuid7Generator::with_clock(clock.clone());
            Ok(json!(objects::with(|objects| objects.uuid_generators.insert((uuids, clock)))))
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
        Request::Start { leaser, options, reading } => {
            let generator = start(leaser, &options, reading)?;
            Ok(json!(objects::with(|objects| objects.generators.insert(generator))))
        }
        Request::Open { handle, ticket } => Ok(json!(minting::open(handle, ticket))),
        Request::Park { handle } => objects::with(|objects| minting::park(objects, handle)),
        Request::SetClock { handle, reading } => {
            on(handle, |it| it.clock.as_ref().map(|clock| clock.set(reading)))
        }
        Request::Step { handle } => on(handle, |it| leaser::describe(host::step(&it.ids))),
        Request::Reply { handle, reply } => {
            on(handle, |it| host::reply(&it.ids, reply.into_result()))
        }
        Request::Stats { handle } => on(handle, |it| describe_stats(&it.ids.stats())),
        Request::BeginClose { handle } => on(handle, |it| host::begin_close(&it.ids)),
        Request::IsReleased { handle } => on(handle, |it| host::is_released(&it.ids)),
        Request::Close { handle } => on(handle, |it| it.ids.close()),
        Request::Free { handle } => {
            objects::with(|objects| objects.generators.try_remove(handle));
            Ok(Json::Null)
        }
    }
}

fn on<T: Into<Json>>(handle: u32, action: impl FnOnce(&Generator) -> T) -> Result<Json> {
    objects::with(|objects| Ok(action(objects.generator(handle)?).into()))
}

fn start(
    leaser: Option<Argument>,
    options: &[(String, Argument)],
    reading: Option<Reading>,
) -> Result<Generator> {
    let mut builder = Builder::default();
    for (name, value) in options {
        host::set_option(&mut builder, name, value.value(), Naming::Camel)?;
    }
    let clock = reading.map(LastReading::new);
    if let Some(clock) = &clock {
        builder = builder.clock(clock.clone());
    }
    let ids = match leaser {
        None => host::start_hosted(builder)?,
        Some(Argument::String(leaser)) => host::start(builder, leaser)?,
        Some(other) => return Err(host::not_a_leaser(other.value())),
    };
    Ok(Generator { ids, clock })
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

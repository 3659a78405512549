//! Mints what a request asks for. No wait here holds one of the runtime's threads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::StatusCode;
use snowmint::binding::remote::{BlockRequest, BlockServer};
use snowmint::binding::{self, Generator, Run, TypeIdText};
use snowmint::{Blocks, Code, Error, Poll, Snowflake, Waiter};
use tokio::sync::Mutex;

use super::connection::Client;
use super::counter_names::{CounterNames, OwnSeries};
use super::id_list;
use super::mint_request::MintRequest;
use super::response::{Problem, ResponseBody, quoted};
use crate::options::GeneratorOptions;
use crate::series::Series;

/// Sheds the load of callers who want more than the layout allows, and have given up by now.
const MAX_WAIT_FOR_TICKS: Duration = Duration::from_secs(20);

/// The first wait for a block. Each is twice the last, up to what the core asks for.
const FIRST_BLOCK_WAIT: Duration = Duration::from_millis(1);

pub struct Generators {
    pub snowflake: Snowflake,
    /// Requests that found the tick full take turns here, so that only one waits for the next.
    turns: Mutex<()>,
    counters: BTreeMap<String, Counter>,
    pub block_server: BlockServer,
}

struct Counter {
    numbers: Blocks,
    /// It holds nothing ahead, so that a client's blocks increase whichever node it asks.
    for_clients: Blocks,
}

impl Counter {
    fn open(options: &GeneratorOptions, name: &str, own: OwnSeries) -> snowmint::Result<Self> {
        let mut builder = options.counter_builder(Blocks::builder())?;
        if let Some(start) = own.start {
            builder = builder.start(start);
        }
        if let Some(step) = own.step {
            builder = builder.step(step);
        }
        let stores = &options.counter_stores();
        Ok(Self {
            numbers: builder.clone().open_several(stores, name)?,
            for_clients: builder.block_size(1).lazy(true).open_several(stores, name)?,
        })
    }
}

impl Generators {
    pub fn open(options: &GeneratorOptions, counters: &CounterNames) -> snowmint::Result<Self> {
        if counters.is_empty() {
            options.allow_only(&[&["leaser"], binding::OPTIONS], "a node without --counter")?;
        }
        let block_server = BlockServer::new(options.text("token"))?;
        let open =
            |(name, own): (String, _)| Counter::open(options, &name, own).map(|it| (name, it));
        let counters = counters.parse()?.into_iter().map(open).collect::<snowmint::Result<_>>()?;
        // Last, since a signal during the start would leave a `permanent` lease unreleased.
        let ids = options.builder()?.open(options.leaser())?;
        // With `lazy` this starts the lease: a node that is not ready gets no request to do so.
        if ids.stats().worker.is_none() {
            let _ = probe(&ids);
        }
        Ok(Self { snowflake: ids, turns: Mutex::new(()), counters, block_server })
    }

    pub fn close(&self) {
        self.snowflake.close();
        self.counters
            .values()
            .flat_map(|it| [&it.numbers, &it.for_clients])
            .for_each(Blocks::close);
    }

    /// Why a sortable ID cannot be minted now, if it cannot.
    pub fn check(&self) -> snowmint::Result<()> {
        if self.snowflake.stats().healthy {
            return Ok(());
        }
        probe(&self.snowflake)?;
        Err(Error::new(Code::LeaseExpired, "the lease is only now beginning; try again"))
    }

    pub async fn mint(
        &self,
        request: &MintRequest,
        client: &Arc<Client>,
    ) -> Result<ResponseBody, Problem> {
        let count = request.count;
        let list = match &request.series {
            &Series::Sortable { shard } => {
                binding::check_shard(&self.snowflake.layout(), shard)?;
                self.sortable(shard, count).await.and_then(|runs| id_list::of_numbers(runs, client))
            }
            Series::Uuid7 => id_list::of_uuids(count, snowmint::try_uuid7, client),
            Series::Opaque => id_list::of_uuids(count, snowmint::try_uuid4, client),
            Series::Sequential { name } => {
                id_list::of_numbers(self.sequential(name, count).await?, client)
            }
            Series::Typeid { prefix } => {
                id_list::of_typeids(count, TypeIdText::new(prefix, 0)?, client)
            }
        };
        list.map_err(Problem::unavailable)
    }

    async fn sortable(&self, shard: Option<u64>, mut left: usize) -> snowmint::Result<Vec<Run>> {
        let (mut runs, mut waiter, mut turn) = (Vec::new(), binding::waiter_for_clock_only(), None);
        let mut waiting_since = None;
        let mut is_late =
            || waiting_since.get_or_insert_with(Instant::now).elapsed() > MAX_WAIT_FOR_TICKS;
        while left > 0 {
            match binding::poll(&self.snowflake, shard, left, &mut waiter)? {
                Poll::Ready(run) => {
                    left -= run.len();
                    runs.push(run);
                    // A turn is one tick's worth, so a large request cannot hold up a small one.
                    turn = None;
                }
                Poll::Wait(_) if is_late() => {
                    let message = "this node's ticks stay full; ask for fewer IDs, or add nodes";
                    return Err(Error::new(Code::SequenceExhausted, message));
                }
                Poll::Wait(_) if turn.is_none() => turn = Some(self.turns.lock().await),
                // The runtime's timers round up to a millisecond, and would sleep through ticks.
                Poll::Wait(pause) => {
                    let _ =
                        tokio::task::spawn_blocking(move || std::thread::sleep(pause.duration()))
                            .await;
                }
            }
        }
        Ok(runs)
    }

    async fn sequential(&self, name: &str, mut left: usize) -> Result<Vec<Run>, Problem> {
        let (counter, mut runs) = (&self.counter(name)?.numbers, Vec::new());
        while left > 0 {
            let run = next_run(counter, left).await?;
            left -= run.len();
            runs.push(run);
        }
        Ok(runs)
    }

    /// Numbers for a client to hand out, unless it asks for none.
    pub async fn block(&self, request: &BlockRequest) -> Result<Option<Run>, Problem> {
        let counter = &self.counter(request.name())?.for_clients;
        request.begin(counter)?;
        match request.count {
            0 => Ok(None),
            count => next_run(counter, count).await.map(Some),
        }
    }

    fn counter(&self, name: &str) -> Result<&Counter, Problem> {
        self.counters.get(name).ok_or_else(|| {
            let detail =
                format!("this node has no counter {}; add it with --counter", quoted(name));
            Problem::new(StatusCode::NOT_FOUND, Code::InvalidArgument, detail)
        })
    }
}

/// 1 to `want` numbers.
async fn next_run(counter: &Blocks, want: usize) -> Result<Run, Problem> {
    let failed = |error: Error| match error.code() {
        Code::CounterExhausted => error.into(),
        _ => Problem::unavailable(error),
    };
    let (mut waiter, mut wait) = (Waiter::new(), FIRST_BLOCK_WAIT);
    loop {
        match counter.poll(want, &mut waiter).map_err(failed)? {
            Poll::Ready(run) => return Ok(run),
            Poll::Wait(pause) => {
                tokio::time::sleep(wait).await;
                wait = pause.duration().min(2 * wait);
            }
        }
    }
}

/// Tries for an ID that nobody gets, without waiting. Any shard will do.
fn probe(ids: &Snowflake) -> snowmint::Result<()> {
    let shard = (ids.layout().shard_bits() > 0).then_some(0);
    binding::poll(ids, shard, 1, &mut binding::waiter_for_clock_only()).map(drop)
}

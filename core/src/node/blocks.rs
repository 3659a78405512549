//! Fetching a counter's blocks from a node: the request, its answer, and what a client makes of that.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value as Json, json};

use super::client::{NodeError, Nodes, Post, Response};
#[cfg(not(target_family = "wasm"))]
use crate::error::bail;
use crate::error::{Code, Result};
use crate::id::block::Block;
use crate::quote::quoted;
use crate::text::digits;

/// Where a node takes requests for blocks, by POST.
pub const BLOCKS_PATH: &str = "/v1/blocks";

/// The most numbers that one request gets.
pub(crate) const MAX_BLOCK_SIZE: u64 = 1_000_000;

/// A node may have fetched a block before another node fetched our last. It soon passes that.
const MOST_LOW_BLOCKS: u32 = 8;

/// A counter, as far as its caller has described it. The node refuses what does not match its own.
#[derive(Clone)]
pub(crate) struct CounterTerms {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) start: Option<u64>,
    pub(crate) step: Option<u64>,
}

/// One counter of some nodes. It holds no lock, so a forked child can use its copy.
pub(crate) struct BlockClient {
    pub(crate) nodes: Nodes,
    terms: CounterTerms,
    /// Above the last block, so that a holder's numbers increase from node to node.
    floor: AtomicU64,
    /// The last block's [`remainder`].
    remainder: AtomicU64,
}

/// One fetch, on its way from node to node.
pub(crate) struct PendingFetch {
    pub(crate) post: Post,
    count: u64,
    low_blocks: u32,
}

impl BlockClient {
    pub(crate) fn new(nodes: Nodes, terms: CounterTerms) -> Self {
        Self { nodes, terms, floor: 0.into(), remainder: 0.into() }
    }

    pub(crate) fn describe(&self) -> String {
        format!("counter {} of {}", quoted(&self.terms.name), self.nodes.name)
    }

    pub(crate) fn begin(&self, count: u64) -> PendingFetch {
        let CounterTerms { name, namespace, start, step } = &self.terms;
        let [start, step] = [start, step].map(|number| number.map(|number| number.to_string()));
        let count = count.min(MAX_BLOCK_SIZE);
        let body = json!({
            "name": name, "count": count, "namespace": namespace, "start": start, "step": step,
        });
        PendingFetch { post: self.nodes.post(BLOCKS_PATH, body.to_string()), count, low_blocks: 0 }
    }

    /// The block, or `None` if `pending` is to be sent again. A lost answer is only a gap.
    pub(crate) fn settle(
        &self,
        pending: &mut PendingFetch,
        response: Result<Response<'_>, NodeError>,
    ) -> Option<Result<Block>> {
        let error = match response.and_then(|it| self.interpret(pending.count, &it)) {
            Ok(block) if block.count == 0 => return Some(Ok(block)),
            Ok(block) if block.first >= self.floor.load(Relaxed) => return self.accept(block),
            Ok(_) if pending.low_blocks < MOST_LOW_BLOCKS => {
                pending.low_blocks += 1;
                return None;
            }
            // Only a store of the set that has fallen behind is left. Order gives way to that.
            Ok(block) if remainder(block) != self.remainder.load(Relaxed) => {
                return self.accept(block);
            }
            Ok(_) => NodeError {
                code: Code::StoreUnsafe,
                cause: "gives numbers below those that this process already had".to_owned(),
                remedy: Some("check that all nodes share their stores, and that none was restored"),
            },
            Err(error) => error,
        };
        self.nodes.move_on(&mut pending.post, error).map(Err)
    }

    fn accept(&self, block: Block) -> Option<Result<Block>> {
        self.floor.store(block.last().map_or(0, |last| last + 1), Relaxed);
        self.remainder.store(remainder(block), Relaxed);
        Some(Ok(block))
    }

    fn interpret(&self, asked: u64, response: &Response<'_>) -> Result<Block, NodeError> {
        let body: Json = serde_json::from_slice(response.body).unwrap_or_default();
        let is_sound = |block: &Block| match asked {
            0 => block.count == 0,
            _ => block.count <= asked && block.step > 0 && block.last().is_some(),
        };
        let block = read_block(&body).filter(|block| response.status == 200 && is_sound(block));
        block.ok_or_else(|| self.nodes.failure(response.status, &body, "block"))
    }
}

/// It tells the stores of a set apart.
fn remainder(block: Block) -> u64 {
    block.first % block.step
}

fn read_block(body: &Json) -> Option<Block> {
    let [first, step] = ["first", "step"].map(|field| body[field].as_str().and_then(digits));
    Some(Block { first: first?, step: step?, count: body["count"].as_u64()? })
}

/// Numbers are strings, as IDs are, since JSON readers round large ones.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn write_block(Block { first, step, count }: Block) -> String {
    json!({ "first": first.to_string(), "step": step.to_string(), "count": count }).to_string()
}

/// The counter that a client asks for, and how many numbers.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn read_request(body: &[u8]) -> Result<(CounterTerms, u64)> {
    use super::wire::{parse, text, unusable};

    let body = parse(body)?;
    let is_given = |field: &&str| !body[*field].is_null();
    let [start, step] = ["start", "step"].map(|field| {
        let number = || body[field].as_str().and_then(digits);
        let number = || number().ok_or_else(|| unusable(field, "a string of digits"));
        is_given(&field).then(number).transpose()
    });
    let namespace = Some("namespace").filter(is_given).map(|it| text(&body, it)).transpose()?;
    let terms = CounterTerms { name: text(&body, "name")?, namespace, start: start?, step: step? };
    match body["count"].as_u64() {
        Some(count @ ..=MAX_BLOCK_SIZE) => Ok((terms, count)),
        _ => Err(unusable("count", "a whole number from 0 to 1,000,000")),
    }
}

#[cfg(not(target_family = "wasm"))]
impl CounterTerms {
    /// Refuses a client who expects other terms than the node's `own`.
    pub(crate) fn check(&self, own: &Self) -> Result<()> {
        let shown = |terms: &Self| {
            let [start, step] = [terms.start, terms.step].map(|it| it.map(|it| it.to_string()));
            [terms.namespace.as_deref().map(quoted), start, step]
        };
        let pairs = shown(self).into_iter().zip(shown(own));
        for (option, (given, own)) in ["namespace", "start", "step"].into_iter().zip(pairs) {
            if let Some(given) = given.filter(|given| Some(given) != own.as_ref()) {
                bail!(
                    InvalidArgument,
                    "counter {} has `{option}` {} on this node, not {given}; leave the option out",
                    quoted(&self.name),
                    own.as_deref().unwrap_or("unset")
                );
            }
        }
        Ok(())
    }
}

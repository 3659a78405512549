//! The node's half of fetching blocks: who may ask, and for what.

use crate::Blocks;
use crate::error::Result;
use crate::id::block::Block;
use crate::node::blocks::{self, CounterTerms};
use crate::node::token::Token;
use crate::sequencer::Run;

/// Admits the clients that fetch blocks.
pub struct BlockServer(Option<Token>);

impl BlockServer {
    /// A node without a token admits everybody, as it does for single numbers.
    pub fn new(token: Option<&str>) -> Result<Self> {
        token.map(Token::new).transpose().map(Self)
    }

    /// Whether a request with this `Authorization` header may fetch. Compares in constant time.
    pub fn admits(&self, authorization: Option<&[u8]>) -> bool {
        self.0.as_ref().is_none_or(|token| authorization.is_some_and(|it| token.is_in(it)))
    }
}

/// What a client asks for.
pub struct BlockRequest {
    terms: CounterTerms,
    /// How many numbers. With 0, the client only checks the counter.
    pub count: usize,
}

impl BlockRequest {
    /// Reads a request's body.
    pub fn parse(body: &[u8]) -> Result<Self> {
        blocks::read_request(body).map(|(terms, count)| Self { terms, count: count as usize })
    }

    /// The counter.
    pub fn name(&self) -> &str {
        &self.terms.name
    }

    /// Checks the request against the node's `counter`, which has blocks of one and serves only
    /// such requests. Its next numbers are then fresh from the store, and so above other nodes'.
    pub fn begin(&self, counter: &Blocks) -> Result<()> {
        self.terms.check(counter.terms())?;
        counter.drop_spare();
        Ok(())
    }

    /// The body of the answer.
    pub fn answer(run: Option<Run>) -> String {
        let block =
            |run: Run| Block { first: run.first(), step: run.stride(), count: run.len() as u64 };
        blocks::write_block(run.map_or(Block::EMPTY, block))
    }
}

//! The body that carries new IDs: `{"ids":["…"]}`, with `"id"` too when there is only one.
//!
//! A long list is written a chunk at a time, as the client reads it. So a client that stops reading
//! holds one chunk of our memory, and takes nothing from a budget that other clients need.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use hyper::body::{Body, Bytes, Frame, SizeHint};
use snowmint::binding::{self, Run, TypeIdText};
use snowmint::{Error, Uuid};
use tokio::sync::oneshot;

use super::connection::Client;
use super::response::ResponseBody;

/// Up to 39 kB, or 93 kB of the longest TypeIDs.
const IDS_IN_A_CHUNK: usize = 1000;

const MAX_NUMBER_BYTES: usize = 19;
const UUID_BYTES: usize = 36;

const START: &[u8] = br#"{"ids":["#;
const END: &[u8] = b"]}\n";
/// Two quotes and a comma.
const PUNCTUATION_BYTES: usize = 3;

pub type MintUuid = fn() -> snowmint::Result<Uuid>;

pub fn of_numbers(runs: Vec<Run>, client: &Arc<Client>) -> snowmint::Result<ResponseBody> {
    let count = runs.iter().map(Run::len).sum();
    let mut digits = itoa::Buffer::new();
    if count == 1 {
        return Ok(single(digits.format(runs[0].first()).as_bytes()));
    }
    if count <= IDS_IN_A_CHUNK {
        return whole(count, MAX_NUMBER_BYTES, |json| {
            runs.into_iter().flatten().for_each(|id| add(json, digits.format(id).as_bytes()));
            Ok(())
        });
    }
    let runs: Vec<_> = runs.into_iter().map(repeatable).collect();
    let id_bytes = runs.iter().cloned().map(count_digits).sum();
    let mut ids = runs.into_iter().flatten();
    let add_ids = move |json: &mut Vec<u8>, count| {
        ids.by_ref().take(count).for_each(|id| add(json, digits.format(id).as_bytes()));
        Ok(())
    };
    chunked(count, id_bytes, Box::new(add_ids), client)
}

/// The UUIDs of a chunk are minted when it is written.
pub fn of_uuids(
    count: usize,
    mint: MintUuid,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    if count == 1 {
        return Ok(single(&binding::hyphenated(mint()?.as_u128())));
    }
    let add_uuids = move |json: &mut Vec<u8>, count: usize| {
        (0..count).try_for_each(|_| mint().map(|id| add(json, &binding::hyphenated(id.as_u128()))))
    };
    of_one_length(count, UUID_BYTES, add_uuids, client)
}

/// As [`of_uuids`], with the prefix of `text`.
pub fn of_typeids(
    count: usize,
    mut text: TypeIdText,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    if count == 1 {
        text.set_uuid(binding::uuid7_bits()?);
        return Ok(single(text.as_bytes()));
    }
    let id_bytes = text.as_bytes().len();
    let add_typeids = move |json: &mut Vec<u8>, count: usize| {
        for _ in 0..count {
            text.set_uuid(binding::uuid7_bits()?);
            add(json, text.as_bytes());
        }
        Ok(())
    };
    of_one_length(count, id_bytes, add_typeids, client)
}

fn of_one_length(
    count: usize,
    id_bytes: usize,
    mut add_ids: impl FnMut(&mut Vec<u8>, usize) -> snowmint::Result<()> + Send + 'static,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    if count <= IDS_IN_A_CHUNK {
        return whole(count, id_bytes, |json| add_ids(json, count));
    }
    chunked(count, count * id_bytes, Box::new(add_ids), client)
}

/// Appends the next so many IDs, each with a comma after it.
type AddIds = Box<dyn FnMut(&mut Vec<u8>, usize) -> snowmint::Result<()> + Send>;

/// No ID holds a character that JSON escapes.
#[inline]
fn add(json: &mut Vec<u8>, id: &[u8]) {
    json.push(b'"');
    json.extend_from_slice(id);
    json.extend_from_slice(b"\",");
}

/// A run can be read only once, and `Content-Length` needs a pass of its own.
fn repeatable(mut run: Run) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone {
    let (first, count) = (run.first(), run.len());
    let step = run.nth(1).map_or(0, |second| second - first);
    (0..count).map(move |index| first + index as u64 * step)
}

/// The digits of all the IDs of a run. They increase, so nearly always all are as long as the first.
fn count_digits(run: impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone) -> usize {
    let lengths = run.map(|id| id.checked_ilog10().unwrap_or(0) as usize + 1);
    match (lengths.clone().next(), lengths.clone().next_back()) {
        (Some(first), Some(last)) if first == last => first * lengths.len(),
        _ => lengths.sum(),
    }
}

fn single(id: &[u8]) -> ResponseBody {
    const BETWEEN: &[u8] = br#""],"id":""#;
    // A vector with no spare capacity becomes `Bytes` without a second allocation.
    let mut json = Vec::with_capacity(START.len() + BETWEEN.len() + 2 * id.len() + 4);
    json.extend_from_slice(START);
    json.push(b'"');
    json.extend_from_slice(id);
    json.extend_from_slice(BETWEEN);
    json.extend_from_slice(id);
    json.extend_from_slice(b"\"}\n");
    ResponseBody::Left(json.into())
}

fn whole(
    count: usize,
    max_id_bytes: usize,
    add_ids: impl FnOnce(&mut Vec<u8>) -> snowmint::Result<()>,
) -> snowmint::Result<ResponseBody> {
    let mut json = Vec::with_capacity((count + 1) * (max_id_bytes + PUNCTUATION_BYTES));
    json.extend_from_slice(START);
    add_ids(&mut json)?;
    json.pop();
    json.extend_from_slice(END);
    Ok(ResponseBody::Left(json.into()))
}

fn chunked(
    count: usize,
    id_bytes: usize,
    add_ids: AddIds,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    let mut list = Chunks {
        add_ids,
        ids_left: count,
        // The last ID has no comma.
        bytes_left: START.len() + id_bytes + count * PUNCTUATION_BYTES - 1 + END.len(),
        first: None,
        last_sent: None,
        client: Arc::clone(client),
    };
    // Before the status is sent, so that a failure to mint is still a 503.
    list.first = Some(list.write_chunk(START)?);
    Ok(ResponseBody::Right(Box::new(list)))
}

/// A long list of IDs. Its length is known, so on the wire it is one ordinary body.
pub struct Chunks {
    add_ids: AddIds,
    ids_left: usize,
    bytes_left: usize,
    first: Option<Vec<u8>>,
    /// Ends when the socket has taken the last chunk.
    last_sent: Option<oneshot::Receiver<()>>,
    client: Arc<Client>,
}

impl Chunks {
    fn write_chunk(&mut self, start: &[u8]) -> snowmint::Result<Vec<u8>> {
        let count = self.ids_left.min(IDS_IN_A_CHUNK);
        let mut json = Vec::with_capacity((count + 1) * self.bytes_left.div_ceil(self.ids_left));
        json.extend_from_slice(start);
        (self.add_ids)(&mut json, count)?;
        self.ids_left -= count;
        if self.ids_left == 0 {
            json.pop();
            json.extend_from_slice(END);
        }
        Ok(json)
    }
}

impl Body for Chunks {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<snowmint::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        if let Some(last_sent) = &mut self.last_sent {
            let _ = ready!(Pin::new(last_sent).poll(context));
            // A client that reads slowly has not stalled.
            self.client.restart_timeout(Instant::now());
        }
        let json = self.first.take().map_or_else(|| self.write_chunk(b""), Ok)?;
        self.bytes_left -= json.len();
        let (_sent, last_sent) = oneshot::channel();
        self.last_sent = Some(last_sent);
        Poll::Ready(Some(Ok(Frame::data(Bytes::from_owner(Chunk { json, _sent })))))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes_left == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes_left as u64)
    }
}

/// hyper drops it once it is written, which closes the channel.
struct Chunk {
    json: Vec<u8>,
    _sent: oneshot::Sender<()>,
}

impl AsRef<[u8]> for Chunk {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

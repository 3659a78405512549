//! The body that carries new IDs, in the client's format.
//!
//! A long list is written a chunk at a time, as the client reads it. So a client that stops reading
//! holds one chunk of our memory, and takes nothing from a budget that other clients need.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, SizeHint};
use snowmint::binding::{self, Run, TypeIdText};
use snowmint::{Error, Uuid};

use super::connection::Client;
use super::pacing::Pacing;
use super::response::ResponseBody;

/// Up to 39 kB, or 93 kB of the longest TypeIDs.
const IDS_IN_A_CHUNK: usize = 1000;

const UUID_BYTES: usize = 36;

pub type MintUuid = fn() -> snowmint::Result<Uuid>;

pub fn of_numbers(runs: Vec<Run>, client: &Arc<Client>) -> snowmint::Result<ResponseBody> {
    let (count, format) = (runs.iter().map(Run::len).sum(), client.format);
    let mut digits = itoa::Buffer::new();
    if count == 1 {
        return Ok(single(digits.format(runs[0].first()).as_bytes(), client));
    }
    let runs: Vec<_> = runs.into_iter().map(repeatable).collect();
    let id_bytes = runs.iter().cloned().map(count_digits).sum();
    let mut ids = runs.into_iter().flatten();
    let add_ids = move |list: &mut Vec<u8>, count| {
        ids.by_ref().take(count).for_each(|id| format.add(list, digits.format(id).as_bytes()));
        Ok(())
    };
    several(count, id_bytes, Box::new(add_ids), client)
}

/// The UUIDs of a chunk are minted when it is written.
pub fn of_uuids(
    count: usize,
    mint: MintUuid,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    let (next, format) =
        (move || mint().map(|id| binding::hyphenated(id.as_u128())), client.format);
    if count == 1 {
        return Ok(single(&next()?, client));
    }
    let add_uuids = move |list: &mut Vec<u8>, count: usize| {
        (0..count).try_for_each(|_| next().map(|id| format.add(list, &id)))
    };
    several(count, count * UUID_BYTES, Box::new(add_uuids), client)
}

/// As [`of_uuids`], with the prefix of `text`.
pub fn of_typeids(
    count: usize,
    mut text: TypeIdText,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    if count == 1 {
        text.set_uuid(binding::uuid7_bits()?);
        return Ok(single(text.as_bytes(), client));
    }
    let (id_bytes, format) = (count * text.as_bytes().len(), client.format);
    let add_typeids = move |list: &mut Vec<u8>, count: usize| {
        for _ in 0..count {
            text.set_uuid(binding::uuid7_bits()?);
            format.add(list, text.as_bytes());
        }
        Ok(())
    };
    several(count, id_bytes, Box::new(add_typeids), client)
}

/// Appends the next so many IDs.
type AddIds = Box<dyn FnMut(&mut Vec<u8>, usize) -> snowmint::Result<()> + Send>;

/// A run can be read only once, and the list's length needs a pass of its own.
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

fn single(id: &[u8], client: &Client) -> ResponseBody {
    ResponseBody::Left(client.format.single(id).into())
}

fn several(
    count: usize,
    id_bytes: usize,
    add_ids: AddIds,
    client: &Arc<Client>,
) -> snowmint::Result<ResponseBody> {
    let mut list = Chunks {
        add_ids,
        ids_left: count,
        bytes_left: client.format.length(count, id_bytes),
        first: None,
        pacing: Pacing::default(),
        client: Arc::clone(client),
    };
    // Before the status is sent, so that a failure to mint is still a 503.
    let first = list.write_chunk(true)?;
    Ok(match list.ids_left {
        0 => ResponseBody::Left(first.into()),
        _ => ResponseBody::Right(Box::new(Chunks { first: Some(first), ..list })),
    })
}

/// A long list of IDs. Its length is known, so on the wire it is one ordinary body or message.
pub struct Chunks {
    add_ids: AddIds,
    ids_left: usize,
    bytes_left: usize,
    first: Option<Vec<u8>>,
    pacing: Pacing,
    client: Arc<Client>,
}

impl Chunks {
    fn write_chunk(&mut self, is_first: bool) -> snowmint::Result<Vec<u8>> {
        let (count, format) = (self.ids_left.min(IDS_IN_A_CHUNK), self.client.format);
        let mut chunk = Vec::with_capacity((count + 1) * self.bytes_left.div_ceil(self.ids_left));
        if is_first {
            format.start(&mut chunk, self.bytes_left);
        }
        (self.add_ids)(&mut chunk, count)?;
        self.ids_left -= count;
        if self.ids_left == 0 {
            format.end(&mut chunk);
        }
        Ok(chunk)
    }
}

impl Body for Chunks {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<snowmint::Result<Frame<Bytes>>>> {
        let list = self.get_mut();
        if list.is_end_stream() {
            return Poll::Ready(None);
        }
        ready!(list.pacing.poll_sent(&list.client, context));
        let chunk = list.first.take().map_or_else(|| list.write_chunk(false), Ok)?;
        list.bytes_left -= chunk.len();
        Poll::Ready(Some(Ok(Frame::data(list.pacing.track(chunk.into())))))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes_left == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes_left as u64)
    }
}

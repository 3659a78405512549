//! How each protocol spells a list of IDs.

#[derive(Clone, Copy, PartialEq)]
pub enum ListFormat {
    /// `{"ids":["…"]}`. No ID holds a character that JSON escapes.
    Json,
    /// A `MintResponse` behind gRPC's prefix. tonic would hold the whole message in memory, and
    /// this can be written in chunks.
    Grpc,
}

/// A flag for compression, and the message's length.
pub const GRPC_PREFIX_BYTES: usize = 5;

/// In Protocol Buffers, field 1 with a length before its value.
const IDS_TAG: u8 = 0x0a;

const JSON_START: &[u8] = br#"{"ids":["#;
const JSON_END: &[u8] = b"]}\n";

impl ListFormat {
    /// The length of a list of `count` IDs, which have `id_bytes` in all.
    pub fn length(self, count: usize, id_bytes: usize) -> usize {
        match self {
            // Two quotes for each ID, and commas between them.
            Self::Json => JSON_START.len() + id_bytes + 3 * count - 1 + JSON_END.len(),
            Self::Grpc => GRPC_PREFIX_BYTES + id_bytes + 2 * count,
        }
    }

    /// `length` is that of the whole list.
    pub fn start(self, list: &mut Vec<u8>, length: usize) {
        match self {
            Self::Json => list.extend_from_slice(JSON_START),
            Self::Grpc => list.extend_from_slice(&grpc_prefix(length - GRPC_PREFIX_BYTES)),
        }
    }

    #[inline]
    pub fn add(self, list: &mut Vec<u8>, id: &[u8]) {
        match self {
            Self::Json => {
                list.push(b'"');
                list.extend_from_slice(id);
                list.extend_from_slice(b"\",");
            }
            Self::Grpc => {
                // The longest ID, a TypeID, has 90 bytes, and one byte holds a length up to 127.
                list.extend_from_slice(&[IDS_TAG, id.len() as u8]);
                list.extend_from_slice(id);
            }
        }
    }

    pub fn end(self, list: &mut Vec<u8>) {
        if self == Self::Json {
            list.pop();
            list.extend_from_slice(JSON_END);
        }
    }

    /// A whole list of one ID. In JSON it has the field `id` too.
    pub fn single(self, id: &[u8]) -> Vec<u8> {
        // A vector with no spare capacity becomes `Bytes` without a second allocation.
        match self {
            Self::Json => [br#"{"ids":[""#, id, br#""],"id":""#, id, b"\"}\n"].concat(),
            Self::Grpc => [&grpc_prefix(2 + id.len())[..], &[IDS_TAG, id.len() as u8], id].concat(),
        }
    }
}

pub fn grpc_prefix(message_bytes: usize) -> [u8; GRPC_PREFIX_BYTES] {
    let mut prefix = [0; GRPC_PREFIX_BYTES];
    prefix[1..].copy_from_slice(&(message_bytes as u32).to_be_bytes());
    prefix
}

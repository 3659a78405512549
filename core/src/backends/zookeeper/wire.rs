//! The few requests of ZooKeeper's protocol that a store needs. Its clients keep a session and a
//! reactor alive, and neither survives a fork.

use std::io::BufReader;

use bytes::{Buf, BufMut, Bytes, TryGetError};

use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::{self, Stream};

const SESSION_TIMEOUT_MS: i32 = 10_000;
const ALL_PERMISSIONS: i32 = 31;
const PERSISTENT: i32 = 0;
const AUTH_XID: i32 = -4;

pub(super) const ANY_VERSION: i32 = -1;

pub(super) enum Request<'a> {
    /// A node for everyone, or only for who has signed in on this connection.
    Create {
        path: &'a str,
        data: &'a [u8],
        is_private: bool,
    },
    GetData {
        path: &'a str,
    },
    SetData {
        path: &'a str,
        data: &'a [u8],
        version: i32,
    },
    GetChildren {
        path: &'a str,
    },
    /// Has a follower catch up with the leader.
    Sync,
    Digest {
        credentials: &'a str,
    },
    Close,
}

/// How a request ended. The last three are errors to ZooKeeper, and ordinary results to a store.
pub(super) enum Reply {
    Done(Body),
    NoNode,
    BadVersion,
    NodeExists,
}

impl Reply {
    pub(super) fn body(self) -> Option<Body> {
        match self {
            Self::Done(body) => Some(body),
            Self::NoNode | Self::BadVersion | Self::NodeExists => None,
        }
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self, Self::Done(_))
    }
}

impl From<TryGetError> for ServerError {
    fn from(_: TryGetError) -> Self {
        Self::garbled()
    }
}

fn put_bytes(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    out.put_i32(bytes.as_ref().len() as i32);
    out.put_slice(bytes.as_ref());
}

impl Request<'_> {
    /// Replies come in order, so one number serves every request.
    fn encode(&self) -> Vec<u8> {
        let mut body = Vec::new();
        let operation = match *self {
            Self::Create { path, data, is_private } => {
                put_bytes(&mut body, path);
                put_bytes(&mut body, data);
                body.put_i32(1);
                body.put_i32(ALL_PERMISSIONS);
                let who = if is_private { ["auth", ""] } else { ["world", "anyone"] };
                who.iter().for_each(|part| put_bytes(&mut body, part));
                body.put_i32(PERSISTENT);
                1
            }
            Self::GetData { path } | Self::GetChildren { path } => {
                put_bytes(&mut body, path);
                // No watch.
                body.put_u8(0);
                if matches!(self, Self::GetData { .. }) { 4 } else { 8 }
            }
            Self::SetData { path, data, version } => {
                put_bytes(&mut body, path);
                put_bytes(&mut body, data);
                body.put_i32(version);
                5
            }
            Self::Sync => {
                put_bytes(&mut body, "/");
                9
            }
            Self::Digest { credentials } => {
                body.put_i32(0);
                put_bytes(&mut body, "digest");
                put_bytes(&mut body, credentials);
                100
            }
            Self::Close => -11,
        };
        let xid = if matches!(self, Self::Digest { .. }) { AUTH_XID } else { 1 };
        [&xid.to_be_bytes()[..], &i32::to_be_bytes(operation), &body].concat()
    }
}

/// The body of a reply, read from its start.
pub(super) struct Body(Bytes);

pub(super) struct Stat {
    pub(super) modified_ms: u64,
    pub(super) version: i32,
}

impl Body {
    pub(super) fn bytes(&mut self) -> ServerResult<Vec<u8>> {
        // -1 is null.
        let length = self.0.try_get_i32()?.max(0) as usize;
        Ok(socket::receive(&mut (&mut self.0).reader(), length)?)
    }

    pub(super) fn names(&mut self, limit: &mut ReplyLimit) -> ServerResult<Vec<String>> {
        let count = self.0.try_get_i32()?.max(0) as usize;
        limit.count(count, 0)?;
        (0..count).map(|_| Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())).collect()
    }

    pub(super) fn stat(&mut self) -> ServerResult<Stat> {
        // Two transaction numbers, and the time of creation.
        (0..3).try_for_each(|_| self.0.try_get_i64().map(drop))?;
        Ok(Stat { modified_ms: self.0.try_get_u64()?, version: self.0.try_get_i32()? })
    }
}

pub(super) struct Wire(BufReader<Box<dyn Stream>>);

impl Wire {
    pub(super) fn open(stream: Box<dyn Stream>) -> ServerResult<Self> {
        let mut stream = BufReader::new(stream);
        let mut hello = Vec::new();
        // The protocol's version and the last transaction seen; then no session to resume.
        hello.put_bytes(0, 4 + 8);
        hello.put_i32(SESSION_TIMEOUT_MS);
        hello.put_i64(0);
        put_bytes(&mut hello, [0; 16]);
        // A read-only server will not do.
        hello.put_u8(0);
        send(&mut stream, [hello])?;
        let mut welcome = receive(&mut stream, &mut ReplyLimit::for_record())?;
        match (welcome.try_get_i32()?, welcome.try_get_i32()?) {
            (0, 1..) => Ok(Self(stream)),
            _ => Err(ServerError::garbled()),
        }
    }

    pub(super) fn ask(&mut self, request: Request<'_>) -> ServerResult<Reply> {
        self.ask_within(request, &mut ReplyLimit::for_record())
    }

    pub(super) fn ask_within(
        &mut self,
        request: Request<'_>,
        limit: &mut ReplyLimit,
    ) -> ServerResult<Reply> {
        send(&mut self.0, [request.encode()])?;
        self.reply(limit)
    }

    /// Sends every request before it reads a reply, so they cost one round trip.
    pub(super) fn ask_all(
        &mut self,
        requests: &[Request<'_>],
        limit: &mut ReplyLimit,
    ) -> ServerResult<Vec<Reply>> {
        send(&mut self.0, requests.iter().map(Request::encode))?;
        requests.iter().map(|_| self.reply(limit)).collect()
    }

    fn reply(&mut self, limit: &mut ReplyLimit) -> ServerResult<Reply> {
        let mut frame = receive(&mut self.0, limit)?;
        let (_xid, _zxid) = (frame.try_get_i32()?, frame.try_get_i64()?);
        match frame.try_get_i32()? {
            0 => Ok(Reply::Done(Body(frame))),
            -101 => Ok(Reply::NoNode),
            -103 => Ok(Reply::BadVersion),
            -110 => Ok(Reply::NodeExists),
            -102 => Err(ServerError::denied("denied access to a node (NoAuth)")),
            -114 | -115 | -124 => Err(ServerError::denied("refused the authentication")),
            error => {
                Err(ServerError::unavailable(format!("answered with ZooKeeper's error {error}")))
            }
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // Else the session would linger on the server until it timed out.
        let _ = send(&mut self.0, [Request::Close.encode()]);
    }
}

fn send(
    stream: &mut BufReader<Box<dyn Stream>>,
    messages: impl IntoIterator<Item = Vec<u8>>,
) -> ServerResult<()> {
    let mut frames = Vec::new();
    messages.into_iter().for_each(|message| put_bytes(&mut frames, message));
    Ok(socket::send(stream.get_mut(), &frames)?)
}

fn receive(stream: &mut BufReader<Box<dyn Stream>>, limit: &mut ReplyLimit) -> ServerResult<Bytes> {
    let length = socket::receive(stream, 4)?.as_slice().try_get_u32()?;
    Ok(limit.receive(stream, length as usize)?.into())
}

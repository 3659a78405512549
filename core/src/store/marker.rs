//! A namespace's marker (rule 8): it ties the pool to one layout, and shows when it was wiped.

use super::document::{self, DecodeError, Document, FORMAT, FORMAT_WITH_SHARD};
use super::name::Name;
use super::namespace::NamespaceSession;
use crate::Layout;
use crate::error::{Result, bail};
use crate::lease::holder::random_name;
use crate::quote::quoted;

const KIND: &str = "marker";

/// A writer that is slow to finish is waited for this many times.
const MAX_TRIES: usize = 8;

#[derive(Debug)]
pub(super) struct Marker {
    pub(super) layout: Layout,
    /// Random for each time that the namespace is created.
    pub(super) incarnation: String,
}

impl Marker {
    pub(super) fn read(session: &mut NamespaceSession<'_>) -> Result<Option<Self>> {
        let Some(bytes) = session.read(Name::Marker)? else { return Ok(None) };
        Self::parse(&bytes).map(Some).map_err(|problem| {
            let remedy = "delete only the marker, and then open a generator with the pool's layout";
            problem.into_error(&format!("the marker of {session}"), remedy)
        })
    }

    /// The namespace's marker, made if there is none. It must be for `layout`.
    pub(super) fn establish(session: &mut NamespaceSession<'_>, layout: Layout) -> Result<Self> {
        for _ in 0..MAX_TRIES {
            if let Some(marker) = Self::read(session)? {
                return marker.check(session.namespace, layout);
            }
            let marker = Self { layout, incarnation: random_name()? };
            if session.swap(Name::Marker, None, &marker.encode())? {
                return Ok(marker);
            }
        }
        bail!(
            StoreUnavailable,
            "another process is stuck in creating {session}; resume that process or end it"
        )
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let format = if self.layout.shard_bits() > 0 { FORMAT_WITH_SHARD } else { FORMAT };
        let fields = [("layout", &self.layout as _), ("incarnation", &self.incarnation as _)];
        document::encode_as(format, KIND, &fields)
    }

    pub(super) fn check(self, namespace: &str, layout: Layout) -> Result<Self> {
        if self.layout.identity() != layout.identity() {
            bail!(
                LayoutMismatch,
                "namespace {} has the layout {}, not {layout}; use that layout, or another \
                 namespace for IDs of another column",
                quoted(namespace),
                self.layout
            );
        }
        Ok(self)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, DecodeError> {
        let document = Document::parse(KIND, bytes)?;
        let layout = document.text("layout")?.parse();
        Ok(Self {
            layout: layout.map_err(|_| DecodeError::Corrupt("its layout cannot be read"))?,
            incarnation: document.text("incarnation")?,
        })
    }
}

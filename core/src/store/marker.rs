//! A namespace's marker (rule 8): it ties the pool to one layout, and shows when it was wiped.

use super::document::{self, Document, Flaw};
use super::{Name, Visit, fresh_name};
use crate::Layout;
use crate::error::{Result, bail};
use crate::text::quoted;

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
    pub(super) fn read(visit: &mut Visit<'_>) -> Result<Option<Self>> {
        let Some(bytes) = visit.read(Name::Marker)? else { return Ok(None) };
        Self::parse(&bytes).map(Some).map_err(|flaw| {
            let remedy = "delete the marker alone, and open with the pool's own layout";
            flaw.into_error(&format!("the marker of {visit}"), remedy)
        })
    }

    /// The namespace's marker, made if there is none. It must be for `layout`.
    pub(super) fn establish(visit: &mut Visit<'_>, layout: Layout) -> Result<Self> {
        for _ in 0..MAX_TRIES {
            if let Some(marker) = Self::read(visit)? {
                return marker.check(visit.namespace, layout);
            }
            let marker = Self { layout, incarnation: fresh_name()? };
            if visit.swap(Name::Marker, None, &marker.encode())? {
                return Ok(marker);
            }
        }
        bail!(StoreUnavailable, "another process is stuck in creating {visit}; continue or end it")
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        document::encode(KIND, &[("layout", &self.layout), ("incarnation", &self.incarnation)])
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

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Flaw> {
        let document = Document::parse(KIND, bytes)?;
        let layout = document.text("layout")?.parse();
        Ok(Self {
            layout: layout.map_err(|_| Flaw::Corrupt("its layout is not one"))?,
            incarnation: document.text("incarnation")?,
        })
    }
}

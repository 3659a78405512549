//! A namespace's marker (rule 8): it ties the pool to one layout, and shows when it was wiped.

use super::document::{self, Document, Flaw};
use super::{Key, Name, Store, fresh_name};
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
    pub(super) fn read(store: &dyn Store, namespace: &str) -> Result<Option<Self>> {
        let Some(bytes) = store.read(Key { namespace, name: Name::Marker })? else {
            return Ok(None);
        };
        Self::parse(&bytes).map(Some).map_err(|flaw| {
            let what =
                format!("the marker of namespace {} in {}", quoted(namespace), store.describe());
            flaw.into_error(&what, "delete the marker alone, and open with the pool's own layout")
        })
    }

    /// The namespace's marker, made if there is none. It must be for `layout`.
    pub(super) fn establish(store: &dyn Store, namespace: &str, layout: Layout) -> Result<Self> {
        for _ in 0..MAX_TRIES {
            if let Some(marker) = Self::read(store, namespace)? {
                return marker.check(namespace, layout);
            }
            let marker = Self { layout, incarnation: fresh_name()? };
            let fields = [("layout", &layout as _), ("incarnation", &marker.incarnation as _)];
            let key = Key { namespace, name: Name::Marker };
            if store.compare_and_swap(key, None, &document::encode(KIND, &fields))? {
                return Ok(marker);
            }
        }
        bail!(
            StoreUnavailable,
            "another process is stuck in creating namespace {} in {}; continue it or end it",
            quoted(namespace),
            store.describe()
        )
    }

    fn check(self, namespace: &str, layout: Layout) -> Result<Self> {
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

    fn parse(bytes: &[u8]) -> Result<Self, Flaw> {
        let document = Document::parse(KIND, bytes)?;
        let layout = document.text("layout")?.parse();
        Ok(Self {
            layout: layout.map_err(|_| Flaw::Corrupt("its layout is not one"))?,
            incarnation: document.text("incarnation")?,
        })
    }
}

//! A record as a ConfigMap. It has no owner, and no label that a deploy tool prunes by.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha224};

use crate::net::error::{ServerError, ServerResult};
use crate::store::{Entry, Key};

/// Every record has it. Its value stands for the record's pool.
pub(super) const LABEL: &str = "snowmint/namespace";

/// The length of a SHA-224 in hex. It fits into a label's 63 characters.
const HASH_CHARS: usize = 56;

/// Whether Kubernetes takes `text` as a namespace, a part of a name, and a label's value.
pub(super) fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// `text` itself where it can be, or else its hash. Only a hash is as long as a hash.
fn part(text: &str) -> String {
    match is_dns_label(text) && text.len() < HASH_CHARS {
        true => text.to_owned(),
        false => Sha224::digest(text).iter().map(|byte| format!("{byte:02x}")).collect(),
    }
}

/// No part holds a dot, so no two keys share a name.
pub(super) fn name(key: Key<'_>) -> String {
    format!("snowmint.{}.{}", part(key.namespace), part(key.name))
}

/// Selects the records of a namespace.
pub(super) fn selector(namespace: &str) -> String {
    format!("{LABEL}={}", part(namespace))
}

/// The whole object, so that a write keeps what others have added, such as a backup's label.
pub(super) struct ConfigMap(Json);

impl ConfigMap {
    pub(super) fn new(key: Key<'_>) -> Self {
        Self(json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name(key) } }))
    }

    /// Its `resourceVersion` and `uid` make a write of it conditional: on this version, and on this
    /// object, not a later one of its name. Without them the server would take any write.
    pub(super) fn parse(body: &[u8], name: &str) -> ServerResult<Self> {
        let object: Json = serde_json::from_slice(body).map_err(|_| ServerError::garbled())?;
        let metadata = &object["metadata"];
        let is_set = |field| metadata[field].as_str().is_some_and(|text| !text.is_empty());
        let is_map = |field: &Json| field.is_object() || field.is_null();
        let is_sound = metadata["name"] == name
            && is_set("resourceVersion")
            && is_set("uid")
            && is_map(&metadata["labels"])
            && is_map(&object["data"]);
        is_sound.then_some(Self(object)).ok_or_else(ServerError::garbled)
    }

    pub(super) fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// One that is missing is empty, and so counts as damaged, not as a worker never used.
    pub(super) fn document(&self) -> &[u8] {
        self.0["data"]["document"].as_str().unwrap_or_default().as_bytes()
    }

    pub(super) fn with(mut self, key: Key<'_>, document: &str) -> Self {
        self.0["metadata"]["labels"][LABEL] = part(key.namespace).into();
        self.0["data"]["namespace"] = key.namespace.into();
        self.0["data"]["name"] = key.name.into();
        self.0["data"]["document"] = document.into();
        self
    }

    pub(super) fn to_json(&self) -> String {
        self.0.to_string()
    }
}

/// The parts of a listing that we read. The rest is skipped, and so takes no memory.
#[derive(Deserialize)]
pub(super) struct Page {
    metadata: PageMetadata,
    kind: String,
    items: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct PageMetadata {
    r#continue: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Item {
    metadata: ItemMetadata,
    #[serde(default)]
    data: Data,
}

#[derive(Deserialize)]
struct ItemMetadata {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    namespace: String,
    name: String,
    document: String,
}

impl Page {
    pub(super) fn parse(body: &[u8]) -> ServerResult<Self> {
        let page = serde_json::from_slice::<Self>(body).ok();
        page.filter(|page| page.kind == "ConfigMapList").ok_or_else(ServerError::garbled)
    }

    /// The token of the next page, which is empty after the last.
    pub(super) fn next(&self) -> &str {
        self.metadata.r#continue.as_deref().unwrap_or_default()
    }

    pub(super) fn into_items(self) -> Vec<Item> {
        self.items.unwrap_or_default()
    }
}

impl Item {
    pub(super) fn bytes(&self) -> usize {
        let Data { namespace, name, document } = &self.data;
        self.metadata.name.len() + namespace.len() + name.len() + document.len()
    }

    /// Only what a read would find too, so not a copy that someone keeps under another name.
    pub(super) fn into_entry(self, namespace: &str) -> Option<Entry> {
        let Self { metadata, data } = self;
        let last_part = metadata.name.rsplit('.').next()?;
        let is_its_name = |text: &&str| name(Key::new(namespace, text)) == metadata.name;
        let found = [last_part, &data.name].into_iter().find(is_its_name)?;
        Some(Entry::new(found, data.document))
    }

    pub(super) fn into_namespace(self) -> Option<String> {
        Some(self.data.namespace).filter(|namespace| !namespace.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Every later release must write and list this very object.
    #[test]
    fn a_record_is_the_object_that_the_stored_format_describes() {
        // The SHA-224 of `a_b`, and of `counter-a_b`.
        let pool = "56d3bd4b09c94e28a7ee849be136c132fabb9deb987675c39a8d2fc7";
        let record = "bcedc1596805ba46789f458c379d29228a2061666e6de53524d92b00";
        let stored = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": format!("snowmint.{pool}.{record}"),
                "labels": { "snowmint/namespace": pool },
            },
            "data": { "namespace": "a_b", "name": "counter-a_b", "document": "text" },
        });
        let key = Key::new("a_b", "counter-a_b");
        assert_eq!(ConfigMap::new(key).with(key, "text").0, stored);
        let listed = || Item::deserialize(&stored).unwrap();
        assert_eq!(listed().into_entry("a_b"), Some(Entry::new("counter-a_b", "text")));
        assert_eq!(listed().into_namespace().as_deref(), Some("a_b"));

        let is_kept = |length| part(&"a".repeat(length)) == "a".repeat(length);
        assert!(is_kept(55) && !is_kept(56));
    }

    #[test]
    fn every_key_has_a_valid_name_of_its_own() {
        let (hash, long) = (part("%41"), "a".repeat(250));
        let texts = ["a", "b", "a-b", "a_b", "a-", "-a", "-", "%41", &hash, &long, &long[1..]];
        let keys = texts.iter().flat_map(|namespace| texts.map(|text| Key::new(namespace, text)));
        let names: BTreeSet<_> = keys.map(name).collect();
        assert_eq!(names.len(), texts.len() * texts.len());
        assert!(names.iter().all(|name| name.split('.').all(is_dns_label)), "{names:?}");
    }
}

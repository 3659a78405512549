//! What `snowmint doctor` asks Kubernetes.

use super::Client;
use super::api::{self, Status};
use super::object::{self, ConfigMap, Page};
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::store::Key;
use crate::store::finding::Check;
use crate::store::inspection::{Inspection, MAX_NAMESPACES};

impl Client<'_> {
    pub(super) fn inspection(&mut self, namespace: &str) -> ServerResult<Inspection> {
        let mut findings =
            vec![Check::Durability.ok("the API server acknowledges a write once its etcd has")];
        if let Some(error) = self.refusal_of_writes(namespace)? {
            let cause = format!("asked whether it would take a write, the API server {error}");
            findings.push(Check::Store.fail(cause, error.remedy).with_code(error.code));
        }
        Ok(Inspection { findings, namespaces: self.namespaces()? })
    }

    /// A dry run meets the roles, the quota and a missing namespace as a write would.
    fn refusal_of_writes(&mut self, namespace: &str) -> ServerResult<Option<ServerError>> {
        // Not a record's name, so it could do no harm even if a proxy dropped the option.
        let key = Key::new(namespace, "dry-run");
        let object = ConfigMap::new(key).with(key, "");
        let own_path = format!("{}/{}", self.collection, object.name());
        for (method, path) in [("POST", self.collection), ("PUT", &own_path)] {
            let path = format!("{path}?dryRun=All");
            let response =
                self.api.call(method, &path, &object.to_json(), ReplyLimit::for_record)?;
            let is_only_absent =
                response.status == 404 && Status::of(&response).is_about(object.name());
            if response.status >= 400 && !is_only_absent {
                return Ok(Some(api::refusal(&response)));
            }
        }
        Ok(None)
    }

    /// It asks again and again for a record of a namespace that it has not seen.
    fn namespaces(&mut self) -> ServerResult<Option<Vec<String>>> {
        let mut names = Vec::new();
        for _ in 0..MAX_NAMESPACES {
            let selector = object::selector_of_all_but(&names);
            let path = format!("{}?labelSelector={selector}&limit=1", self.collection);
            let response = self.api.call("GET", &path, "", ReplyLimit::for_listing)?;
            if response.status != 200 {
                return Ok(None);
            }
            let page = Page::parse(&response.body)?;
            match page.first_namespace() {
                None if page.next().is_empty() => break,
                Some(name) if !names.iter().any(|seen| seen == name) => names.push(name.to_owned()),
                _ => return Ok(None),
            }
        }
        Ok(Some(names))
    }
}

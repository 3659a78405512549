//! What `snowmint doctor` learns of a Kubernetes namespace.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::api::Api;
use super::object::Item;
use crate::error::Code;
use crate::net::error::ServerResult;
use crate::net::reply_limit::ReplyLimit;
use crate::store::finding::Check;
use crate::store::inspection::Inspection;

/// Any user may post to it, and it stores nothing.
const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

/// `records` are those of every pool in `namespace`.
pub(super) fn inspect(
    api: &mut Api<'_>,
    namespace: &str,
    records: Vec<Item>,
) -> ServerResult<Inspection> {
    let mut findings = vec![Check::Durability.note(
        "Kubernetes never expires the records, but they are deleted with their namespace",
        "keep that namespace out of anything that is uninstalled, recreated or cleaned up",
    )];
    for verb in ["create", "update"] {
        if is_forbidden(api, namespace, verb)? {
            let cause = format!("this user may not {verb} configmaps in {namespace}");
            let finding = Check::Store.fail(cause, "add that verb to its Role");
            findings.push(finding.with_code(Code::StoreDenied));
        }
    }
    let pools: BTreeSet<_> = records.into_iter().filter_map(Item::into_namespace).collect();
    Ok(Inspection { findings, namespaces: Some(pools.into_iter().collect()) })
}

fn is_forbidden(api: &mut Api<'_>, namespace: &str, verb: &str) -> ServerResult<bool> {
    let access = json!({ "namespace": namespace, "verb": verb, "resource": "configmaps" });
    let review = json!({ "spec": { "resourceAttributes": access } }).to_string();
    let response = api.call("POST", ACCESS_REVIEWS, &review, ReplyLimit::for_record)?;
    let answer: Json = serde_json::from_slice(&response.body).unwrap_or_default();
    Ok(answer["status"]["allowed"] == false)
}

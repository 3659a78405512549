//! The store's other namespaces, one of which may be the one that was meant.

use crate::quote::quoted;
use crate::store::finding::{Check, Fact, Finding};
use crate::store::inspection::{MAX_NAMESPACES, unescaped};

/// `stored` are the namespaces as the store spells them, if it lists them.
pub(super) fn list(stored: Option<Vec<String>>, own: &str) -> Finding {
    let Some(stored) = stored else {
        return Check::OtherPools.note(
            "the store did not list its namespaces to this user",
            "run this as a user with more rights, or look with the store's own client",
        );
    };
    let more = if stored.len() >= MAX_NAMESPACES { ", and perhaps more" } else { "" };
    let mut names: Vec<_> = stored.iter().map(|name| unescaped(name)).collect();
    names.sort_unstable();
    let is_new = !names.iter().any(|name| name == own) && more.is_empty();
    names.retain(|name| name != own);
    names.truncate(MAX_NAMESPACES);

    let shown = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    let finding = match names[..] {
        [] => Check::OtherPools.ok("the store has no other namespace"),
        _ if is_new => Check::OtherPools.warn(
            format!("the store has no namespace {} yet, but it has {shown}", quoted(own)),
            "if one of those already feeds this column, use it, because two pools repeat IDs",
        ),
        _ => Check::OtherPools.note(
            format!("the store also has {shown}{more}"),
            "two pools repeat IDs, so make sure that none of those namespaces feeds this column",
        ),
    };
    finding.with("namespaces", Fact::Texts(names))
}

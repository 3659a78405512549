//! What only Kubernetes has: its objects, its Role, and tokens.

use std::fs;

use snowmint::store::Pool;
use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{Kind, Proxy, Server, Setup};

use crate::access::assert_denied;
use crate::support::*;

const WORKER_7: &str = "snowmint.default.worker-7";

pub fn on_cluster(test: impl FnOnce(&Server)) {
    on(Kind::Kubernetes, |kind| test(&Server::start(kind).unwrap()));
}

#[track_caller]
pub fn kubectl(server: &Server, line: &str) -> String {
    server.kubectl(&line.split(' ').collect::<Vec<_>>(), "").unwrap()
}

#[test]
fn renewals_go_on_when_the_token_rotates_and_the_old_one_ends() {
    on_cluster(|server| {
        let [file, old_file] = ["token", "old"].map(|name| server.folder().join(name));
        // A token ends with the object that it is bound to, as a pod's does.
        let issue = |secret: &str| {
            kubectl(server, &format!("create secret generic {secret}"));
            let binding = format!("--bound-object-kind=Secret --bound-object-name={secret}");
            let token = kubectl(server, &format!("create token snowmint {binding}"));
            fs::write(&file, &token).unwrap();
            token
        };
        let old = issue("old");
        fs::write(&old_file, &old).unwrap();
        let mut holder = Holder::open(Snowflake::builder(), server.url());
        let worker = holder.mint().worker;

        let new = issue("new");
        kubectl(server, "delete secret old");
        let stale = server.url().with("token_file", old_file.display());
        // The server remembers a good token for ten seconds.
        until(|| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            Pool::open(&stale.to_string(), "default").unwrap().list().is_err()
        });
        assert_denied(stale, &["Unauthorized", "token"]);

        holder.renew();
        assert_eq!((holder.mint().worker, holder.ids.stats().renewal_failures), (worker, 0));
        assert_eq!([old, new].map(|token| LOG.line_with(&[token.trim()])), [None, None]);
    });
}

#[test]
fn a_token_that_is_wrong_or_has_no_role_is_refused_and_not_shown() {
    on_cluster(|server| {
        let file = server.folder().join(SECRET);
        let url = server.url().with("token_file", file.display());
        let assert_unusable = |why| {
            assert_refused(Snowflake::builder(), &url, Code::InvalidArgument, &["token", why]);
        };
        assert_unusable("no such file");
        fs::write(&file, format!("{SECRET}\rX-Other: 1")).unwrap();
        assert_unusable("character");
        fs::write(&file, SECRET).unwrap();
        assert_denied(&url, &["Unauthorized"]);

        kubectl(server, "create serviceaccount stranger");
        fs::write(&file, kubectl(server, "create token stranger")).unwrap();
        assert_denied(&url, &["stranger", "Role", "get, list, create and update"]);
        assert_denied(server.url().kubernetes("default"), &["namespace 'default'", "Role"]);
    });
}

#[test]
fn a_record_has_nothing_to_be_collected_by_and_keeps_what_others_add() {
    on_cluster(|server| {
        let writes = server.writes().unwrap();
        let mut holder = Holder::open(Snowflake::builder().workers("7"), server.url());
        until(|| server.writes().unwrap() >= writes + 2);
        let shown = |path| kubectl(server, &format!("get configmap {WORKER_7} -o=jsonpath={path}"));
        let metadata = "{.metadata.labels}{.metadata.annotations}{.metadata.ownerReferences}";
        assert_eq!(shown(metadata), r#"{"snowmint/namespace":"default"}"#);

        kubectl(server, &format!("label configmap {WORKER_7} backup=daily snowmint/namespace-"));
        // A listing now misses it, which must not make its worker free.
        let rival = Snowflake::builder().workers("7").acquire_timeout_ms(0);
        assert_refused(rival, server.url(), Code::NoFreeWorker, &[]);
        holder.renew();
        assert_eq!(shown(metadata), r#"{"backup":"daily","snowmint/namespace":"default"}"#);
    });
}

#[test]
fn a_record_that_was_emptied_is_damaged_and_not_free() {
    on_cluster(|server| {
        let seven = || Snowflake::builder().workers("7");
        open(seven(), server.url()).close();
        kubectl(server, &format!(r#"patch configmap {WORKER_7} --patch={{"data":null}}"#));
        assert_refused(seven(), server.url(), Code::StoreCorrupt, &[]);
        Pool::open(&server.url().to_string(), "default").unwrap().release(7, true).unwrap();
        assert_eq!(entry(server.url(), 7).state.as_str(), "released");
    });
}

#[test]
fn names_that_kubernetes_would_refuse_or_confuse_stay_apart() {
    on_cluster(|server| {
        let (url, long) = (server.url().to_string(), "x".repeat(64));
        let mut names = ["a", "A", "a_", "a-", "a.b", "a/../b?c#d", "é\"\\", &long, &long[1..]];
        for (namespace, name) in names.iter().flat_map(|text| [(*text, "t"), ("t", *text)]) {
            let blocks = Blocks::builder().namespace(namespace).block_size(1).open(&url, name);
            assert_eq!(blocks.unwrap().next_id().unwrap(), 1, "{namespace} {name}");
        }
        let counters = Pool::open(&url, "t").unwrap().counters().unwrap();
        names.sort_unstable();
        assert_eq!(Vec::from_iter(counters.iter().map(|counter| &counter.name)), names);
    });
}

/// The object comes back with the very document that the writer had read.
#[test]
fn a_write_is_lost_to_an_object_that_was_deleted_or_made_anew_after_its_read() {
    on(Kind::Kubernetes, |kind| {
        let setup = Setup { plain_text: true, ..Setup::default() };
        let server = Server::start_with(kind, setup).unwrap();
        let proxy = Proxy::to(server.address()).unwrap();
        let url = server.url().hosts([proxy.address()]);
        for (worker, is_made_anew) in [("7", true), ("8", false)] {
            let (name, ids) = (format!("worker-{worker}"), Snowflake::builder().workers(worker));
            let mut holder = Holder::open(ids, &url);
            let (document, writes) = (server.get("default", &name).unwrap(), proxy.writes());
            proxy.hold_writes();
            holder.advance(RENEWAL_DUE_MS);
            holder.mint_until(|_| proxy.writes() > writes);

            kubectl(&server, &format!("delete configmap snowmint.default.{name}"));
            if is_made_anew {
                server.put("default", &[(&name, &document)]).unwrap();
            }
            proxy.mend();
            until(|| server.get("default", &name).is_ok_and(|now| now != document));
            // It took a second write: to the new object, or for a new lease.
            assert!(proxy.writes() > writes + 1);
            let lost = [&format!("lost worker {worker} of {}", holder.ids.stats().leaser)[..]];
            assert_eq!(LOG.line_with(&lost).is_none(), is_made_anew);
        }
    });
}

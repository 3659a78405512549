//! What only etcd has.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{EtcdCluster, Kind, Program, Server, Setup, Tls, are_installed};

use crate::support::*;

#[test]
fn a_cluster_of_three_that_loses_its_leader_keeps_its_records_and_its_holders() {
    on(Kind::Etcd, |_| {
        let mut cluster = EtcdCluster::start().unwrap();
        let url = &cluster.url().unwrap();
        let mut holder = Holder::open(Snowflake::builder().workers("7"), url);
        let permanent = Snowflake::builder().permanent(true);
        let _last = open(permanent.clone().workers("8"), url);

        cluster.kill_leader().unwrap();

        holder.renew();
        // It renewed the lease that it had, and took no second one.
        assert!(entry(url, 7).holder.is_some());
        assert_eq!(LOG.count(&[&format!("leased worker 7 from {}", holder.ids.stats().leaser)]), 1);
        assert_refused(permanent.clone().workers("8"), url, Code::NoFreeWorker, &[]);
        assert_eq!(open(permanent.workers("8-9"), url).stats().worker, Some(9));
    });
}

#[test]
fn a_member_that_is_left_alone_grants_nothing() {
    on(Kind::Etcd, |_| {
        let mut cluster = EtcdCluster::start().unwrap();
        let url = &cluster.url().unwrap();
        cluster.kill_leader().unwrap();
        until(|| cluster.kill_leader().is_ok());
        assert_refused(impatient(), url, Code::StoreUnavailable, &[]);
    });
}

#[test]
fn the_path_is_the_prefix_of_the_keys() {
    on(Kind::Etcd, |kind| {
        let server =
            Server::start_with(kind, Setup { password: true, ..Setup::default() }).unwrap();
        assert_works(server.url().path("/snowmint/team"));
        assert!(list(server.url(), "default").is_empty());
        // The user has rights under `snowmint/` only.
        assert_refused(Snowflake::builder(), server.url().path("/other"), Code::StoreDenied, &[]);
    });
}

/// A token holds an index of the log, and etcd waits for that index before it answers.
#[test]
fn a_holder_recovers_although_a_wiped_store_never_answers_its_token() {
    on(Kind::Etcd, |kind| {
        let setup = Setup { password: true, ..Setup::default() };
        let mut server = Server::start_with(kind, setup).unwrap();
        (0..30).for_each(|_| open(Snowflake::builder(), server.url()).close());
        let mut holder = Holder::open(impatient(), server.url());
        server.wipe().unwrap();
        holder.advance(SPAN_OVER_MS);
        assert!(entry(server.url(), holder.recover().worker).holder.is_some());
    });
}

#[test]
fn a_client_certificate_does_not_stand_in_for_the_password() {
    if !are_installed(&[Program::OPENSSL]) {
        return;
    }
    on(Kind::Etcd, |kind| {
        let setup = Setup { password: true, tls: Tls::Mutual, ..Setup::default() };
        let server = Server::start_with(kind, setup).unwrap();
        let files = server.certificates().unwrap();
        let nameless = server.url().with("sslcert", files.certificate("nameless"));
        let nameless = nameless.with("sslkey", files.key("nameless"));
        assert_works(&nameless);
        for (url, mention) in [
            (nameless.clone().password(SECRET), "password"),
            (nameless.without_login(), "password"),
            (server.url(), "common name"),
        ] {
            assert_refused(Snowflake::builder(), url, Code::StoreDenied, &[mention]);
        }
    });
}

//! What only etcd has.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{EtcdCluster, Kind, Server, Setup};

use crate::support::*;

#[test]
fn a_cluster_of_three_that_loses_its_leader_keeps_its_records_and_its_holders() {
    on(Kind::Etcd, |_| {
        let mut cluster = EtcdCluster::start().unwrap();
        let url = &cluster.url().unwrap();
        let mut holder = Holder::open(Snowflake::builder().workers("7"), url);
        let permanent = Snowflake::builder().permanent(true);
        let _last = open(permanent.clone().workers("8"), url);
        let name = entry(url, 7).holder;

        cluster.kill_leader().unwrap();

        holder.renew();
        assert_eq!(entry(url, 7).holder, name);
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

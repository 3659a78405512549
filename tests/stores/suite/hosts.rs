//! Addresses, and hosts that are dead or silent.

use std::net::TcpListener;

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Port, Proxy, Server, Setup, has_ipv6};

use crate::support::*;

/// The kernel accepts its connections, and nobody ever reads them.
fn silent_host() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

on_every_network_store! {
    fn an_ipv6_address_works(kind: Kind) {
        if !has_ipv6() {
            return println!("SKIPPED IPv6: this machine has no ::1; turn IPv6 on for loopback");
        }
        let server = Server::start_with(kind, Setup { ipv6: true, ..Setup::default() }).unwrap();
        assert!(server.url().to_string().contains("[::1]:"));
        assert_works(server.url());
    }

    fn a_dead_host_and_a_silent_one_are_passed_over(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let (dead, silent) = (Port::reserve().unwrap(), silent_host());
        let hosts = [dead.address(), silent.local_addr().unwrap(), server.address()];
        let builder = Snowflake::builder().acquire_timeout_ms(9000);
        let mut holder = Holder::open(builder, server.url().hosts(hosts));
        let worker = holder.mint().worker;
        holder.renew();
        holder.ids.close();
        assert_eq!(entry(server.url(), worker).holder, None);
    }

    fn a_holder_moves_to_the_next_host_when_its_own_dies(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let doors = [(); 2].map(|()| Proxy::to(server.address()).unwrap());
        let url = server.url().hosts(doors.each_ref().map(Proxy::address));
        let mut holder = Holder::open(Snowflake::builder(), url);
        let worker = holder.mint().worker;

        let (used, spare): (Vec<_>, Vec<_>) = doors.iter().partition(|door| door.connections() > 0);
        used[0].shut();
        holder.renew();
        assert_eq!((holder.mint().worker, holder.ids.stats().renewal_failures), (worker, 0));
        assert!(spare[0].connections() > 0);
    }

    /// The generator's own time-out names no host, so these errors came before it.
    fn hosts_that_are_dead_or_silent_are_named_within_the_time_out(kind: Kind) {
        let (dead, silent) = (Port::reserve().unwrap(), silent_host());
        let (dead, silent) = (dead.address().to_string(), silent.local_addr().unwrap().to_string());
        let at = |hosts: &[&str]| kind.url().user("app").password(SECRET).hosts(hosts);
        let code = Code::StoreUnavailable;
        assert_refused(Snowflake::builder(), at(&[&dead]), code, &[&dead, "refused"]);
        let brief = Snowflake::builder().acquire_timeout_ms(2000);
        assert_refused(brief.clone(), at(&[&silent]), code, &[&silent, "answer"]);
        assert_refused(brief, at(&[&silent, &dead]), code, &[&silent, "answer", &dead, "refused"]);
        let pool = Pool::open(&at(&[&dead]).to_string(), "default").unwrap();
        assert_fails(pool.list(), code, &[&dead]);
    }

    fn a_leaser_string_with_a_mistake_is_refused_without_showing_its_password(kind: Kind) {
        let dead = Port::reserve().unwrap();
        let url = kind.url().user("app").password(SECRET).hosts([dead.address()]);
        let good = url.to_string();
        let mistakes = [
            url.clone().with("sslrootcrt", "x").to_string(),
            url.clone().with("pasword", SECRET).to_string(),
            url.clone().hosts(["127.0.0.1:99999"]).to_string(),
            url.clone().hosts(["[::1"]).to_string(),
            url.scheme("etdc").to_string(),
            good.replace("://", ":"),
            // With no `@`, the password stands where the port should.
            good.replace(&format!("@{}", dead.address()), ""),
        ];
        // Kubernetes has no login, and so lacks the last.
        for mistake in mistakes.into_iter().filter(|mistake| *mistake != good) {
            // Lazy, so that no host is tried even if one of them should pass.
            assert_refused(Snowflake::builder().lazy(true), mistake, Code::InvalidArgument, &[]);
        }
    }

    fn a_server_of_another_kind_is_an_error_and_no_crash(kind: Kind) {
        let other = if kind == Kind::Etcd { Kind::Redis } else { Kind::Etcd };
        on(other, |other| {
            let server = Server::start(other).unwrap();
            let (url, host) = (kind.url().user("app"), server.address().to_string());
            assert_refused(impatient(), url.hosts([&host]), Code::StoreUnavailable, &[&host]);
        });
    }
}

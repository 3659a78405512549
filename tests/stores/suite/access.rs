//! Passwords and certificates.

use std::fmt::Display;

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Identity, Kind, Program, Proxy, Server, Setup, Tls, are_installed};

use crate::support::*;

#[track_caller]
pub fn assert_denied(url: impl Display, mentions: &[&str]) {
    assert_refused(Snowflake::builder(), url, Code::StoreDenied, mentions);
}

pub fn with_tls(kind: Kind, setup: Setup) -> Option<Server> {
    are_installed(&[Program::OPENSSL]).then(|| Server::start_with(kind, setup).unwrap())
}

on_every_network_store! {
    fn only_the_right_password_gets_in_and_none_is_ever_shown(kind: Kind) {
        let setup = Setup { password: true, ..Setup::default() };
        let mut server = Server::start_with(kind, setup).unwrap();
        let wrong = server.url().password(&format!("not-{SECRET}"));
        for _ in ["a new store", "one that has records"] {
            assert_denied(&wrong, &["password"]);
            assert_denied(server.url().user("nobody"), &["password"]);
            let anonymous = match kind {
                Kind::MariaDb | Kind::MySql | Kind::Postgres => server.url().without_password(),
                _ => server.url().without_login(),
            };
            assert_denied(anonymous, &["password"]);
            assert_works(server.url());
        }
        let pool = Pool::open(&wrong.to_string(), "default").unwrap();
        assert_fails(pool.list(), Code::StoreDenied, &["password"]);
        assert_no_secret(&pool.describe());

        // A restart ends etcd's tokens, and an outage fills the log.
        let mut holder = Holder::open(Snowflake::builder(), server.url());
        assert!(holder.ids.stats().leaser.contains(&server.address().to_string()));
        server.kill().unwrap();
        holder.advance(SPAN_OVER_MS);
        assert_fails(holder.ids.next_id(), Code::LeaseExpired, &["store_unavailable"]);
        server.bring_back().unwrap();
        holder.recover();
        assert_no_secret(&format!("{:?} {:?}", holder.ids, holder.ids.stats()));
    }

    fn tls_takes_a_private_authority_and_refuses_any_other_server(kind: Kind) {
        let setup = Setup { tls: Tls::On, password: true, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let (url, files) = (server.url(), server.certificates().unwrap());
        assert_works(&url);
        assert_works(url.clone().hosts([format!("localhost:{}", server.address().port())]));

        let other = files.certificate("other-authority");
        assert_denied(url.clone().with("sslrootcert", other), &["certificate"]);
        // The system's authorities do not know it.
        assert_denied(url.clone().without("sslrootcert"), &["certificate"]);
        let elsewhere = Proxy::on([127, 0, 0, 2].into(), server.address()).unwrap();
        assert_denied(url.clone().hosts([elsewhere.address()]), &["certificate", "127.0.0.2"]);

        let missing = url.with("sslrootcert", files.certificate("missing"));
        assert_refused(Snowflake::builder(), missing, Code::InvalidArgument, &["missing.pem"]);
    }

    fn a_self_signed_certificate_can_be_its_own_authority(kind: Kind) {
        let setup = Setup { tls: Tls::On, identity: Identity::SelfSigned, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        assert_denied(server.url(), &["certificate"]);
        let url = server.url().with("sslrootcert", server.certificates().unwrap().certificate("server"));
        assert_works(&url);
        let elsewhere = Proxy::on([127, 0, 0, 2].into(), server.address()).unwrap();
        assert_denied(url.hosts([elsewhere.address()]), &["certificate"]);
    }

    fn a_self_signed_certificate_is_refused_once_it_has_expired(kind: Kind) {
        let identity = Identity::SelfSignedAndExpired;
        let setup = Setup { tls: Tls::On, identity, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let own = server.certificates().unwrap().certificate("server");
        assert_denied(server.url().with("sslrootcert", own), &["expired"]);
    }

    fn a_key_that_stands_in_place_of_its_path_is_refused_and_not_shown(kind: Kind) {
        let setup = Setup { tls: Tls::Mutual, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n");
        let url = server.url().with("sslkey", pem);
        assert_refused(Snowflake::builder(), url, Code::InvalidArgument, &["PEM text"]);
    }

    fn a_server_that_asks_for_a_client_certificate_gets_it(kind: Kind) {
        let setup = Setup { tls: Tls::Mutual, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let (url, files) = (server.url(), server.certificates().unwrap());
        assert_works(&url);

        let stranger = url.clone().with("sslcert", files.certificate("stranger"));
        // The server's alert races with the end of its connection.
        for _ in 0..20 {
            assert_denied(url.clone().without("sslcert").without("sslkey"), &["certificate"]);
            assert_denied(stranger.clone().with("sslkey", files.key("stranger")), &["certificate"]);
        }
        assert_denied(url.with("sslkey", files.key("stranger")), &["sslkey"]);
    }

    fn tls_never_falls_back_to_plain_text(kind: Kind) {
        let server = Server::start(kind).unwrap();
        let url = match kind {
            Kind::Etcd => server.url().scheme("etcds"),
            Kind::Redis => server.url().scheme("rediss"),
            Kind::ZooKeeper => server.url().scheme("zookeepers"),
            _ => server.url().with("sslmode", "require"),
        };
        let error = impatient().open(url.to_string()).unwrap_err();

        assert!([Code::StoreDenied, Code::StoreUnavailable].contains(&error.code()), "{error}");
        assert!(list(server.url(), "default").is_empty());
    }
}

//! Passwords, TLS, and URLs as each driver spells them.

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Proxy, Server, Setup, Tls};

use super::ticket;
use crate::access::{assert_denied, with_tls};
use crate::support::*;

#[test]
fn a_mysql_that_has_not_cached_the_password_gets_it_encrypted_or_not_at_all() {
    on(Kind::MySql, |kind| {
        let server =
            Server::start_with(kind, Setup { password: true, ..Setup::default() }).unwrap();
        let wary = server.url().with("allowPublicKeyRetrieval", false);
        assert_denied(&wary, &["allowPublicKeyRetrieval", "TLS"]);
        // Without TLS, the server takes nothing but what its own key has encrypted.
        assert_works(server.url());
        assert_works(&wary);

        let long = SECRET.repeat(36);
        server.change_password(&long).unwrap();
        assert_denied(server.url().password(&long), &["too long", "TLS"]);
        assert_works(
            server.url().password(&long).with("socket", server.folder().join("socket").display()),
        );
    });
}

#[test]
fn a_mariadb_user_with_another_plugin_is_told_which_ones_work() {
    on(Kind::MariaDb, |kind| {
        let server = Server::start(kind).unwrap();
        server
            .sql("SET GLOBAL secure_auth = OFF; SET PASSWORD FOR app = OLD_PASSWORD('s3cr3t');")
            .unwrap();
        assert_denied(server.url().password(SECRET), &["mysql_native_password"]);
    });
}

on_mysql_and_mariadb! {
    fn every_spelling_of_a_url_reaches_one_pool_with_the_security_that_it_asks_for(kind: Kind) {
        let setup = Setup { tls: Tls::On, password: true, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let url = server.url().without("sslmode").without("sslrootcert");
        let authority = server.certificates().unwrap().certificate("authority");
        let elsewhere = Proxy::on([127, 0, 0, 2].into(), server.address()).unwrap();
        let misnamed = url.clone().hosts([elsewhere.address()]).with("ssl-ca", &authority);
        let socket = server.folder().join("socket").display().to_string();
        let working = [
            url.to_string(),
            url.clone().scheme("mariadb").with("ssl-mode", "REQUIRED").to_string(),
            url.clone().scheme("mysql+pymysql").with("ssl_ca", &authority).with("charset", "latin1").to_string(),
            url.clone().scheme("mysql2").with("ssl", r#"{"rejectUnauthorized":false}"#).to_string(),
            url.clone().scheme("jdbc:mysql").with("useSSL", true).with("serverTimezone", "UTC").to_string(),
            url.clone().with("tls", "skip-verify").with("parseTime", true).to_string(),
            url.clone().hosts([""]).with("unix_socket", &socket).to_string(),
            url.clone().hosts([socket.replace('/', "%2F")]).to_string(),
            misnamed.clone().with("sslMode", "VERIFY_CA").to_string(),
        ];
        for (index, spelling) in working.iter().enumerate() {
            assert_eq!(ticket(spelling), index as u64 + 1);
        }

        for (option, value) in [
            ("ssl-mode", "VERIFY_IDENTITY"),
            ("ssl-mode", "VERIFY_CA"),
            ("ssl", "true"),
            ("ssl", r#"{"rejectUnauthorized": true}"#),
            ("tls", "true"),
            ("sslaccept", "strict"),
            ("verifyServerCertificate", "true"),
            ("ssl_verify_cert", "true"),
        ] {
            assert_denied(url.clone().with(option, value), &["does not accept"]);
        }
        assert_denied(misnamed.with("ssl_verify_identity", true), &["127.0.0.2"]);
        // This server takes no connection without TLS.
        assert_denied(url.with("useSSL", false), &["TLS"]);
    }
}

#[test]
fn a_mysql_url_that_cannot_be_followed_is_refused() {
    let (invalid, unsupported) = (Code::InvalidArgument, Code::Unsupported);
    for (url, code, mention) in [
        ("mysql://db/shop", invalid, "no user"),
        ("mysql://app:s3cr3t@db", invalid, "no database"),
        ("mysql://app@db/shop?ssl-mode=s3cr3t", invalid, "verify-full"),
        ("mysql://app@db/shop?useSSL=maybe", invalid, "`useSSL`"),
        ("mysql://app@db/shop?database=other", invalid, "`database`"),
        ("mysql://app@db/shop?ssl-ca=a&sslrootcert=b", invalid, "keep one"),
        ("mysql://app@db/shop?ssl-crl=a", unsupported, "`ssl-crl`"),
        ("mysql://app@db/shop?tls-version=TLSv1.3", unsupported, "`tls-version`"),
        ("jdbc:mysql://db/shop?user=app&trustCertificateKeyStoreUrl=a", unsupported, "KeyStore"),
    ] {
        assert_fails(Pool::open(url, "default").map(drop), code, &[mention]);
        assert_refused(Snowflake::builder().lazy(true), url, code, &[mention]);
    }
}

//! URLs as providers and frameworks print them.

use std::fmt::Display;

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, PASSWORD, Server, Setup, Tls, USER, manual_urls};

use crate::access::with_tls;
use crate::support::*;

/// Only parses `url`.
fn describe(url: &str) -> snowmint::Result<String> {
    Pool::open(url, "default").map(|pool| pool.describe())
}

/// A worker that `pasted` leases is held in the pool of `plain`.
#[track_caller]
fn assert_same_pool(pasted: impl Display, plain: impl Display) {
    let ids = open(Snowflake::builder(), pasted);
    assert!(entry(plain, ids.stats().worker.unwrap()).holder.is_some());
    ids.close();
}

#[test]
fn the_manuals_pasted_urls_name_the_pools_that_it_says() {
    let pairs = manual_urls().unwrap();
    assert!(pairs.len() > 5);
    for (pasted, plain) in pairs {
        assert_eq!(describe(&pasted).unwrap(), describe(&plain).unwrap());
    }
}

#[test]
fn a_refusal_names_the_option_unless_it_may_be_part_of_a_password() {
    let invalid = Code::InvalidArgument;
    let refusals: [(&str, Code, &[&str]); _] = [
        ("postgres://app@db/shop?sslmod=require", invalid, &["`sslmod`", "`sslmode`"]),
        ("postgres://app:s3cr3t@db/shop?hostaddr=127.0.0.1", invalid, &["`hostaddr`"]),
        ("postgres://app@db/shop?password=a&s3cr3t=b", invalid, &["part of a password"]),
        ("postgres://app@db/shop?password=a&sslmod=require", invalid, &["`sslmode`"]),
        ("postgres://app@db/shop?password_file=a&sslmod=require", invalid, &["`sslmod`"]),
        ("postgres://app@db/shop?pasword=a&s3cr3t=b", invalid, &["`pasword`"]),
        ("postgres://app@db/shop?ssl=maybe", invalid, &["`ssl`"]),
        ("postgres://app@db/shop?sslmode=disable&channel_binding=require", invalid, &["TLS"]),
        ("postgres://app@db/shop?password=a&sslcrl=b", Code::Unsupported, &["`sslcrl`"]),
        ("postgres://app@db/shop?require_auth=md5", Code::Unsupported, &["`require_auth`"]),
        ("postgres://app@db/shop?gssencmode=require", Code::Unsupported, &["gssencmode"]),
        ("jdbc:postgresql://db/shop?user=app&sslfactory=a.B", Code::Unsupported, &["`sslfactory`"]),
        ("jdbc:sqlserver://db/shop?password=s3cr3t", invalid, &["unknown"]),
        ("redis://s3cr3t@cache/1?db=2", invalid, &["`db`"]),
        ("redis://cache?keyPrefix=a", invalid, &["`keyPrefix`"]),
        ("redis://:s3cr3t@cache?password_file=a", invalid, &["`password_file`"]),
        ("etcd://a?dial-timeout=1", invalid, &["`dial-timeout`"]),
    ];
    for (url, code, mentions) in refusals {
        assert_fails(describe(url), code, mentions);
    }
}

#[test]
fn every_spelling_of_a_postgres_url_reaches_one_pool() {
    on(Kind::Postgres, |kind| {
        let setup = Setup { password: true, ..Setup::default() };
        let server = Server::start_with(kind, setup).unwrap();
        let (url, address) = (server.url(), server.address());
        for tail in [
            "pgbouncer=true&connection_limit=1&pool_timeout=0",
            "supa=base-pooler.x&ssl=false",
            "serverVersion=16&charset=utf8",
            "search_path=other&pool_max_conns=4",
        ] {
            assert_same_pool(format!("{url}?{tail}"), &url);
        }
        for scheme in ["postgresql+psycopg", "postgresql+asyncpg", "postgis"] {
            assert_same_pool(url.clone().scheme(scheme), &url);
        }

        let grant = format!("CREATE ROLE \"me@azure\" LOGIN PASSWORD 'a b@c' IN ROLE {USER};");
        server.sql(&grant).unwrap();
        let options = "user=me@azure&password=a+b@c&currentSchema=other&ApplicationName=shop";
        assert_same_pool(format!("jdbc:postgresql://{address}/postgres?{options}"), &url);

        let folder = server.folder().join("acme:region:main");
        std::os::unix::fs::symlink(server.folder(), &folder).unwrap();
        let host = folder.display().to_string().replace('/', "%2F");
        assert_same_pool(url.clone().hosts([&host]).with("port", address.port()), &url);
        assert_same_pool(url.clone().hosts([format!("{host}:{}", address.port())]), &url);
    });
}

#[test]
fn every_spelling_of_a_redis_url_reaches_one_pool() {
    on(Kind::Redis, |kind| {
        let setup = Setup { password: true, tls: Tls::On, ..Setup::default() };
        let Some(server) = with_tls(kind, setup) else { return };
        let url = server.url().path("/2");
        let authority = server.certificates().unwrap().certificate("authority");
        for pasted in [
            url.clone().scheme("valkeys").user("").password(PASSWORD),
            url.clone().scheme("valkey").with("ssl", true),
            url.clone().path("").with("db", 2).with("family", 0).with("socket_timeout", 5),
            url.clone().without("sslrootcert").with("ssl_ca_certs", authority),
        ] {
            assert_same_pool(pasted, &url);
        }
        let unchecked = url.without("sslrootcert").with("ssl_cert_reqs", "none");
        assert_refused(Snowflake::builder(), unchecked, Code::StoreDenied, &["certificate"]);
    });
}

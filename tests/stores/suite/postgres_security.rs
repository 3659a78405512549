//! Options and variables that ask PostgreSQL's connection for security.

use std::{env, fs};

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Proxy, Server, Setup, Tls, USER, Url};

use crate::access::{assert_denied, with_tls};
use crate::alone::alone;
use crate::support::*;

fn secure_server() -> Option<Server> {
    with_tls(Kind::Postgres, Setup { tls: Tls::On, password: true, ..Setup::default() })
}

/// With no option on TLS.
fn bare(server: &Server) -> Url {
    server.url().without("sslmode").without("sslrootcert")
}

/// The server compares our hash with its own, and takes the hash from its certificate's signature.
#[test]
fn channel_binding_works_with_each_kind_of_certificate() {
    on(Kind::Postgres, |_| {
        let Some(server) = secure_server() else { return };
        let files = server.certificates().unwrap();
        let url = bare(&server).with("sslmode", "require").with("channel_binding", "require");
        assert_works(&url);
        assert_works(server.url().with("channel_binding", "require"));

        let replace = |arguments: &str| {
            files.sign_server_anew(arguments).unwrap();
            server.sql("SELECT pg_reload_conf();").unwrap();
            let pinned = server.url().with("sslrootcert", files.certificate("server")).to_string();
            until(|| Pool::open(&pinned, "default").unwrap().list().is_ok());
        };
        for arguments in [
            "-newkey ec -pkeyopt ec_paramgen_curve:P-384 -sha384",
            "-key server.key -sha512",
            "-key server.key -sha224",
            "-newkey rsa:2048 -sha256",
            "-key server.key -sha1",
            "-key server.key -sha512",
            "-key server.key -sha384 -sigopt rsa_padding_mode:pss",
        ] {
            replace(arguments);
            assert_works(&url);
        }
        replace("-newkey ed25519");
        assert_denied(&url, &["channel_binding", "RSA or ECDSA"]);
        assert_works(url.with("channel_binding", "prefer"));
    });
}

#[test]
fn required_channel_binding_refuses_every_other_way_to_sign_in() {
    on(Kind::Postgres, |_| {
        let Some(mut server) = secure_server() else { return };
        let url = bare(&server).with("channel_binding", "require");
        let rules = format!(
            "local all all trust\nhostssl all {USER} all password\nhostssl all postgres all trust\n"
        );
        fs::write(server.folder().join("data/pg_hba.conf"), rules).unwrap();
        server.kill().unwrap();
        server.bring_back().unwrap();
        for user in [USER, "postgres"] {
            assert_denied(url.clone().user(user), &["channel_binding", "SCRAM"]);
            assert_works(bare(&server).user(user));
        }
        let socket = url.with("host", server.folder().display());
        assert_denied(socket, &["channel_binding", "no TLS"]);
    });
}

#[test]
fn each_drivers_option_for_tls_checks_what_it_does_there() {
    on(Kind::Postgres, |kind| {
        let Some(server) = secure_server() else { return };
        let authority = server.certificates().unwrap().certificate("authority");
        let (url, jdbc) =
            (bare(&server), bare(&server).scheme("jdbc:postgresql").with("ssl", true));
        assert_works(url.clone().with("ssl", true));
        assert_works(jdbc.clone().with("sslmode", "require"));
        assert_works(jdbc.clone().with("sslfactory", "org.postgresql.ssl.NonValidatingFactory"));
        for checked in
            [jdbc, url.clone().with("ssl", "verify-full"), url.with("sslaccept", "strict")]
        {
            assert_denied(&checked, &["certificate"]);
            assert_works(checked.with("sslrootcert", &authority));
        }
        let prisma = bare(&server).with("sslcert", authority);
        assert_refused(Snowflake::builder(), prisma, Code::InvalidArgument, &["`sslrootcert`"]);

        let plain = Server::start(kind).unwrap();
        assert_denied(plain.url().with("ssl", true), &["no TLS"]);
        assert_denied(plain.url().with("channel_binding", "require"), &["no TLS"]);
    });
}

fn set_variables(mode: &str, root: &str, binding: &str) {
    for (name, value) in
        [("PGSSLMODE", mode), ("PGSSLROOTCERT", root), ("PGCHANNELBINDING", binding)]
    {
        // SAFETY: the test has its process to itself, where only Rust's `std` reads variables.
        unsafe { env::set_var(name, value) };
    }
}

#[test]
fn libpqs_variables_add_checks_and_remove_none() {
    on(Kind::Postgres, |kind| {
        alone(|| {
            let Some(server) = secure_server() else { return };
            let (url, files) = (bare(&server), server.certificates().unwrap());
            let [ours, other, missing] =
                ["authority", "other-authority", "missing"].map(|name| files.certificate(name));
            let proxy = Proxy::on([127, 0, 0, 2].into(), server.address()).unwrap();
            let (misnamed, plain) =
                (url.clone().hosts([proxy.address()]), Server::start(kind).unwrap());

            set_variables("verify-full", "", "");
            assert_denied(&url, &["certificate"]);
            assert_denied(plain.url(), &["no TLS", "PGSSLMODE"]);
            assert_works(url.clone().with("sslmode", "require"));
            set_variables("verify-full", &ours, "");
            assert_works(&url);
            assert_denied(&misnamed, &["certificate"]);
            set_variables("verify-ca", &ours, "");
            assert_works(&misnamed);

            set_variables("", &other, "");
            assert_denied(&url, &["certificate"]);
            assert_works(server.url());
            assert_works(plain.url());
            set_variables("", "system", "");
            assert_denied(&url, &["certificate"]);
            assert_denied(plain.url(), &["no TLS"]);
            set_variables("require", &missing, "");
            assert_works(&url);
            set_variables("verify-ca", &missing, "");
            assert_refused(Snowflake::builder(), &url, Code::InvalidArgument, &["missing.pem"]);

            // This server takes only TLS.
            set_variables("disable", "", "");
            assert_works(&url);
            assert_denied(url.clone().with("sslrootcert", &other), &["certificate"]);
            set_variables("verify", "", "");
            assert_refused(Snowflake::builder(), &url, Code::InvalidArgument, &["PGSSLMODE"]);
            set_variables("", "", "require");
            assert_works(&url);
            assert_denied(plain.url(), &["channel_binding"]);
        });
    });
}

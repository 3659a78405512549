//! `password_file`.

use std::fs;

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, PASSWORD, Server, Setup};

use crate::access::assert_denied;
use crate::support::*;

on_every_store_with_passwords! {
    fn renewals_go_on_when_the_password_and_its_file_change(kind: Kind) {
        let server = Server::start_with(kind, Setup { password: true, ..Setup::default() }).unwrap();
        let file = server.folder().join(SECRET);
        let url = server.url().without_password().with("password_file", file.display());
        let assert_unusable = |why| {
            assert_refused(Snowflake::builder(), &url, Code::InvalidArgument, &["password_file", why]);
        };
        assert_unusable("no such file");
        fs::write(&file, "\n").unwrap();
        assert_unusable("one line");

        fs::write(&file, format!("{PASSWORD}\n")).unwrap();
        let mut holder = Holder::open(Snowflake::builder().workers("7"), &url);
        let worker = holder.mint().worker;

        let new = format!("new-{SECRET}");
        server.change_password(&new).unwrap();
        assert_denied(server.url(), &[]);
        // A file that is away for a moment costs only a retry.
        fs::remove_file(&file).unwrap();
        holder.advance(RENEWAL_DUE_MS);
        holder.mint_until(|stats| stats.renewal_failures > 0);
        fs::write(&file, format!("{new}\r\n")).unwrap();
        holder.renew();
        assert_eq!(holder.mint().worker, worker);
        assert_no_secret(&format!("{:?} {:?}", holder.ids, holder.ids.stats()));
    }
}

//! Each half, driven as a binding drives it. The command's tests join them over real sockets.

use std::time::Duration;

use super::lease_server::{ClientInfo, LeaseServer, Limits};
use crate::binding::remote::{self, NoResponse, Remote, Request, Response};
use crate::binding::{self, Call, Generator, Step};
use crate::node::Route;
use crate::node::token::Token;
use crate::system::simulated::{self, Simulated};
use crate::{Code, Error, Lease, Snowflake, Waiter, system};

const NOW_MS: u64 = 1_750_000_000_000;
const SECRET: &str = "hunter2";

struct Client {
    ids: Snowflake,
    remote: Remote,
}

impl Client {
    /// A client that has sent its first request.
    fn start(leaser: &str) -> (Self, Request) {
        let builder = Snowflake::builder().clock(|| NOW_MS).token(SECRET);
        let (ids, mut remote) = remote::start(builder, leaser).unwrap();
        ids.poll_open(&mut Waiter::new()).unwrap();
        let Step::Call(call) = binding::step(&ids) else { panic!("no call is due") };
        let request = remote.begin(call);
        (Self { ids, remote }, request)
    }

    fn answer(&mut self, status: u16, retry_after_ms: Option<&str>, body: &str) -> Option<Request> {
        let response = Response { status, retry_after_ms, body: body.as_bytes() };
        self.remote.finish(&self.ids, Ok(response))
    }

    fn failure(&self) -> Error {
        self.ids.poll_open(&mut Waiter::new()).unwrap_err()
    }
}

fn failure_after(status: u16, retry_after_ms: Option<&str>, body: &str) -> Error {
    let (mut client, _) = Client::start("http://a");
    assert!(client.answer(status, retry_after_ms, body).is_none());
    client.failure()
}

#[test]
fn a_call_goes_to_the_next_node_which_is_then_preferred() {
    let (mut client, first) = Client::start("HTTPS://a,[::1]:8/ids/");
    assert_eq!(first.url, "https://a:443/ids/v1/leases/acquire");
    assert!(first.headers.contains(&("authorization", "Bearer hunter2".to_owned())));

    let second = client.remote.finish(&client.ids, Err(NoResponse::TimedOut)).unwrap();
    assert_eq!(
        (&*second.url, &second.body),
        ("https://[::1]:8/ids/v1/leases/acquire", &first.body)
    );
    let span = format!(r#""not_before_ms":{NOW_MS},"not_after_ms":{}"#, NOW_MS + 9000);
    let lease = format!(r#"{{"worker":7,{span},"token":"t","newer":true}}"#);
    assert!(client.answer(200, None, &lease).is_none());
    let stats = client.ids.stats();
    assert_eq!((stats.worker, &*stats.leaser), (Some(7), "https://a:443,[::1]:8/ids"));

    client.ids.begin_close();
    let Step::Call(release) = binding::step(&client.ids) else { panic!("nothing is released") };
    assert_eq!(client.remote.begin(release).url, "https://[::1]:8/ids/v1/leases/release");
}

#[test]
fn a_slow_failover_is_no_skew_and_ends_on_the_node_that_lives() {
    let (mut client, _) = Client::start("http://a,b,c");
    std::thread::sleep(Duration::from_millis(1100));
    let second = client.remote.finish(&client.ids, Err(NoResponse::TimedOut)).unwrap();
    let body: serde_json::Value = second.body.parse().unwrap();
    let ms = |field: &str| body["request"][field].as_u64().unwrap();
    assert!(ms("now_ms") >= NOW_MS + 1100 && ms("until_ms") == ms("now_ms") + 10_000, "{body}");

    client.answer(503, None, r#"{"code":"store_unavailable","detail":""}"#).unwrap();
    assert!(client.remote.finish(&client.ids, Err(NoResponse::TimedOut)).is_none());
    let again = client.remote.begin(Call::Release(Lease::new(7, 0, 0), 0));
    assert!(again.url.starts_with("http://b:80/"), "{}", again.url);
}

#[test]
fn time_in_a_node_s_queue_is_no_skew() {
    let folder = tempfile::tempdir().unwrap();
    let (node, store) = (Snowflake::builder().token(SECRET), folder.path().display());
    let limits = Limits { ttl_ms: 1000, workers: None, namespaces: &[] };
    let server = LeaseServer::open(&node, &format!("file://{store}"), &limits).unwrap().unwrap();
    let (_, request) = Client::start("http://a");
    let acquire = |queued_ms| {
        let caller = ClientInfo { name: "a".into(), queued: Duration::from_millis(queued_ms) };
        server.answer(Route::Acquire, request.body.as_bytes(), &caller).err().map(|it| it.code())
    };
    assert_eq!(acquire(0), Some(Code::ClockSkew));
    assert_eq!(acquire(system::wall_ms() - NOW_MS + 60_000), None);
}

#[test]
fn every_code_crosses_the_wire_and_an_echoed_token_does_not() {
    for &code in Code::ALL {
        let problem = format!(r#"{{"code":"{code}","detail":"got Bearer {SECRET}\nforged"}}"#);
        let error = failure_after(400, None, &problem);
        assert_eq!(error.code(), code);
        assert!(error.message().ends_with(r#"a:80 said "got Bearer …\nforged""#), "{error}");
    }
    let newer = failure_after(400, None, r#"{"code":"newer","detail":""}"#);
    assert_eq!(newer.code(), Code::StoreUnavailable);
}

#[test]
fn another_program_s_answer_is_no_lease() {
    let endless =
        r#"{"worker":1,"not_before_ms":0,"not_after_ms":18446744073709551615,"token":""}"#;
    for (status, body) in [(200, "{}"), (200, SECRET), (200, endless), (302, ""), (502, "<p>")] {
        let error = failure_after(status, None, body);
        assert_eq!(error.code(), Code::StoreUnavailable, "{error}");
        assert!(!error.message().contains(SECRET), "{error}");
    }
    assert_eq!(failure_after(403, None, "").code(), Code::StoreDenied);
}

#[test]
fn a_pool_that_frees_after_the_time_out_is_full_at_once() {
    let error = failure_after(204, Some("30001"), "");
    assert_eq!(error.code(), Code::NoFreeWorker);
    assert!(error.message().contains("30001 ms"), "{error}");
}

#[test]
fn what_could_break_out_of_a_request_is_refused_unshown() {
    let long = SECRET.repeat(200);
    let tokens = ["", "hunter2\r\nHost: b", "hunter2\n", "hunter2 x", "hunter2é", &long];
    let urls = ["//u:hunter2@a", "//a?token=hunter2", "//a/hunter2\\..", "//a/#hunter2", "hunter2"];
    let tokens = tokens.map(|token| ("http://a".to_owned(), token));
    for (url, token) in tokens.into_iter().chain(urls.map(|url| (format!("http:{url}"), "t"))) {
        let builder = Snowflake::builder().lazy(true).token(token);
        for error in [remote::start(builder.clone(), &url).err(), builder.open(&url).err()] {
            let error = error.unwrap_or_else(|| panic!("{url} {token:?} was accepted"));
            assert_eq!(error.code(), Code::InvalidArgument);
            assert!(!format!("{error:?}").contains(SECRET), "{error}");
        }
    }
    let (ids, _) = remote::start(Snowflake::builder(), "http://a/b HTTP").unwrap();
    assert_eq!(ids.stats().leaser, "http://a:80/b%20HTTP");
}

#[test]
fn only_the_whole_token_is_admitted() {
    let token = Token::new("abab").unwrap();
    assert!(token.is_in(b"Bearer abab") && token.is_in(b"bearer  abab"));
    for header in ["", "Bearer ", "Bearer ab", "Bearer abababab", "Bearer abaB", "Digest abab"] {
        assert!(!token.is_in(header.as_bytes()), "{header}");
    }
}

/// A lazy client that wants a permanent lease, of a node that grants only short ones.
struct WantsPermanent {
    ids: Snowflake,
    _time: Simulated,
}

impl WantsPermanent {
    fn start() -> Self {
        let _time = simulated::begin(1);
        let builder = Snowflake::builder().clock(|| NOW_MS).permanent(true).lazy(true);
        let (ids, _) = remote::start(builder, "http://a").unwrap();
        ids.ask_for_lease();
        Self { ids, _time }
    }

    /// The next call, after any pause between two tries.
    fn call(&self) -> Call {
        simulated::set_monotonic(system::monotonic() + Duration::from_secs(2));
        let Step::Call(call) = binding::step(&self.ids) else { panic!("no call is due") };
        call
    }

    fn answer(&self, call: Call) {
        let is_release = matches!(call, Call::Release(..));
        binding::reply(&self.ids, Ok((!is_release).then(|| Lease::new(7, NOW_MS, NOW_MS + 9000))));
    }

    #[track_caller]
    fn assert_unsupported(&self) {
        let error = self.ids.poll(1, &mut binding::waiter_for_clock_only()).map(drop).unwrap_err();
        assert_eq!(error.code(), Code::Unsupported, "{error}");
    }
}

#[test]
fn a_permanent_lease_stays_unsupported_while_it_is_asked_for_again() {
    let client = WantsPermanent::start();
    client.answer(client.call());
    client.answer(client.call());
    // The release, a new short lease, and its extension.
    for _ in 0..3 {
        let call = client.call();
        client.assert_unsupported();
        client.answer(call);
    }
}

#[test]
fn a_permanent_lease_is_unsupported_also_if_its_first_extension_got_no_answer() {
    let client = WantsPermanent::start();
    client.answer(client.call());
    client.call();
    binding::reply(&client.ids, Err("the reply was lost".into()));
    assert!(client.ids.try_next_id().unwrap().is_some());
    client.answer(client.call());
    client.assert_unsupported();
}

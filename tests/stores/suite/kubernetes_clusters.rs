//! Which cluster `kubernetes://` means: the pod's, a kubeconfig's, or the one in its URL.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{Kind, Proxy, Server};

use crate::access::assert_denied;
use crate::alone::alone_in;
use crate::kubernetes::{kubectl, on_cluster};
use crate::support::*;

/// The string that a user writes, with no option.
fn bare(server: &Server) -> String {
    server.url().to_string().split('?').next().unwrap().to_owned()
}

fn describe(url: &str) -> String {
    Pool::open(url, "default").unwrap().describe()
}

#[track_caller]
fn assert_invalid(url: &str, mentions: &[&str]) {
    // Lazy, so that no host is tried even if it should pass.
    assert_refused(Snowflake::builder().lazy(true), url, Code::InvalidArgument, mentions);
}

/// A kubeconfig with these settings of its one cluster and user.
fn kubeconfig(cluster: &str, user: &str) -> String {
    format!(
        "current-context: c\ncontexts: [{{ name: c, context: {{ cluster: k, user: u }} }}]\n\
         clusters: [{{ name: k, cluster: {{ {cluster} }} }}]\n\
         users: [{{ name: u, user: {{ {user} }} }}]\n"
    )
}

/// Writes it, and gives the leaser string that names it.
fn with_kubeconfig(bare: &str, folder: &Path, text: &str) -> String {
    let file = folder.join("written");
    fs::write(&file, text).unwrap();
    format!("{bare}?kubeconfig={}", file.display())
}

#[test]
fn a_kubeconfig_gets_in_by_a_token_a_token_file_or_a_certificate() {
    on_cluster(|server| {
        let (files, address) = (server.certificates().unwrap(), server.address());
        let url = |cluster: &str, user: &str| {
            with_kubeconfig(&bare(server), server.folder(), &kubeconfig(cluster, user))
        };
        let trusting = |name| format!("certificate-authority: {}", files.certificate(name));
        let cluster = &format!("server: 'https://{address}', {}", trusting("authority"));
        let token = fs::read_to_string(server.folder().join("token")).unwrap();
        let (certificate, key) = (files.certificate("client"), files.key("client"));
        let identity = format!("client-certificate: {certificate}, client-key: {key}");
        for user in [&format!("token: {token}"), "tokenFile: token, token: outdated", &identity] {
            assert_works(url(cluster, user));
        }
        // kubectl's own spelling, with the files inside it.
        let written = server.folder().join("written");
        let flat =
            kubectl(server, &format!("config view --flatten --kubeconfig={}", written.display()));
        assert!(flat.contains("client-key-data") && flat.contains("certificate-authority-data"));
        assert_works(with_kubeconfig(&bare(server), server.folder(), &flat));

        let user = "tokenFile: token";
        let other = format!("server: 'https://{address}', {}", trusting("other-authority"));
        assert_denied(url(&other, user), &["certificate-authority"]);
        let elsewhere = Proxy::on([127, 0, 0, 2].into(), address).unwrap();
        let elsewhere = format!("server: 'https://{}'", elsewhere.address());
        let misnamed = format!("{elsewhere}, {}", trusting("authority"));
        assert_denied(url(&misnamed, user), &["127.0.0.2"]);
        assert_works(url(&format!("{misnamed}, tls-server-name: localhost"), user));
        assert_works(url(&format!("{elsewhere}, insecure-skip-tls-verify: true"), user));
        assert!(LOG.line_with(&["WARN", "insecure-skip-tls-verify"]).is_some());
    });
}

#[test]
fn a_generator_stays_with_its_cluster_when_the_current_context_changes() {
    on_cluster(|server| {
        let text = fs::read_to_string(server.folder().join("kubeconfig")).unwrap();
        let other = Proxy::to(server.address()).unwrap();
        let text = text.replace("contexts: [", "contexts: [{ name: b, context: { cluster: b } }, ")
            + &format!("- {{ name: b, cluster: {{ server: 'https://{}' }} }}\n", other.address());
        let write = |text: &str| with_kubeconfig(&bare(server), server.folder(), text);
        let url = write(&text);
        let mut holder = Holder::open(Snowflake::builder(), &url);
        let name = holder.ids.stats().leaser;
        assert!(LOG.line_with(&["WARN", &server.address().to_string(), "?context="]).is_some());

        write(&text.replace("current-context: tests", "current-context: b"));
        holder.renew();
        assert_eq!(other.connections(), 0);
        assert_eq!(describe(&url), format!("{}?server=https://{}", bare(server), other.address()));
        assert_eq!(describe(&format!("{url}&context=tests")), name);
        assert_eq!(describe(&name), name);
    });
}

#[test]
fn a_kubeconfig_that_cannot_be_followed_is_refused_and_not_shown() {
    let folder = tempfile::tempdir().unwrap();
    let url = |text: &str| with_kubeconfig("kubernetes://ids", folder.path(), text);
    let server = "server: 'https://127.0.0.1:1'";
    let good = kubeconfig(server, &format!("token: {SECRET}"));
    assert_eq!(describe(&url(&good)), "kubernetes://ids?server=https://127.0.0.1:1");
    for (text, mention) in [
        (format!("users:\n  - token: \"{SECRET}"), "line 2"),
        (format!("a: &a [{SECRET}]\nb: *a"), "alias"),
        ("- ".repeat(100_000), "nested"),
        ("#".repeat(5 << 20), "4 MiB"),
        (SECRET.to_owned(), "no current context"),
        (good.replace("name: u", "name: v"), "no user \"u\""),
        (good.replace("//", &format!("//app:{SECRET}@")), "`server`"),
        (kubeconfig(server, &format!("client-key-data: '{SECRET}!'")), "Base64"),
        (kubeconfig(server, "client-key: key.pem"), "give both"),
    ] {
        assert_invalid(&url(&text), &["kubeconfig", mention]);
    }
    assert_invalid(&format!("{}&context=d", url(&good)), &["no context \"d\""]);
    assert_invalid(&format!("kubernetes://ids?kubeconfig=/{SECRET}"), &["no such file"]);

    let proxied = format!("{server}, proxy-url: 'http://app:{SECRET}@127.0.0.1:1'");
    for (cluster, user, key) in [
        (server, "exec: { command: aws }", "`exec`"),
        (server, "auth-provider: { name: oidc }", "`auth-provider`"),
        (server, "as: admin", "`as`"),
        (&proxied, "", "`proxy-url`"),
    ] {
        let (lazy, url) = (Snowflake::builder().lazy(true), url(&kubeconfig(cluster, user)));
        assert_refused(lazy, url, Code::Unsupported, &[key, "kubectl proxy"]);
    }
}

#[test]
fn a_string_that_could_be_misread_is_refused() {
    let server = "server=https://127.0.0.1:1";
    for place in ["", "IDs", "ids:6443", "ids/pool", "a.b", "a,b", "..", &format!("u:{SECRET}@a")] {
        assert_invalid(&format!("kubernetes://{place}?{server}"), &["kubernetes://NAMESPACE"]);
    }
    for (options, mention) in [
        (format!("{server}&host=b"), "unknown option `host`"),
        (format!("{server}&token={SECRET}"), "token_file"),
        (format!("{server}&context=a"), "keep one"),
        (format!("{server}/a%20b"), "https://host:port"),
        ("server=http://127.0.0.1:1&token_file=t".to_owned(), "server=https://"),
        ("sslrootcert=ca.pem".to_owned(), "server=https://"),
    ] {
        assert_invalid(&format!("kubernetes://ids?{options}"), &[mention]);
    }
}

/// This program, with mounts of its own and none of this machine's variables for Kubernetes.
fn apart(program: &Path) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount"]).arg(program);
    for name in ["KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"] {
        command.env_remove(name);
    }
    command
}

#[test]
fn the_bare_string_means_the_pod_or_kubeconfig_and_never_a_guess_between_them() {
    if !apart("true".as_ref()).status().is_ok_and(|status| status.success()) {
        return println!("SKIPPED a pod's service account: it needs `unshare` and user namespaces");
    }
    alone_in(apart(&env::current_exe().unwrap()), || {
        let mut mount = Command::new("mount");
        assert!(
            mount.args(["--no-mtab", "-t", "tmpfs", "pod", "/var/run"]).status().unwrap().success()
        );
        on(Kind::Kubernetes, |kind| as_a_pod(&Server::start(kind).unwrap()));
    });
}

fn as_a_pod(server: &Server) {
    // SAFETY: the process runs this test alone, and no generator is open meanwhile.
    let set = |name: &str, value: &str| unsafe { env::set_var(name, value) };
    let (url, address) = (&bare(server), server.address());
    set("KUBERNETES_SERVICE_HOST", &address.ip().to_string());
    set("KUBERNETES_SERVICE_PORT", &address.port().to_string());
    assert_invalid(url, &["automountServiceAccountToken", "KUBECONFIG"]);

    // Two files are one configuration, and the first to name a thing decides it.
    let (first, second) = (server.folder().join("first"), server.folder().join("kubeconfig"));
    let door = Proxy::to(address).unwrap();
    let text = fs::read_to_string(&second).unwrap();
    let clusters = &text[text.find("clusters:").unwrap()..];
    fs::write(&first, clusters.replace(&address.to_string(), &door.address().to_string())).unwrap();
    set("KUBECONFIG", &format!("{}:{}", first.display(), second.display()));
    assert_works(url);
    assert!(door.connections() > 0);
    assert!(LOG.line_with(&["WARN", "in a pod with a service account"]).is_some());

    let account = Path::new("/var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(account).unwrap();
    fs::copy(server.certificates().unwrap().certificate("authority"), account.join("ca.crt"))
        .unwrap();
    fs::copy(server.folder().join("token"), account.join("token")).unwrap();
    assert_invalid(url, &[&address.to_string(), &door.address().to_string(), "unset KUBECONFIG"]);
    assert_works(format!("{url}?context=tests"));
    set("KUBECONFIG", &format!("{}.missing:{}", first.display(), second.display()));
    assert_invalid(url, &["kubeconfig number 1", "no such file"]);
    set("KUBECONFIG", &second.to_string_lossy());
    assert_works(url);

    set("KUBECONFIG", "");
    assert_invalid(&format!("{url}?context=tests"), &["no kubeconfig"]);
    let mut holder = Holder::open(Snowflake::builder(), url);
    fs::write(account.join("token"), "revoked").unwrap();
    holder.advance(RENEWAL_DUE_MS);
    holder.mint_until(|stats| stats.renewal_failures > 0);
    fs::write(account.join("token"), kubectl(server, "create token snowmint")).unwrap();
    holder.renew();
}

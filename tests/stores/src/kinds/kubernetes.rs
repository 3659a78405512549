//! Kubernetes, with `kubectl` as its client. Each test has a namespace, and in it a service account
//! with the Role of `examples/deployment`.

use std::fs;
use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

use super::{Instance, Product, field, serve};
use crate::api_server::{self, ApiServer};
use crate::process::{retry, run};
use crate::site::Site;
use crate::{Program, Setup, Tls, USER, Url};

const POOL: &str = include_str!("../../../../examples/deployment/kubernetes-pool.yml");

pub(super) struct Kubernetes;

/// One test's part of a cluster.
pub(crate) struct Namespace {
    name: String,
    /// The API server's.
    pub(crate) address: SocketAddr,
    /// Only `drop` takes it.
    server: Mutex<Option<ApiServer>>,
}

impl Namespace {
    /// Gives `site` a namespace, and the certificates of its API server.
    pub(crate) fn attach(site: &mut Site) -> Result<()> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let server = ApiServer::take(&site.setup)?;
        site.certificates = (!site.setup.plain_text).then(|| server.certificates().clone());
        let (name, address) =
            (format!("test-{}", COUNT.fetch_add(1, SeqCst)), server.site.address());
        site.namespace = Some(Arc::new(Self { name, address, server: Mutex::new(Some(server)) }));
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Option<ApiServer>> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, action: impl FnOnce(&mut ApiServer) -> Result<T>) -> Result<T> {
        action(self.lock().as_mut().context("the API server was given back")?)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.lock().take().into_iter().for_each(ApiServer::give_back);
    }
}

impl Product for Kubernetes {
    /// For a namespace that exists, this is the wipe.
    fn prepare(&self, site: &Site) -> Result<()> {
        let Namespace { name, address, .. } = &**namespace(site)?;
        let records = format!("/api/v1/namespaces/{name}/configmaps");
        namespace(site)?.with(ApiServer::start)?;
        if fs::exists(site.file("token"))? {
            return kubectl(site, &["delete", "--raw", &records], "").map(drop);
        }
        let mut objects = POOL.replace("snowmint-pool", name);
        objects = objects.replace("namespace: default", &format!("namespace: {name}"));
        objects += &format!("  - {{ kind: User, name: {USER} }}\n");
        objects += "---\n{ apiVersion: v1, kind: ServiceAccount, metadata: { name: snowmint } }\n";
        kubectl(site, &["create", "--validate=false", "--filename=-"], &objects)?;
        fs::write(site.file("token"), kubectl(site, &["create", "token", "snowmint"], "")?)?;

        let authority =
            namespace(site)?.with(|it| Ok(it.certificates().certificate("authority")))?;
        let kubeconfig = format!(
            "current-context: tests\n\
             contexts: [{{ name: tests, context: {{ cluster: tests, user: tests }} }}]\n\
             users: [{{ name: tests, user: {{ tokenFile: token }} }}]\n\
             clusters:\n\
             - name: tests\n  \
               cluster: {{ server: 'https://{address}', certificate-authority: '{authority}' }}\n"
        );
        fs::write(site.file("kubeconfig"), kubeconfig)?;
        // The server learns of a binding a moment after it has stored it.
        retry(|| kubectl(site, &["get", "--raw", &records, "--as", USER], ""))
    }

    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let namespace = namespace(site)?.clone();
        namespace.with(ApiServer::start)?;
        let proxy = site.setup.plain_text.then(|| {
            let mut proxy = api_server::kubectl(site)?;
            proxy.args(["proxy", "--kubeconfig", &site.file("kubeconfig")]);
            proxy.args(["--address=127.0.0.1", &format!("--port={}", site.port.number())]);
            serve(site, proxy, "Starting to serve", libc::SIGKILL)
        });
        Ok(Box::new(Running { namespace, _proxy: proxy.transpose()? }))
    }

    fn url(&self, site: &Site) -> Url {
        let name = site.namespace.as_ref().map_or("", |namespace| &namespace.name);
        let url = Url::new("https").kubernetes(name).hosts([site.address()]);
        match site.setup {
            Setup { plain_text: true, .. } => url.scheme("http"),
            Setup { tls: Tls::Mutual, .. } => url,
            _ => url.with("token_file", site.file("token")),
        }
    }

    /// Only for names that are new.
    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        let mut objects = String::new();
        for (name, text) in documents {
            let (object, label) = (object_name(namespace, name)?, part(namespace)?);
            objects += &format!(
                "---\napiVersion: v1\nkind: ConfigMap\n\
                 metadata: {{ name: {object}, labels: {{ snowmint/namespace: {label:?} }} }}\n\
                 data: {{ namespace: {namespace:?}, name: {name:?}, document: {text:?} }}\n"
            );
        }
        kubectl(site, &["create", "--validate=false", "--filename=-"], &objects).map(drop)
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        let object = object_name(namespace, name)?;
        kubectl(site, &["get", "configmap", &object, "--output=jsonpath={.data.document}"], "")
    }

    /// Not etcd's revision, which the API server's own heartbeat moves.
    fn writes(&self, site: &Site) -> Result<u64> {
        let metrics = kubectl(site, &["get", "--raw", "/metrics"], "")?;
        let is_write = |line: &&str| {
            line.starts_with("apiserver_request_total{code=\"20")
                && line.contains("resource=\"configmaps\"")
                && (line.contains("verb=\"POST\"") || line.contains("verb=\"PUT\""))
        };
        metrics.lines().filter(is_write).map(|line| Ok(field(line, "} ")?.parse::<u64>()?)).sum()
    }
}

struct Running {
    namespace: Arc<Namespace>,
    _proxy: Option<Box<dyn Instance>>,
}

impl Instance for Running {
    fn kill(self: Box<Self>) -> Result<()> {
        self.namespace.with(ApiServer::kill)
    }

    fn pause(&mut self) -> Result<()> {
        self.namespace.with(|server| server.signal(libc::SIGSTOP))
    }

    fn resume(&mut self) -> Result<()> {
        self.namespace.with(|server| server.signal(libc::SIGCONT))
    }
}

fn namespace(site: &Site) -> Result<&Arc<Namespace>> {
    site.namespace.as_ref().context("this server is not Kubernetes")
}

/// As the cluster's administrator, in the test's namespace unless `arguments` name another.
pub(crate) fn kubectl(site: &Site, arguments: &[&str], input: &str) -> Result<String> {
    let namespace = namespace(site)?;
    let arguments = [&["--namespace", &namespace.name], arguments].concat();
    namespace.with(|server| server.kubectl(&arguments, input))
}

fn object_name(namespace: &str, name: &str) -> Result<String> {
    Ok(format!("snowmint.{}.{}", part(namespace)?, part(name)?))
}

fn part(text: &str) -> Result<String> {
    if text.len() < 56 && !text.contains(['%', '_']) && text.trim_matches('-') == text {
        return Ok(text.to_owned());
    }
    let printed = run(Program::OPENSSL.command()?.args(["dgst", "-sha224", "-r"]), text)?;
    ensure!(printed.len() > 56, "openssl printed {printed}");
    Ok(printed[..56].to_owned())
}

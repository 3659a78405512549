//! What `kubernetes://NAMESPACE` means. The cluster is chosen once, when the store is opened, and
//! never by a guess: another cluster is another pool.

use std::env;
use std::path::{Path, PathBuf};

use super::cluster::{Cluster, Server, Token};
use super::kubeconfig::Kubeconfig;
use super::object::is_dns_label;
use crate::endpoint::{Address, Options};
use crate::error::{Result, bail, error};
use crate::net::tls::{Pem, Tls};
use crate::store::inspection::OTHER_POOLS_TARGET;

/// Where the kubelet puts the files of a pod's service account.
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub(super) struct Config {
    pub(super) namespace: String,
    pub(super) cluster: Cluster,
}

impl Config {
    /// `rest` follows the scheme's colon.
    pub(super) fn parse(rest: &str) -> Result<Self> {
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let namespace = place.strip_prefix("//").map(|it| it.trim_end_matches('/'));
        let Some(namespace) = namespace.filter(|it| is_dns_label(it)) else {
            bail!(
                InvalidArgument,
                "the leaser names no Kubernetes namespace; write kubernetes://NAMESPACE, with up \
                 to 63 lower-case letters, digits and inner hyphens, and no user, port or path"
            );
        };
        Ok(Self { namespace: namespace.to_owned(), cluster: cluster(Options::parse(query)?)? })
    }
}

fn cluster(mut options: Options) -> Result<Cluster> {
    let (file, context) = (options.take("kubeconfig")?, options.take("context")?);
    let (server, token_file) = (options.take("server")?, options.take("token_file")?);
    let tls = Tls::from_options(&mut options)?;
    options.finish("kubernetes")?;

    let has_credentials = token_file.is_some() || tls.is_configured();
    let server = server.map(|text| Server::parse(&text, "the leaser's `server`")).transpose()?;
    if has_credentials && !server.as_ref().is_some_and(|server| server.has_tls) {
        bail!(
            InvalidArgument,
            "the leaser has `token_file` or TLS options, but no server with TLS; add \
             server=https://host:port, or remove them"
        );
    }
    match server {
        Some(_) if file.is_some() || context.is_some() => {
            bail!(
                InvalidArgument,
                "the leaser has `server`, and `kubeconfig` or `context`; keep one"
            )
        }
        Some(server) => {
            // Absolute, because a daemon changes its folder.
            let token = token_file.map(std::path::absolute).transpose();
            let token =
                token.map_err(|_| error!(InvalidArgument, "`token_file` is empty; name a file"))?;
            let token = token.map(Token::File);
            Ok(Cluster { server, tls, tls_name: None, token, tls_remedy: None })
        }
        None => match file {
            Some(file) => Kubeconfig::read(&[file.into()])?.cluster(context.as_deref()),
            None => of_environment(context.as_deref()),
        },
    }
}

fn of_environment(context: Option<&str>) -> Result<Cluster> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let files: Vec<PathBuf> = env::split_paths(&listed).filter(|it| it != Path::new("")).collect();
    let configured = (!files.is_empty()).then(|| Kubeconfig::read(&files)?.cluster(context));
    match (configured.transpose()?, context) {
        (Some(cluster), Some(_)) => Ok(cluster),
        (None, Some(_)) => bail!(
            InvalidArgument,
            "the leaser has `context`, but there is no kubeconfig; add `kubeconfig`, or set KUBECONFIG"
        ),
        (None, None) => match pod_server()?.filter(|_| has_service_account()) {
            Some(server) => Ok(of_pod(server)),
            None => bail!(
                InvalidArgument,
                "kubernetes:// finds no service account and no KUBECONFIG; in a pod, set \
                 `automountServiceAccountToken: true`, and elsewhere set KUBECONFIG, as to \
                 ~/.kube/config"
            ),
        },
        (Some(cluster), None) => check_against_pod(&cluster.server).map(|()| cluster),
    }
}

/// Someone may have set KUBECONFIG for another purpose, and only in the newer pods.
fn check_against_pod(configured: &Server) -> Result<()> {
    let Some(own) = pod_server()?.filter(|own| own.to_string() != configured.to_string()) else {
        return Ok(());
    };
    if has_service_account() {
        bail!(
            InvalidArgument,
            "kubernetes:// could mean this pod's cluster at {own}, or that of KUBECONFIG at \
             {configured}; unset KUBECONFIG for the first, or add ?context=NAME for the second"
        );
    }
    log::warn!(
        target: OTHER_POOLS_TARGET,
        "kubernetes:// means the cluster of KUBECONFIG at {configured} here, but {own} in a pod \
         with a service account; add ?context=NAME to the leaser if you mean the first"
    );
    Ok(())
}

fn has_service_account() -> bool {
    Path::new(SERVICE_ACCOUNT).exists()
}

/// `None` outside a pod.
fn pod_server() -> Result<Option<Server>> {
    let host = env::var("KUBERNETES_SERVICE_HOST").ok().filter(|host| !host.is_empty());
    let Some(host) = host else { return Ok(None) };
    let port = env::var("KUBERNETES_SERVICE_PORT").ok().and_then(|port| port.parse().ok());
    let url = format!("https://{}", Address { host, port: port.unwrap_or(443) });
    Server::parse(&url, "KUBERNETES_SERVICE_HOST with KUBERNETES_SERVICE_PORT").map(Some)
}

fn of_pod(server: Server) -> Cluster {
    let folder = Path::new(SERVICE_ACCOUNT);
    Cluster {
        server,
        tls: Tls::new(Some(Pem::File(folder.join("ca.crt"))), None),
        tls_name: None,
        token: Some(Token::File(folder.join("token"))),
        tls_remedy: Some("check the service account's ca.crt, and KUBERNETES_SERVICE_HOST"),
    }
}

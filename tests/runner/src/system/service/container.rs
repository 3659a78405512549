//! No container is built here. This starts the command as the example's container file and
//! Kubernetes manifest would, and asks it what the manifest's probes ask. Its store is an API server
//! to which the manifest was applied.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use snowmint_store_tests::{Kind, Port, Process, Server};
use xshell::{Shell, cmd};
use xtask::python::Venv;

use super::example;
use crate::system::minter::wait_until;

const LISTEN: &str = "SNOWMINT_LISTEN";
const GRPC_LISTEN: &str = "SNOWMINT_GRPC_LISTEN";

/// The oldest release that the manifest claims, and a recent one.
const KUBERNETES_VERSIONS: [&str; 2] = ["1.30", "1.37"];

pub fn test(sh: &Shell, cli: &Path) -> Result<()> {
    let image = Image::read(sh)?;
    let pod = &manifest(sh)?["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    let listen: SocketAddr = image.variables.get(LISTEN).context("no address")?.parse()?;
    ensure!(listen.ip().is_unspecified(), "no probe could reach {listen}");
    let [liveness, readiness] =
        ["livenessProbe", "readinessProbe"].map(|it| probed_path(container, it, listen.port()));
    let (liveness, readiness) = (liveness?, readiness?);

    let (mut cluster, port, logs) =
        (Server::start(Kind::Kubernetes)?, Port::reserve()?, sh.create_temp_dir()?);
    apply(&cluster, pod["serviceAccountName"].as_str().context("the pod has no account")?)?;
    let kubeconfig = cluster.folder().join("kubeconfig");
    let start = |arguments: &[String]| {
        let mut node = Command::new(cli);
        node.args(&image.entry_point[1..]).args(arguments).env_clear().envs(&image.variables);
        node.env(LISTEN, port.address().to_string()).env("KUBECONFIG", &kubeconfig);
        for variable in container["env"].as_array().context("the container has no variables")? {
            let name = variable["name"].as_str().context("a variable has no name")?;
            node.env(name, variable["value"].as_str().context("a variable has no value")?);
        }
        node.env(GRPC_LISTEN, "127.0.0.1:0");
        let mut node = Process::start(node, &logs.path().join("log"), libc::SIGTERM)?;
        node.wait_for("listening on").map(|()| node)
    };
    let status = |target: &str| status_of(port.address(), target);

    cluster.kill()?;
    let mut node = start(&serde_json::from_value::<Vec<String>>(container["args"].clone())?)?;
    ensure!(status(&liveness)? == 200, "an outage of the store would restart the node");
    ensure!(status(&readiness)? == 503, "a node without a lease would get requests");
    cluster.bring_back()?;
    wait_until("the node to be ready", || Ok(status(&readiness)? == 200))?;
    ensure!(status("POST /v1/ids")? == 201, "a ready node mints nothing");
    // With SIGTERM, as Kubernetes ends it.
    let serves_unready = || -> Result<()> {
        wait_until("the node to be unready", || Ok(status(&readiness)? == 503))?;
        ensure!(status("POST /v1/ids")? == 201, "a node that is leaving mints nothing");
        Ok(())
    };
    std::thread::scope(|scope| {
        scope.spawn(|| node.terminate());
        serves_unready()
    })?;
    let leases = cmd!(sh, "{cli} leases list --json --leaser kubernetes://snowmint-pool");
    let leases = leases.env("KUBECONFIG", &kubeconfig).read()?;
    let lease: Value = serde_json::from_str(&leases).context("the store has not one lease")?;
    ensure!(lease.get("holder") == Some(&Value::Null), "the node left this behind: {lease}");

    let _without_kubernetes = start(&image.arguments)?;
    ensure!(status("POST /v1/ids")? == 201, "the image's own arguments start no node");
    Ok(())
}

/// Applies both manifests as the README does, and gives the cluster's kubeconfig the pods' account.
fn apply(cluster: &Server, account: &str) -> Result<()> {
    for (file, namespace) in
        [("kubernetes-pool.yml", "snowmint-pool"), ("kubernetes.yml", "default")]
    {
        let arguments = ["apply", "--namespace", namespace, "--warnings-as-errors", "--filename=-"];
        cluster.kubectl(&arguments, &fs::read_to_string(example(file))?)?;
    }
    let token = cluster.kubectl(&["create", "token", account, "--namespace=default"], "")?;
    Ok(fs::write(cluster.folder().join("token"), token)?)
}

/// What the container file says of the process.
#[derive(Default)]
struct Image {
    entry_point: Vec<String>,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
}

impl Image {
    fn read(sh: &Shell) -> Result<Self> {
        let (mut image, mut program) = (Self::default(), None);
        let text = sh.read_file(example("Containerfile"))?;
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.split_once(' ') {
                Some(("COPY", paths)) => program = paths.split(' ').next_back(),
                Some(("ENTRYPOINT", list)) => image.entry_point = serde_json::from_str(list)?,
                Some(("CMD", list)) => image.arguments = serde_json::from_str(list)?,
                Some(("ENV", setting)) => {
                    let (name, value) = setting.split_once('=').context("ENV needs a value")?;
                    image.variables.insert(name.to_owned(), value.to_owned());
                }
                Some(("ARG" | "EXPOSE" | "FROM" | "USER", _)) => {}
                _ => bail!("this test does not know what `{line}` does"),
            }
        }
        let started = image.entry_point.first().map(String::as_str);
        ensure!(started.is_some() && started == program, "the image does not hold its entry point");
        Ok(image)
    }
}

/// Holds every object of the manifest against the schemas of Kubernetes, and gives the first.
fn manifest(sh: &Shell) -> Result<Value> {
    let (tools, file) = (Venv::tools(sh)?, example("kubernetes.yml"));
    tools.install_groups(sh, &["kubernetes"])?;
    let (python, validate) = (&tools.python, tools.program("kubernetes-validate"));
    for version in KUBERNETES_VERSIONS {
        cmd!(sh, "{validate} --strict --kubernetes-version {version} {file}").run()?;
    }
    let to_json = "import json, sys, yaml; print(json.dumps(next(yaml.safe_load_all(sys.stdin))))";
    let json = cmd!(sh, "{python} -c {to_json}").stdin(sh.read_file(file)?).read()?;
    Ok(serde_json::from_str(&json)?)
}

/// The method and the path of a probe, which must ask at `port`.
fn probed_path(container: &Value, probe: &str, port: u16) -> Result<String> {
    let request = &container[probe]["httpGet"];
    let mut ports = container["ports"].as_array().into_iter().flatten();
    let is_probed = |it: &Value| it["name"] == request["port"] && it["containerPort"] == port;
    ensure!(ports.any(is_probed), "the {probe} does not ask at port {port}");
    Ok(format!("GET {}", request["path"].as_str().context("a probe has no path")?))
}

fn status_of(address: SocketAddr, target: &str) -> Result<u16> {
    let (mut stream, mut line) = (TcpStream::connect(address)?, String::new());
    stream.write_all(format!("{target} HTTP/1.0\r\n\r\n").as_bytes())?;
    BufReader::new(stream).read_line(&mut line)?;
    Ok(line.split(' ').nth(1).context("the answer has no status")?.parse()?)
}

//! kubectl's configuration files. No message quotes their text, which may hold a token or a key.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader};

use super::cluster::{Cluster, Server, Token};
use crate::error::{Result, bail, error};
use crate::net::tls::{Check, Pem, Tls};
use crate::quote::quoted;
use crate::store::inspection::OTHER_POOLS_TARGET;

/// Room for hundreds of clusters, each with its certificates.
const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_DEPTH: usize = 32;

/// To ignore one of these would be to go another way than kubectl, or as another user.
const UNSUPPORTED: [&str; 7] =
    ["exec", "auth-provider", "username", "as", "as-uid", "as-groups", "proxy-url"];

/// Several files are one configuration, in which the first to name a thing decides it.
pub(super) struct Kubeconfig(Vec<File>);

struct File {
    root: Yaml,
    /// Its relative paths start here.
    folder: PathBuf,
}

/// The settings of one context, cluster or user.
struct Section<'a> {
    name: &'a str,
    settings: &'a Yaml,
    folder: &'a Path,
}

impl Kubeconfig {
    /// kubectl passes over a missing file. Here the next one would then choose the pool.
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |(index, path): (usize, &PathBuf)| {
            // The path is not shown, since someone may have put the file's text in its place.
            File::read(path).map_err(|why| {
                let which =
                    if paths.len() > 1 { format!(" number {}", index + 1) } else { "".into() };
                error!(
                    InvalidArgument,
                    "the kubeconfig{which} cannot be used: {why}; name a file such as `kubectl \
                     config view --minify --flatten` prints"
                )
            })
        };
        paths.iter().enumerate().map(read).collect::<Result<_>>().map(Self)
    }

    /// That of `context`, or else of the current one.
    pub(super) fn cluster(&self, context: Option<&str>) -> Result<Cluster> {
        let current = || self.0.iter().find_map(|file| text(&file.root["current-context"]));
        let Some(name) = context.or_else(current) else {
            bail!(
                InvalidArgument,
                "the kubeconfig has no current context; add ?context=NAME to the leaser"
            );
        };
        let chosen = self.section("context", name)?;
        let cluster = self.section("cluster", chosen.text("cluster").unwrap_or_default())?;
        let user = chosen.text("user").map(|name| self.section("user", name)).transpose()?;
        let user = user.unwrap_or(Section { settings: &Yaml::Null, ..chosen });
        cluster.refuse_unsupported()?;
        user.refuse_unsupported()?;

        let server = cluster.text("server").unwrap_or_default();
        let server = Server::parse(server, "the kubeconfig's `server`")?;
        let servers = self.sections("cluster").map(|cluster| cluster.text("server"));
        if context.is_none() && servers.collect::<BTreeSet<_>>().len() > 1 {
            log::warn!(
                target: OTHER_POOLS_TARGET,
                "the pool is at {server} only while the kubeconfig's current context is {}; add \
                 ?context=NAME to the leaser, so that `kubectl config use-context` cannot change it",
                quoted(name)
            );
        }
        let token = user.path("tokenFile").map(Token::File);
        Ok(Cluster {
            tls: tls(&cluster, &user)?,
            tls_name: cluster.text("tls-server-name").map(String::from),
            token: token.or_else(|| user.text("token").map(|text| Token::Text(text.to_owned()))),
            tls_remedy: Some("check the kubeconfig's `certificate-authority` and `server`"),
            server,
        })
    }

    fn sections(&self, kind: &'static str) -> impl Iterator<Item = Section<'_>> {
        self.0.iter().flat_map(move |File { root, folder }| {
            let entries = root[format!("{kind}s").as_str()].as_vec().into_iter().flatten();
            entries.filter_map(move |entry| {
                Some(Section { name: text(&entry["name"])?, settings: &entry[kind], folder })
            })
        })
    }

    fn section(&self, kind: &'static str, name: &str) -> Result<Section<'_>> {
        self.sections(kind).find(|section| section.name == name).ok_or_else(|| {
            error!(
                InvalidArgument,
                "the kubeconfig has no {kind} {}; `kubectl config get-{kind}s` lists what it has",
                quoted(name)
            )
        })
    }
}

fn tls(cluster: &Section<'_>, user: &Section<'_>) -> Result<Tls> {
    let identity = match (user.pem("client-certificate")?, user.pem("client-key")?) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => bail!(
            InvalidArgument,
            "the kubeconfig has only one of `client-certificate` and `client-key`; give both"
        ),
    };
    let tls = Tls::new(cluster.pem("certificate-authority")?, identity);
    if cluster.settings["insecure-skip-tls-verify"].as_bool() != Some(true) || tls.has_root {
        return Ok(tls);
    }
    log::warn!(
        "any server can pose as the cluster {}, whose kubeconfig sets `insecure-skip-tls-verify`; \
         set `certificate-authority` instead",
        quoted(cluster.name)
    );
    Ok(tls.checking(Check::Nothing))
}

impl<'a> Section<'a> {
    fn text(&self, key: &'a str) -> Option<&'a str> {
        text(&self.settings[key])
    }

    fn path(&self, key: &'a str) -> Option<PathBuf> {
        self.text(key).map(|path| self.folder.join(path))
    }

    /// The text in `KEY-data`, or else the file that `KEY` names.
    fn pem(&self, key: &'static str) -> Result<Option<Pem>> {
        let data_key = format!("{key}-data");
        let Some(data) = text(&self.settings[data_key.as_str()]) else {
            return self.path(key).map(|path| Pem::file(&path.to_string_lossy())).transpose();
        };
        let what = format!("the kubeconfig's `{data_key}`");
        match BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()) {
            Ok(bytes) => Ok(Some(Pem::Text { bytes, what })),
            Err(_) => bail!(InvalidArgument, "{what} is not Base64; encode the whole PEM file"),
        }
    }

    fn refuse_unsupported(&self) -> Result<()> {
        let is_set = |key: &&str| match &self.settings[*key] {
            Yaml::BadValue | Yaml::Null => false,
            value => value.as_str() != Some(""),
        };
        let Some(key) = UNSUPPORTED.into_iter().find(is_set) else { return Ok(()) };
        bail!(
            Unsupported,
            "the kubeconfig sets `{key}` for {}, which snowmint does not support; use a token or a \
             client certificate, or run `kubectl proxy --context NAME` and add \
             ?server=http://127.0.0.1:8001 to the leaser",
            quoted(self.name)
        )
    }
}

/// kubectl writes an empty text for what is not set.
fn text(value: &Yaml) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

impl File {
    fn read(path: &Path) -> io::Result<Self> {
        // Absolute, because a daemon changes its folder.
        let path = std::path::absolute(path)?;
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("it is not a regular file of up to 4 MiB"));
        }
        let root = parse(fs::read_to_string(&path)?.trim_start_matches('\u{feff}'))?;
        Ok(Self { root, folder: path.parent().unwrap_or(&path).to_owned() })
    }
}

fn parse(source: &str) -> io::Result<Yaml> {
    let invalid = |error: ScanError| {
        io::Error::other(format!("it is not valid YAML in line {}", error.marker().line()))
    };
    // The loader recurses into each level, and copies what each alias stands for, without a limit.
    let (mut parser, mut depth) = (Parser::new_from_str(source), 0);
    loop {
        match parser.next_token().map_err(invalid)?.0 {
            Event::StreamEnd => break,
            Event::Alias(_) => return Err(io::Error::other("it has a YAML alias")),
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(io::Error::other(format!("it is nested over {MAX_DEPTH} levels deep")));
        }
    }
    let documents = YamlLoader::load_from_str(source).map_err(invalid)?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

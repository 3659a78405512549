//! Runs the `curl` samples of the service's page on a node.

use std::{env, fs};

use super::node::Node;
use crate::manual::matches;
use crate::support::{User, root, run};

#[test]
fn every_curl_sample_does_what_it_shows() {
    let user = User::new();
    let shell = |command: &str| {
        run(user.program("sh").args(["-c", command]).env("PATH", env::var("PATH").unwrap()))
    };
    if shell("command -v curl").status != Some(0) {
        return println!("SKIPPED `curl` is missing; install it with: sudo apt-get install curl");
    }
    let node = Node::start(&user, "--counter tickets");
    let page = fs::read_to_string(root().join("docs/service.md")).unwrap();
    let samples: Vec<_> = page.split("\n$ ").skip(1).map(str::lines).collect();
    assert!(!samples.is_empty());
    for mut lines in samples {
        let (command, shown) = (lines.next().unwrap(), lines.next().unwrap());
        assert!(command.contains("http://127.0.0.1:8080/"), "{command}");
        let ran = shell(&command.replace("127.0.0.1:8080", &node.address));
        assert!(matches(shown, ran.ok(), shown.contains(r#""ids""#)), "{command}: {ran:?}");
    }
}

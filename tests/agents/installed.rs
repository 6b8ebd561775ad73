//! Where `tests/agents/install` puts the CLIs.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

fn modules() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/agents/node_modules")
}

/// The program of one CLI.
pub fn program(name: &str) -> PathBuf {
    let link = modules().join(".bin").join(name);
    link.canonicalize().unwrap_or_else(|_| panic!("{name} is missing: run tests/agents/install"))
}

/// The one that was fetched, if the system's was too old.
pub fn node() -> PathBuf {
    modules().with_file_name("node/bin/node").canonicalize().unwrap_or_else(|_| crate::rig::installed("node"))
}

#[test]
fn the_clis_are_installed_at_the_pinned_versions() {
    let pinned: Value = serde_json::from_str(include_str!("package.json")).unwrap();
    for (package, version) in pinned["dependencies"].as_object().unwrap() {
        let manifest = fs::read(modules().join(package).join("package.json"))
            .unwrap_or_else(|_| panic!("{package} is missing: run tests/agents/install"));
        assert_eq!(&serde_json::from_slice::<Value>(&manifest).unwrap()["version"], version, "{package}");
    }
}

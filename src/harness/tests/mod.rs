//! Tests on what the real CLIs sent their hooks and drew, as captured in `tests/fixtures/`.

mod catalogue;
mod database;
mod hooks;
mod launch;
mod state;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Harness, Harnesses, Hook};
use crate::domain::{Refusal, Size};
use crate::formats::yaml;
use crate::term::emulator::Terminal;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn harness(name: &str) -> Arc<Harness> {
    Harnesses::default().get(name).unwrap()
}

fn defined(text: &str) -> Result<Harnesses, Refusal> {
    Harnesses::new(&yaml::parse(text, Path::new("fleet.yaml")).unwrap())
}

fn hook(cli: &str, name: &str) -> Hook {
    let payload = fs::read(fixtures().join(format!("hooks/{cli}/{name}.json"))).unwrap();
    harness(cli).read_hook(&serde_json::from_slice(&payload).unwrap())
}

fn showing(bytes: impl AsRef<[u8]>) -> Terminal {
    let mut terminal = Terminal::new(Size { cols: 120, rows: 40 }, 0);
    terminal.feed(bytes.as_ref());
    terminal
}

fn recording(name: &str) -> Terminal {
    showing(fs::read(fixtures().join(format!("screens/{name}.raw"))).unwrap())
}

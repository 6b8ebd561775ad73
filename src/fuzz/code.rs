//! The files of a repo whose imports are read.

use crate::code::{self, Language, Outline, cases, definitions, manifests};

const SOURCES: [&str; 8] = ["a.rs", "a.py", "a.ts", "a.tsx", "a.js", "a.go", "A.java", "A.cs"];

const MANIFESTS: [&str; 10] = [
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "package.json",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "a.csproj",
    "requirements.txt",
];

/// The first byte chooses among `names`, and the rest is that file's text. `0` is the first.
fn file(data: &[u8], names: &[&'static str]) -> Option<(&'static str, String)> {
    let (choice, text) = data.split_first()?;
    let name = names[usize::from(choice.wrapping_sub(b'0')) % names.len()];
    Some((name, String::from_utf8_lossy(text).into_owned()))
}

fn has_line(text: &str, line: u32) -> bool {
    (1..=text.split('\n').count()).contains(&(line as usize))
}

/// Each import is on a line of the file.
pub fn source(data: &[u8]) {
    let Some((name, text)) = file(data, &SOURCES) else { return };
    let language = Language::of(name).unwrap();
    assert!(Outline::of(language, &text).mentions.iter().all(|mention| has_line(&text, mention.line)));
    drop((cases::of(language, &text), definitions::of(name, &text), code::tokens(language, &text)));
}

/// So is each dependency.
pub fn manifest(data: &[u8]) {
    let Some((name, text)) = file(data, &MANIFESTS) else { return };
    let listed = manifests::reader_for(name).unwrap()(&text).unwrap_or_default();
    assert!(listed.iter().all(|(_, line)| has_line(&text, *line)), "{listed:?}");
}

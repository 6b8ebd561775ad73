//! `run`, and the command of a `number`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::acceptance::{Reading, Request, excerpt};
use crate::os::shell;

/// How many of the last lines are quoted: enough of a failure to act on, and a word of a success.
const QUOTED_OF_FAILURE: usize = 20;
const QUOTED_OF_SUCCESS: usize = 2;

/// Terminal escapes, such as colours. Their digits must not be read as a result.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*\x07?|[()]?.)").expect("valid"));

pub struct Success {
    pub evidence: String,
    stdout: String,
    both_streams: String,
}

impl Success {
    /// Where to read a number, and by what label. Output that is only a number needs none.
    pub fn source_of<'a>(&self, label: Option<&'a str>) -> (&str, Option<&'a str>) {
        match Reading::find(&self.stdout, label) {
            Some(_) => (&self.stdout, label),
            None if self.stdout.split_whitespace().count() == 1 => (&self.stdout, None),
            None => (&self.both_streams, label),
        }
    }
}

pub fn run(command: &str, request: &Request, folder: &Path) -> Result<Success, String> {
    let ran = shell::read(command, folder, &request.env, request.timeout.0);
    let [stdout, both_streams] =
        [&ran.stdout, &ran.output].map(|text| ESCAPE.replace_all(text, "").replace('\r', "\n"));
    let ending = match ran.code {
        Some(code) => format!("exit {code}"),
        None if ran.timed_out => format!("timed out after {}, and was ended", request.timeout),
        None => "did not run".to_owned(),
    };
    let quoted = if ran.ok { QUOTED_OF_SUCCESS } else { QUOTED_OF_FAILURE };
    let last = both_streams.lines().rev().filter(|line| !line.trim().is_empty()).take(quoted);
    let lines: Vec<String> = last.map(excerpt).chain([ending]).collect();
    let evidence = lines.into_iter().rev().collect::<Vec<_>>().join("\n");
    if ran.ok { Ok(Success { evidence, stdout, both_streams }) } else { Err(evidence) }
}

//! Carries out a task's acceptance checks, where the work was done. Blocks, so it is for a worker.

mod command;
mod commit;
mod committed;
mod file;
#[cfg(test)]
mod tests;
mod url;

use std::io::{self, Read};
use std::path::Path;

use self::committed::Committed;
use unicode_normalization::UnicodeNormalization;

use crate::domain::acceptance::{Bound, Check, Finding, Item, Reading, Report, Request, excerpt};

/// How much of a file or a page is searched.
const SEARCHED: u64 = 64 << 20;

/// The evidence that a check passed, or that it failed.
type Outcome = Result<String, String>;

/// Checks each item in order, whether or not an earlier one failed.
pub fn run(request: &Request, folder: &Path) -> Report {
    let copy = match request.committed.then(|| Committed::of(folder, &request.env)).transpose() {
        Ok(copy) => copy.flatten(),
        Err(refusal) => return Report::unchecked(&request.checks, refusal.message),
    };
    let examine = |item: &Item| match copy.as_ref().filter(|_| item.check != Check::Commit) {
        Some(copy) => {
            copy.explain(examine(item, &Request { env: copy.env.clone(), ..request.clone() }, &copy.folder))
        }
        None => examine(item, request, folder),
    };
    Report::new(request.checks.items.iter().map(examine).collect())
}

fn examine(item: &Item, request: &Request, folder: &Path) -> Finding {
    let settled = |outcome: Outcome| (Some(outcome.is_ok()), outcome.unwrap_or_else(|evidence| evidence));
    let (passed, evidence) = match &item.check {
        Check::File { path, contains } => settled(file::check(path, contains.as_deref(), request, folder)),
        Check::Commit => settled(commit::check(request, folder)),
        Check::Url { address, contains } => settled(url::check(address, contains.as_deref(), request)),
        Check::Run { command } => settled(command::run(command, request, folder).map(|ran| ran.evidence)),
        Check::Number { label, bound, from: None } => {
            number(&request.hand_in, label.as_deref(), *bound, "the hand-in")
        }
        Check::Number { label, bound, from: Some(command) } => match command::run(command, request, folder) {
            Ok(ran) => {
                let (text, label) = ran.source_of(label.as_deref());
                number(text, label, *bound, "the command's output")
            }
            Err(evidence) => (Some(false), evidence),
        },
        Check::Letter { bound } => {
            let count = request.hand_in.trim().chars().count();
            (Some(bound.admits(count as f64)), format!("the hand-in has {count} characters"))
        }
        Check::Judge => (None, "no machine can check this".to_owned()),
    };
    let as_reported = matches!(item.check, Check::Number { from: None, .. } | Check::Letter { .. });
    let evidence = if as_reported { format!("as reported: {evidence}") } else { evidence };
    Finding { text: item.text.clone(), passed, evidence, as_reported }
}

fn number(text: &str, label: Option<&str>, bound: Bound, source: &str) -> (Option<bool>, String) {
    let Some(reading) = Reading::find(text, label) else {
        let wanted = label.map(|label| format!(" for {label}; write `{label}: NUMBER`")).unwrap_or_default();
        return (Some(false), format!("{source} gives no number{wanted}"));
    };
    let or = reading.or.map(|other| format!(" or {other}")).unwrap_or_default();
    (reading.meets(bound), format!("{}{or}, from \"{}\" in {source}", reading.value, excerpt(reading.line)))
}

/// Looks for `needle` in what `source` holds, and quotes the line that has it.
fn search(source: impl Read, needle: &str) -> io::Result<Outcome> {
    let mut bytes = Vec::new();
    source.take(SEARCHED).read_to_end(&mut bytes)?;
    let (text, _) = crate::formats::text::convert(&bytes);
    // An accent may be part of its letter, or follow it.
    let [text, wanted] = [&*text, needle].map(|text| text.nfc().collect::<String>());
    let found = text.lines().zip(1..).find_map(|(line, number)| Some((line, number, line.find(&wanted)?)));
    Ok(match found {
        Some((line, number, at)) => {
            let start = line.floor_char_boundary(at.saturating_sub(60));
            Ok(format!("line {number}: {}{}", if start > 0 { "…" } else { "" }, excerpt(&line[start..])))
        }
        None if bytes.len() as u64 == SEARCHED => Err(format!("no \"{needle}\" in its first 64 MB")),
        None => Err(format!("no \"{needle}\" in its {} bytes", bytes.len())),
    })
}

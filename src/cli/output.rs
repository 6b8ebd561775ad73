//! Printing. What agents and panes wrote passes through here, so no control character leaves it.

use std::io::{self, BufRead, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use super::Invocation;
use crate::domain::prelude::*;
use crate::domain::text::{reorders, visible};

pub fn harmless(text: &str) -> String {
    visible(text)
        .chars()
        .map(|c| if c.is_control() && !matches!(c, '\n' | '\t') { '\u{fffd}' } else { c })
        .collect()
}

pub fn raw(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // The reader has had enough, as `head` does. Mail that was not written is not confirmed.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        written => {
            written.map_err(|error| refusal!("cannot write the output: {error}", "check where it goes"))
        }
    }
}

/// Prints text as whole lines; nothing, if there is none.
pub fn text(text: &str) -> Result<()> {
    if text.is_empty() {
        Ok(())
    } else {
        raw(format!("{}\n", harmless(text.trim_end_matches('\n'))).as_bytes())
    }
}

/// Prints JSON on one line, or for a person at a terminal on many.
pub fn json(value: &Value) -> Result<()> {
    json_text(&if io::stdout().is_terminal() { format!("{value:#}\n") } else { format!("{value}\n") })
}

pub fn json_text(json: &str) -> Result<()> {
    // JSON leaves DEL, the C1 controls and the direction controls as they are, and some terminals obey those.
    let is_obeyed = |c: char| (c >= '\x7f' && c.is_control()) || reorders(c);
    let escaped = json.split_inclusive(is_obeyed).map(|piece| match piece.chars().last() {
        Some(last) if is_obeyed(last) => {
            format!("{}\\u{:04x}", &piece[..piece.len() - last.len_utf8()], u32::from(last))
        }
        _ => piece.to_owned(),
    });
    raw(escaped.collect::<String>().as_bytes())
}

/// Prints a result in the form that was asked for.
pub fn result(invocation: &Invocation, value: &Value, show: impl FnOnce(&Value) -> String) -> Result<()> {
    if invocation.json { json(value) } else { text(&show(value)) }
}

pub fn refuse(refusal: &Refusal) -> ExitCode {
    let _ = writeln!(io::stderr(), "{}", harmless(&refusal.report()));
    ExitCode::FAILURE
}

/// Asks the person a question whose answer is no unless they say yes.
pub fn confirm(question: &str) -> bool {
    let _ = write!(io::stderr(), "{} [y/N] ", harmless(question));
    let answer = io::stdin().lock().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

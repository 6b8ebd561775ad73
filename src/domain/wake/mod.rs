//! The wake ladder: the steps by which an agent gets its context.

mod climbs;
pub mod projects;

use super::Span;
use super::prelude::*;
use super::text::head;
pub use climbs::{Climb, Climbs, Fate, Occasion, Off, Passage, Reader, Start, Tread};

/// Where the cards are, in the home.
pub const CARDS: &str = "wake/cards/";

/// Where in the home an agent's own card is.
pub fn card(agent: &crate::domain::Prefix) -> String {
    format!("{CARDS}{agent}.md")
}

/// `wake` in `fleet.yaml`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WakeSettings {
    pub lint_cmd: Option<String>,
    pub density_cmd: Option<String>,
    /// How long a session outside the panes may be silent before it is an orphan.
    pub orphan_after: Span,
}

impl Default for WakeSettings {
    fn default() -> Self {
        Self { lint_cmd: None, density_cmd: None, orphan_after: Span::seconds(1800) }
    }
}

impl WakeSettings {
    /// The commands that may reject a step, each with its key.
    pub fn checks(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let keyed = [("lint_cmd", &self.lint_cmd), ("density_cmd", &self.density_cmd)].into_iter();
        keyed.filter_map(|(key, line)| Some((key, line.as_deref().filter(|line| !line.trim().is_empty())?)))
    }
}

/// Where a step's text comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    File,
    Goal,
    GoalFull,
    Project,
    Mail,
    Dispatch,
    Cmd,
    Context,
    Owns,
    Changes,
    Loops,
}

/// One step, as `ladder.yaml` has it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rung {
    pub id: String,
    pub kind: Kind,
    title: Option<String>,
    max: Option<Bytes>,
    src: Option<String>,
    cmd: Option<String>,
    timeout: Option<Span>,
    on: Option<bool>,
    manual: Option<bool>,
    coord_only: Option<bool>,
    lint: Option<bool>,
}

/// A count of bytes, in quotes or not.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Bytes(usize);

impl TryFrom<String> for Bytes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let count = text.trim().parse().ok().filter(|count| *count >= CUT.len());
        count.map(Self).ok_or_else(|| format!("max is a count of bytes, {} or more, not {text:?}", CUT.len()))
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Rung {
    pub fn title(&self) -> &str {
        filled(&self.title).unwrap_or(&self.id)
    }

    /// The most bytes in its text.
    pub fn max(&self) -> usize {
        self.max.map_or(4000, |max| max.0)
    }

    pub fn src(&self) -> Option<&str> {
        filled(&self.src)
    }

    pub fn cmd(&self) -> Option<&str> {
        filled(&self.cmd).filter(|_| self.kind == Kind::Cmd)
    }

    pub fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Span::seconds(10))
    }

    pub fn is_on(&self) -> bool {
        self.on != Some(false)
    }

    /// Whether it is given only when asked for by its id.
    pub fn is_manual(&self) -> bool {
        self.manual == Some(true)
    }

    pub fn is_coordinators(&self) -> bool {
        self.coord_only == Some(true)
    }

    pub fn is_linted(&self) -> bool {
        self.lint == Some(true)
    }

    pub fn is_card(&self) -> bool {
        self.kind == Kind::File && self.src().is_some_and(|src| src.contains(CARDS))
    }

    /// Whether it is news to a conversation at this point.
    pub fn suits(&self, occasion: Occasion) -> bool {
        match occasion {
            Occasion::Asked | Occasion::Fresh => true,
            Occasion::Resumed => self.kind == Kind::Changes,
            Occasion::Compacted => self.is_card() || matches!(self.kind, Kind::Context | Kind::Owns),
        }
    }

    /// What is wrong with it, if anything is.
    fn flaw(&self) -> Option<&'static str> {
        if self.id.is_empty() || self.id.len() > 64 || self.id.contains(char::is_control) {
            return Some("needs an id of 1 to 64 bytes, on one line");
        }
        match self.kind {
            Kind::File if self.src().is_none() => Some("is a file, and has no src"),
            Kind::Cmd if self.cmd().is_none() => Some("is a command, and has no cmd"),
            _ => None,
        }
    }
}

/// The steps, in order. No two have one id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ladder(Vec<Rung>);

impl Ladder {
    /// The ladder, or the place of the first wrong step and what is wrong with it.
    pub fn new(rungs: Vec<Rung>) -> Result<Self, (usize, String)> {
        for (place, rung) in rungs.iter().enumerate() {
            let is_repeat = rungs[..place].iter().any(|other| other.id.eq_ignore_ascii_case(&rung.id));
            if let Some(flaw) = rung.flaw().or(is_repeat.then_some("has the id of an earlier one")) {
                return Err((place, format!("the step {:?} {flaw}", rung.id)));
            }
        }
        Ok(Self(rungs))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rung> {
        self.0.iter()
    }

    pub fn find(&self, id: &str) -> Result<&Rung> {
        self.iter().find(|rung| rung.id.eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
            let ids: Vec<_> = self.iter().map(|rung| rung.id.as_str()).collect();
            Refusal::unknown("step", id, &ids, &format!("the ladder has: {}", ids.join(", ")))
        })
    }

    /// Puts first the `context` and `changes` of `stock`, unless it has its own: sleep depends on them.
    pub fn keep_memory(&mut self, stock: &Self) {
        let is_lacking = |rung: &&Rung| {
            matches!(rung.kind, Kind::Context | Kind::Changes)
                && self.iter().all(|own| own.kind != rung.kind && own.id != rung.id)
        };
        let lacking: Vec<_> = stock.iter().filter(is_lacking).cloned().collect();
        self.0.splice(..0, lacking);
    }
}

/// The shortest way to say that a text was cut.
const CUT: &str = "[cut]";

/// `text` in at most `max` bytes, the words that say that it was cut included. `whole` is where to read it all.
pub fn cut(text: &str, max: usize, whole: Option<&str>) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let size = text.len();
    let notices = whole.map(|whole| format!("\n[cut from {size} bytes; all of it is in {whole}]"));
    let mut notices = notices.into_iter().chain([format!("\n[cut from {size} bytes]")]);
    let notice = notices.find(|notice| notice.len() <= max / 2).unwrap_or_else(|| CUT.to_owned());
    format!("{}{notice}", head(text, max.saturating_sub(notice.len())))
}

/// Another's words, marked on each line, so that no cut can make them pass for fleet's.
pub fn quote(text: &str) -> String {
    let lines = text.trim().split(['\n', '\r', '\u{2028}', '\u{2029}']);
    lines.map(|line| format!("> {line}\n")).collect()
}

/// A document less the comment with which its template begins.
pub fn without_preamble(text: &str) -> &str {
    let comment = text.trim_start().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
    comment.map_or(text, |(_, rest)| rest).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_text_never_passes_its_limit_and_says_so() {
        let text = "жé🚀".repeat(100);
        for max in CUT.len()..text.len() {
            let short = cut(&text, max, Some("notes.md"));
            assert!(short.len() <= max && short.contains("[cut"), "{max}: {short}");
        }
        assert_eq!(cut(&text, text.len(), None), text);
    }
}

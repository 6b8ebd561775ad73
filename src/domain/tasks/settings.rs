//! `tasks` in `fleet.yaml`.

use serde::Deserialize;

use crate::domain::Span;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TaskSettings {
    /// For each check.
    pub timeout: Span,
    /// Patterns of the commands that any task's checks may run.
    allow_run: Vec<String>,
    /// Patterns of the hosts that they may fetch from.
    allow_hosts: Vec<String>,
}

impl Default for TaskSettings {
    fn default() -> Self {
        Self { timeout: Span::seconds(600), allow_run: Vec::new(), allow_hosts: Vec::new() }
    }
}

impl TaskSettings {
    pub fn patterns(&self) -> impl Iterator<Item = (Reach, &String)> {
        let commands = self.allow_run.iter().map(|pattern| (Reach::Run, pattern));
        commands.chain(self.allow_hosts.iter().map(|pattern| (Reach::Host, pattern)))
    }
}

/// What a check does that needs the operator's approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Run,
    Host,
}

impl Reach {
    pub fn key(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Host => "hosts",
        }
    }

    /// Whether `pattern` covers `text`. A `*` stands for plain words only, so it lets in no second command.
    pub fn covers(self, pattern: &str, text: &str) -> bool {
        let (wild, flags) = match self {
            Self::Run => (r"[\w ./:=,+@%-]*", ""),
            Self::Host => (r"[\w.-]*", "(?i)"),
        };
        let (pattern, tail) = match (self, pattern.trim().strip_suffix(" *")) {
            (Self::Run, Some(stem)) => (stem, format!("( {wild})?")),
            (Self::Run, None) => (pattern.trim(), String::new()),
            (Self::Host, _) => (pattern.trim(), r"(:\d+)?".to_owned()),
        };
        let body = pattern.split('*').map(regex::escape).collect::<Vec<_>>().join(wild);
        // `scripts/*` is not to reach out of `scripts`.
        let climbs = |text: &str| text.split(['/', ' ', '=']).filter(|part| *part == "..").count();
        climbs(text) <= climbs(pattern)
            && regex::Regex::new(&format!("{flags}^{body}{tail}$")).is_ok_and(|regex| regex.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::Reach::{Host, Run};

    #[test]
    fn a_star_covers_plain_words_and_no_second_command() {
        for text in ["cargo test", "cargo test --lib paging::last"] {
            assert!(Run.covers("cargo test *", text), "{text}");
        }
        for tail in ["; ls", " && ls", " | sh", " $(ls)", " `ls`", " > x", "\nls", "s", " ../x"] {
            assert!(!Run.covers("cargo test *", &format!("cargo test{tail}")), "{tail}");
        }
        assert!(Host.covers("*.shop.test", "API.shop.test:8080"));
        assert!(!Host.covers("*.shop.test", "api.shop.test.other.test"));
        assert!(!Host.covers("127.0.0.1:80", "127.0.0.1:8080"));
    }
}

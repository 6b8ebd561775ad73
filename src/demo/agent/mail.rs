//! Reading mail out of a hook's text, as a model would.

use std::sync::LazyLock;

use regex::Regex;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\[fleet\] .*? from (\S+) \(.*?\)\.(?:.*[Tt]hread ([\w-]+))?").expect("a fixed pattern")
});

/// One thing to act on.
#[derive(Debug, Default, PartialEq)]
pub struct Mail {
    /// None for a prompt that was typed.
    pub from: Option<String>,
    pub thread: Option<String>,
    pub wants_answer: bool,
    pub subject: String,
    pub body: String,
}

impl Mail {
    pub fn typed(prompt: &str) -> Self {
        Self { body: prompt.to_owned(), ..Self::default() }
    }

    /// Each fenced message under a heading of fleet's.
    pub fn all_in(context: &str) -> Vec<Self> {
        let (mut lines, mut found) = (context.lines().peekable(), Vec::new());
        while let Some(line) = lines.next() {
            let Some(heading) = HEADING.captures(line) else { continue };
            let Some(fence) = lines.next_if(|next| next.starts_with("```")) else { continue };
            let mut content = lines.by_ref().take_while(|line| *line != fence);
            found.push(Self {
                from: Some(heading[1].to_owned()),
                thread: heading.get(2).map(|thread| thread.as_str().to_owned()),
                wants_answer: line.contains("Answer with reply_to_thread"),
                subject: content.next().unwrap_or_default().trim_start_matches("# ").to_owned(),
                body: content.collect::<Vec<_>>().join("\n"),
            });
        }
        found
    }
}

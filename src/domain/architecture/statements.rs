//! Finding diagrams in markdown, and cutting one in C4 into its statements.

use crate::domain::prelude::*;

const HEADERS: [&str; 5] = ["C4Context", "C4Container", "C4Component", "C4Dynamic", "C4Deployment"];

/// The most characters kept of one argument.
pub(super) const LONGEST: usize = 1000;

pub(super) enum Statement {
    Title(String),
    Call(Call),
    Open,
    Close,
}

/// `Name(first, "second", $key="value")`.
#[derive(Default)]
pub(super) struct Call {
    pub name: String,
    positional: Vec<String>,
    named: Vec<(String, String)>,
}

impl Call {
    pub fn named(&self, key: &str) -> Option<&str> {
        self.named.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_str())
    }

    /// The argument with this name, or else in this place, or else nothing.
    pub fn argument(&self, key: &str, place: usize) -> &str {
        self.named(key).or(self.positional.get(place).map(String::as_str)).unwrap_or_default()
    }
}

pub(super) fn fault(line: usize, cause: impl std::fmt::Display, hint: impl std::fmt::Display) -> Refusal {
    refusal!("line {line}: {cause}", hint)
}

/// A few harmless characters of `text`, to quote in an error.
pub(super) fn excerpt(text: &str) -> String {
    format!("{:?}", text.lines().next().unwrap_or_default().chars().take(40).collect::<String>())
}

fn is_header(word: &str) -> bool {
    HEADERS.iter().any(|header| header.eq_ignore_ascii_case(word))
}

/// What follows the front matter and the comments of Mermaid text.
pub(super) fn body(source: &str) -> &str {
    let mut rest = source.trim_start();
    if let Some((_, after)) = rest.strip_prefix("---").and_then(|matter| matter.split_once("---")) {
        rest = after.trim_start();
    }
    while let Some(comment) = rest.strip_prefix("%%") {
        let end = if comment.starts_with('{') && comment.contains("}%%") { "}%%" } else { "\n" };
        rest = comment.split_once(end).unwrap_or_default().1.trim_start();
    }
    rest
}

/// Whether `source` begins as a C4 diagram does.
pub(super) fn is_c4(source: &str) -> bool {
    body(source).split_whitespace().next().is_some_and(is_header)
}

pub(super) fn is_flowchart(source: &str) -> bool {
    let header: Vec<_> =
        body(source).split(['\n', ';']).next().unwrap_or_default().split_whitespace().take(3).collect();
    matches!(
        header[..],
        ["flowchart" | "flowchart-elk" | "graph"]
            | ["flowchart" | "flowchart-elk" | "graph", "TB" | "TD" | "BT" | "LR" | "RL", ..]
    )
}

/// Each diagram of `text` that is of the wanted kind, with the number of its first line.
pub(super) fn diagrams(text: &str, is_wanted: fn(&str) -> bool) -> Vec<(usize, String)> {
    let (mut blocks, mut fence, mut is_hidden) = (Vec::<(usize, String)>::new(), None::<&str>, false);
    for (number, line) in (1..).zip(text.lines()) {
        let trimmed = line.trim();
        let marks = &trimmed[..trimmed.len() - trimmed.trim_start_matches(['`', '~']).len()];
        match (fence, blocks.last_mut()) {
            (Some(open), _) if marks == trimmed && marks.starts_with(open) => fence = None,
            (Some(_), Some((_, block))) => block.extend([line, "\n"]),
            _ if is_hidden || trimmed.starts_with("<!--") => is_hidden = !trimmed.contains("-->"),
            _ if marks.len() >= 3 && !trimmed[marks.len()..].contains('`') => {
                fence = Some(marks);
                blocks.push((number + 1, String::new()));
            }
            _ => {}
        }
    }
    blocks.retain(|(_, block)| is_wanted(block));
    if blocks.is_empty() && is_wanted(text) { vec![(1, text.to_owned())] } else { blocks }
}

/// Reads a diagram's statements one by one.
pub(super) struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a str, first_line: usize) -> Self {
        let mut reader = Self { rest: source, line: first_line };
        reader.take(source.len() - body(source).len());
        reader
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count());
        taken
    }

    fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !holds(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len()).is_empty()
    }

    fn skip_blanks(&mut self) {
        self.take_while(char::is_whitespace);
        while self.eat("%%") {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
    }

    /// The next statement and its line.
    pub fn next(&mut self) -> Result<Option<(usize, Statement)>> {
        loop {
            self.skip_blanks();
            let (line, start) = (self.line, self.rest);
            let word = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
            self.take_while(|c| c == ' ' || c == '\t');
            let statement = match word.to_ascii_lowercase().as_str() {
                "" if self.rest.is_empty() => return Ok(None),
                "" if self.eat(";") => continue,
                "" if self.eat("{") => Statement::Open,
                "" if self.eat("}") => Statement::Close,
                header if is_header(header) => continue,
                "title" => Statement::Title(plain(self.take_while(|c| c != '\n').trim().trim_matches('"'))),
                "accdescr" if self.eat("{") => {
                    self.take_while(|c| c != '}');
                    if !self.eat("}") {
                        return Err(fault(line, "accDescr { is never closed", "end the description with }"));
                    }
                    continue;
                }
                "acctitle" | "accdescr" | "accdescription" | "direction" => {
                    self.take_while(|c| c != '\n');
                    continue;
                }
                _ if !word.is_empty() && self.eat("(") => Statement::Call(self.call(word, line)?),
                _ => {
                    let hint =
                        "write Component(id, \"Label\") or Rel(from, to, \"Label\"); %% starts a comment";
                    return Err(fault(line, format!("{} is no C4 statement", excerpt(start)), hint));
                }
            };
            return Ok(Some((line, statement)));
        }
    }

    fn call(&mut self, name: &str, line: usize) -> Result<Call> {
        let mut call = Call { name: name.chars().take(40).collect(), ..Call::default() };
        loop {
            self.skip_blanks();
            let key = self.eat("$").then(|| self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'));
            if key.is_some() {
                self.take_while(|c| matches!(c, ' ' | '\t' | '='));
            }
            let value = plain(self.value()?);
            match key {
                Some(key) => call.named.push((key.to_owned(), value)),
                None => call.positional.push(value),
            }
            self.skip_blanks();
            if self.eat(")") {
                return Ok(call);
            }
            if !self.eat(",") {
                let hint =
                    "put a comma between arguments, a \" at both ends of each text, and a ) at the end";
                return Err(fault(
                    line,
                    format!("{}( lacks a comma or its closing bracket", call.name),
                    hint,
                ));
            }
        }
    }

    fn value(&mut self) -> Result<&'a str> {
        let line = self.line;
        let quotes = [("\"", '"'), ("“", '”'), ("'", '\'')];
        let Some((_, close)) = quotes.into_iter().find(|(open, _)| self.eat(open)) else {
            return Ok(self.take_while(|c| !matches!(c, ',' | ')' | '"' | '\n')));
        };
        let is_end = |(at, _): &(usize, &str)| !self.rest[..*at].ends_with('\\');
        let end = self.rest.match_indices(close).find(is_end).map(|(at, _)| at);
        let end =
            end.ok_or_else(|| fault(line, "a quote is never closed", format!("end the text with {close}")))?;
        let value = self.take(end);
        self.take(close.len_utf8());
        Ok(value)
    }
}

/// Text on one line, without Mermaid's line breaks.
pub(super) fn plain(text: &str) -> String {
    let mut text: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    for (written, meant) in [("<br/>", " "), ("<br />", " "), ("<br>", " "), ("\\n", " "), ("\\\"", "\"")] {
        text = text.replace(written, meant);
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

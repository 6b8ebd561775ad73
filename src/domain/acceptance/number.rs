//! Numbers as people and programs write them, and the bounds that they are held to.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

static RELATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)>=|<=|=>|=<|==|!=|[<>=≥≤≠]|\bat least\b|\bat most\b").expect("valid"));

/// Digits with their separators: groups of three after a space, or any after points and commas.
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"[0-9]+(?:[\u{a0}\u{202f}\u{2009}_][0-9]{3})*(?:[.,][0-9]+)*|\.[0-9]+";
    Regex::new(&format!(r"[-−]?(?:{digits})(?:[eE][-+]?[0-9]{{1,2}}\b)?(?:[ \u{{a0}}]?%)?")).expect("valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Relation {
    AtLeast,
    AtMost,
    Above,
    Below,
    Equal,
    Unequal,
}

/// A comparison, such as `>= 80`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    relation: Relation,
    limit: f64,
}

// The limit is always finite.
impl Eq for Bound {}

impl Bound {
    /// The first comparison in `text`, with what comes before and after it.
    pub(super) fn find(text: &str) -> Result<(&str, Self, &str), String> {
        let sign = RELATION.find(text).ok_or("it has no comparison, such as `>= 80`")?;
        let relation = match sign.as_str().to_lowercase().as_str() {
            ">=" | "=>" | "≥" | "at least" => Relation::AtLeast,
            "<=" | "=<" | "≤" | "at most" => Relation::AtMost,
            ">" => Relation::Above,
            "<" => Relation::Below,
            "!=" | "≠" => Relation::Unequal,
            _ => Relation::Equal,
        };
        let after = text[sign.end()..].trim_start();
        let first = numerals(after).into_iter().next().filter(|numeral| numeral.at.start == 0);
        let Numeral { at, value, grouped } =
            first.ok_or_else(|| format!("a number must follow `{}`", sign.as_str()))?;
        if let Some(grouped) = grouped {
            return Err(format!("{} may mean {value} or {grouped}, so write one of those", &after[at]));
        }
        Ok((&text[..sign.start()], Self { relation, limit: value }, &after[at.end..]))
    }

    pub fn admits(self, value: f64) -> bool {
        match self.relation {
            Relation::AtLeast => value >= self.limit,
            Relation::AtMost => value <= self.limit,
            Relation::Above => value > self.limit,
            Relation::Below => value < self.limit,
            Relation::Equal => value == self.limit,
            Relation::Unequal => value != self.limit,
        }
    }
}

#[derive(Clone)]
struct Numeral {
    at: Range<usize>,
    value: f64,
    /// Its value if its one comma parts thousands, as that of `1,250` may.
    grouped: Option<f64>,
}

/// The numbers in a line. Digits in a word, a version, a date, a time or a commit's id are none.
fn numerals(line: &str) -> Vec<Numeral> {
    let is_digit = |c: char| c.is_ascii_digit();
    let read = |found: regex::Match| {
        let (before, after) = (&line[..found.start()], &line[found.end()..]);
        let is_joined = before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
            || before.strip_suffix(':').is_some_and(|before| {
                before.trim_end_matches(is_digit).ends_with(' ') && before.ends_with(is_digit)
            })
            || after.strip_prefix([':', '-']).is_some_and(|after| after.starts_with(is_digit));
        let suffix = after.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        let is_id = suffix.contains(is_digit)
            || found.len() + suffix.len() >= 7
                && !suffix.is_empty()
                && suffix.chars().all(|c| c.is_ascii_hexdigit());
        let (value, grouped) = value_of(found.as_str()).filter(|_| !is_joined && !is_id)?;
        Some(Numeral { at: found.range(), value, grouped })
    };
    NUMERAL.find_iter(line).filter_map(read).collect()
}

fn value_of(written: &str) -> Option<(f64, Option<f64>)> {
    let text = written.replace('−', "-").replace(|c: char| c.is_whitespace() || "_%".contains(c), "");
    let parse = |text: String| text.parse::<f64>().ok().filter(|value| value.is_finite());
    let Some(last) = text.rfind(['.', ',']) else { return Some((parse(text)?, None)) };
    let (whole, mark, fraction) = (&text[..last], &text[last..=last], &text[last + 1..]);
    if !whole.split(['.', ',']).skip(1).all(|group| group.len() == 3) {
        return None;
    }
    let digits = whole.replace(['.', ','], "");
    let as_thousands = parse(format!("{digits}{fraction}")).filter(|_| fraction.len() == 3);
    if whole.contains(mark) {
        return Some((as_thousands?, None));
    }
    let lead = whole.trim_start_matches('-');
    let is_in_doubt = mark == "," && lead.len() <= 3 && !lead.starts_with('0') && !written.ends_with('%');
    Some((parse(format!("{digits}.{fraction}"))?, as_thousands.filter(|_| is_in_doubt)))
}

/// The numbers that a line reports. One after `>=` or `<=` is a bound, as when the spec is quoted.
fn reported(line: &str) -> Vec<Numeral> {
    let mut all = numerals(line);
    all.retain(|numeral| {
        let before = line[..numeral.at.start].trim_end();
        ![">=", "<=", "≥", "≤"].iter().any(|sign| before.ends_with(sign))
    });
    all
}

/// A number that was found in a hand-in, or in what a command printed.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading<'a> {
    pub value: f64,
    /// What else it may mean.
    pub or: Option<f64>,
    pub line: &'a str,
}

impl<'a> Reading<'a> {
    /// The number that goes with the last mention of `label` to have one; with no label, the last of all.
    pub fn find(text: &'a str, label: Option<&str>) -> Option<Self> {
        let label = match label {
            Some(label) => {
                let words: Vec<_> = label.split_whitespace().map(regex::escape).collect();
                Some(RegexBuilder::new(&words.join(r"[\s_-]+")).case_insensitive(true).build().ok()?)
            }
            None => None,
        };
        text.lines().rev().find_map(|line| {
            let numeral = match &label {
                Some(label) => labelled(line, label),
                None => reported(line).pop(),
            }?;
            Some(Self { value: numeral.value, or: numeral.grouped, line })
        })
    }

    /// Whether it is within `bound`; `None` if that depends on what its comma means.
    pub fn meets(&self, bound: Bound) -> Option<bool> {
        Some(bound.admits(self.value)).filter(|met| self.or.is_none_or(|other| bound.admits(other) == *met))
    }
}

/// The number next to the label, else the next in its sentence. Of "60 to 85" that is the second.
fn labelled(line: &str, label: &Regex) -> Option<Numeral> {
    let mentions: Vec<_> = (label.find_iter(line).map(|found| found.range()))
        .filter(|at| !line[..at.start].ends_with(char::is_alphanumeric))
        .filter(|at| !line[at.end..].starts_with(char::is_alphanumeric))
        .collect();
    let all = if mentions.is_empty() { Vec::new() } else { reported(line) };
    mentions.iter().rev().find_map(|mention| {
        let next = all.partition_point(|numeral| numeral.at.start < mention.end);
        let gap = all.get(next).map(|numeral| &line[mention.end..numeral.at.start]);
        let is_next_to =
            gap.is_some_and(|gap| gap.chars().all(|c| c.is_whitespace() || ":=*`\"|".contains(c)));
        let before = all[..next].last().filter(|numeral| {
            line.get(numeral.at.end..mention.start).is_some_and(|gap| gap.chars().all(char::is_whitespace))
        });
        if before.is_some() && !is_next_to {
            return before.cloned();
        }
        gap.filter(|gap| !gap.contains(". ") && !gap.contains(';'))?;
        let target = all.get(next + 1).filter(|target| {
            let between = line[all[next].at.end..target.at.start].split_whitespace().collect::<Vec<_>>();
            matches!(between[..], [arrow] | [_, arrow] if ["to", "->", "→", "до"].contains(&arrow))
        });
        target.or(all.get(next)).cloned()
    })
}

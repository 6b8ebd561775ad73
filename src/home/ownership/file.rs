//! `ownership.yaml`.

use crate::code::patterns;
use crate::domain::ownership::{Entry, Pattern, Rule};
use crate::domain::prelude::*;
use crate::formats::yaml;

const FORMAT: u32 = 1;

/// One pattern, or a list of them.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a pattern in quotes, or a list of them")]
enum Patterns {
    One(String),
    Many(Vec<String>),
}

impl Patterns {
    fn list(given: Option<Self>) -> Vec<String> {
        match given {
            None => Vec::new(),
            Some(Self::One(text)) => vec![text],
            Some(Self::Many(texts)) => texts,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    format: Option<u32>,
    owners: Option<BTreeMap<String, Option<Patterns>>>,
    exempt: Option<Patterns>,
    rules: Option<Vec<RuleText>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleText {
    #[serde(rename = "in")]
    within: Patterns,
    except: Option<Patterns>,
    forbid: Option<String>,
    forbid_import: Option<Patterns>,
    forbid_code: Option<String>,
    why: String,
}

/// What one file says.
#[derive(Default)]
pub struct Parts {
    pub entries: Vec<Entry>,
    pub exempt: Vec<Pattern>,
    pub rules: Vec<Rule>,
}

/// Finds where things are written, which the YAML reader does not tell.
struct Finder<'a> {
    lines: Vec<&'a str>,
    path: &'a Path,
}

impl Finder<'_> {
    /// The first line from `from` on that holds `needle` outside a comment; else `from`.
    fn line(&self, needle: &str, from: usize) -> usize {
        let needle = needle.to_lowercase();
        let holds =
            |line: &&str| !line.trim_start().starts_with('#') && line.to_lowercase().contains(&needle);
        self.lines.iter().skip(from - 1).position(holds).map_or(from, |offset| from + offset)
    }

    fn refuse(&self, line: usize, cause: &str) -> Refusal {
        refusal!(
            format!("{} line {line}: {cause}", self.path.display()),
            "mend it; until then the last good version holds"
        )
    }

    fn patterns(&self, given: Option<Patterns>, from: usize) -> Result<Vec<(Pattern, usize)>> {
        let meant = |text: &String| {
            let line = self.line(text, from);
            super::typed::patterns(text).into_iter().map(move |pattern| (pattern, line))
        };
        let read = |(text, line): (String, usize)| {
            text.parse().map(|pattern| (pattern, line)).map_err(|cause: String| self.refuse(line, &cause))
        };
        Patterns::list(given).iter().flat_map(meant).map(read).collect()
    }
}

/// Reads a map. `shown` is how places in it are named to agents.
pub fn parse(text: &str, path: &Path, shown: &str) -> Result<Parts> {
    let file: File = yaml::parse(text, path)?;
    if let Some(format) = file.format.filter(|format| *format > FORMAT) {
        return Err(Refusal::too_new(&path.display().to_string(), format));
    }
    let finder = Finder { lines: text.lines().collect(), path };
    let bare = |given, from| {
        Ok::<_, Refusal>(finder.patterns(given, from)?.into_iter().map(|(pattern, _)| pattern).collect())
    };
    let mut parts = Parts { exempt: bare(file.exempt, finder.line("exempt", 1))?, ..Parts::default() };

    let owners = finder.line("owners", 1);
    for (name, patterns) in file.owners.unwrap_or_default() {
        let line = finder.line(&format!("{name}:"), owners);
        let owner: crate::domain::Prefix =
            name.parse().map_err(|cause: String| finder.refuse(line, &cause))?;
        for (pattern, line) in finder.patterns(patterns, line)? {
            parts.entries.push(Entry {
                owner: owner.clone(),
                pattern,
                place: format!("{shown} line {line}"),
            });
        }
    }

    let mut from = finder.line("rules", 1);
    for RuleText { within, except, forbid, forbid_import, forbid_code, why } in file.rules.unwrap_or_default()
    {
        let line = finder.line("forbid", from);
        let keys = [forbid.is_some(), forbid_import.is_some(), forbid_code.is_some()]
            .into_iter()
            .filter(|is| *is)
            .count();
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        let rule = Rule::new(
            bare(Some(within), from)?,
            bare(except, from)?,
            forbid,
            why,
            format!("{shown} line {line}"),
        );
        let mut rule = rule.map_err(|cause| finder.refuse(line, &cause))?;
        rule.imports =
            finder.patterns(forbid_import, from)?.into_iter().map(|(it, _)| it.to_string()).collect();
        rule.code = forbid_code.map(|pattern| pattern.trim().to_owned());
        if rule.forbid.is_none() && !rule.is_on_syntax() {
            let line = if keys == 0 { finder.line("why", from) } else { line };
            return Err(finder.refuse(line, "a rule needs `forbid`, `forbid_import` or `forbid_code`"));
        }
        let is_sound = |code: &&String| {
            rule.within.iter().any(|within| patterns::is_sound(code, &within.example().path))
        };
        if let Some(code) = rule.code.as_ref().filter(|code| !is_sound(code)) {
            let cause = format!(
                "{code:?} is not one whole statement, expression or declaration in the language of those files"
            );
            return Err(finder.refuse(finder.line("forbid_code", from), &cause));
        }
        parts.rules.push(rule);
        let last = (1..keys).fold(line, |line, _| finder.line("forbid", (line + 1).min(finder.lines.len())));
        from = (last + 1).min(finder.lines.len());
    }
    Ok(parts)
}

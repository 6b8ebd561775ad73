//! The items under a heading, in markdown as models and people write it.

use std::sync::LazyLock;

use regex::Regex;

/// `## Lessons`; or, for the usual names, `**Lessons**` and `Lessons: text`.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?i:repo state|done|next|guardrails|lessons(?: learn(?:ed|t))?|decisions)";
    let pattern = format!(
        r"^(?:(?<level>#{{1,6}})\s+(?<title>.*)|[*_]*(?<label>{label})[*_]*(?::[*_]*\s*(?<rest>.*))?)$"
    );
    Regex::new(&pattern).expect("a fixed pattern")
});
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ ?(?:[-*+•]|\d{1,3}[.)])\s+").expect("a fixed pattern"));

/// The level of a label such as `Lessons:`, which is below that of any heading.
const LABEL: usize = 7;

/// Takes the sections whose title, in lower case, `is_wanted` out of `text`. Returns their items, and what is left.
///
/// An item is a bullet or a paragraph, with whatever is indented or fenced below it.
pub fn items_under(text: &str, is_wanted: impl Fn(&str) -> bool) -> (Vec<String>, String) {
    let (mut items, mut rest) = (Vec::<String>::new(), String::new());
    // The level of the wanted section that it is in; and whether the last item goes on.
    let (mut within, mut is_open, mut is_fenced, mut is_first) = (None, false, false, true);
    for line in text.lines() {
        let heading = HEADING.captures(line.trim_end()).filter(|_| !is_fenced);
        let is_fence = line.trim_start().starts_with("```");
        let mut content = line.trim_end();
        if let Some(found) = &heading {
            let title = found.name("title").or(found.name("label")).map_or("", |title| title.as_str());
            let level = found.name("level").map(|level| level.len());
            // A deeper heading titles an item, and a label inside a section is only text.
            let is_inner = within.is_some_and(|outer| {
                level.map_or(found.name("rest").is_some_and(|it| !it.is_empty()) && outer < LABEL, |level| {
                    level > outer
                })
            });
            let begins_wanted = is_wanted(&title.trim_matches(['*', '_']).to_lowercase());
            if !is_inner || begins_wanted {
                within = begins_wanted.then_some(level.unwrap_or(LABEL));
                (content, is_first) = (found.name("rest").map_or("", |rest| rest.as_str()), true);
            } else if level.is_some() {
                content = title;
            }
            is_open = false;
        }
        let is_below = (is_fenced || is_fence || content.starts_with("  ")) && !is_first;
        match (items.last_mut(), BULLET.find(content).filter(|_| !is_fenced)) {
            _ if within.is_none() => rest.extend([line, "\n"]),
            _ if content.is_empty() && !is_fenced => is_open = false,
            (Some(last), bullet) if is_below || (is_open && bullet.is_none()) => {
                last.extend(["\n", content.strip_prefix("  ").unwrap_or(content)]);
            }
            (_, bullet) => {
                items.push(content[bullet.map_or(0, |bullet| bullet.end())..].to_owned());
                (is_open, is_first) = (true, false);
            }
        }
        is_fenced ^= is_fence;
    }
    (items, rest)
}

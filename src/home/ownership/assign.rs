//! Giving an agent paths by editing a map as text, so that its comments and layout stay.

use std::ops::Range;

use super::file;
use crate::domain::ownership::{Entry, Pattern};
use crate::domain::prelude::*;
use crate::formats::yaml;

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn quoted(patterns: &[String]) -> String {
    patterns.iter().map(|pattern| serde_json::json!(pattern).to_string()).collect::<Vec<_>>().join(", ")
}

/// The key of a line such as `api-: [...]`, and the rest.
fn key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) =
        line.split_once(':').filter(|_| is_content(line) && !line.trim_start().starts_with("- "))?;
    Some((key.trim().trim_matches(['"', '\'']), rest))
}

/// A value that is whole on its line, as a list; and the comment after it.
fn inline(rest: &str) -> Option<(Vec<String>, &str)> {
    let mut ends = rest.match_indices(" #").map(|(at, _)| rest[..at].trim_end().len()).chain([rest.len()]);
    ends.find_map(|end| {
        let value = Some(rest[..end].trim()).filter(|value| !value.is_empty() && !value.starts_with('#'))?;
        let list =
            yaml::parse(value, Path::new("")).or_else(|_| yaml::parse(&format!("[{value}]"), Path::new("")));
        Some((list.ok()?, &rest[end..]))
    })
}

/// The lines below `owners:`, which is added if it is not there.
fn owners_block(lines: &mut Vec<String>) -> Range<usize> {
    let is_head = |line: &String| {
        indent(line).is_empty() && key(line).is_some_and(|(key, _)| key.eq_ignore_ascii_case("owners"))
    };
    let head = lines.iter().position(is_head).unwrap_or_else(|| {
        lines.push("owners:".to_owned());
        lines.len() - 1
    });
    lines[head] = lines[head].replacen(" {}", "", 1);
    let below = lines[head + 1..].iter().take_while(|line| !is_content(line) || !indent(line).is_empty());
    let length =
        below.enumerate().filter(|(_, line)| is_content(line)).last().map_or(0, |(last, _)| last + 1);
    head + 1..head + 1 + length
}

/// Takes `patterns` from whoever has exactly those.
fn withdraw(lines: &mut Vec<String>, patterns: &[String]) {
    for place in owners_block(lines).rev() {
        let line = &lines[place];
        let item = line.trim_start().strip_prefix("- ").and_then(inline);
        if let Some((_, comment)) = item.filter(|(list, _)| list.iter().all(|text| patterns.contains(text))) {
            let kept = (!comment.is_empty()).then(|| format!("{}{}", indent(line), comment.trim()));
            lines.splice(place..=place, kept);
        } else if let Some((_, rest)) = key(line)
            && let Some((mut list, comment)) =
                inline(rest).filter(|(list, _)| list.iter().any(|text| patterns.contains(text)))
        {
            list.retain(|text| !patterns.contains(text));
            lines[place] = format!("{} [{}]{comment}", &line[..line.len() - rest.len()], quoted(&list));
        }
    }
}

fn add(lines: &mut Vec<String>, owner: &Prefix, patterns: &[String]) {
    let block = owners_block(lines);
    let is_own =
        |place: &usize| key(&lines[*place]).is_some_and(|(key, _)| key.parse().as_ref() == Ok(owner));
    let Some(place) = block.clone().find(is_own) else {
        let margin =
            lines[block.clone()].iter().find(|line| is_content(line)).map_or("  ", |line| indent(line));
        return lines.insert(block.end, format!("{margin}{owner:#}: [{}]", quoted(patterns)));
    };
    let line = lines[place].clone();
    let (head, rest) = line.split_at(line.find(':').unwrap_or_default() + 1);
    let next = lines[place + 1..block.end].iter().find(|line| is_content(line));
    lines[place] = match (inline(rest), next.filter(|next| next.trim_start().starts_with("- "))) {
        (Some((list, comment)), _) => format!("{head} [{}]{comment}", quoted(&[&list, patterns].concat())),
        (None, Some(item)) => {
            let items = patterns.chunks(1).map(|pattern| format!("\n{}- {}", indent(item), quoted(pattern)));
            format!("{line}{}", items.collect::<String>())
        }
        // A list that goes on over several lines.
        (None, None) if rest.trim_start().starts_with('[') => {
            line.replacen('[', &format!("[{}, ", quoted(patterns)), 1)
        }
        (None, None) => format!("{head} [{}]{rest}", quoted(patterns)),
    };
}

/// The text of the map at `path` without the entries inside `pattern` that `yields`.
pub fn clear_inside(
    text: &str,
    path: &Path,
    pattern: &Pattern,
    yields: impl Fn(&Entry) -> bool,
) -> Result<String> {
    let mut entries = file::parse(text, path, "")?.entries;
    entries.retain(|entry| pattern.matches(&entry.pattern.example()) && yields(entry));
    if entries.is_empty() {
        return Ok(text.to_owned());
    }
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    withdraw(&mut lines, &entries.iter().map(|entry| entry.pattern.to_string()).collect::<Vec<_>>());
    Ok(lines.join("\n") + "\n")
}

/// The text of the map at `path` in which `owner` has `patterns`.
pub fn assign(text: &str, path: &Path, owner: &Prefix, patterns: &[String]) -> Result<String> {
    let holdings = |text: &str| {
        let entries = file::parse(text, path, "")?.entries;
        Ok::<Vec<_>, Refusal>(entries.into_iter().map(|entry| (entry.owner, entry.pattern)).collect())
    };
    let given: Vec<_> = patterns.iter().map(|text| (owner.clone(), Pattern::from(text.clone()))).collect();
    let mut expected = holdings(text)?;
    if given.iter().all(|holding| expected.contains(holding)) {
        return Ok(text.to_owned());
    }
    expected.retain(|(_, pattern)| given.iter().all(|(_, moved)| moved != pattern));
    expected.extend(given);

    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    withdraw(&mut lines, patterns);
    add(&mut lines, owner, patterns);
    let edited = lines.join("\n") + "\n";
    match holdings(&edited) {
        Ok(now) if expected.iter().all(|holding| now.contains(holding)) => Ok(edited),
        _ => Err(refusal!(
            format!("{} is laid out in a way that fleet cannot add to", path.display()),
            format!("add `{owner:#}: [{}]` under owners by hand", quoted(patterns))
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn give(text: &str) -> Result<String> {
        assign(text, Path::new("map"), &"api".parse().unwrap(), &["src/api/**".to_owned()])
    }

    #[test]
    fn only_the_lines_concerned_change() {
        for (before, after) in [
            ("# Mine\n", "# Mine\nowners:\n  api-: [\"src/api/**\"]\n"),
            ("owners: {}  # none\nexempt: x\n", "owners:  # none\n  api-: [\"src/api/**\"]\nexempt: x\n"),
            (
                "owners:\n    db-: [a]   # db\n\n# Shared\nexempt: x\n",
                "owners:\n    db-: [a]   # db\n    api-: [\"src/api/**\"]\n\n# Shared\nexempt: x\n",
            ),
            ("owners:\n  API: 'a #1'  # why\n", "owners:\n  API: [\"a #1\", \"src/api/**\"]  # why\n"),
            ("owners:\n  api-:  # why\n  - a\n", "owners:\n  api-:  # why\n  - \"src/api/**\"\n  - a\n"),
            ("owners:\n  api-: [\n    a,\n    ]\n", "owners:\n  api-: [\"src/api/**\", \n    a,\n    ]\n"),
            ("owners:\n  api-: [src/api/**]\n", "owners:\n  api-: [src/api/**]\n"),
        ] {
            assert_eq!(give(before).unwrap(), after);
        }
    }

    #[test]
    fn a_pattern_that_another_has_is_handed_over() {
        assert_eq!(
            give("owners:\n  a-: [x, src/api/**] # a\n  b-:\n    - src/api/** # b\n").unwrap(),
            "owners:\n  a-: [\"x\"] # a\n  b-:\n  api-: [\"src/api/**\"]\n    # b\n"
        );
    }

    #[test]
    fn a_layout_that_cannot_be_added_to_is_refused() {
        assert!(give("owners: {db-: [a]}\n").unwrap_err().hint.contains("by hand"));
    }
}

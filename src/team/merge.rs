//! Merging two versions of a shared text, given the one that both came from.

use git2::{FileFavor, MergeFileInput, MergeFileOptions};

use super::Role;
use super::item::{Item, TOP};
use crate::domain::memory::Memory;
use crate::home::issues::sheet;

pub struct Conflict;

/// The base, this home's version and the team's. None is a text that is not there.
type Versions<'a> = [Option<&'a str>; 3];

/// What the team is to have. What `person` adds to lessons or to a role is signed with that name.
pub fn texts(item: &Item, path: &str, versions: Versions, person: &str) -> Result<Option<String>, Conflict> {
    let [base, own, other] = versions;
    let whole = versions.map(Option::unwrap_or_default);
    if item.is_same(base, own) || item.is_same(own, other) {
        return Ok(other.map(str::to_owned));
    }
    Ok(match (item, own, other) {
        (Item::Lessons(_), ..) => {
            let [base, own, other] = whole.map(Memory::parse);
            Some(other.following(&base, &own.signed(person)).lasting().to_string())
        }
        // Where both have changed a role, the later sync stands.
        (Item::Role(_), ..) => own.and_then(Role::parse).map(|role| role.signed(person).text()),
        (_, None, _) if !may_delete(path) => other.map(str::to_owned),
        _ if base == other => own.map(str::to_owned),
        // A change beats a deletion.
        (_, None, kept) | (_, kept, None) => kept.map(str::to_owned),
        (Item::Issue, ..) => Some(issue(whole)?),
        (Item::Document, ..) => Some(lines(whole, FileFavor::Normal)?),
    })
}

/// Whether a sync may delete this document from a home.
pub fn may_delete(path: &str) -> bool {
    !TOP.contains(&path)
}

fn lines(versions: [&str; 3], favor: FileFavor) -> Result<String, Conflict> {
    // git2 reads through a null pointer if the result is empty, so all three get a first line.
    let versions = versions.map(|text| format!("\n{text}"));
    let [base, own, other] = versions.each_ref().map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text.as_bytes());
        input
    });
    let merged = git2::merge_file(&base, &own, &other, Some(MergeFileOptions::new().favor(favor)));
    let merged = merged.ok().filter(|merged| merged.is_automergeable()).ok_or(Conflict)?;
    Ok(String::from_utf8_lossy(&merged.content()[1..]).into_owned())
}

/// Each header is merged by itself, and the text below keeps what both wrote.
fn issue(versions: [&str; 3]) -> Result<String, Conflict> {
    let [base, own, other] = versions.map(|text| {
        let headers: Vec<_> =
            text.split_inclusive('\n').map_while(|line| Some((sheet::field(line)?.0, line))).collect();
        let rest = &text[headers.iter().map(|(_, line)| line.len()).sum()..];
        (headers, rest)
    });
    let mut names: Vec<&String> = other.0.iter().map(|(name, _)| name).collect();
    names.extend(
        own.0.iter().map(|(name, _)| name).filter(|name| other.0.iter().all(|(known, _)| known != *name)),
    );
    let mut text = String::new();
    for name in names {
        let [before, mine, theirs] =
            [&base, &own, &other].map(|(headers, _)| headers.iter().find(|it| it.0 == *name).map(|it| it.1));
        text.extend(if mine == before { theirs } else { mine }.map(|line| format!("{}\n", line.trim_end())));
    }
    Ok(text + &lines([base.1, own.1, other.1], FileFavor::Union)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_that_leave_nothing_merge_to_nothing() {
        assert_eq!(lines(["one\n", "", ""], FileFavor::Union).ok().as_deref(), Some(""));
        assert_eq!(
            lines(["\n1\n2\n3\n", "1\n2\n3\n", "\n1\n2\n"], FileFavor::Normal).ok().as_deref(),
            Some("1\n2\n")
        );
    }
}

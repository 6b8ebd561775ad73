//! A first `ownership.yaml`, proposed with no model: from CODEOWNERS, or else from the folders.

mod codeowners;
mod folders;

use crate::domain::prelude::*;
use crate::formats::text;

const TEMPLATE: &str = include_str!("../../../config/home/ownership.yaml");

/// In the order in which GitHub looks, and then GitLab's own place.
const CODEOWNERS: [&str; 4] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

/// The source that a map's heading names if its owners are only guesses.
const FOLDERS: &str = "the project's folders";

/// The longest name that is made up, in characters.
const NAME_LENGTH: usize = 30;

/// Who gets what, in the order of first mention.
#[derive(Default)]
struct Draft {
    owners: Vec<(Prefix, Vec<String>)>,
    exempt: Vec<String>,
    /// What a person should know about the rest.
    notes: Vec<String>,
}

impl Draft {
    fn give(&mut self, owner: &Prefix, pattern: String) {
        match self.owners.iter_mut().find(|(known, _)| known == owner) {
            Some((_, patterns)) if patterns.contains(&pattern) => {}
            Some((_, patterns)) => patterns.push(pattern),
            None => self.owners.push((owner.clone(), vec![pattern])),
        }
    }
}

/// The text of a first map for the project in `root`.
pub fn propose(root: &Path) -> String {
    let found = CODEOWNERS.into_iter().find_map(|place| Some((place, text::read(&root.join(place)).ok()??)));
    let drafted = found.map(|(place, text)| (place, codeowners::draft(&text, root)));
    let (source, draft) = drafted
        .filter(|(_, draft)| !draft.owners.is_empty())
        .unwrap_or_else(|| (FOLDERS, folders::draft(root)));
    // JSON's lists and strings are YAML too.
    let list = |patterns: &[String]| {
        patterns.iter().map(|pattern| json!(pattern).to_string()).collect::<Vec<_>>().join(", ")
    };
    let owners = draft.owners.iter().map(|(name, patterns)| format!("  {name:#}: [{}]\n", list(patterns)));
    let mut owners: String = owners.chain(draft.notes.iter().map(|note| format!("  # {note}\n"))).collect();
    if draft.owners.is_empty() {
        owners += "  # api-: [\"src/api/**\"]\n";
    }
    let exempt: String = draft.exempt.iter().map(|pattern| format!("  - {}\n", json!(pattern))).collect();
    let (head, tail) = TEMPLATE.split_once("{owners}\n").unwrap_or((TEMPLATE, ""));
    [head.replace("{source}", source), owners, tail.replace("{exempt}\n", &exempt)].concat()
}

/// Whether fleet, and no person, gave `owner` this pattern in the map `text` of the project in `root`.
pub fn is_guess<'a>(text: &str, root: &'a Path) -> impl Fn(&Prefix, &str) -> bool + use<'a> {
    let is_proposed = text.lines().next().is_some_and(|heading| heading.contains(FOLDERS));
    let draft = std::cell::LazyCell::new(|| folders::draft(root));
    move |owner, pattern| {
        is_proposed
            && draft
                .owners
                .iter()
                .any(|(name, patterns)| name == owner && patterns.iter().any(|it| it == pattern))
    }
}

/// Whether YAML and a terminal both take a character as it is.
fn is_plain(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}')
}

/// An agent's name like `text`; `part-N` if nothing of that can be used.
fn name_like(text: &str, draft: &Draft) -> Option<Prefix> {
    use unicode_normalization::UnicodeNormalization;
    let bare: String = text.nfd().filter(|c| !unicode_normalization::char::is_combining_mark(*c)).collect();
    let words: Vec<&str> =
        bare.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(NAME_LENGTH).collect();
    let names = [name.clone(), format!("{name}-code"), format!("part-{}", draft.owners.len() + 1)];
    names.iter().filter_map(|name| name.parse().ok()).find(|name| *name != Prefix::overview())
}

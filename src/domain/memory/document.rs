//! A saved context: working notes that each save replaces, and guardrails and lessons that stay.

use std::sync::LazyLock;

use regex::Regex;

use super::mentions::unmarked;
use super::sections::items_under;
use crate::domain::prelude::*;
use crate::domain::text::{brief, counted};
use crate::domain::wake;

/// The sections that stay.
const KEPT: [&str; 2] = ["Guardrails", "Lessons"];
/// What a model writes in place of an item.
const BLANKS: [&str; 9] =
    ["", "none", "none yet", "nothing", "nothing new", "n a", "unchanged", "as before", "same as before"];
/// In a stamp: what comes before a person, and what stands for the date of an item that was written by hand.
const BY: &str = ", by ";
const UNDATED: &str = "undated";
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\(((?:\d{4}-\d\d-\d\d|undated)(?:, [0-9a-f]{7,})?(?:, by [^()\n]+)?)\)\s+")
        .expect("a fixed pattern")
});

#[derive(Clone, Debug, PartialEq)]
struct Item {
    /// Its date, the commit that its agent was at, and once it is shared its person.
    stamp: Option<String>,
    text: String,
}

impl Item {
    fn read(written: &str) -> Self {
        let stamp = STAMP.captures(written);
        Self {
            text: written[stamp.as_ref().map_or(0, |it| it[0].len())..].to_owned(),
            stamp: stamp.map(|it| it[1].to_owned()),
        }
    }

    fn line(&self) -> String {
        let stamp = self.stamp.as_ref().map(|stamp| format!("({stamp}) ")).unwrap_or_default();
        format!("- {stamp}{}\n", self.text.replace('\n', "\n  "))
    }
}

/// Two texts with the same gist say the same.
fn gist(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || "`*.,;:()/".contains(c)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

fn gists(items: &[Item]) -> BTreeSet<String> {
    items.iter().map(|item| gist(&item.text)).collect()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    notes: String,
    /// In the order of [`KEPT`], each the oldest first.
    kept: [Vec<Item>; 2],
}

/// One save.
pub struct Revision<'a> {
    pub text: &'a str,
    /// Words of the items that are to go.
    pub drop: &'a [String],
    /// Each section that `text` has takes the place of the old one.
    pub condense: bool,
    pub stamp: String,
    /// For old items that have none.
    pub old_stamp: Option<String>,
}

impl Memory {
    pub fn parse(text: &str) -> Self {
        let mut notes = text.to_owned();
        let kept = KEPT.map(|name| {
            let (items, rest) =
                items_under(&notes, |title| title.starts_with(&name.to_lowercase()[..name.len() - 1]));
            notes = rest;
            let items = items.iter().map(|item| Item::read(item));
            items.filter(|item| !BLANKS.contains(&gist(&item.text).as_str())).collect()
        });
        Self { notes: notes.trim_end().to_owned(), kept }
    }

    /// Each guardrail and lesson, as it is written.
    pub fn items(&self) -> impl Iterator<Item = String> {
        self.kept.iter().flatten().map(Item::line)
    }

    /// The date of the oldest of those.
    pub fn oldest(&self) -> Option<&str> {
        self.kept
            .iter()
            .flatten()
            .filter_map(|item| item.stamp.as_ref()?.get(..10))
            .filter(|it| !it.starts_with(UNDATED))
            .min()
    }

    pub fn revised(mut self, revision: &Revision) -> Result<Self> {
        let new = Self::parse(&unmarked(revision.text));
        for words in revision.drop {
            let wanted = gist(&Item::read(unmarked(words).trim_start_matches("- ")).text);
            let holds = |item: &Item| !wanted.is_empty() && gist(&item.text).contains(&wanted);
            let is_exact = self.kept.iter().flatten().any(|item| gist(&item.text) == wanted);
            let is_meant = |item: &Item| if is_exact { gist(&item.text) == wanted } else { holds(item) };
            let count = self.kept.iter().flatten().filter(|item| is_meant(item)).count();
            refuse_if!(
                count != 1 && !is_exact,
                format!(
                    "{count} of your guardrails and lessons hold {:?}, so nothing was saved",
                    brief(words, 80)
                ),
                "give in `drop` words that only one of them has"
            );
            self.kept.iter_mut().for_each(|items| items.retain(|item| !is_meant(item)));
        }
        for (items, given) in self.kept.iter_mut().zip(new.kept) {
            items.iter_mut().for_each(|item| item.stamp = item.stamp.take().or(revision.old_stamp.clone()));
            if revision.condense && !given.is_empty() {
                let stays = gists(&given);
                items.retain(|item| stays.contains(&gist(&item.text)));
            }
            let mut known = gists(items);
            let fresh = given.into_iter().filter(|item| known.insert(gist(&item.text)));
            items.extend(
                fresh.map(|item| Item { stamp: item.stamp.or(Some(revision.stamp.clone())), ..item }),
            );
        }
        Ok(Self { notes: new.notes, ..self })
    }

    /// Its guardrails and lessons alone.
    pub fn lasting(self) -> Self {
        Self { notes: String::new(), ..self }
    }

    pub fn has_same_items(&self, other: &Self) -> bool {
        self.kept.iter().map(|items| gists(items)).eq(other.kept.iter().map(|items| gists(items)))
    }

    /// With `person` on each item that names none.
    pub fn signed(mut self, person: &str) -> Self {
        for Item { stamp, .. } in
            self.kept.iter_mut().flatten().filter(|it| it.stamp.as_ref().is_none_or(|it| !it.contains(BY)))
        {
            *stamp = Some(format!(
                "{}{BY}{}",
                stamp.as_deref().unwrap_or(UNDATED),
                person.replace(['(', ')'], "")
            ));
        }
        self
    }

    /// With the items added and dropped by which another copy went from `before` to `after`.
    pub fn following(mut self, before: &Self, after: &Self) -> Self {
        for ((items, before), after) in self.kept.iter_mut().zip(&before.kept).zip(&after.kept) {
            let (old, new, mut known) = (gists(before), gists(after), gists(items));
            items.retain(|item| !old.contains(&gist(&item.text)) || new.contains(&gist(&item.text)));
            items.extend(
                after
                    .iter()
                    .filter(|item| !old.contains(&gist(&item.text)) && known.insert(gist(&item.text)))
                    .cloned(),
            );
        }
        self
    }

    fn kept_size(&self) -> usize {
        self.items().map(|line| line.len()).sum()
    }

    /// What to ask of its agent, if its guardrails and lessons have outgrown a step of `max` bytes.
    pub fn request_to_condense(&self, max: usize) -> Option<String> {
        let size = self.kept_size();
        (self.to_string().len() > max && size > max / 2).then(|| format!(
            "Your guardrails and lessons take {size} bytes, and a wake has {max} for all of your memory. Condense them: save them shorter, with `condense`."
        ))
    }

    /// As much as fits in `max` bytes. Only whole items are left out, the oldest lessons first, and that is said.
    pub fn fitted(mut self, max: usize, path: &str) -> String {
        let Some(request) = self.request_to_condense(max) else {
            let notes = std::mem::take(&mut self.notes);
            self.notes = wake::cut(&notes, max.saturating_sub(self.to_string().len() + 2), Some(path));
            return self.to_string();
        };
        self.notes = wake::cut(&self.notes, max / 4, Some(path));
        let notice = |left_out| {
            format!(
                "[fleet] {request} Left out here: {}, so first read {path}.\n\n",
                counted(left_out, "item")
            )
        };
        let (mut excess, mut left_out) =
            ((self.to_string().len() + notice(usize::MAX).len()).saturating_sub(max), 0);
        for items in self.kept.iter_mut().rev() {
            items.retain(|item| {
                let stays = excess == 0;
                (excess, left_out) =
                    (excess.saturating_sub(item.line().len()), left_out + usize::from(!stays));
                stays
            });
        }
        format!("{}{self}", notice(left_out))
    }
}

impl std::fmt::Display for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sections = KEPT.iter().zip(&self.kept).filter(|(_, items)| !items.is_empty());
        let sections = sections
            .map(|(name, items)| format!("## {name}\n{}", items.iter().map(Item::line).collect::<String>()));
        let notes = (!self.notes.is_empty()).then(|| format!("{}\n", self.notes));
        f.write_str(&notes.into_iter().chain(sections).collect::<Vec<_>>().join("\n"))
    }
}

//! How files, counts and hand-ins are written, the same in the panel and the viewer.

use crate::domain::merge::{HandIn, Stage};
use crate::domain::text::visible;
use crate::git::status::Fate;
use crate::ui::look::Status;
use crate::ui::prelude::*;

pub fn fate(fate: Fate, look: Look) -> Span<'static> {
    fate.letter().fg(match fate {
        Fate::Added | Fate::Untracked => look.theme.success,
        Fate::Modified => look.theme.warning,
        Fate::Renamed => look.theme.info,
        Fate::Deleted | Fate::Conflicted => look.theme.error,
    })
}

/// A path in at most `cols`. Its folders are dim, and are what gives way.
pub fn path(path: &str, cols: u16, look: Look) -> [Span<'static>; 2] {
    // A tab or a newline would pass for a space.
    let path = visible(path).replace(['\t', '\n'], "\u{fffd}");
    let (folders, name) = path.split_at(path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1));
    let room = cols.saturating_sub(width(name));
    let mut tails = folders.match_indices('/').map(|(at, _)| format!("…{}", &folders[at..]));
    let folders = match width(folders) <= room {
        true => folders.to_owned(),
        false => tails.find(|tail| width(tail) <= room).unwrap_or_default(),
    };
    [look.muted(folders), name.to_owned().fg(look.theme.text)]
}

/// Lines added and removed; a count of none is left out.
pub fn counts(added: usize, removed: usize, look: Look) -> Vec<Span<'static>> {
    let both = [("+", added, look.theme.success), ("-", removed, look.theme.error)].into_iter();
    both.filter(|(_, count, _)| *count > 0)
        .map(|(sign, count, color)| format!(" {sign}{count}").fg(color))
        .collect()
}

pub fn hand_in_status(hand_in: &HandIn, look: Look) -> Status {
    let theme = look.theme;
    let (mark, color) = match hand_in.stage {
        Stage::Blocked if hand_in.follows.is_some() => {
            return Status { mark: "◌", word: "follows".to_owned(), color: theme.info };
        }
        Stage::Queued => ("◌", theme.info),
        Stage::Checking | Stage::Advancing => ("●", theme.info),
        Stage::InReview | Stage::Blocked => ("▲", theme.warning),
        Stage::Opened => ("→", theme.info),
        Stage::Merged => ("✓", theme.success),
        Stage::Refused => ("✗", theme.error),
        Stage::Cancelled => ("■", theme.muted),
    };
    let word = if hand_in.stage == Stage::Opened { "PR open".to_owned() } else { hand_in.stage.to_string() };
    Status { mark, word, color }
}

//! The marks on the screen, and their stand-ins for a terminal without Unicode.

use ratatui::symbols::border;

/// Every mark is one cell wide, and no two states share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyphs {
    pub border: border::Set<'static>,
    pub working: &'static str,
    pub blocked: &'static str,
    pub idle: &'static str,
    pub asleep: &'static str,
    pub exited: &'static str,
    /// Finished, and not yet looked at.
    pub unseen: &'static str,
    pub check: &'static str,
    pub cross: &'static str,
    pub arrow: &'static str,
    pub edit: &'static str,
    /// In a tree: a child with more after it, the last child, and the line that passes by.
    pub branch: &'static str,
    pub last_branch: &'static str,
    pub trunk: &'static str,
    /// Where two lines of a table cross.
    pub junction: &'static str,
    pub bullet: &'static str,
    pub ellipsis: &'static str,
    pub separator: &'static str,
}

impl Glyphs {
    pub const UNICODE: Self = Self {
        border: border::ROUNDED,
        working: "●",
        blocked: "▲",
        idle: "◇",
        asleep: "○",
        exited: "■",
        unseen: "◆",
        check: "✓",
        cross: "✗",
        arrow: "→",
        edit: "✎",
        branch: "├",
        last_branch: "└",
        trunk: "│",
        junction: "┼",
        bullet: "•",
        ellipsis: "…",
        separator: "·",
    };

    pub const ASCII: Self = Self {
        border: border::Set {
            top_left: "+",
            top_right: "+",
            bottom_left: "+",
            bottom_right: "+",
            vertical_left: "|",
            vertical_right: "|",
            horizontal_top: "-",
            horizontal_bottom: "-",
        },
        working: "*",
        blocked: "!",
        idle: "o",
        asleep: "z",
        exited: "#",
        unseen: "+",
        check: "v",
        cross: "x",
        arrow: ">",
        edit: "~",
        branch: "|",
        last_branch: "`",
        trunk: "|",
        junction: "+",
        bullet: "*",
        ellipsis: "~",
        separator: "-",
    };
}

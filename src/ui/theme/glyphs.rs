//! The marks in rendered markdown, and their stand-ins for a terminal without Unicode.

use ratatui::symbols::border;

/// Every mark is one cell wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyphs {
    pub border: border::Set<'static>,
    pub check: &'static str,
    /// Where two lines of a table cross.
    pub junction: &'static str,
    pub bullet: &'static str,
}

impl Glyphs {
    pub const UNICODE: Self = Self { border: border::ROUNDED, check: "✓", junction: "┼", bullet: "•" };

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
        check: "v",
        junction: "+",
        bullet: "*",
    };
}

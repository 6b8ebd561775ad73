//! The vocabulary of the screen.

pub use ratatui::layout::Rect;
pub use ratatui::style::{Color, Style, Stylize};
pub use ratatui::text::{Line, Span};

pub(super) use super::World;
pub(super) use super::dialogs::Dialog;
pub(super) use super::intent::{Call, Step};
pub(super) use super::look::Look;
pub(super) use super::prefs::{Action, Nav};
pub(super) use super::theme::Theme;
pub(super) use super::widgets::{
    Canvas, Editor, Hit, Scroll, cut_left, cut_top, has_words, line_width, moved, row_of, width, wrap,
};
pub use crate::domain::Size;
pub(crate) use crate::domain::prelude::*;
pub use crate::domain::text::counted;
pub use crate::domain::windows::PaneId;
pub use crate::panes::Pane;

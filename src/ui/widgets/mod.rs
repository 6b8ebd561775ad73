//! The pieces of which panels and dialogs are made.

mod canvas;
mod editor;
mod scroll;
mod text;

pub use canvas::{Canvas, Hit, cut_left, cut_top, row_of};
pub use editor::Editor;
pub use scroll::{Scroll, WHEEL_ROWS, first_shown, moved};
pub use text::{cut_middle, has_words, highlighted, line_width, shown, width, wrap};

//! The pieces of source that are shown in a colour of their own.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    Comment,
    Keyword,
    Literal,
    Type,
}

/// As much of one piece as is on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Counted from 1.
    pub line: u32,
    /// Of that line.
    pub bytes: Range<usize>,
    pub kind: TokenKind,
}

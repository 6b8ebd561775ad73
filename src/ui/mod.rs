//! The screen. It reads state and returns intents; it holds no rules.

pub mod markdown;
pub mod theme;

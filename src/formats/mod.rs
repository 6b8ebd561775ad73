//! Text and YAML as people write them.

pub mod text;
pub mod yaml;

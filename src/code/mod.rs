//! Reading source: what it imports, its tests, its manifests, and patterns in it. See `docs/reference/diagram.md`.
//!
//! Nothing is built or installed, and nothing in the repo is run. All of this blocks.

mod cache;
pub mod cases;
mod comparison;
pub mod definitions;
mod languages;
pub mod manifests;
mod outline;
mod paths;
pub mod patterns;
mod projects;
mod reader;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

pub use self::cache::Cache;
pub use self::comparison::Comparison;
pub use self::outline::Outline;
pub use self::paths::is_test_path;
pub use self::reader::Reader;
pub use self::syntax::Language;
pub use self::tokens::tokens;
pub use self::tree::{Source, Tip};

//! For each language: what a file mentions, and which files that means.

pub mod csharp;
pub mod go;
pub mod java;
pub mod python;
pub mod rust;
pub mod script;

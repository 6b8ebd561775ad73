//! What a file defines: functions, types, constants and the like.

use super::syntax::{Language, walk};
use crate::domain::prelude::*;

/// The endings of the kinds of node that give something a name.
const DEFINES: [&str; 7] =
    ["_definition", "_declaration", "_declarator", "_item", "_spec", "_signature", "_variant"];

pub struct Definition {
    pub name: String,
    /// Its other tokens.
    tokens: BTreeSet<String>,
}

impl Definition {
    /// How alike the two are apart from their names, in percent.
    pub fn likeness(&self, other: &Self) -> usize {
        let shared = 200 * self.tokens.intersection(&other.tokens).count();
        shared.checked_div(self.tokens.len() + other.tokens.len()).unwrap_or(0)
    }
}

/// None if the file is in no language that fleet reads. Local variables and parameters are left out.
pub fn of(path: &str, text: &str) -> Option<Vec<Definition>> {
    let (syntax, mut found) = (Language::of(path)?.parse(text).ok()?, Vec::new());
    walk(syntax.root(), |node, above| {
        let kind = node.kind();
        let is_variable = kind == "assignment" || kind.ends_with("_declarator") || kind.ends_with("_spec");
        let is_local = || {
            above
                .iter()
                .any(|outer| ["function", "method", "constructor"].iter().any(|it| outer.kind().contains(it)))
        };
        let defines = (kind == "assignment" || DEFINES.iter().any(|ending| kind.ends_with(ending)))
            && !kind.starts_with("parameter")
            && !kind.starts_with("import");
        let name = syntax.field(node, if kind == "assignment" { "left" } else { "name" });
        if defines && !name.is_empty() && !(is_variable && is_local()) {
            let tokens =
                syntax.tokens(node).into_iter().filter(|token| *token != name).map(str::to_owned).collect();
            found.push(Definition { name: name.to_owned(), tokens });
        }
        true
    });
    Some(found)
}

//! The imports of TypeScript and JavaScript: `import`, `export from`, `import()` and `require`.

mod files;
mod resolve;

use tree_sitter::Node;

pub use self::resolve::{Resolvers, fault, resolve};
use crate::code::outline::{Form, Mention, Outline};
use crate::code::syntax::{Syntax, children, has_child, line, walk};

pub fn outline(syntax: &Syntax) -> Outline {
    let mut mentions = Vec::new();
    walk(syntax.root(), |node, above| {
        let found = match node.kind() {
            "import_statement" | "export_statement" | "import_require_clause" => {
                node.child_by_field_name("source").map(|source| (source, names_only_types(node)))
            }
            "call_expression" if matches!(syntax.field(node, "function"), "import" | "require") => {
                let is_type =
                    |outer: &Node| outer.kind().starts_with("type_") || outer.kind() == "generic_type";
                let given = node.child_by_field_name("arguments").into_iter().flat_map(children);
                let first = given.into_iter().find(|it| it.is_named() && it.kind() != "comment");
                first.filter(|it| is_literal(*it)).map(|source| (source, above.iter().any(is_type)))
            }
            _ => None,
        };
        if let Some((source, is_type_only)) = found {
            mentions.push(Mention {
                is_type_only,
                ..Mention::new(syntax.unquoted(source), line(node), Form::Import)
            });
        }
        true
    });
    Outline { mentions, ..Outline::default() }
}

fn is_literal(node: Node) -> bool {
    node.kind() == "string" || (node.kind() == "template_string" && !has_child(node, "template_substitution"))
}

/// `import type {A}`, or `import {type A, type B}`.
fn names_only_types(statement: Node) -> bool {
    let mut names = Vec::new();
    walk(statement, |node, _| {
        let is_name = node.kind().ends_with("_specifier") || matches!(node.kind(), "identifier" | "*");
        names.extend(is_name.then_some(node));
        !is_name
    });
    has_child(statement, "type")
        || (!names.is_empty() && names.into_iter().all(|name| has_child(name, "type")))
}

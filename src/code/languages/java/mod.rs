//! Java's imports, and the types that a file names without one. A type is in the file of its name.

mod lambdas;
mod resolve;

use std::collections::HashSet;

use tree_sitter::Node;

use crate::code::outline::{Form, Mention, Outline};
use crate::code::syntax::{Syntax, children, has_child, is_field, line, walk};

pub use lambdas::Lambdas;
pub use resolve::{Roots, links};

fn is_type(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn outline(syntax: &Syntax) -> Outline {
    let (mut outline, mut own, mut comments) = (Outline::default(), HashSet::new(), Vec::new());
    // The uses in the header of a top-level type, which its own members do not hide.
    let mut headers = Vec::new();
    walk(syntax.root(), |node, above| {
        let path = || children(node).find(|it| it.kind().ends_with("identifier")).map(|it| syntax.bare(it));
        let is_receiver = |outer: &Node| match outer.kind() {
            "method_invocation" | "field_access" => is_field(node, *outer, "object"),
            "method_reference" => outer.child(0) == Some(node),
            kind => kind.ends_with("annotation") && is_field(node, *outer, "name"),
        };
        match node.kind() {
            "package_declaration" => outline.scopes.extend(path()),
            "import_declaration" => {
                let is_package =
                    has_child(node, "asterisk") && !path().is_some_and(|it| it.split('.').any(is_type));
                let form = if is_package { Form::Wildcard } else { Form::Import };
                outline.mentions.extend(path().map(|name| Mention::new(name, line(node), form)));
            }
            kind @ ("type_identifier"
            | "scoped_type_identifier"
            | "scoped_identifier"
            | "field_access"
            | "identifier") => {
                let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
                let is_use = kind != "identifier" || above.last().is_some_and(is_receiver);
                // A long chain of calls is no name, and is not spelt out again at each link.
                let name =
                    (is_use && node.byte_range().len() < 300).then(|| syntax.bare(node)).filter(is_plain);
                let Some(name) = name else { return true };
                let is_header = above.get(2).is_some_and(|part| {
                    matches!(part.kind(), "superclass" | "super_interfaces" | "extends_interfaces")
                });
                let uses = if is_header { &mut headers } else { &mut outline.mentions };
                uses.extend(name.split('.').any(is_type).then(|| Mention::new(name, line(node), Form::Use)));
            }
            "block_comment" => comments.push(syntax.text(node)),
            "module_declaration" => {}
            kind => {
                outline.lambdas.note(syntax, node, above);
                let declares = ["class_", "interface_", "enum_", "record_", "annotation_type_"];
                if kind.strip_suffix("declaration").is_some_and(|start| declares.contains(&start)) {
                    own.insert(syntax.field(node, "name").to_owned());
                }
                return true;
            }
        }
        false
    });
    let first = |mention: &Mention| mention.name.split('.').next().unwrap_or_default().to_owned();
    let uses = outline.mentions.iter().chain(&headers).filter(|mention| mention.form == Form::Use);
    let (named, mut imported) = (uses.map(first).collect::<HashSet<_>>(), HashSet::new());
    for import in outline.mentions.iter_mut().filter(|mention| mention.form == Form::Import) {
        let name = import.name.rsplit('.').next().unwrap_or_default().to_owned();
        let is_class = is_type(&name) && name.contains(char::is_lowercase);
        if is_class && !named.contains(&name) && comments.iter().any(|comment| comment.contains(&name)) {
            import.form = Form::Citation;
        }
        imported.insert(name);
    }
    outline.mentions.retain(|it| it.form != Form::Use || !own.contains(&first(it)));
    outline.lambdas.passed.retain(|(callee, _)| !own.contains(&first(callee)));
    outline.mentions.extend(headers);
    outline.mentions.retain(|it| it.form != Form::Use || !imported.contains(&first(it)));
    outline
}

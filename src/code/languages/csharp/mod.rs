//! C#'s `using`, and the types that a file declares and names. A namespace says nothing of where its files are.

mod index;

use std::collections::HashSet;

use tree_sitter::Node;

pub use self::index::{Index, links, references};
use crate::code::outline::{Form, Mention, Outline};
use crate::code::syntax::{Syntax, children, has_child, is_field, line, walk};

const TYPES: [&str; 6] = [
    "class_declaration",
    "struct_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "delegate_declaration",
];

/// A name with its dots, and without its arguments. None for any other expression.
fn dotted(syntax: &Syntax, mut node: Node) -> Option<String> {
    let mut parts = Vec::new();
    loop {
        let last = node.child_by_field_name("name").unwrap_or(node);
        let word = if last.kind() == "generic_name" { last.child(0)? } else { last };
        parts.push(Some(syntax.text(word)).filter(|_| word.kind() == "identifier" && parts.len() < 16)?);
        node = match node.kind() {
            "qualified_name" => node.child_by_field_name("qualifier")?,
            "member_access_expression" => node.child_by_field_name("expression")?,
            "identifier" | "generic_name" | "alias_qualified_name" => break,
            _ => return None,
        };
    }
    parts.reverse();
    Some(parts.join("."))
}

/// Whether a name in this place is a type's.
fn is_type_place(node: Node, outer: Node) -> bool {
    matches!(
        outer.kind(),
        "type_argument_list" | "base_list" | "explicit_interface_specifier" | "constant_pattern"
    ) || ["type", "returns"].iter().any(|field| is_field(node, outer, field))
        || (matches!(outer.kind(), "as_expression" | "is_expression") && is_field(node, outer, "right"))
}

fn using(syntax: &Syntax, node: Node) -> Option<Mention> {
    let name = dotted(syntax, children(node).filter(|it| it.is_named() && it.kind() != "comment").last()?)?;
    let form = match () {
        () if has_child(node, "static") || has_child(node, "=") => Form::Import,
        () if has_child(node, "global") => Form::GlobalWildcard,
        () => Form::Wildcard,
    };
    Some(Mention::new(name, line(node), form))
}

pub fn outline(syntax: &Syntax) -> Outline {
    let (mut outline, mut of_file) = (Outline::default(), None);
    // The names of its members and variables, and the mentions that may be of those.
    let (mut members, mut receivers) = (HashSet::new(), Vec::new());
    walk(syntax.root(), |node, above| {
        let (kind, outer) = (node.kind(), above.last().copied().unwrap_or(node));
        let qualified = |own: &str| {
            let blocks = above.iter().filter(|it| it.kind() == "namespace_declaration");
            let names = of_file.into_iter().chain(blocks.map(|block| syntax.field(*block, "name")));
            names.chain([own]).collect::<Vec<_>>().join(".")
        };
        let mention = |name: String, form| Mention::new(name, line(node), form);
        match kind {
            "using_directive" => {
                outline.mentions.extend(using(syntax, node));
                members.insert(syntax.field(node, "name"));
                return false;
            }
            "namespace_declaration" => outline.scopes.push(qualified(syntax.field(node, "name"))),
            "file_scoped_namespace_declaration" => {
                of_file = Some(syntax.field(node, "name"));
                outline.scopes.extend(of_file.map(str::to_owned));
            }
            _ if TYPES.contains(&kind) && above.iter().all(|it| !TYPES.contains(&it.kind())) => {
                outline.declares.push(qualified(syntax.field(node, "name")));
            }
            "parameter" if syntax.text(node).starts_with("this ") => {
                let method = above.iter().rev().nth(1).map_or("", |method| syntax.field(*method, "name"));
                outline.declares.push(qualified(&format!("{method}()")));
            }
            "attribute" => {
                let name = node.child_by_field_name("name").and_then(|name| dotted(syntax, name));
                let spellings = name.into_iter().flat_map(|name| [format!("{name}Attribute"), name]);
                outline.mentions.extend(spellings.map(|name| mention(name, Form::Use)));
            }
            "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name"
                if is_type_place(node, outer) =>
            {
                outline.mentions.extend(dotted(syntax, node).map(|name| mention(name, Form::Use)));
            }
            "member_access_expression" | "member_binding_expression" => {
                let is_inner = outer.kind() == "member_access_expression" && dotted(syntax, outer).is_some();
                let receiver = node.child_by_field_name("expression").filter(|_| !is_inner);
                receivers
                    .extend(receiver.and_then(|it| dotted(syntax, it)).map(|name| mention(name, Form::Use)));
                let is_called =
                    matches!(outer.kind(), "invocation_expression" | "conditional_access_expression");
                let method =
                    node.child_by_field_name("name").filter(|_| is_called).and_then(|it| dotted(syntax, it));
                outline.mentions.extend(method.map(|name| mention(format!("{name}()"), Form::Call)));
            }
            "property_declaration" | "variable_declarator" | "parameter" => {
                _ = members.insert(syntax.field(node, "name"))
            }
            _ => {}
        }
        true
    });
    receivers.retain(|it| !members.contains(it.name.split('.').next().unwrap_or_default()));
    outline.mentions.extend(receivers);
    outline.mentions.sort_by_key(|mention| mention.line);
    outline
}

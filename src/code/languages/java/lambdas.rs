//! A lambda implements an interface that its own file need not name: the method that takes it does.

use tree_sitter::Node;

use super::is_type;
use crate::code::outline::{Form, Mention};
use crate::code::syntax::{Syntax, children, line};
use crate::domain::prelude::*;

/// One argument of a method.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    method: String,
    arguments: usize,
    index: usize,
}

/// What one file gives to the static methods of others, and what its own take.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lambdas {
    /// Each with the type whose method is called.
    pub(super) passed: Vec<(Mention, Place)>,
    /// Each with the parameter's type.
    taken: Vec<(Place, String)>,
}

impl Lambdas {
    pub(super) fn note(&mut self, syntax: &Syntax, node: Node, above: &[Node]) {
        let places = |list: &str| {
            let all = node.child_by_field_name(list).into_iter().flat_map(children);
            let all: Vec<_> = all.filter(|child| child.is_named() && !child.is_extra()).collect();
            let (method, arguments) = (syntax.field(node, "name"), all.len());
            let place = move |index| Place { method: method.to_owned(), arguments, index };
            all.into_iter().enumerate().map(move |(index, child)| (place(index), child))
        };
        let is_static = |part: Node| part.kind() == "modifiers" && syntax.tokens(part).contains(&"static");
        match node.kind() {
            "method_invocation" => {
                let callee = syntax.field(node, "object");
                if is_class(callee) {
                    let lambdas = places("arguments")
                        .filter(|(_, it)| matches!(it.kind(), "lambda_expression" | "method_reference"));
                    self.passed.extend(
                        lambdas.map(|(place, it)| (Mention::new(callee, line(it), Form::Use), place)),
                    );
                }
            }
            // Above one of a top-level type are the file, the type and its body.
            "method_declaration" if above.len() == 3 && children(node).any(is_static) => {
                for (place, parameter) in places("parameters") {
                    let name = syntax.field(parameter, "type").split('<').next().unwrap_or_default();
                    self.taken.extend(is_class(name).then(|| (place, name.to_owned())));
                }
            }
            _ => {}
        }
    }

    /// The type that is taken at `place`, unless overloads differ on it.
    pub(super) fn interface_at(&self, place: &Place) -> Option<&str> {
        let mut types = self.taken.iter().filter(|(own, _)| own == place).map(|(_, name)| name.as_str());
        let first = types.next()?;
        types.all(|other| other == first).then_some(first)
    }
}

/// By custom, a constant or a type parameter has no small letter.
fn is_class(name: &str) -> bool {
    is_type(name) && name.contains(char::is_lowercase) && name.chars().all(char::is_alphanumeric)
}

//! Python's imports. `from ..db import pool` is written `..db.pool`, whether or not `pool` is a module.

mod excerpt;
mod roots;

pub use self::roots::{Roots, resolve};
use crate::code::outline::{Form, Mention, Outline};
use crate::code::syntax::{Language, Syntax, is_field, line, walk};

/// Whether this condition holds only for a type checker.
fn is_for_types(condition: &str) -> bool {
    let name = condition.trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ')');
    name.rsplit('.').next() == Some("TYPE_CHECKING") && !name.contains(' ')
}

/// The outline of a file from its import statements alone, which is many times quicker. None if in any doubt.
pub fn quick_outline(text: &str) -> Option<Outline> {
    let excerpt = excerpt::of(text)?;
    let syntax = Language::Python.parse(&excerpt.text).ok().filter(|syntax| !syntax.root().has_error())?;
    let mut outline = outline(&syntax);
    for mention in &mut outline.mentions {
        let (line, is_type_only) = *excerpt.rows.get(mention.line as usize - 1)?;
        (mention.line, mention.is_type_only) = (line, mention.is_type_only || is_type_only);
    }
    Some(outline)
}

pub fn outline(syntax: &Syntax) -> Outline {
    let mut mentions = Vec::new();
    walk(syntax.root(), |node, above| {
        if !matches!(node.kind(), "import_statement" | "import_from_statement") {
            return true;
        }
        let is_type_only = above.windows(2).any(|pair| {
            is_field(pair[1], pair[0], "consequence") && is_for_types(syntax.field(pair[0], "condition"))
        });
        let plain = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\\', "");
        let module = plain(syntax.field(node, "module_name"));
        let dot = if module.is_empty() || module.ends_with('.') { "" } else { "." };
        let mut names: Vec<String> = (node.children_by_field_name("name", &mut node.walk()))
            .map(|name| name.child_by_field_name("name").unwrap_or(name))
            .map(|name| [&module, dot, &plain(syntax.text(name))].concat())
            .collect();
        if names.is_empty() {
            names.push([&module, dot, "*"].concat());
        }
        let mention = |name| Mention { is_type_only, ..Mention::new(name, line(node), Form::Import) };
        mentions.extend(names.into_iter().map(mention));
        false
    });
    Outline { mentions, ..Outline::default() }
}

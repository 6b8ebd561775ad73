//! Rust's `use`, `mod`, and paths in code and in macros. Each is written as the file's own module would write it.

mod crates;
mod modules;

use std::collections::HashMap;

use tree_sitter::Node;

pub use self::crates::Crates;
pub use self::modules::{is_test, links};
use crate::code::outline::{Form, Mention, Outline};
use crate::code::syntax::{Syntax, children, line, walk};

/// The attributes before an item, without blanks.
pub fn attributes(syntax: &Syntax, item: Node) -> Vec<String> {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let before = before.filter(|node| !node.kind().ends_with("comment"));
    before.take_while(|node| node.kind() == "attribute_item").map(|node| syntax.bare(node)).collect()
}

/// `#[test]`, `#[tokio::test]` and their like.
pub fn marks_a_test(attribute: &str) -> bool {
    let name = attribute.trim_start_matches("#[").split(['(', ']']).next().unwrap_or_default();
    name.ends_with("test") || name == "test_case"
}

fn is_for_tests(attribute: &str) -> bool {
    let mut words = attribute.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '"');
    marks_a_test(attribute)
        || (attribute.contains("[cfg(")
            && !attribute.contains("not(test")
            && words.any(|word| word == "test"))
}

/// Each path in the tree of a `use`, and the name that it gets.
fn flatten(syntax: &Syntax, tree: Node) -> Vec<(String, String)> {
    let (mut found, mut left) = (Vec::new(), vec![(String::new(), tree)]);
    while let Some((prefix, node)) = left.pop() {
        let below = |part: Option<Node>| {
            part.map_or(prefix.clone(), |part| format!("{prefix}{}::", syntax.bare(part)))
        };
        let path = node.child_by_field_name("path");
        match node.kind() {
            "use_list" => {
                left.extend(children(node).filter(Node::is_named).map(|item| (prefix.clone(), item)))
            }
            "scoped_use_list" => {
                left.extend(node.child_by_field_name("list").map(|list| (below(path), list)))
            }
            "line_comment" | "block_comment" => {}
            kind => {
                let whole = below(if kind == "use_as_clause" { path } else { Some(node) });
                let whole = whole.trim_matches(':').trim_end_matches("::self").trim_end_matches("::*");
                let alias = Some(syntax.field(node, "alias")).filter(|alias| !alias.is_empty());
                let name = alias.or(whole.rsplit(':').next()).filter(|_| kind != "use_wildcard");
                found.push((whole.to_owned(), name.unwrap_or_default().to_owned()));
            }
        }
    }
    found.reverse();
    found
}

/// The paths among the tokens that a macro is given, each with its line.
fn paths_in_tokens(syntax: &Syntax, tokens: Node) -> Vec<(String, u32)> {
    let mut paths: Vec<(String, u32)> = Vec::new();
    for token in children(tokens) {
        let is_word = matches!(token.kind(), "identifier" | "crate" | "super" | "self")
            || syntax.text(token) == "$crate";
        let text = syntax.text(token).trim_start_matches('$');
        match paths.last_mut() {
            Some((path, _)) if (is_word && path.ends_with("::")) || (text == "::" && !path.is_empty()) => {
                *path += text
            }
            _ => paths.push((if is_word { text.to_owned() } else { String::new() }, line(token))),
        }
    }
    paths.retain(|(path, _)| path.trim_end_matches(':').contains("::"));
    paths
}

/// A path that is written inside these inline modules, as it would be written outside them.
fn from_outside(path: &str, inline: &[&str]) -> String {
    let path = path.trim_matches(':');
    let (mut inline, mut segments) = (inline.to_vec(), path.split("::").peekable());
    if inline.is_empty() || !matches!(segments.peek(), Some(&"self" | &"super")) {
        return path.to_owned();
    }
    segments.next_if_eq(&"self");
    while !inline.is_empty() && segments.next_if_eq(&"super").is_some() {
        inline.pop();
    }
    let start = (segments.peek() != Some(&"super")).then_some("self");
    start.into_iter().chain(inline).chain(segments).collect::<Vec<_>>().join("::")
}

pub fn outline(syntax: &Syntax) -> Outline {
    let (mut mentions, mut aliases) = (Vec::new(), HashMap::new());
    // The end of the item that only tests have; and whether the next item is such a one.
    let (mut tests_end, mut is_marked) = (0, false);
    walk(syntax.root(), |node, above| {
        let kind = node.kind();
        if kind.ends_with("attribute_item") {
            let is_ours = is_for_tests(&syntax.bare(node));
            match above.last().filter(|_| is_ours && kind != "attribute_item") {
                Some(outer) => tests_end = tests_end.max(outer.end_byte()),
                None => is_marked |= is_ours,
            }
            return false;
        }
        if !kind.ends_with("comment") && std::mem::take(&mut is_marked) {
            tests_end = tests_end.max(node.end_byte());
        }
        let mut add = |path: &str, line: u32, form: Form| {
            let modules = above.iter().filter(|outer| outer.kind() == "mod_item");
            let name =
                from_outside(path, &Vec::from_iter(modules.map(|module| syntax.field(*module, "name"))));
            mentions
                .push(Mention { is_test: node.start_byte() < tests_end, ..Mention::new(&name, line, form) });
            name
        };
        match kind {
            "use_declaration" => {
                for (path, alias) in
                    node.child_by_field_name("argument").into_iter().flat_map(|it| flatten(syntax, it))
                {
                    let whole = add(&path, line(node), Form::Import);
                    aliases.entry(alias).or_insert(whole);
                }
                return false;
            }
            "extern_crate_declaration" => drop(add(syntax.field(node, "name"), line(node), Form::Import)),
            "mod_item" if node.child_by_field_name("body").is_none() => {
                let named = |it: String| Some(it.strip_prefix("#[path=\"")?.strip_suffix("\"]")?.to_owned());
                let file = attributes(syntax, node).into_iter().find_map(named);
                add(&format!("self::{}", syntax.field(node, "name")), line(node), Form::Module(file));
            }
            "scoped_identifier" | "scoped_type_identifier" => {
                let path = syntax.bare(node);
                // With arguments or a cast in it, it has plainer paths inside.
                if !path.contains('<') {
                    add(&path, line(node), Form::Use);
                    return false;
                }
            }
            "token_tree" | "token_repetition" => {
                paths_in_tokens(syntax, node)
                    .iter()
                    .for_each(|(path, line)| drop(add(path, *line, Form::Use)));
            }
            "visibility_modifier" => return false,
            _ => {}
        }
        true
    });
    for mention in mentions.iter_mut().filter(|mention| !matches!(mention.form, Form::Module(_))) {
        if let Some((first, rest)) = mention.name.split_once("::")
            && let Some(whole) = aliases.get(first).filter(|whole| whole.split("::").next() != Some(first))
        {
            mention.name = format!("{whole}::{rest}");
        }
    }
    Outline { mentions, ..Outline::default() }
}

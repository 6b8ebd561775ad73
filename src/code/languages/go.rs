//! Go's imports. A package is stood for by the first of its files.

use std::sync::OnceLock;

use crate::code::outline::{Form, Mention, Outline};
use crate::code::paths::{join, parent};
use crate::code::reader::Reader;
use crate::code::syntax::{Syntax, line, walk};
use crate::code::tree::Memo;
use crate::domain::prelude::*;

/// The paths of modules, each with its folder.
type Table = Arc<[(String, String)]>;

#[derive(Default)]
pub struct Modules {
    /// By a package's folder: its own module, and those that `go.mod` and `go.work` point at.
    near: Memo<String, Table>,
    all: OnceLock<Table>,
    packages: Memo<String, Option<String>>,
}

pub fn outline(syntax: &Syntax) -> Outline {
    let mut mentions = Vec::new();
    walk(syntax.root(), |node, _| {
        if let Some(path) = node.child_by_field_name("path").filter(|_| node.kind() == "import_spec") {
            mentions.push(Mention::new(syntax.unquoted(path), line(node), Form::Import));
        }
        matches!(node.kind(), "source_file" | "import_declaration" | "import_spec_list" | "ERROR")
    });
    Outline { mentions, ..Outline::default() }
}

/// The words of each directive with this verb, in a `go.mod` or a `go.work`, and its line. Comments are among them.
pub fn directives<'a>(text: &'a str, verb: &str) -> Vec<(u32, Vec<&'a str>)> {
    let (mut block, mut found) = (None, Vec::new());
    for (number, line) in (1..).zip(text.lines()) {
        let words: Vec<_> = line.split_whitespace().map(|word| word.trim_matches('"')).collect();
        match (block, words.as_slice()) {
            (_, [first, ..]) if first.starts_with("//") => {}
            (None, [opened, "(", ..]) => block = Some(*opened),
            (Some(_), [")", ..]) => block = None,
            (Some(own), [_, ..]) if own == verb => found.push((number, words)),
            (None, [own, rest @ ..]) if *own == verb && !rest.is_empty() => {
                found.push((number, rest.to_vec()))
            }
            _ => {}
        }
    }
    found
}

pub fn module_name(text: &str) -> Option<String> {
    directives(text, "module").first().map(|(_, words)| words[0].to_owned())
}

/// The modules that are replaced by a folder, and its path as it is written.
pub fn replacements(text: &str) -> impl Iterator<Item = (&str, &str)> {
    directives(text, "replace").into_iter().filter_map(|(_, words)| {
        let path = words.iter().skip_while(|word| **word != "=>").nth(1)?;
        path.starts_with(['.', '/']).then_some((words[0], *path))
    })
}

fn near(reader: &Reader, folder: &str) -> Table {
    let (tree, mut table) = (&reader.tree, Vec::new());
    let module_at =
        |folder: &str| Some((module_name(&tree.text(&format!("{folder}/go.mod")).ok()?)?, folder.to_owned()));
    table.extend(module_at(folder));
    for text in ["go.mod", "go.work"].iter().filter_map(|name| tree.text(&format!("{folder}/{name}")).ok()) {
        table.extend(replacements(&text).map(|(name, path)| (name.to_owned(), join(folder, path))));
        table.extend(
            directives(&text, "use").iter().filter_map(|(_, words)| module_at(&join(folder, words[0]))),
        );
    }
    if let Some(above) = tree.upwards(folder).nth(1) {
        table.extend(reader.go.near.get(above, || near(reader, above)).iter().cloned());
    }
    table.into()
}

pub fn resolve(reader: &Reader, file: &str, mention: &Mention) -> Option<String> {
    let Modules { near: memo, all, packages } = &reader.go;
    let find = |table: &Table| {
        let below = table.iter().filter_map(|(module, folder)| {
            let rest =
                mention.name.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((folder, rest))
        });
        let folder =
            below.min_by_key(|(_, rest)| rest.len()).map(|(folder, rest)| format!("{folder}{rest}"))?;
        packages.get(&folder, || {
            reader.tree.files_in(&folder, ".go").into_iter().find(|file| !file.ends_with("_test.go"))
        })
    };
    let everywhere = || {
        let named = reader
            .manifests("go.mod")
            .filter_map(|(folder, text)| Some((module_name(&text)?, folder.to_owned())));
        named.collect()
    };
    let found = find(&memo.get(parent(file), || near(reader, parent(file))));
    found.or_else(|| find(all.get_or_init(everywhere))).filter(|found| parent(found) != parent(file))
}

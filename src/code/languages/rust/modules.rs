//! Following a path through Rust's modules, as far as those are files.

use std::collections::HashMap;

use super::crates::Package;
use crate::code::outline::{Form, Mention, Outline};
use crate::code::paths::{self, join, name, stem};
use crate::code::reader::{Link, Reader};

fn is_root(reader: &Reader, file: &str) -> bool {
    let package = Package::around(reader, paths::parent(file));
    package.map_or(matches!(name(file), "lib.rs" | "main.rs"), |package| package.is_root(file))
}

/// The folder of the files of a module's children.
fn folder_of<'a>(reader: &Reader, file: &'a str) -> &'a str {
    if name(file) == "mod.rs" || is_root(reader, file) {
        paths::parent(file)
    } else {
        file.trim_end_matches(".rs")
    }
}

fn child(reader: &Reader, folder: &str, name: &str) -> Option<String> {
    let name = name.trim_start_matches("r#");
    reader
        .tree
        .existing(format!("{folder}/{name}.rs"))
        .or_else(|| reader.tree.existing(format!("{folder}/{name}/mod.rs")))
}

/// The file that a `mod` in `file` declares.
fn declared(reader: &Reader, file: &str, mention: &Mention) -> Option<String> {
    let Form::Module(given) = &mention.form else { return None };
    if let Some(path) = given {
        return reader.tree.existing(join(paths::parent(file), path));
    }
    let path = join(folder_of(reader, file), &mention.name.trim_start_matches("self::").replace("::", "/"));
    child(reader, paths::parent(&path), name(&path))
}

/// The file of the module that declares this one, and whether it does so only for tests.
fn parent(reader: &Reader, file: &str) -> Option<(String, bool)> {
    reader.rust.parents.get(file, || {
        if is_root(reader, file) {
            return None;
        }
        let beside =
            if stem(file) == "mod" { paths::parent(paths::parent(file)) } else { paths::parent(file) };
        // One that an attribute or an inline module names is declared further up.
        let candidates = reader.tree.upwards(beside).take(3).flat_map(|folder| {
            let mut roots = reader.tree.files_in(folder, ".rs");
            roots.retain(|other| is_root(reader, other));
            roots.extend(
                [format!("{folder}/mod.rs"), format!("{folder}.rs")]
                    .into_iter()
                    .filter(|it| reader.tree.is_file(it)),
            );
            roots
        });
        let mut likely = None;
        let siblings = [beside].into_iter().flat_map(|folder| reader.tree.files_in(folder, ".rs"));
        for (other, is_usual) in candidates
            .map(|it| (it, true))
            .chain(siblings.map(|it| (it, false)))
            .filter(|(other, _)| other != file)
        {
            let outline = reader.outline(&other);
            let declares = |mention: &&Mention| declared(reader, &other, mention).as_deref() == Some(file);
            if let Some(mention) = outline.mentions.iter().find(declares) {
                return Some((other, mention.is_test));
            }
            // A macro may declare it.
            likely = likely.or(is_usual.then_some(other));
        }
        likely.map(|other| (other, false))
    })
}

/// A module's file, and those of the modules above it, each with whether only tests have the one before it.
fn lineage(reader: &Reader, file: &str) -> impl Iterator<Item = (String, bool)> {
    /// No crate is deeper, and attributes can make a circle.
    const DEEPEST: usize = 64;
    std::iter::successors(Some((file.to_owned(), false)), |(file, _)| parent(reader, file)).take(DEEPEST)
}

pub fn is_test(reader: &Reader, file: &str) -> bool {
    let is_bench = reader.tree.repo_path(file).path.split('/').any(|folder| folder == "benches");
    is_bench || lineage(reader, file).any(|(_, is_test)| is_test)
}

pub fn links<'a>(reader: &Reader, file: &str, outline: &'a Outline) -> Vec<Link<'a>> {
    let above: Vec<String> = lineage(reader, file).map(|(file, _)| file).collect();
    let package = Package::around(reader, paths::parent(file));
    let own =
        |mention: &'a Mention| Some((mention.name.strip_prefix("self::")?, declared(reader, file, mention)?));
    let children: HashMap<&str, String> = outline.mentions.iter().filter_map(own).collect();
    let mut libraries = HashMap::new();
    let mut resolve = |mention: &'a Mention| {
        if matches!(mention.form, Form::Module(_)) {
            return declared(reader, file, mention);
        }
        let mut segments = mention.name.trim_start_matches("self::").split("::").peekable();
        let mut module = match segments.next()? {
            "crate" => above.last().filter(|root| is_root(reader, root))?.clone(),
            "super" => above.get(1 + std::iter::from_fn(|| segments.next_if_eq(&"super")).count())?.clone(),
            first if let Some(child) = children.get(first) => child.clone(),
            _ if mention.name.starts_with("self::") => return None,
            first => {
                libraries.entry(first).or_insert_with(|| package.as_ref()?.library(reader, first)).clone()?
            }
        };
        while let Some(inner) =
            segments.next().and_then(|name| child(reader, folder_of(reader, &module), name))
        {
            module = inner;
        }
        Some(module)
    };
    outline.mentions.iter().filter_map(|mention| Some(Link::new(mention, resolve(mention)?))).collect()
}

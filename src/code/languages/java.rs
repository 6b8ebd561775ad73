//! Java's imports, and the types that a file names without one. A type is in the file of its name.

use std::collections::HashSet;
use std::sync::OnceLock;

use tree_sitter::Node;

use crate::code::outline::{Form, Mention, Outline};
use crate::code::paths::{self, parent};
use crate::code::reader::{Link, Reader};
use crate::code::syntax::{Syntax, children, has_child, is_field, line, walk};

/// The folders below which the workspace's packages lie.
#[derive(Default)]
pub struct Roots(OnceLock<Vec<String>>);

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
    outline.mentions.extend(headers);
    outline.mentions.retain(|it| it.form != Form::Use || !imported.contains(&first(it)));
    outline
}

/// The file's own root, that of the code which it tests, and then those of the other projects.
fn roots(reader: &Reader, file: &str, package: &str) -> Vec<String> {
    let all = reader.java.0.get_or_init(|| {
        let layouts = reader.projects().flat_map(|project| {
            ["src/main/java", "src/testFixtures/java", "src", "java"]
                .map(|layout| format!("{project}/{layout}"))
        });
        let modules = reader.tree.roots().flat_map(|root| {
            let listed = reader.tree.folder(root).unwrap_or_default();
            listed.keys().map(|module| format!("{root}/{module}/src/main/java")).collect::<Vec<_>>()
        });
        let mut seen = HashSet::new();
        layouts
            .chain(modules)
            .filter(|root| reader.tree.folder(root).is_some() && seen.insert(root.clone()))
            .collect()
    });
    let own =
        parent(file).strip_suffix(&package.replace('.', "/")).unwrap_or(parent(file)).trim_end_matches('/');
    let main = (paths::name(own) == "java").then(|| format!("{}/main/java", parent(parent(own))));
    [own.to_owned()].into_iter().chain(main).chain(all.iter().cloned()).collect()
}

pub fn links<'a>(reader: &Reader, file: &str, outline: &'a Outline) -> Vec<Link<'a>> {
    let package = outline.scopes.first().map_or("", String::as_str);
    let (roots, tree) = (roots(reader, file, package), &reader.tree);
    let folders = |package: &str| -> Vec<String> {
        let each = roots.iter().map(|root| paths::join(root, &package.replace('.', "/")));
        each.filter(|folder| tree.folder(folder).is_some()).collect()
    };
    let find = |folders: &[String], name: &str| {
        folders.iter().find_map(|it| tree.existing(format!("{it}/{name}.java")))
    };
    let wildcards = outline.mentions.iter().filter(|mention| mention.form == Form::Wildcard);
    let (near, wildcards) = (folders(package), Vec::from_iter(wildcards.map(|it| (it, folders(&it.name)))));
    let mut links = Vec::new();
    for mention in outline.mentions.iter().filter(|mention| mention.form != Form::Wildcard) {
        let segments: Vec<_> = mention.name.split('.').collect();
        let place = segments.iter().position(|name| is_type(name)).unwrap_or(segments.len() - 1);
        let name = segments[place];
        let found = match place {
            0 => find(&near, name).map(|file| Link::new(mention, file)).or_else(|| {
                wildcards.iter().find_map(|(import, folders)| Some(Link::new(import, find(folders, name)?)))
            }),
            _ => find(&folders(&segments[..place].join(".")), name).map(|file| Link::new(mention, file)),
        };
        links.extend(found);
    }
    // A package of which nothing is named yet is imported all the same.
    for (import, folders) in wildcards {
        let first = folders.iter().find_map(|folder| tree.files_in(folder, ".java").into_iter().next());
        let is_unused = links.iter().all(|link| link.mention != import);
        links.extend(first.filter(|_| is_unused).map(|file| Link {
            is_guess: folders.iter().any(|it| *it != folders[0]),
            ..Link::new(import, file)
        }));
    }
    links
}

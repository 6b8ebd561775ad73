//! Which file a Java type is in.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::is_type;
use super::lambdas::Place;
use crate::code::outline::{Form, Mention, Outline};
use crate::code::paths::{self, parent};
use crate::code::reader::{Link, Reader};

/// The folders below which the workspace's packages lie.
#[derive(Default)]
pub struct Roots(OnceLock<Vec<String>>);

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

/// The types that one file can name.
struct Scope<'a, 'r> {
    reader: &'r Reader,
    outline: &'a Outline,
    roots: Vec<String>,
    /// The folders of its own package.
    near: Vec<String>,
    /// Each import of a whole package, with that package's folders.
    wildcards: Vec<(&'a Mention, Vec<String>)>,
}

impl<'a, 'r> Scope<'a, 'r> {
    fn new(reader: &'r Reader, file: &str, outline: &'a Outline) -> Self {
        let package = outline.scopes.first().map_or("", String::as_str);
        let roots = roots(reader, file, package);
        let mut scope = Self { reader, outline, roots, near: Vec::new(), wildcards: Vec::new() };
        let wildcards = outline.mentions.iter().filter(|mention| mention.form == Form::Wildcard);
        scope.wildcards = wildcards.map(|import| (import, scope.folders(&import.name))).collect();
        scope.near = scope.folders(package);
        scope
    }

    fn folders(&self, package: &str) -> Vec<String> {
        let each = self.roots.iter().map(|root| paths::join(root, &package.replace('.', "/")));
        each.filter(|folder| self.reader.tree.folder(folder).is_some()).collect()
    }

    /// The file of a type that has no import of its own, and the wildcard that brings it in, if one does.
    fn find(&self, name: &str) -> Option<(String, Option<&'a Mention>)> {
        let segments: Vec<_> = name.split('.').collect();
        let place = segments.iter().position(|name| is_type(name)).unwrap_or(segments.len() - 1);
        let within = |folders: &[String]| {
            folders.iter().find_map(|it| self.reader.tree.existing(format!("{it}/{}.java", segments[place])))
        };
        if place > 0 {
            return Some((within(&self.folders(&segments[..place].join(".")))?, None));
        }
        within(&self.near).map(|file| (file, None)).or_else(|| {
            self.wildcards.iter().find_map(|(import, folders)| Some((within(folders)?, Some(*import))))
        })
    }

    /// The file of a type, as the code writes its name.
    fn file_of(&self, name: &str) -> Option<String> {
        let mut imports = self.outline.mentions.iter().filter(|mention| mention.form == Form::Import);
        let import = imports.find(|import| import.name.rsplit('.').next() == name.split('.').next());
        Some(self.find(import.map_or(name, |import| &import.name))?.0)
    }

    /// The file of the interface that a lambda implements, when it is passed to a method of the type `callee`.
    fn interface(&self, callee: &str, place: &Place) -> Option<String> {
        let file = self.file_of(callee)?;
        let outline = self.reader.outline(&file);
        Scope::new(self.reader, &file, &outline).file_of(outline.lambdas.interface_at(place)?)
    }
}

pub fn links<'a>(reader: &Reader, file: &str, outline: &'a Outline) -> Vec<Link<'a>> {
    let (scope, mut links) = (Scope::new(reader, file, outline), Vec::new());
    for mention in outline.mentions.iter().filter(|mention| mention.form != Form::Wildcard) {
        links.extend(scope.find(&mention.name).map(|(file, by)| Link::new(by.unwrap_or(mention), file)));
    }
    // A package of which nothing is named yet is imported all the same.
    for (import, folders) in &scope.wildcards {
        let first =
            folders.iter().find_map(|folder| reader.tree.files_in(folder, ".java").into_iter().next());
        let is_unused = links.iter().all(|link| link.mention != *import);
        links.extend(first.filter(|_| is_unused).map(|file| Link {
            is_guess: folders.iter().any(|it| *it != folders[0]),
            ..Link::new(import, file)
        }));
    }
    // The compiler needs these, but their author never wrote them, and so they hold nothing up.
    for (callee, place) in &outline.lambdas.passed {
        let is_new = |file: &String| links.iter().all(|link| link.file != *file);
        let interface = scope.interface(&callee.name, place).filter(is_new);
        links.extend(interface.map(|file| Link { is_guess: true, ..Link::new(callee, file) }));
    }
    links
}

//! Which C# files declare which types, and which of those a project can see.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::code::manifests;
use crate::code::outline::{Form, Mention, Outline};
use crate::code::paths::{join, parent};
use crate::code::reader::{Link, Reader};
use crate::code::tree::Memo;
use crate::domain::prelude::*;

/// Projects add types of their own to these namespaces, but a `using` of one means the framework.
const FRAMEWORK: [&str; 4] =
    ["System", "Microsoft.Extensions", "Microsoft.AspNetCore", "Microsoft.EntityFrameworkCore"];

#[derive(Default)]
pub struct Index {
    declared: OnceLock<Declared>,
    /// The project file for each folder.
    projects: Memo<String, Option<String>>,
    /// By a project file: itself, and all that it refers to, however indirectly.
    visible: Memo<String, Arc<HashSet<String>>>,
}

#[derive(Default)]
struct Declared {
    /// The files of each type and extension method.
    types: HashMap<String, Vec<String>>,
    namespaces: HashMap<String, Vec<String>>,
    /// The namespaces that each project uses everywhere.
    globals: HashMap<Option<String>, Vec<String>>,
}

/// The projects that a project file refers to.
pub fn references(reader: &Reader, project: &str) -> Vec<(Mention, String)> {
    let items = manifests::msbuild_items(&reader.tree.text(project).unwrap_or_default(), "ProjectReference");
    let found = |(path, line): (String, u32)| {
        let file = reader.tree.existing(join(parent(project), &path))?;
        Some((Mention::new(path, line, Form::Import), file))
    };
    items.into_iter().flatten().filter_map(found).collect()
}

fn project_of(reader: &Reader, folder: &str) -> Option<String> {
    reader.csharp.projects.get(folder, || {
        let own = reader.tree.files_in(folder, ".csproj").into_iter().next();
        own.or_else(|| project_of(reader, reader.tree.upwards(folder).nth(1)?))
    })
}

fn visible(reader: &Reader, project: &str) -> Arc<HashSet<String>> {
    reader.csharp.visible.get(project, || {
        let (mut seen, mut left) = (HashSet::new(), vec![project.to_owned()]);
        while let Some(next) = left.pop() {
            if seen.insert(next.clone()) {
                left.extend(references(reader, &next).into_iter().map(|(_, file)| file));
            }
        }
        Arc::new(seen)
    })
}

impl Declared {
    fn of(reader: &Reader) -> Self {
        let (all, mut declared) = (reader.tree.files(), Self::default());
        let files: Vec<_> = all.iter().filter(|file| file.ends_with(".cs")).cloned().collect();
        reader.sweep(
            &files,
            |file| (file.to_owned(), reader.outline(file)),
            |(file, outline)| {
                for (names, table) in
                    [(&outline.declares, &mut declared.types), (&outline.scopes, &mut declared.namespaces)]
                {
                    names.iter().for_each(|name| table.entry(name.clone()).or_default().push(file.clone()));
                }
                let globals = outline.mentions.iter().filter(|mention| mention.form == Form::GlobalWildcard);
                declared
                    .globals
                    .entry(project_of(reader, parent(&file)))
                    .or_default()
                    .extend(globals.map(|it| it.name.clone()));
            },
        );
        for (project, globals) in &mut declared.globals {
            let text =
                project.as_ref().and_then(|project| reader.tree.text(project).ok()).unwrap_or_default();
            globals
                .extend(manifests::msbuild_items(&text, "Using").into_iter().flatten().map(|(name, _)| name));
        }
        reader.keep_outlines(&all);
        declared
    }
}

/// What one file can name.
struct Sight<'a> {
    reader: &'a Reader,
    declared: &'a Declared,
    projects: Option<Arc<HashSet<String>>>,
}

impl<'a> Sight<'a> {
    fn sees(&self, file: &str) -> bool {
        let own = project_of(self.reader, parent(file));
        self.projects.as_ref().zip(own).is_none_or(|(projects, own)| projects.contains(&own))
    }

    /// The files of the type that `name`, or its beginning, means in a namespace.
    fn find(&self, namespace: &str, name: &str, is_strict: bool) -> Option<Vec<&'a String>> {
        let dot = if namespace.is_empty() { "" } else { "." };
        name.match_indices('.').map(|(at, _)| at).chain([name.len()]).find_map(|end| {
            let files = self.declared.types.get(&[namespace, dot, &name[..end]].concat())?;
            Some(Vec::from_iter(files.iter().filter(|file| !is_strict || self.sees(file))))
                .filter(|it| !it.is_empty())
        })
    }
}

pub fn links<'a>(reader: &Reader, file: &str, outline: &'a Outline) -> Vec<Link<'a>> {
    let (declared, project) =
        (reader.csharp.declared.get_or_init(|| Declared::of(reader)), project_of(reader, parent(file)));
    let sight =
        Sight { reader, declared, projects: project.as_ref().map(|project| visible(reader, project)) };
    let outwards =
        |scope: &'a String| std::iter::successors(Some(scope.as_str()), |it| Some(it.rsplit_once('.')?.0));
    let around: Vec<&str> = outline.scopes.iter().flat_map(outwards).chain([""]).collect();
    let is_ours = |name: &str| !FRAMEWORK.iter().any(|own| name.starts_with(own));
    // Each `using` of a namespace that the workspace has, with its whole name and its files.
    let usings: Vec<_> =
        (outline.mentions.iter().filter(|mention| mention.form != Form::Use && mention.form != Form::Call))
            .filter_map(|mention| {
                let names = around.iter().rev().map(|outer| format!("{outer}.{}", mention.name));
                let (name, files) = names
                    .into_iter()
                    .find_map(|name| declared.namespaces.get_key_value(name.trim_start_matches('.')))?;
                // One that comes from another repo as a package has no reference to its project.
                Some((mention, name, files, !is_ours(name) || files.iter().any(|file| sight.sees(file))))
            })
            .collect();
    let mut links = Vec::new();
    for mention in
        outline.mentions.iter().filter(|it| matches!(it.form, Form::Import | Form::Use | Form::Call))
    {
        let near = around.iter().map(|namespace| (mention, *namespace, true));
        let used = usings.iter().map(|(using, name, _, is_strict)| (*using, name.as_str(), *is_strict));
        let global =
            declared.globals.get(&project).into_iter().flatten().map(|name| (mention, name.as_str(), true));
        let found = near.chain(used).chain(global).find_map(|(by, namespace, is_strict)| {
            // A `using` brings in a namespace's types, and not the namespaces in it.
            let name =
                if std::ptr::eq(by, mention) { &mention.name } else { mention.name.split('.').next()? };
            Some((by, sight.find(namespace, name, is_strict)?))
        });
        if let Some((by, files)) = found.filter(|(_, files)| files.iter().all(|other| *other != file)) {
            // The method may be the receiver's own. A `using` that is there for it says that it is not.
            let is_guess = by.form == Form::Call;
            links.extend(files.into_iter().map(|file| Link { is_guess, ..Link::new(by, file.clone()) }));
        }
    }
    // A namespace of which nothing is named yet is imported all the same.
    for (using, name, files, is_strict) in usings {
        let files: Vec<_> = files.iter().filter(|file| !is_strict || sight.sees(file)).collect();
        if is_ours(name) && !around.contains(&name.as_str()) && links.iter().all(|link| link.mention != using)
        {
            // The workspace may only have added to the namespace of an outside package.
            let is_kindred =
                outline.scopes.is_empty() || around.contains(&name.split('.').next().unwrap_or_default());
            let is_guess = !is_kindred || files.iter().any(|file| parent(file) != parent(files[0]));
            links.extend(files.first().map(|file| Link { is_guess, ..Link::new(using, (*file).clone()) }));
        }
    }
    links
}

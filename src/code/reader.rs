//! From what files mention to the files that they mean.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::cache::Cache;
use super::languages::{csharp, go, java, python, rust, script};
use super::outline::{Form, Mention, Outline};
use super::paths;
use super::syntax::Language;
use super::tree::{Entry, Source, Tree};
use crate::domain::architecture::{Import, Unread, is_source};
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;
use crate::os::threads;

/// The endings of source that cannot import a program's code.
const IMPORT_NO_CODE: [&str; 9] = ["css", "scss", "sql", "graphql", "proto", "tf", "sh", "bash", "ps1"];
/// How many files a thread takes at a time.
const BATCH: usize = 64;

/// The code of a workspace in one version.
pub struct Reader {
    pub(super) tree: Arc<Tree>,
    cache: Arc<Cache>,
    projects: OnceLock<Vec<String>>,
    pub(super) rust: rust::Crates,
    pub(super) python: python::Roots,
    pub(super) script: script::Resolvers,
    pub(super) go: go::Modules,
    pub(super) java: java::Roots,
    pub(super) csharp: csharp::Index,
}

/// The file that a mention means.
pub(super) struct Link<'a> {
    pub mention: &'a Mention,
    pub file: String,
    /// Another file may be meant, or the code may not need it.
    pub is_guess: bool,
}

impl<'a> Link<'a> {
    pub fn new(mention: &'a Mention, file: String) -> Self {
        Self { mention, file, is_guess: mention.form == Form::Citation }
    }
}

/// The imports of some files, and what of those could not be read.
#[derive(Default)]
pub struct Reading {
    pub imports: Vec<Import>,
    pub unread: Vec<Unread>,
}

impl Reader {
    pub(super) fn new(tree: Tree, cache: Arc<Cache>) -> Self {
        let (projects, rust, python, script, go, java, csharp) = Default::default();
        Self { tree: Arc::new(tree), cache, projects, rust, python, script, go, java, csharp }
    }

    /// Of each repo at its tip.
    pub fn of(sources: &[Source], cache: Arc<Cache>) -> Result<Self> {
        let mounts = sources.iter().map(|source| source.mount().map(|([_, tip], _)| tip));
        Ok(Self::new(Tree::new(mounts.collect::<Result<_>>()?), cache))
    }

    pub fn files(&self) -> Vec<RepoPath> {
        self.tree.files().iter().map(|file| self.tree.repo_path(file)).collect()
    }

    /// A file's text, or why it cannot be had.
    pub fn text(&self, path: &RepoPath) -> Result<String, String> {
        self.tree.text(&self.tree.locate(path))
    }

    /// The folders of the workspace's projects that have a file of this name, each with the file's text.
    pub(super) fn manifests(&self, name: &str) -> impl Iterator<Item = (&str, String)> {
        self.projects()
            .filter_map(move |folder| Some((folder, self.tree.text(&format!("{folder}/{name}")).ok()?)))
    }

    pub(super) fn projects(&self) -> impl Iterator<Item = &str> {
        self.projects.get_or_init(|| super::projects::find(&self.tree)).iter().map(String::as_str)
    }

    fn key(&self, file: &str) -> Option<(String, Language)> {
        let Entry::Blob(id) = self.tree.entry(file)? else { return None };
        Some((id, Language::of(file)?))
    }

    pub(super) fn outline(&self, file: &str) -> Arc<Outline> {
        let Some(language) = Language::of(file) else { return Arc::default() };
        let key = self.key(file);
        if let Some(known) = key.as_ref().and_then(|key| self.cache.known(key)) {
            return known;
        }
        let text = match self.tree.text(file) {
            Ok(text) => text,
            Err(cause) => return Arc::new(Outline::unread(cause)),
        };
        let outline = Arc::new(Outline::of(language, &text));
        if let Some(key) = key {
            self.cache.add(key, &outline);
        }
        outline
    }

    /// Does `work` on each of many files, on all cores and with the stored outlines.
    pub(super) fn sweep<T: Send>(
        &self,
        files: &[String],
        work: impl Fn(&str) -> T + Sync,
        mut take: impl FnMut(T),
    ) {
        self.cache.load();
        let batches: Vec<_> = files.chunks(BATCH).collect();
        let each = |batch: &&[String]| batch.iter().map(|file| work(file)).collect::<Vec<_>>();
        threads::in_order(&batches, each, |made| made.into_iter().for_each(&mut take));
    }

    /// Stores the outlines that have been made, given all the files that there are.
    pub(super) fn keep_outlines(&self, files: &[String]) {
        self.cache.keep(files.iter().filter_map(|file| self.key(file)));
    }

    /// Reads every file.
    pub fn read_all(&self) -> Result<Reading> {
        let (files, mut all) = (self.tree.files(), Reading::default());
        self.sweep(&files, |file| self.read_one(file), |one| all.add(one));
        self.keep_outlines(&files);
        self.tree.check().map(|()| all)
    }

    /// Reads these files.
    pub fn read<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Result<Reading> {
        let (files, mut all) = (Vec::from_iter(paths.map(|path| self.tree.locate(path))), Reading::default());
        if files.len() > 4 * BATCH {
            self.sweep(&files, |file| self.read_one(file), |one| all.add(one));
        } else {
            files.iter().for_each(|file| all.add(self.read_one(file)));
        }
        self.tree.check().map(|()| all)
    }

    fn read_one(&self, file: &str) -> Reading {
        let from = self.tree.repo_path(file);
        let unread = |cause: String| Unread { path: from.to_string(), cause };
        let Some(language) = Language::of(file) else {
            if file.ends_with(".csproj") {
                let references = csharp::references(self, file);
                let links = references.iter().map(|(mention, to)| Link::new(mention, to.clone()));
                return Reading { imports: self.imports(file, links.collect()), unread: Vec::new() };
            }
            let is_missed =
                is_source(&from.path) && !paths::is_test_path(&from.path) && !file.ends_with(".min.js");
            let ending =
                file.rsplit('.').next().filter(|ending| is_missed && !IMPORT_NO_CODE.contains(ending));
            let unread = ending.map(|ending| unread(format!("fleet does not read .{ending} files")));
            return Reading { imports: Vec::new(), unread: unread.into_iter().collect() };
        };
        let outline = self.outline(file);
        let fault = outline.fault.clone().or_else(|| script::fault(self, file, language));
        let imports = self.imports(file, self.links(file, language, &outline));
        Reading { imports, unread: fault.map(unread).into_iter().collect() }
    }

    fn links<'a>(&self, file: &str, language: Language, outline: &'a Outline) -> Vec<Link<'a>> {
        let each = |resolve: fn(&Self, &str, &Mention) -> Option<String>| {
            let link = |mention| Some(Link::new(mention, resolve(self, file, mention)?));
            outline.mentions.iter().filter_map(link).collect()
        };
        match language {
            Language::Rust => rust::links(self, file, outline),
            Language::Python => each(python::resolve),
            Language::TypeScript | Language::Tsx | Language::JavaScript => each(script::resolve),
            Language::Go => each(go::resolve),
            Language::Java => java::links(self, file, outline),
            Language::CSharp => csharp::links(self, file, outline),
        }
    }

    /// The files that `path` would import if it had this outline, each with the mention that means it.
    pub fn resolve<'a>(&self, path: &RepoPath, outline: &'a Outline) -> Vec<(&'a Mention, RepoPath)> {
        let file = self.tree.locate(path);
        let links =
            Language::of(&file).map(|language| self.links(&file, language, outline)).unwrap_or_default();
        let sure =
            links.into_iter().filter(|link| !link.is_guess && !matches!(link.mention.form, Form::Module(_)));
        sure.map(|link| (link.mention, self.tree.repo_path(&link.file))).collect()
    }

    /// Whether a file holds nothing but tests and what serves them.
    pub fn is_test(&self, path: &RepoPath) -> bool {
        paths::is_test_path(&path.path)
            || (path.path.ends_with(".rs") && rust::is_test(self, &self.tree.locate(path)))
    }

    /// One import for each statement and file. A use in the code counts only where no import says as much.
    fn imports(&self, file: &str, mut links: Vec<Link>) -> Vec<Import> {
        let from = self.tree.repo_path(file);
        let is_test = !links.is_empty() && self.is_test(&from);
        let is_use = |link: &Link| matches!(link.mention.form, Form::Use | Form::Call);
        links.retain(|link| link.file != file);
        links.sort_by_key(|link| {
            (is_use(link), link.is_guess, link.mention.is_test, link.mention.is_type_only)
        });
        // For each file: whether an import of it that counts is known, and whether one by a test is.
        let (mut imports, mut statements, mut sure) = (Vec::new(), HashSet::new(), HashMap::new());
        for link in &links {
            let Mention { line, is_type_only, form, .. } = link.mention;
            let import = Import {
                from: from.clone(),
                to: self.tree.repo_path(&link.file),
                line: *line,
                is_type_only: *is_type_only,
                is_test: is_test || link.mention.is_test,
                is_declaration: matches!(form, Form::Module(_)),
                is_guess: link.is_guess,
            };
            let (counts, is_tested) = sure.entry(&link.file).or_insert((false, false));
            let is_said = is_use(link) && (*counts || (*is_tested && import.is_test));
            if !is_said && statements.insert((&link.file, *line)) {
                (*counts, *is_tested) = (*counts || import.counts(), *is_tested || import.is_test);
                imports.push(import);
            }
        }
        imports.sort_by_key(|import| import.line);
        imports
    }
}

impl Reading {
    fn add(&mut self, more: Self) {
        self.imports.extend(more.imports);
        self.unread.extend(more.unread);
    }
}

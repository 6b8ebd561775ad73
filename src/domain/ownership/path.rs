//! A path in one of the workspace's repos, and the patterns that match such paths.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

/// Splits `engine:src/lib.rs` into its repo and the rest.
fn split_repo(text: &str) -> (Option<&str>, &str) {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    text.split_once(':')
        .filter(|(name, _)| is_name(name))
        .map_or((None, text), |(name, rest)| (Some(name), rest))
}

fn write_qualified(f: &mut fmt::Formatter<'_>, repo: Option<&str>, rest: &str) -> fmt::Result {
    repo.map_or(Ok(()), |repo| write!(f, "{repo}:")).and_then(|()| f.write_str(rest))
}

/// `src/a.rs` in the project, `engine:src/lib.rs` in another repo, or `home:spec.md` in the home.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepoPath {
    /// None for the project's own.
    pub repo: Option<String>,
    /// From the repo's root, with no `.`, `..` or empty segment.
    pub path: String,
}

impl RepoPath {
    /// A path as git gives it.
    pub fn new(repo: Option<&str>, path: &str) -> Self {
        Self { repo: repo.map(str::to_owned), path: path.to_owned() }
    }
}

impl FromStr for RepoPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (repo, rest) = split_repo(text);
        let mut segments = Vec::new();
        for segment in rest.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            match segment {
                ".." => drop(segments.pop().ok_or_else(|| format!("{text:?} leaves its repo"))?),
                name => segments.push(name),
            }
        }
        Ok(Self::new(repo, &segments.join("/")))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_qualified(f, self.repo.as_deref(), &self.path)
    }
}

/// A pattern as in `.gitignore`, without `!`, for one repo. It matches all that lies below what it matches.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Pattern {
    pub repo: Option<String>,
    glob: String,
    /// What every path that it matches begins with, which rules most out at a glance.
    lead: String,
    /// Made when first needed: a hook reads a whole map, and tries few of its patterns.
    matcher: OnceLock<Gitignore>,
}

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

impl Pattern {
    fn new(repo: Option<String>, glob: String) -> Self {
        let is_anchored = glob.trim_end_matches('/').contains('/');
        let literal = glob.split(|c| WILDCARDS.contains(&c) || c == '\\').next().filter(|_| is_anchored);
        Self {
            repo,
            lead: literal.unwrap_or_default().trim_start_matches('/').to_owned(),
            glob,
            matcher: OnceLock::new(),
        }
    }

    /// The pattern that matches this file or folder alone.
    pub fn exactly(path: &RepoPath) -> Self {
        let escape =
            |c: char| (WILDCARDS.contains(&c) || "\\]} ".contains(c)).then_some('\\').into_iter().chain([c]);
        let root = if path.path.contains('/') { "" } else { "/" };
        let glob = root.chars().chain(path.path.chars().flat_map(escape)).collect();
        Self::new(path.repo.clone(), glob)
    }

    /// The pattern without its repo.
    pub fn glob(&self) -> &str {
        &self.glob
    }

    /// What comes before the first wildcard, in whole segments.
    fn literal_segments(&self) -> impl Iterator<Item = &str> {
        let segments = self.glob.split('/').filter(|segment| !segment.is_empty());
        segments.take_while(|segment| !segment.contains(WILDCARDS))
    }

    /// How narrow it is: its literal segments before the first wildcard, then its literal characters.
    pub fn specificity(&self) -> (usize, usize) {
        let (mut in_class, mut literal) = (false, 0);
        for c in self.glob.trim_matches('/').chars() {
            in_class |= c == '[';
            literal += usize::from(!in_class && !"*?\\".contains(c));
            in_class &= c != ']';
        }
        (self.literal_segments().count(), literal)
    }

    pub fn matches(&self, path: &RepoPath) -> bool {
        let matcher =
            || self.matcher.get_or_init(|| compile(&self.glob).unwrap_or_else(|_| Gitignore::empty()));
        path.path.starts_with(&self.lead)
            && self.repo == path.repo
            && !path.path.is_empty()
            && !path.path.starts_with('/')
            && (self.is_subtree() && path.path.len() > self.lead.len()
                || matcher().matched_path_or_any_parents(&path.path, false).is_ignore())
    }

    /// Whether it is `FOLDER/**`, the commonest kind, which needs no matcher.
    fn is_subtree(&self) -> bool {
        self.lead.ends_with('/') && self.glob.strip_prefix(&self.lead) == Some("**")
    }

    /// A path that it matches, for asking whose it is.
    pub fn example(&self) -> RepoPath {
        let glob = self.glob.replace("**", "*").replace(['*', '?'], "x").replace('\\', "");
        let inside = if glob.ends_with('/') { "x" } else { "" };
        RepoPath::new(self.repo.as_deref(), &format!("{}{inside}", glob.trim_start_matches('/')))
    }
}

fn compile(glob: &str) -> Result<Gitignore, ignore::Error> {
    GitignoreBuilder::new("").allow_unclosed_class(false).add_line(None, glob)?.build()
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pattern = Self::from(text.trim().to_owned());
        let cause = match pattern.glob.as_str() {
            "" => "it is empty".to_owned(),
            glob if glob.starts_with('!') => {
                "`!` is not supported; give the narrower path an owner, or exempt it".to_owned()
            }
            glob if glob.starts_with('#') => "write a leading # as \\#".to_owned(),
            glob if glob.contains(char::is_control) => "it holds a control character".to_owned(),
            glob if glob.split('/').any(|segment| segment == "..") => "it leaves its repo".to_owned(),
            glob => match compile(glob) {
                Ok(matcher) => return Ok(Self { matcher: matcher.into(), ..pattern }),
                Err(error) => error.to_string(),
            },
        };
        Err(format!("the pattern {text:?} is wrong: {cause}"))
    }
}

/// Takes a pattern that has been checked before.
impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let (repo, glob) = split_repo(&text);
        let glob = glob.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(glob);
        Self::new(repo.map(str::to_owned), glob.to_owned())
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        (&self.repo, &self.glob) == (&other.repo, &other.glob)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_qualified(f, self.repo.as_deref(), &self.glob)
    }
}

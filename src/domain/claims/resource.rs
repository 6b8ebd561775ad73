//! The names of what can be claimed, and which of them get in each other's way.

use std::fmt;
use std::str::FromStr;

use crate::domain::prelude::*;

const ZONE: &str = "zone:";
/// The most characters in a name.
const LONGEST: usize = 300;

/// A name in its one spelling: in lower case, or `zone:` and a normalised path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Resource(String);

impl Resource {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_zone(&self) -> bool {
        self.0.starts_with(ZONE)
    }

    /// Whether `other` is this resource, or a zone inside it.
    pub fn covers(&self, other: &Self) -> bool {
        match (self.0.strip_prefix(ZONE).map(rooted), other.0.strip_prefix(ZONE).map(rooted)) {
            (Some((root, outer)), Some((other_root, inner))) => {
                root == other_root && (matches!(outer, "" | ".") || Path::new(inner).starts_with(outer))
            }
            _ => self == other,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }

    /// A zone given by its full path, as a path from the first of `checkouts` in which it lies.
    pub fn within<'a>(self, checkouts: impl IntoIterator<Item = &'a Path>) -> Self {
        let path = self.0.strip_prefix(ZONE).map(Path::new);
        let inside = checkouts.into_iter().find_map(|checkout| path?.strip_prefix(checkout).ok());
        inside.and_then(|path| zone(&format!("./{}", path.display())).ok()).unwrap_or(self)
    }
}

/// Splits off what a path starts from: `/`, another repo such as `engine:`, or nothing for the project.
fn rooted(path: &str) -> (&str, &str) {
    match path.find(['/', ':']) {
        Some(at) if at == 0 || path[at..].starts_with(':') => path.split_at(at + 1),
        _ => ("", path),
    }
}

fn zone(path: &str) -> Result<Resource, String> {
    let (root, rest) = rooted(path);
    let mut segments = Vec::new();
    for segment in rest.split('/').map(str::trim) {
        match segment {
            "" | "." => {}
            ".." => {
                segments.pop().ok_or("a zone cannot start above the project: give a path inside it")?;
            }
            _ => segments.push(segment),
        }
    }
    // `src/**` is how the ownership map says `src`.
    while segments.pop_if(|last| matches!(*last, "*" | "**")).is_some() {}
    if segments.iter().any(|segment| segment.contains('*')) {
        return Err("a zone is a file or a folder, not a pattern: name the folder that holds them".into());
    }
    // Bare, a first segment with a colon would be read back as another repo.
    if root.is_empty() && segments.first().is_none_or(|first| first.contains(':')) {
        segments.insert(0, ".");
    }
    Ok(Resource(format!("{ZONE}{root}{}", segments.join("/"))))
}

impl FromStr for Resource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let malformed = || {
            format!(
                "a resource's name is one line of up to {LONGEST} characters, such as staging or zone:src/api"
            )
        };
        if text.is_empty() || text.contains(char::is_control) {
            return Err(malformed());
        }
        let resource =
            match text.split_at_checked(ZONE.len()).filter(|(head, _)| head.eq_ignore_ascii_case(ZONE)) {
                Some((_, "")) => {
                    Err("a zone needs a path, such as zone:src/api; zone:. is the whole project".into())
                }
                Some((_, path)) => zone(path.trim_start()),
                None => Ok(Self(text.to_lowercase())),
            }?;
        // Measured last, so that every name that is stored can be read back.
        if resource.0.chars().count() > LONGEST { Err(malformed()) } else { Ok(resource) }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

//! One document, with what is worked out once so that searches are quick.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::domain::prelude::*;
use crate::domain::text::one_line;
use crate::home::{letter, volume};

const MARKDOWN: [&str; 3] = ["md", "markdown", "mdx"];
const PLAIN: [&str; 5] = ["txt", "text", "rst", "adoc", "org"];
/// The most characters of a heading that are kept.
const MAX_HEADING: usize = 200;

#[derive(Debug)]
pub struct Document {
    pub path: String,
    pub text: Arc<str>,
    /// Where the text that is searched starts: after the headers of a message, which all messages share.
    pub start: usize,
    /// Each with its line.
    pub headings: Vec<(String, usize)>,
    /// Differs whenever the file does.
    pub digest: i64,
}

fn digest(of: impl Hash) -> i64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(of).cast_signed()
}

/// Whether a file of this name is a document.
pub fn is_document(file: &Path) -> bool {
    has_extension(file, &MARKDOWN) || has_extension(file, &PLAIN) || file.ends_with("README")
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

impl Document {
    pub fn new(path: &str, text: &str) -> Self {
        let headings = match Path::new(path) {
            file if has_extension(file, &MARKDOWN) => headings(text),
            file if has_extension(file, &["rst"]) => underlined(text),
            _ => Vec::new(),
        };
        let start = letter::id_of_document(path).and_then(|_| text.find("\n# ")).map_or(0, |at| at + 1);
        Self { path: path.into(), text: text.into(), start, headings, digest: digest(text) }
    }

    /// Stands for a volume of mail, whose text is never held.
    pub fn volume(path: &str, stamp: impl Hash) -> Self {
        Self { digest: digest(stamp), ..Self::new(path, "") }
    }

    pub fn is_volume(&self) -> bool {
        is_volume(&self.path)
    }

    pub fn is_message(&self) -> bool {
        self.start > 0
    }

    /// Its first heading, or else its file's name.
    pub fn title(&self) -> &str {
        let path = self.path.as_str();
        self.headings.first().map_or_else(|| path.rsplit(['/', ':']).next().unwrap_or(path), |first| &first.0)
    }
}

pub fn is_volume(path: &str) -> bool {
    path.strip_prefix("home:").is_some_and(|path| volume::is_volume(path.as_ref()))
}

/// The headings of reStructuredText: lines with a row of one mark below them.
fn underlined(text: &str) -> Vec<(String, usize)> {
    let is_rule =
        |line: &str| line.len() > 2 && "=-~^*#`\"".chars().any(|mark| line.chars().all(|c| c == mark));
    let pairs = text.lines().zip(text.lines().skip(1)).zip(1..);
    let found = pairs.filter(|((line, below), _)| {
        is_rule(below) && !is_rule(line) && line.starts_with(|c: char| !c.is_whitespace())
    });
    found.map(|((line, _), number)| (one_line(line).chars().take(MAX_HEADING).collect(), number)).collect()
}

fn headings(text: &str) -> Vec<(String, usize)> {
    let mut headings = Vec::new();
    let mut open: Option<String> = None;
    let (mut line, mut counted) = (1, 0);
    let mut options = Options::empty();
    // The parser would take any two rules with text between them for front matter.
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, text.starts_with("---"));
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { .. }), _) => {
                line += text[counted..range.start].matches('\n').count();
                counted = range.start;
                open = Some(String::new());
            }
            (Event::Text(part) | Event::Code(part), Some(heading)) => *heading += &part,
            (Event::SoftBreak, Some(heading)) => heading.push(' '),
            (Event::End(TagEnd::Heading(_)), Some(heading)) => {
                let heading: String = one_line(heading).chars().take(MAX_HEADING).collect();
                headings.extend((!heading.is_empty()).then_some((heading, line)));
                open = None;
            }
            _ => {}
        }
    }
    headings
}

//! One document, with what is worked out once so that searches are quick.

use std::collections::HashMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::words::each_word;
use crate::domain::prelude::*;
use crate::domain::text::one_line;
use crate::home::letter;

const MARKDOWN: [&str; 3] = ["md", "markdown", "mdx"];
const PLAIN: [&str; 5] = ["txt", "text", "rst", "adoc", "org"];
/// The most characters of a heading that are kept.
const MAX_HEADING: usize = 200;
/// How many uses in the text a word is worth in the path or the title, and in another heading.
const TITLE_WEIGHT: u32 = 6;
const HEADING_WEIGHT: u32 = 2;

#[derive(Debug)]
pub struct Document {
    pub path: String,
    pub text: Arc<str>,
    /// Where the text that is searched starts: after the headers of a message, which all messages share.
    pub start: usize,
    /// Each with its line.
    pub headings: Vec<(String, usize)>,
    /// Its distinct words, sorted and joined.
    vocabulary: Box<str>,
    words: Box<[Word]>,
}

#[derive(Debug)]
struct Word {
    /// Where it is in the vocabulary.
    start: u32,
    len: u16,
    weight: u16,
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
        let headings = if has_extension(Path::new(path), &MARKDOWN) { headings(text) } else { Vec::new() };
        let mut weights: HashMap<String, u32> = HashMap::new();
        let mut weigh = |text: &str, weight| {
            each_word(text, |_, word| match weights.get_mut(word) {
                Some(total) => *total += weight,
                None => drop(weights.insert(word.to_owned(), weight)),
            });
        };
        let start = letter::id_of_document(path).and_then(|_| text.find("\n# ")).map_or(0, |at| at + 1);
        weigh(&text[start..], 1);
        if start == 0 {
            weigh(path.rsplit_once('.').map_or(path, |(stem, _)| stem), TITLE_WEIGHT);
        }
        for (at, (heading, _)) in headings.iter().enumerate() {
            weigh(heading, if at == 0 { TITLE_WEIGHT } else { HEADING_WEIGHT });
        }
        let mut weights: Vec<_> = weights.into_iter().collect();
        weights.sort_unstable();
        let mut vocabulary = String::new();
        let place = |(word, weight): (String, u32)| {
            let start = vocabulary.len() as u32;
            vocabulary += &word;
            Word { start, len: word.len() as u16, weight: weight.try_into().unwrap_or(u16::MAX) }
        };
        let words = weights.into_iter().map(place).collect();
        Self { path: path.into(), text: text.into(), start, headings, vocabulary: vocabulary.into(), words }
    }

    pub fn is_message(&self) -> bool {
        self.start > 0
    }

    /// Its first heading, or else its file's name.
    pub fn title(&self) -> &str {
        let path = self.path.as_str();
        self.headings.first().map_or_else(|| path.rsplit(['/', ':']).next().unwrap_or(path), |first| &first.0)
    }

    /// Each of its words that starts with `prefix`, and the weight of that word's uses.
    pub fn words_from<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, u16)> {
        let spell = |word: &Word| &self.vocabulary[word.start as usize..][..word.len.into()];
        let first = self.words.partition_point(|word| spell(word) < prefix);
        let following = self.words[first..].iter().map(move |word| (spell(word), word.weight));
        following.take_while(move |(word, _)| word.starts_with(prefix))
    }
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

//! The languages that fleet reads, and walking their syntax trees.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use crate::domain::prelude::*;

/// Recovering from errors can take minutes, in a large file that is no source at all.
const PATIENCE: Duration = Duration::from_secs(20);
/// Readers look at all that is above a node, so their cost grows with the square of this.
const DEEPEST: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Rust,
    Python,
    TypeScript,
    Tsx,
    JavaScript,
    Go,
    Java,
    CSharp,
}

impl Language {
    pub const ALL: [Self; 8] = [
        Self::Rust,
        Self::Python,
        Self::TypeScript,
        Self::Tsx,
        Self::JavaScript,
        Self::Go,
        Self::Java,
        Self::CSharp,
    ];

    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "rs" => Self::Rust,
            "py" | "pyi" => Self::Python,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "js" | "jsx" | "mjs" | "cjs" if !path.ends_with(".min.js") => Self::JavaScript,
            "go" => Self::Go,
            "java" => Self::Java,
            "cs" => Self::CSharp,
            _ => return None,
        })
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
        }
        .into()
    }

    /// The error is why the text is left unread.
    pub(super) fn parse(self, text: &str) -> Result<Syntax<'_>, &'static str> {
        // A video stream ends in `.ts` too. Source may have such a byte in a string, but not many.
        if text.bytes().filter(|byte| *byte == 0).nth(99).is_some() {
            return Err("it is not text");
        }
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        let began = Instant::now();
        let mut go_on = |_: &ParseState| {
            if began.elapsed() < PATIENCE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.grammar()).ok()?;
            let options = ParseOptions::new().progress_callback(&mut go_on);
            parser.parse_with_options(
                &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
                None,
                Some(options),
            )
        });
        let syntax = Syntax { tree: tree.ok_or("it takes too long to parse")?, source: text };
        let mut depth = 0;
        walk(syntax.root(), |node, above| {
            depth = depth.max(above.len());
            depth <= DEEPEST && above.len() + node.descendant_count() > DEEPEST
        });
        if depth > DEEPEST { Err("it is nested too deeply") } else { Ok(syntax) }
    }
}

/// A text and its tree.
pub struct Syntax<'a> {
    tree: tree_sitter::Tree,
    source: &'a str,
}

impl<'a> Syntax<'a> {
    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of one of a node's fields, or nothing.
    pub fn field(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    /// A node's text without blanks and comments.
    pub fn bare(&self, node: Node) -> String {
        self.tokens(node).concat()
    }

    pub fn tokens(&self, node: Node) -> Vec<&'a str> {
        let mut tokens = Vec::new();
        walk(node, |node, _| {
            let is_comment = node.kind().ends_with("comment");
            tokens.extend((node.child_count() == 0 && !is_comment).then(|| self.text(node)));
            !is_comment
        });
        tokens
    }

    /// The text of a string, without its quotes.
    pub fn unquoted(&self, node: Node) -> &'a str {
        self.text(node).trim_matches(['"', '\'', '`'])
    }

    /// The first line that the grammar does not allow.
    pub fn first_error(&self) -> Option<u32> {
        let mut node = Some(self.root()).filter(Node::has_error)?;
        while let Some(child) = children(node).find(Node::has_error).filter(|_| !node.is_error()) {
            node = child;
        }
        Some(line(node))
    }
}

/// Counted from 1.
pub fn line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

pub fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

pub fn has_child(node: Node, kind: &str) -> bool {
    children(node).any(|child| child.kind() == kind)
}

/// Visits `top` and all below it in the text's order, each with those above it. `enter` says whether to go into a node.
pub fn walk<'a>(top: Node<'a>, mut enter: impl FnMut(Node<'a>, &[Node<'a>]) -> bool) {
    let (mut cursor, mut above) = (top.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if enter(node, &above) && cursor.goto_first_child() {
            above.push(node);
            continue;
        }
        while above.is_empty() || !cursor.goto_next_sibling() {
            if above.pop().is_none() {
                return;
            }
            cursor.goto_parent();
        }
    }
}

/// Whether `node` is this field of `parent`.
pub fn is_field(node: Node, parent: Node, name: &str) -> bool {
    parent.child_by_field_name(name) == Some(node)
}

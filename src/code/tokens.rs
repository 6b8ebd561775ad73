//! Finding the comments, keywords, literals and types in a file, to colour them.

use tree_sitter::Node;

use super::syntax::{Language, line, walk};
use crate::domain::syntax::{Token, TokenKind};

/// The grammars name their nodes alike, so one rule serves them all.
fn kind(node: Node) -> Option<TokenKind> {
    let name = node.kind();
    if !node.is_named() {
        let is_word = name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_lowercase());
        return is_word.then_some(TokenKind::Keyword);
    }
    match name {
        "string" | "template_string" | "number" | "integer" | "float" | "true" | "false" | "none"
        | "null" | "nil" => Some(TokenKind::Literal),
        "composite_literal" | "func_literal" | "class_literal" => None,
        "type_identifier" | "primitive_type" | "predefined_type" | "integral_type" => Some(TokenKind::Type),
        _ if name.ends_with("_literal") => Some(TokenKind::Literal),
        _ if name.ends_with("comment") => Some(TokenKind::Comment),
        _ => None,
    }
}

/// In the order of the text. None in a text that cannot be read.
pub fn tokens(language: Language, text: &str) -> Vec<Token> {
    let Ok(syntax) = language.parse(text) else { return Vec::new() };
    let mut tokens = Vec::new();
    walk(syntax.root(), |node, _| {
        let Some(kind) = kind(node) else { return true };
        let mut start = node.start_position().column;
        for (line, piece) in (line(node)..).zip(syntax.text(node).split('\n')) {
            if !piece.is_empty() {
                tokens.push(Token { line, bytes: start..start + piece.len(), kind });
            }
            start = 0;
        }
        false
    });
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_pieces_found() {
        for (path, text, found) in [
            ("a.rs", "fn f(a: u8) { g(\"é\") } // c", "Keyword fn|Type u8|Literal \"é\"|Comment // c"),
            (
                "a.py",
                "def f():\n  '''if\n  x'''\n  return 1",
                "Keyword def|Literal '''if|Literal   x'''|Keyword return|Literal 1",
            ),
            ("a.ts", "const a: T = 2", "Keyword const|Type T|Literal 2"),
            ("a.go", "package p\nvar a = T{1}", "Keyword package|Keyword var|Type T|Literal 1"),
            ("a.java", "class A { int a = 1; }", "Keyword class|Type int|Literal 1"),
            ("a.cs", "class A { int a = 1; }", "Keyword class|Type int|Literal 1"),
        ] {
            let lines: Vec<_> = text.lines().collect();
            let show =
                |token: Token| format!("{:?} {}", token.kind, &lines[token.line as usize - 1][token.bytes]);
            let shown: Vec<_> = tokens(Language::of(path).unwrap(), text).into_iter().map(show).collect();
            assert_eq!(shown.join("|"), found);
        }
    }
}

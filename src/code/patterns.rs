//! Finding code by an ast-grep pattern, such as `class $A : BackgroundService { $$$ }`.

use std::borrow::Cow;

use ast_grep_core::matcher::PatternBuilder;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use ast_grep_core::{AstGrep, Language as _, Pattern, PatternError};

use super::syntax::{Language, walk};

/// Stands for `$` while a pattern is parsed, since every language allows it in a name.
const HOLE: char = 'µ';

impl ast_grep_core::Language for Language {
    fn pre_process_pattern<'q>(&self, pattern: &'q str) -> Cow<'q, str> {
        let is_hole = |at: usize| {
            let after = pattern[at..].trim_start_matches('$');
            after.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
                || pattern[..pattern.len() - after.len()].ends_with("$$$")
        };
        pattern.char_indices().map(|(at, c)| if c == '$' && is_hole(at) { HOLE } else { c }).collect()
    }

    fn expando_char(&self) -> char {
        HOLE
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.grammar().id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.grammar().field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, *self))
    }
}

impl LanguageExt for Language {
    fn get_ts_language(&self) -> TSLanguage {
        self.grammar()
    }
}

/// The pattern as each thing that it may be: a file's part, or what can stand only in a function or a class.
fn compile(language: Language, pattern: &str) -> Vec<Pattern> {
    let surroundings: &[(&str, &str)] = match language {
        Language::Go => &[("", "\n"), ("func f() {\n", "\n}")],
        Language::Java | Language::CSharp => &[
            ("", ""),
            ("class C { void f() {\n", "; } }"),
            ("class C { object f =\n", "; }"),
            ("class C {\n", " }"),
        ],
        Language::Rust => &[("", ""), ("fn f() {\n", " }")],
        _ => &[("", "")],
    };
    let pattern = pattern.trim();
    let within = |(before, after): &(&str, &str)| {
        let context = format!("{before}{pattern}{after}");
        let parsed = language.pre_process_pattern(&context);
        let (syntax, own) = (language.parse(&parsed).ok()?, before.len()..parsed.len() - after.len());
        let (mut kind, mut is_sound) = (None, true);
        walk(syntax.root(), |node, _| {
            if node.byte_range() == own && node.is_named() && !own.is_empty() {
                kind = Some(node.kind());
            }
            // No grammar expects a hole for a list of members or statements.
            is_sound &= !node.is_missing() || node.kind() == ";";
            is_sound &= !node.is_error() || syntax.text(node).trim().starts_with(&HOLE.to_string().repeat(3));
            true
        });
        Pattern::contextual(&context, kind.filter(|kind| is_sound && *kind != "ERROR")?, language).ok()
    };
    surroundings.iter().filter_map(within).collect()
}

/// Whether `pattern` is one piece of code in the language of this path, or if that has none, in any.
pub fn is_sound(pattern: &str, example: &str) -> bool {
    let languages = Language::of(example).map_or(Language::ALL.to_vec(), |language| vec![language]);
    languages.into_iter().any(|language| !compile(language, pattern).is_empty())
}

/// The longest word that all matching code has.
pub fn keyword(pattern: &str) -> &str {
    let words = pattern.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
    words.filter(|word| !word.contains('$')).max_by_key(|word| word.len()).unwrap_or_default()
}

/// `text` with blanks for its comments, and for the modifiers and annotations that the pattern does not name.
///
/// So `class $A` finds a `public sealed class` too. Everything else keeps its place.
fn without_trimmings(language: Language, pattern: &str, text: &str) -> Option<String> {
    let (syntax, mut plain) = (language.parse(text).ok()?, text.as_bytes().to_vec());
    walk(syntax.root(), |node, above| {
        let is_modifier = node.kind().ends_with("modifier")
            || node.kind() == "attribute_list"
            || above.last().is_some_and(|outer| outer.kind() == "modifiers");
        let is_named = || pattern.contains(syntax.text(node).split('(').next().unwrap_or_default());
        let goes = node.kind().ends_with("comment") || (is_modifier && !is_named());
        if goes {
            plain[node.byte_range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        !goes
    });
    String::from_utf8(plain).ok()
}

/// The line of each match, and what its single holes stand for. That tells it from others, however its lists change.
pub fn find(language: Language, pattern: &str, text: &str) -> Vec<(usize, String)> {
    let Some(plain) =
        text.contains(keyword(pattern)).then(|| without_trimmings(language, pattern, text)).flatten()
    else {
        return Vec::new();
    };
    let (patterns, mut found) = (compile(language, pattern), std::collections::BTreeMap::new());
    for code in
        [&plain, text].into_iter().filter_map(|text| StrDoc::try_new(text, language).ok()).map(AstGrep::doc)
    {
        for it in patterns.iter().flat_map(|pattern| code.root().find_all(pattern).collect::<Vec<_>>()) {
            let filled = it.get_env().get_matched_variables().filter_map(|hole| {
                let MetaVariable::Capture(name, _) = hole else { return None };
                let tokens = it
                    .get_env()
                    .get_match(&name)?
                    .dfs()
                    .filter(|node| node.is_leaf() && !node.kind().ends_with("comment"));
                Some(format!("{name}={}", tokens.map(|token| token.text().into_owned()).collect::<String>()))
            });
            let mut filled: Vec<_> = filled.collect();
            filled.sort();
            found.entry(it.range().end).or_insert((it.start_pos().line() + 1, filled.join(" ")));
        }
    }
    found.into_values().collect()
}

//! What one file says of other code, as it is written there. It depends on nothing but the file's text.

use std::collections::HashSet;

use super::languages::{csharp, go, java, python, rust, script};
use super::syntax::Language;
use crate::domain::prelude::*;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub mentions: Vec<Mention>,
    /// Its package, or its namespaces.
    pub(super) scopes: Vec<String>,
    /// The whole names of its types, where the file's name does not tell them.
    pub(super) declares: Vec<String>,
    pub(super) lambdas: java::Lambdas,
    /// Why some of it may have been missed.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// A module, a package or a type, as the language writes it.
    pub name: String,
    pub line: u32,
    pub(super) form: Form,
    pub(super) is_type_only: bool,
    pub(super) is_test: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Form {
    Import,
    /// Of all the types in a package or a namespace.
    Wildcard,
    /// The same, for every file of the project.
    GlobalWildcard,
    /// An import that only a doc comment needs.
    Citation,
    /// A name in the code, with no import of its own.
    Use,
    /// A method that is called, and may be an extension.
    Call,
    /// `mod name;`, and the file that an attribute gives it.
    Module(Option<String>),
}

impl Mention {
    pub(super) fn new(name: impl Into<String>, line: u32, form: Form) -> Self {
        Self { name: name.into(), line, form, is_type_only: false, is_test: false }
    }
}

impl Outline {
    pub(super) fn unread(cause: String) -> Self {
        Self { fault: Some(cause), ..Self::default() }
    }

    pub fn of(language: Language, text: &str) -> Self {
        if language == Language::Python
            && let Some(quick) = python::quick_outline(text)
        {
            return quick;
        }
        let syntax = match language.parse(text) {
            Ok(syntax) => syntax,
            Err(cause) => return Self::unread(cause.to_owned()),
        };
        let mut outline = match language {
            Language::Rust => rust::outline(&syntax),
            Language::Python => python::outline(&syntax),
            Language::TypeScript | Language::Tsx | Language::JavaScript => script::outline(&syntax),
            Language::Go => go::outline(&syntax),
            Language::Java => java::outline(&syntax),
            Language::CSharp => csharp::outline(&syntax),
        };
        // Of a name that is used often, the first use is enough.
        let mut seen = HashSet::new();
        outline.mentions.retain(|it| {
            !matches!(it.form, Form::Use | Form::Call)
                || seen.insert((it.name.clone(), it.form == Form::Call, it.is_test))
        });
        outline.fault = syntax
            .first_error()
            .map(|line| format!("line {line} cannot be parsed, so an import may be missed"));
        outline
    }
}

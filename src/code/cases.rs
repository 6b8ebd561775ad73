//! The tests in a file, and which of them are skipped.

use tree_sitter::Node;

use super::languages::rust;
pub use super::paths::has_test_name;
use super::syntax::{Language, Syntax, children, line, walk};
use crate::domain::architecture::{Case, Skip};

/// None if the file cannot be parsed, and so some may be missed.
pub fn of(language: Language, text: &str) -> Option<Vec<Case>> {
    let (syntax, mut cases) = (language.parse(text).ok()?, Vec::new());
    walk(syntax.root(), |node, above| {
        let found = match language {
            Language::Rust => in_rust(&syntax, node),
            Language::Python => in_python(&syntax, node, above),
            Language::TypeScript | Language::Tsx | Language::JavaScript => in_script(&syntax, node, above),
            Language::Go => in_go(&syntax, node),
            Language::Java | Language::CSharp => in_class(&syntax, node, above),
        };
        let Some((name, skip)) = found else { return true };
        let body =
            ["body", "arguments"].iter().find_map(|field| node.child_by_field_name(field)).unwrap_or(node);
        let tokens = syntax
            .tokens(body)
            .into_iter()
            .flat_map(|token| token.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = tokens.filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let (skip, line) = skip.unwrap_or((Skip::Never, line(node)));
        cases.push(Case { name: name.to_owned(), line, skip, words });
        false
    });
    Some(cases).filter(|cases| !cases.is_empty() || syntax.first_error().is_none())
}

/// A test's name; and if it is skipped, how, and by which line.
type Found<'a> = Option<(&'a str, Option<(Skip, u32)>)>;

/// The calls of these functions in a body. One that is not a statement of the body itself has a condition.
fn skipping_calls(syntax: &Syntax, body: Node, is_skip: impl Fn(&str) -> bool) -> Vec<(Skip, u32)> {
    let mut found = Vec::new();
    walk(body, |node, above| {
        if node.kind().starts_with("call") && is_skip(syntax.field(node, "function")) {
            let is_direct =
                above.iter().skip(1).all(|it| matches!(it.kind(), "expression_statement" | "statement_list"));
            found.push((if is_direct { Skip::Always } else { Skip::Sometimes }, line(node)));
        }
        true
    });
    found
}

fn in_rust<'a>(syntax: &Syntax<'a>, node: Node) -> Found<'a> {
    let attributes = (node.kind() == "function_item").then(|| rust::attributes(syntax, node))?;
    let skip = |attribute: &String| match attribute.as_str() {
        it if it.starts_with("#[ignore") || it == "#[cfg(any())]" || it == "#[cfg(false)]" => {
            Some(Skip::Always)
        }
        it if it.starts_with("#[cfg_attr(") && it.contains(",ignore") => Some(Skip::Sometimes),
        _ => None,
    };
    let skip = attributes.iter().filter_map(skip).max().map(|skip| (skip, line(node)));
    attributes.iter().any(|it| rust::marks_a_test(it)).then_some((syntax.field(node, "name"), skip))
}

fn in_python<'a>(syntax: &Syntax<'a>, node: Node, above: &[Node]) -> Found<'a> {
    let name = (node.kind() == "function_definition")
        .then(|| syntax.field(node, "name"))
        .filter(|it| it.starts_with("test"))?;
    let mark = |node: Node| {
        let tokens = syntax.tokens(node);
        let head =
            if node.kind() == "decorator" { tokens.split(|token| *token == "(").next()? } else { &tokens };
        let skips = head.iter().filter_map(|word| match *word {
            "skip" | "xfail" | "expectedFailure" => Some(Skip::Always),
            "skipif" | "skipIf" | "skipUnless"
                if head.len() < tokens.len() && tokens.get(head.len() + 1) == Some(&"True") =>
            {
                Some(Skip::Always)
            }
            "skipif" | "skipIf" | "skipUnless" => Some(Skip::Sometimes),
            _ => None,
        });
        Some((skips.max()?, line(node)))
    };
    let is_skip = |function: &str| matches!(function, "pytest.skip" | "pytest.xfail" | "self.skipTest");
    let mut skips = skipping_calls(syntax, node.child_by_field_name("body")?, is_skip);
    // Its own decorators, its class's, and what holds for a whole class or module.
    for other in above.iter().flat_map(|outer| children(*outer)) {
        let text = syntax.text(other);
        if other.kind() == "decorator" || text.starts_with("pytestmark") || text.starts_with("pytest.skip(") {
            skips.extend(mark(other));
        }
    }
    Some((name, skips.into_iter().max()))
}

fn in_script<'a>(syntax: &Syntax<'a>, node: Node, above: &[Node]) -> Found<'a> {
    // As in `it.skip`, `test.each(…)` and `describe.skipIf(…)`.
    let words = |call: Node| -> Vec<&str> {
        let function = if call.kind() == "call_expression" { syntax.field(call, "function") } else { "" };
        function.split(['(', '`', '<']).next().unwrap_or_default().split('.').take(4).map(str::trim).collect()
    };
    let own = words(node);
    let is_test = matches!(own[0], "it" | "test" | "xit" | "xtest" | "fit")
        && !own.contains(&"describe")
        && !own.contains(&"step");
    let arguments = node.child_by_field_name("arguments").filter(|_| is_test)?;
    let title = arguments.named_child(0).filter(|title| title.kind().contains("string"))?;
    let skip = |call: &Node| {
        let words = words(*call);
        let is_suite = matches!(words[0], "describe" | "context" | "suite" | "test" | "it");
        let skips = words.iter().filter_map(|word| match *word {
            "xit" | "xtest" | "xdescribe" | "xcontext" => Some(Skip::Always),
            "skip" | "todo" | "fixme" | "failing" | "fails" if is_suite => Some(Skip::Always),
            "only" if is_suite => Some(Skip::Others),
            "fit" | "fdescribe" => Some(Skip::Others),
            "skipIf" | "runIf" if is_suite => Some(Skip::Sometimes),
            _ => None,
        });
        Some((skips.max()?, line(*call)))
    };
    let by_option =
        arguments.named_child(1).filter(|it| it.kind() == "object" && syntax.bare(*it).contains("skip:true"));
    let skips =
        above.iter().chain([&node]).filter_map(skip).chain(by_option.map(|it| (Skip::Always, line(it))));
    Some((syntax.unquoted(title), skips.max()))
}

fn in_go<'a>(syntax: &Syntax<'a>, node: Node) -> Found<'a> {
    let name = matches!(node.kind(), "function_declaration" | "method_declaration")
        .then(|| syntax.field(node, "name"));
    let name =
        name.filter(|name| (name.starts_with("Test") || name.starts_with("Fuzz")) && *name != "TestMain")?;
    let is_skip =
        |function: &str| [".Skip", ".Skipf", ".SkipNow"].iter().any(|ending| function.ends_with(ending));
    Some((name, skipping_calls(syntax, node.child_by_field_name("body")?, is_skip).into_iter().max()))
}

/// A method of Java or C#, by its annotations or attributes and those of its class.
fn in_class<'a>(syntax: &Syntax<'a>, node: Node, above: &[Node]) -> Found<'a> {
    let marks = |declaration: Node| -> Vec<(&str, String, u32)> {
        let lists = children(declaration).filter(|it| matches!(it.kind(), "modifiers" | "attribute_list"));
        let name = |mark: Node| syntax.field(mark, "name").rsplit('.').next().unwrap_or_default();
        lists.flat_map(children).map(|mark| (name(mark), syntax.bare(mark), line(mark))).collect()
    };
    let is_test = |name: &str| {
        ["Test", "Fact", "Theory", "TestMethod", "TestCase", "TestFactory"]
            .iter()
            .any(|it| name.ends_with(it))
    };
    let own = (node.kind() == "method_declaration")
        .then(|| marks(node))
        .filter(|own| own.iter().any(|(name, ..)| is_test(name)))?;
    let classes =
        above.iter().filter(|outer| outer.kind() == "class_declaration").flat_map(|class| marks(*class));
    let skips = own.into_iter().chain(classes).filter_map(|(name, text, line)| match name {
        "Disabled" | "Ignore" | "Explicit" => Some((Skip::Always, line)),
        _ if is_test(name) && ["Skip=", "Ignore=", "enabled=false"].iter().any(|it| text.contains(it)) => {
            Some((Skip::Always, line))
        }
        _ if name.starts_with("Disabled") || name.starts_with("Enabled") => Some((Skip::Sometimes, line)),
        _ => None,
    });
    Some((syntax.field(node, "name"), skips.max()))
}

//! The outside packages that a manifest asks for.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use toml::Table;

use super::languages::go;
use super::paths::{self, parent};
use super::reader::Reader;
use crate::domain::prelude::*;

/// A package's name, and the line that asks for it.
pub type Dependency = (String, u32);
type Listing = Result<Vec<Dependency>, String>;

/// How the manifest at this path from a repo's root is read, if it is one.
pub fn reader_for(path: &str) -> Option<fn(&str) -> Listing> {
    if path.split('/').any(|folder| matches!(folder, "testdata" | "fixtures" | "__fixtures__")) {
        return None;
    }
    let (name, folder) = (paths::name(path), paths::name(parent(path)));
    Some(match name {
        "Cargo.toml" => cargo,
        "pyproject.toml" | "Pipfile" => pyproject,
        "setup.py" | "setup.cfg" => setuptools,
        "package.json" => npm,
        "go.mod" => go_mod,
        "pom.xml" => maven,
        "build.gradle" | "build.gradle.kts" | "libs.versions.toml" => gradle,
        _ if name.ends_with(".csproj") || (name.starts_with("Directory.") && name.ends_with(".props")) => {
            nuget
        }
        _ if (name.contains("requirements") || folder == "requirements")
            && (name.ends_with(".txt") || name.ends_with(".in")) =>
        {
            requirements
        }
        _ => return None,
    })
}

/// The names of the workspace's own packages, as a [`Dependency`] has them.
pub fn own_packages(reader: &Reader) -> BTreeSet<String> {
    let in_toml = |text: &str, section: &str| {
        Some(text.parse::<Table>().ok()?.get(section)?.get("name")?.as_str()?.to_owned())
    };
    let in_pom = |text: &str| {
        let document = roxmltree::Document::parse(text).ok()?;
        let root = document.root_element();
        let group = child_text(root, "groupId")
            .or_else(|| child_text(root.children().find(|it| it.has_tag_name("parent"))?, "groupId"));
        Some(format!("{}:{}", group?, child_text(root, "artifactId")?))
    };
    let mut names = BTreeSet::new();
    let mut add = |manifest: &str, name: &dyn Fn(&str) -> Option<String>| {
        names.extend(reader.manifests(manifest).filter_map(|(_, text)| name(&text)));
    };
    add("Cargo.toml", &|text| in_toml(text, "package"));
    add("pyproject.toml", &|text| requirement(&in_toml(text, "project")?));
    add("package.json", &|text| Some(serde_json::from_str::<Value>(text).ok()?["name"].as_str()?.to_owned()));
    add("go.mod", &|text| Some(unversioned(&go::module_name(text)?)));
    add("pom.xml", &in_pom);
    names
}

/// Gives each name the first line that has it as a whole word, outside a comment.
fn placed(text: &str, names: impl Iterator<Item = String>) -> Listing {
    let plain = |word: &str| word.to_lowercase().replace(['_', '.'], "-");
    // Where a word is first on its line, it is asked for, and not a keyword or a script.
    let (mut leading, mut anywhere) = (HashMap::new(), HashMap::new());
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split('#').next().unwrap_or_default();
        let words = code.split(|c: char| !c.is_alphanumeric() && !"-_.@/".contains(c));
        for (at, word) in words.filter(|word| !word.is_empty()).map(plain).enumerate() {
            if at == 0 {
                leading.entry(word.clone()).or_insert(number);
            }
            let name = word.split_once("dependencies-").map(|(_, name)| name.to_owned());
            for name in name.into_iter().chain([word]) {
                anywhere.entry(name).or_insert(number);
            }
        }
    }
    let place = |name: String| {
        let line = [&leading, &anywhere].iter().find_map(|lines| lines.get(&plain(&name)).copied());
        (name, line.unwrap_or(1))
    };
    Ok(names.map(place).collect())
}

fn toml(text: &str) -> Result<Table, String> {
    text.parse().map_err(|error: toml::de::Error| error.message().to_owned())
}

/// The entries of every table of dependencies that a package has.
pub(super) fn cargo_dependencies(table: &Table) -> impl Iterator<Item = (&String, &toml::Value)> {
    let targets = table.get("target").and_then(toml::Value::as_table).into_iter().flat_map(Table::values);
    let holders = [table].into_iter().chain(targets.filter_map(toml::Value::as_table));
    holders
        .flatten()
        .filter(|(key, _)| key.ends_with("dependencies"))
        .filter_map(|(_, all)| all.as_table())
        .flatten()
}

fn cargo(text: &str) -> Listing {
    let table = toml(text)?;
    let shared =
        table.get("workspace").and_then(toml::Value::as_table).into_iter().flat_map(cargo_dependencies);
    let outside = cargo_dependencies(&table)
        .chain(shared)
        .filter(|(_, it)| it.get("path").or(it.get("workspace")).is_none());
    placed(
        text,
        outside.map(|(key, it)| it.get("package").and_then(toml::Value::as_str).unwrap_or(key).to_owned()),
    )
}

/// The name in one of Python's requirements, in the form in which names are compared.
fn requirement(written: &str) -> Option<String> {
    let written = written.trim();
    let (name, rest) = written.split_at(
        written.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(written.len()),
    );
    let is_name = name.starts_with(char::is_alphanumeric)
        && !rest.starts_with(['/', ':', '+'])
        && !rest.contains("file:");
    is_name.then(|| name.to_lowercase().replace(['_', '.'], "-"))
}

fn pyproject(text: &str) -> Listing {
    let (table, mut names) = (toml::Value::Table(toml(text)?), Vec::new());
    let places = "project.dependencies project.optional-dependencies.* dependency-groups.* tool.uv.dev-dependencies \
        tool.pdm.dev-dependencies.* tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group.*.dependencies \
        packages dev-packages";
    for place in places.split_whitespace() {
        let found = place.split('.').fold(vec![&table], |found, key| {
            let entries = found.into_iter().filter_map(toml::Value::as_table).flatten();
            entries.filter(|(own, _)| key == "*" || *own == key).map(|(_, value)| value).collect()
        });
        for value in found {
            names.extend(value.as_array().into_iter().flatten().filter_map(toml::Value::as_str));
            let named = value
                .as_table()
                .into_iter()
                .flatten()
                .filter(|(name, it)| *name != "python" && it.get("path").is_none());
            names.extend(named.map(|(name, _)| name.as_str()));
        }
    }
    placed(text, names.into_iter().filter_map(requirement))
}

fn requirements(text: &str) -> Listing {
    // One that a tool has compiled is a lock file, and lists what the project never asked for.
    let is_compiled = text.contains("# via");
    let lines = (1..).zip(text.lines()).filter(|_| !is_compiled);
    Ok(lines.filter_map(|(number, line)| Some((requirement(line)?, number))).collect())
}

/// `install_requires`, as a list in `setup.py` or as indented lines in `setup.cfg`.
fn setuptools(text: &str) -> Listing {
    static LIST: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r#"install_requires\s*=[ \t]*(?:\[((?:"[^"]*"|'[^']*'|#.*|[^\]])*)\]|((?:\r?\n[ \t]+.*)+))"#,
        )
        .ok()
    });
    let found = LIST.as_ref().and_then(|list| list.captures(text));
    let part = |group: usize| found.as_ref().and_then(|found| found.get(group)).map_or("", |it| it.as_str());
    let code = part(1).lines().filter_map(|line| line.split('#').next());
    let quoted = code.flat_map(|line| {
        let quote = line.chars().find(|c| "\"'".contains(*c)).unwrap_or('"');
        line.split(quote).skip(1).step_by(2)
    });
    placed(text, quoted.chain(part(2).lines()).filter_map(requirement))
}

fn npm(text: &str) -> Listing {
    let manifest: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let sections = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    let is_local =
        |version: &str| ["workspace:", "file:", "link:", "portal:"].iter().any(|it| version.starts_with(it));
    let entries = sections.iter().filter_map(|section| manifest[section].as_object()).flatten();
    placed(
        text,
        entries.filter(|(_, version)| !version.as_str().is_some_and(is_local)).map(|(name, _)| name.clone()),
    )
}

/// A Go module's path without its `/v2`, since a new major version is the same package.
fn unversioned(name: &str) -> String {
    match name.rsplit_once("/v") {
        Some((base, major)) if major.parse::<u32>().is_ok() => base.to_owned(),
        _ => name.to_owned(),
    }
}

fn go_mod(text: &str) -> Listing {
    let replaced: BTreeMap<_, _> = go::replacements(text).collect();
    let is_outside = |words: &[&str]| !words.contains(&"indirect") && !replaced.contains_key(words[0]);
    let required = go::directives(text, "require").into_iter().filter(|(_, words)| is_outside(words));
    Ok(required.map(|(line, words)| (unversioned(words[0]), line)).collect())
}

fn child_text<'a>(node: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(name))?.text().map(str::trim)
}

/// What `read` makes of each element of this name, and its line.
fn elements(text: &str, name: &str, read: impl Fn(roxmltree::Node) -> Option<String>) -> Listing {
    let document = roxmltree::Document::parse(text).map_err(|error| error.to_string())?;
    let named = document.descendants().filter(|node| node.has_tag_name(name));
    let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |node: roxmltree::Node| ends.partition_point(|end| *end < node.range().start) as u32 + 1;
    Ok(named.filter_map(|node| Some((read(node)?, line(node)))).collect())
}

fn maven(text: &str) -> Listing {
    elements(text, "dependency", |node| {
        let group = child_text(node, "groupId").filter(|group| !group.starts_with("${project."))?;
        Some(format!("{group}:{}", child_text(node, "artifactId")?))
    })
}

/// What the items of this kind in a project file include.
pub(super) fn msbuild_items(text: &str, kind: &str) -> Listing {
    elements(text, kind, |node| node.attribute("Include").map(str::to_owned))
}

fn nuget(text: &str) -> Listing {
    Ok([msbuild_items(text, "PackageReference")?, msbuild_items(text, "GlobalPackageReference")?].concat())
}

/// A build script is a program, so only coordinates that are written out are seen.
fn gradle(text: &str) -> Listing {
    static COORDINATES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let written = r#"["']([\w.-]+):([\w.-]+)[:"']"#;
        Regex::new(&format!(
            r#"{written}|group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)"#
        ))
        .ok()
    });
    let code = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_start().starts_with(['/', '*', '#']));
    let asked = code.filter_map(|(number, line)| {
        let (_, [group, name]) = COORDINATES.as_ref()?.captures(line.split(" //").next()?)?.extract();
        Some((format!("{group}:{name}"), number))
    });
    Ok(asked.collect())
}

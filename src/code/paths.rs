//! Paths as text, and what their names tell. In this folder a path is absolute, unless it is a `RepoPath`.

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Its name, up to the last dot.
pub fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

/// Where `relative` leads from `folder`. Either slash divides it.
pub fn join(folder: &str, relative: &str) -> String {
    let mut path = if relative.starts_with('/') { String::new() } else { folder.to_owned() };
    for segment in relative.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => path.truncate(parent(&path).len()),
            name => path.extend(["/", name]),
        }
    }
    path
}

/// Whether a folder of this name holds other people's code.
pub fn is_vendored(folder: &str) -> bool {
    matches!(folder, "node_modules" | "vendor" | "site-packages" | ".venv" | ".yarn")
}

pub fn is_test_folder(name: &str) -> bool {
    const NAMES: &str = "test tests testdata __tests__ __mocks__ __fixtures__ e2e testfixtures androidtest \
        integrationtest integration-tests integration_tests";
    let is_suite = ["Tests", ".Test", ".Specs"].iter().any(|ending| name.ends_with(ending));
    is_suite || NAMES.split_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a file has the name that its language gives to tests.
pub fn has_test_name(path: &str) -> bool {
    let (stem, is_python) = (stem(path), path.ends_with(".py"));
    let is_class = path.ends_with(".java") || path.ends_with(".cs");
    ["_test", "_tests", "_spec", ".test", ".spec", ".test-d", ".cy"]
        .iter()
        .any(|ending| stem.ends_with(ending))
        || stem == "tests"
        || (is_python && stem.starts_with("test_"))
        || (is_class && ["Test", "Tests"].iter().any(|ending| stem.ends_with(ending)))
}

/// Whether the file at this path from a repo's root is test code.
pub fn is_test_path(path: &str) -> bool {
    has_test_name(path) || name(path) == "conftest.py" || parent(path).split('/').any(is_test_folder)
}

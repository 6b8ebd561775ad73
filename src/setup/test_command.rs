//! A project's test command, where its files make that plain.

use crate::domain::merge::Via;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;

/// A file at the top of a project, and the command that it stands for.
const PLAIN: [(&str, &str); 7] = [
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("pom.xml", "mvn test"),
    ("gradlew", "./gradlew test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    ("build.zig", "zig build test"),
];

/// Each lock file of Node's, the program that it is for, and how that installs exactly what it lists.
const NODE: [(&str, &str, &str); 3] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
];

/// The command, and the setup that it needs.
fn guess(root: &Path) -> Option<(String, Option<&'static str>)> {
    let read = |name: &str| text::read(&root.join(name)).ok().flatten().unwrap_or_default();
    let has = |name: &str| root.join(name).exists();
    let mut commands: Vec<_> =
        PLAIN.iter().filter(|(file, _)| has(file)).map(|(_, command)| (*command).to_owned()).collect();

    let package: Value = serde_json::from_str(&read("package.json")).unwrap_or_default();
    let has_script =
        package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
    let (_, program, install) =
        NODE.into_iter().find(|(lock, ..)| has(lock)).unwrap_or(("", "npm", "npm install"));
    commands.extend(has_script.then(|| format!("{program} test")));

    let names_pytest =
        ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| read(name).contains("pytest"));
    if names_pytest || ["pytest.ini", "conftest.py", "tests/conftest.py"].into_iter().any(has) {
        // A worktree has no virtual environment of its own.
        let python =
            [".venv", "venv"].iter().map(|folder| format!("{folder}/bin/python")).find(|python| has(python));
        let python = python.map_or("python3".to_owned(), |python| format!("\"$FLEET_CHECKOUT\"/{python}"));
        commands.push(format!("{python} -m pytest"));
    }
    if commands.is_empty() && read("Makefile").lines().any(|line| line.starts_with("test:")) {
        commands.push("make test".to_owned());
    }
    (!commands.is_empty()).then(|| (commands.join(" && "), has_script.then_some(install)))
}

/// What to say to a project that has no test set.
pub struct Advice {
    pub text: &'static str,
    pub hint: String,
    pub test: Option<String>,
}

pub fn advice(paths: &FleetPaths, settings: &Settings) -> Option<Advice> {
    let config = settings.config();
    let is_set = config.merge.test.is_some() || config.repos.values().any(|repo| repo.merge.test.is_some());
    let guess = guess(&paths.project);
    if is_set || (guess.is_none() && config.merge.review.is_some()) {
        return None;
    }
    let text = match config.merge.review.is_none() && config.merge_for(None).via == Via::Local {
        true => "merge.test is not set, so every hand-in waits for your review",
        false => "merge.test is not set, so no hand-in is tested",
    };
    let quoted = |command: &str| {
        if command.contains(['"', '&']) { format!("'{command}'") } else { command.to_owned() }
    };
    let file = paths.home.join("fleet.yaml");
    let hint = match &guess {
        None => format!("name your test command as merge.test in {}", file.display()),
        Some((test, setup)) => {
            let setup = setup
                .filter(|_| config.worktree.setup.is_none())
                .map(|setup| format!(" and `worktree: {{setup: {setup}}}`"));
            format!(
                "put `merge: {{test: {}}}`{} in {}, then run `fleet trust`",
                quoted(test),
                setup.unwrap_or_default(),
                file.display()
            )
        }
    };
    Some(Advice { text, hint, test: guess.map(|(test, _)| test) })
}

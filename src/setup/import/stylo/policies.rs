//! The policies, the router's resources and the workspace, as settings.

use crate::domain::prelude::*;
use crate::home::settings::Settings;
use crate::setup::import::Import;
use crate::setup::import::origin::STYLO;
use crate::setup::import::source::{entries, get, name_of, word};

/// Gathers the settings, and returns the rules of the model policy.
pub fn import(import: &mut Import, repos: &[PathBuf]) -> Value {
    limits(import);
    delivery(import);
    let git = import.data("git-policy.yaml");
    import.set("git-policy.yaml", &["merge", "test"], get(&git, "testCommand"));
    import.set("git-policy.yaml", &["merge", "into"], get(&git, "mainBranch"));
    import.leave_other_keys("git-policy.yaml", &git, &["testCommand", "mainBranch"]);
    router(import);
    environments(import);
    workspace(import, repos);
    models(import)
}

fn limits(import: &mut Import) {
    const FILE: &str = "fleet.yaml";
    let limits = import.data(FILE);
    for (theirs, ours) in [("maxFleet", "agents"), ("maxDepth", "depth")] {
        // There, 0 or less means the default.
        if get(&limits, theirs).as_i64().is_none_or(|limit| limit > 0) {
            import.set(FILE, &["limits", ours], get(&limits, theirs));
        }
    }
    import.leave_other_keys(FILE, &limits, &["maxFleet", "maxDepth"]);
}

fn delivery(import: &mut Import) {
    const FILE: &str = "priority-policy.yaml";
    for (priority, mode) in entries(&import.data(FILE)) {
        let mode = match mode.as_str().map(|mode| mode.to_lowercase().replace(['-', '_'], "")).as_deref() {
            Some("nextprompt") => json!("next-prompt"),
            Some("info") => json!("informational"),
            Some(other) => json!(other),
            None => mode.clone(),
        };
        import.set(FILE, &["delivery", &priority.to_lowercase()], &mode);
    }
}

fn models(import: &mut Import) -> Value {
    const FILE: &str = "model-policy.yaml";
    let policy = import.data(FILE);
    let mut default = get(&policy, "default");
    if let Some(name) = word(default, "runtime").map(str::to_lowercase) {
        match Settings::load(import.paths).harnesses().get(&name) {
            Ok(_) => import.set(FILE, &["agents", "default", "harness"], &json!(name)),
            Err(fault) => {
                // Its model would mean nothing to another CLI.
                import.report.leave(FILE, fault);
                default = &Value::Null;
            }
        }
    }
    model(import, FILE, "default", default);
    if get(&policy, "rules").as_array().is_some_and(|rules| !rules.is_empty()) {
        import
            .report
            .leave(FILE, "fleet chooses models by agent, so rules by jobType reach only proposed agents");
    }
    get(&policy, "rules").clone()
}

/// Sets the model and effort of an agent, or of `default`.
pub fn model(import: &mut Import, from: &str, agent: &str, terms: &Value) {
    for key in ["model", "effort"] {
        match word(terms, key) {
            // It would reach the CLI as a flag, with no `fleet trust`.
            Some(odd) if odd.starts_with('-') => import.report.leave(from, format!("{odd:?} is no {key}")),
            value => import.set(from, &["agents", agent, key], &json!(value)),
        }
    }
}

fn router(import: &mut Import) {
    for environment in import.source.list("router") {
        let folders = ["accounts", "slots"].map(|kind| import.source.list(&format!("{environment}/{kind}")));
        for folder in folders.concat() {
            if !import.source.is_folder(&folder) {
                continue;
            }
            let name = format!("{}/{}", name_of(&environment), name_of(&folder)).to_lowercase();
            let file = format!("{folder}/resource.yaml");
            let terms = import.data(&file);
            let capacity = Some(get(&terms, "capacity")).filter(|capacity| !capacity.is_null());
            import.set(&file, &["resources", &name, "capacity"], capacity.unwrap_or(&json!(1)));
            import.set(&file, &["resources", &name, "ttl"], get(&terms, "leaseTtl"));
            import.leave_other_keys(&file, &terms, &["capacity", "leaseTtl"]);
        }
    }
}

/// Each capacity of an environment becomes a resource.
fn environments(import: &mut Import) {
    for file in import.source.list("environments/definitions") {
        let Some(stem) = name_of(&file).strip_suffix(".yaml") else { continue };
        let definition = import.data(&file);
        let id = word(&definition, "id").unwrap_or(stem);
        for (kind, capacity) in entries(get(&definition, "capacity")) {
            import.set(&file, &["resources", &format!("{id}/{kind}").to_lowercase(), "capacity"], capacity);
        }
        import.leave_other_keys(&file, &definition, &["id", "capacity"]);
    }
}

fn workspace(import: &mut Import, repos: &[PathBuf]) {
    let mut names = vec!["home".to_owned()];
    for repo in repos {
        if !repo.is_dir() {
            import.report.leave(repo.display(), "the workspace lists it, and there is no such folder");
            continue;
        }
        let folder = repo.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let words = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem = Some(words.collect::<Vec<_>>().join("-")).filter(|stem| stem.len() > 1);
        let name = stem.filter(|stem| !names.contains(stem)).unwrap_or(format!("repo-{}", names.len()));
        let path = repo.strip_prefix(&import.paths.project).unwrap_or(repo).to_string_lossy();
        import.set(
            "workspace.yaml",
            &["repos", &name, "path"],
            &json!(if path.is_empty() { "." } else { &path }),
        );
        names.push(name);
        if repo.join(STYLO).canonicalize().is_ok_and(|own| own != import.source.root) {
            import.report.leave(
                repo.join(STYLO).display(),
                "the workspace's bus is another; name it with --from to add it",
            );
        }
    }
}

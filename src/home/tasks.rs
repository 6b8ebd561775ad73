//! The specs in `tasks/`.

use crate::domain::prelude::*;
use crate::domain::tasks::Task;
use crate::formats::text;

/// Where specs are looked for. An imported kit keeps its own in the second.
const FOLDERS: [&str; 2] = ["tasks", "tasks/dispatch"];

/// Where a task's spec is written, in the home.
pub fn path(id: &str) -> PathBuf {
    Path::new(FOLDERS[0]).join(format!("{id}.md"))
}

/// The spec that the home has under this id, if it has one. Blocks.
pub fn read(home: &Path, id: &str) -> Result<Option<String>> {
    let read = |folder: &&str| text::read(&home.join(folder).join(format!("{id}.md"))).transpose();
    FOLDERS.iter().find_map(read).transpose()
}

/// The id and title of each spec that is `wanted`, by id. Blocks.
pub fn list(home: &Path, wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let entries = FOLDERS.iter().flat_map(|folder| home.join(folder).read_dir()).flatten().flatten();
    let ids = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".md")?.to_owned()));
    let ids: std::collections::BTreeSet<_> =
        ids.filter(|id| Task::check_id(id).is_ok() && wanted(id)).collect();
    let title = |id: &str| match read(home, id) {
        Ok(spec) => spec.as_deref().and_then(Task::title_of).unwrap_or_default(),
        Err(refusal) => refusal.message,
    };
    ids.into_iter().map(|id| (id.clone(), title(&id))).collect()
}

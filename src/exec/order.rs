//! Making a run ready to start, on whichever machine.

use crate::domain::prelude::*;
use crate::domain::tasks::PLACEHOLDERS;
use crate::os::{files, process};
use crate::wire::node::Order;

/// In a run's files, from the moment at which its command begins.
const BEGUN: &str = "begun";

/// Only one process can make a folder, so a run begins once however often it is started.
const ONCE: &str = r#"mkdir "$1" 2>/dev/null || { echo "fleet: this run has begun before" >&2; exit 125; }; exec sh -c "$2""#;

/// How a run is started in its worktree.
pub struct Readied {
    pub argv: Vec<String>,
    /// To be added to the machine's own.
    pub env: BTreeMap<String, String>,
}

impl Order {
    /// Writes the run's files in `folder`, which is this run's alone. `home` is what `{home}` stands for. Blocks.
    pub fn ready(&self, folder: &Path, home: &Path) -> Result<Readied> {
        files::private_folder(folder)?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let write = |name: &str, content: &str| {
            let path = folder.join(name);
            files::store(&path, content.as_bytes()).map(|()| text(&path))
        };
        let server = json!({"command": text(&process::own_path()), "args": ["mcp"], "alwaysLoad": true});
        let values = [
            write("prompt.md", &self.prompt)?,
            self.label.clone(),
            write("spec.md", &self.spec)?,
            text(home),
            write("mcp.json", &json!({"mcpServers": {"fleet": server}}).to_string())?,
        ];
        let own = [("FLEET_AGENT", self.agent.clone()), ("FLEET_TASK", self.task.to_string())];
        let env = PLACEHOLDERS.iter().map(|(_, name)| *name).zip(values).chain(own);
        let argv = ["sh", "-c", ONCE, "fleet-run", &text(&folder.join(BEGUN)), &self.runner];
        Ok(Readied {
            argv: argv.map(str::to_owned).to_vec(),
            env: env.map(|(name, value)| (name.to_owned(), value)).collect(),
        })
    }

    /// Whether the run whose files are in `folder` has ever begun. Blocks.
    pub fn has_begun(folder: &Path) -> bool {
        folder.join(BEGUN).exists()
    }
}

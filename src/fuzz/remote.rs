//! What comes from other machines: a team's branch, and a scheduler's answers.

use crate::exec::engine::{JobState, kubernetes, slurm};
use crate::home::volume;
use crate::team::{Item, merge};

/// Three versions of a shared text, parted by `~~~`, can be merged. A volume of mail reads back as it is stored.
pub fn synced(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut parts = text.split("~~~");
    let versions = [(); 3].map(|()| parts.next());
    for path in ["spec.md", "issues/a.md", "specialists/api/role.json", "specialists/api/lessons.md"] {
        drop(merge::texts(&Item::of(path).unwrap(), path, versions, "Somebody"));
    }
    drop(Item::of(&text));

    let store = |text: &str| -> String {
        volume::parse(text)
            .into_iter()
            .map(|(_, thread)| volume::render(&thread.shared_by("Somebody")))
            .collect()
    };
    let stored = store(&text);
    assert_eq!(store(&stored), stored);
}

/// No reason for waiting, which is shown, has a control character.
pub fn engine(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let listings = [slurm::read_listing(&text, "tag"), kubernetes::listing::read(&text, "tag", "run")];
    for job in listings.into_iter().flatten().flatten() {
        assert!(!matches!(job.state, JobState::Waiting(reason) if reason.contains(char::is_control)));
    }
}

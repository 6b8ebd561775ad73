//! What has become of each name that `proposed-agents.yaml` has listed.

use super::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listing {
    /// It waits for the operator, and follows the file. Its first mail is sent once it starts.
    Open { launch_prompt: Option<String> },
    /// It was started or turned down, and the file has no more say.
    Settled,
}

pub type Listings = BTreeMap<Prefix, Listing>;

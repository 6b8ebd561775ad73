//! `fleet demo`.

use crate::domain::Refusal;
use crate::home::site::Site;

pub fn prepare() -> Result<Site, Refusal> {
    Err(Refusal::new("this build has no demo", "run `fleet` in a project"))
}

pub mod agent {
    pub fn run(_: Vec<String>) -> Result<(), super::Refusal> {
        super::prepare().map(drop)
    }
}

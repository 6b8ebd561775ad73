//! The part of an impact that comes from the architecture's diagram.

use crate::domain::ownership::RepoPath;
use crate::domain::{Prefix, Refusal};
use crate::gate::Gate;

#[derive(Default)]
pub struct Picture {
    pub components: Vec<String>,
    pub owners: Vec<Prefix>,
    pub neighbours: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

pub fn compare(_: &Gate, _: &[RepoPath], _: Option<&str>, _: Option<&str>) -> Result<Picture, Refusal> {
    Ok(Picture::default())
}

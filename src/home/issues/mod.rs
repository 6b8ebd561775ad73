//! `issues/`: a markdown file for each issue. The files are the truth, and this is what they last held.

pub mod sheet;
#[cfg(test)]
mod tests;

use super::folder::{Entry, Folder};
use crate::domain::issues::{Issue, Issues};
use crate::domain::prelude::*;

pub const FOLDER: &str = "issues";

pub type IssueFiles = Folder<Issue>;

impl Entry for Issue {
    const FOLDER: &str = FOLDER;
    type List = Issues;

    fn put(&self, list: &mut Issues) -> bool {
        list.put(self.clone());
        true
    }

    fn parse(id: &str, text: &str, modified: Timestamp, place: &str) -> Result<(Self, Option<Refusal>)> {
        sheet::parse(id, text, modified, place)
    }
}

impl IssueFiles {
    pub fn issues(&self) -> &Issues {
        self.all()
    }

    /// The issue with this id; if its file cannot be read, the reason.
    pub fn find(&self, id: &str) -> Result<&Issue> {
        self.check(id)?;
        self.all().find(id)
    }
}

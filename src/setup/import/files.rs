//! Putting files in the home, over nothing that anyone wrote.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use super::Import;
use super::source::name_of;
use crate::domain::prelude::*;
use crate::domain::secrets::{self, redact};
use crate::home::folder::Entry;
use crate::os::files;
use crate::storage::init;

/// Where the home keeps what is only for people to look up.
pub const REFERENCE: &str = "imported";

impl Import<'_> {
    /// A document's text, fit to be committed. If it holds a secret, the original goes to `private/`.
    pub(super) fn prose(&mut self, path: &str) -> Result<Option<String>> {
        let Some(text) = self.text(path) else { return Ok(None) };
        let Some((line, kind)) = secrets::find(&text) else { return Ok(Some(text)) };
        let original = format!("private/{REFERENCE}/{path}");
        let full = self.paths.home.join(&original);
        if !full.exists() {
            files::replace(&full, text.as_bytes())
                .and_then(|()| fs::set_permissions(&full, fs::Permissions::from_mode(0o600)))
                .map_err(|error| files::refusal("write", &full, &error))?;
        }
        self.report.leave(path, format!("line {line} holds {kind}; such lines are kept only in {original}"));
        Ok(Some(redact(&text, &format!("[Left out of git: see {original}]"))))
    }

    /// Whether `to` is absent, or still as `fleet init` made it.
    pub(super) fn is_vacant(&self, to: &str) -> bool {
        self.paths.home.join(to).symlink_metadata().is_err() || init::is_untouched(self.paths, to)
    }

    pub(super) fn holds(&self, to: &str, text: &str) -> bool {
        crate::formats::text::read(&self.paths.home.join(to))
            .is_ok_and(|found| found.as_deref() == Some(text))
    }

    /// Writes a file of the home with the modification time of `from`.
    pub(super) fn write(&self, from: &str, to: &str, text: &str) -> Result<()> {
        let path = self.paths.home.join(to);
        files::store(&path, text.as_bytes())?;
        if let Some(time) = self.source.modified(from) {
            // The text is what matters; some file systems keep no such time.
            let _ = File::open(&path).and_then(|file| file.set_modified(time));
        }
        Ok(())
    }

    /// Makes `text`, which came of `from`, the home's `to`, unless the home has one.
    pub(super) fn put(&mut self, from: &str, to: &str, text: &str) -> Result<()> {
        if self.holds(to, text) {
            self.report.pass(from, to);
        } else if self.is_vacant(to) {
            self.write(from, to, text)?;
            self.report.take(from, to);
        } else {
            self.report.leave(from, format!("the home has its own {to}"));
        }
        Ok(())
    }

    /// Copies a document, if there is one.
    pub(super) fn copy(&mut self, from: &str, to: &str) -> Result<()> {
        self.prose(from)?.map_or(Ok(()), |text| self.put(from, to, &text))
    }

    /// Copies a folder of issues or goals, less those that fleet could not read.
    pub(super) fn copy_entries<T: Entry>(&mut self, folder: &str) -> Result<()> {
        for from in self.source.documents(folder) {
            let Some(text) = self.prose(&from)? else { continue };
            let name = name_of(&from);
            match T::parse(name.trim_end_matches(".md"), &text, self.now, &from) {
                Ok((_, fault)) => {
                    self.put(&from, &format!("{}/{name}", T::FOLDER), &text)?;
                    if let Some(fault) = fault {
                        self.report.leave(&from, format!("{fault}; {}", fault.hint));
                    }
                }
                Err(fault) => self.report.leave(&from, fault),
            }
        }
        Ok(())
    }
}

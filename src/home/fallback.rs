//! What stands in for a file that a person has saved broken.
//!
//! That is the version in force, with one exception. An editor empties or removes a file for a moment while it
//! saves, so a blank version is in force only while the file stays blank: a broken one brings back the one before.

use crate::domain::prelude::*;

/// What a file that could be read means.
pub struct Version<T> {
    pub value: T,
    /// The file was empty or missing.
    pub is_blank: bool,
}

/// While a file is blank, what it meant before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fallback<T>(Option<T>);

impl<T> Default for Fallback<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Fallback<T> {
    /// Puts what was read in force, or else the last good version, and passes the fault on.
    pub fn take_in(&mut self, in_force: &mut T, read: Result<Version<T>>) -> Result<()> {
        if let Some(before) = self.0.take_if(|_| read.is_err()) {
            *in_force = before;
        }
        read.map(|version| self.put(in_force, version))
    }

    pub fn put(&mut self, in_force: &mut T, version: Version<T>) {
        let before = std::mem::replace(in_force, version.value);
        self.0 = version.is_blank.then(|| self.0.take().unwrap_or(before));
    }

    /// What would be in force if the file were broken now.
    pub fn last_good<'a>(&'a self, in_force: &'a T) -> &'a T {
        self.0.as_ref().unwrap_or(in_force)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_version_is_in_force_and_never_fallen_back_to() {
        let (mut fallback, mut in_force) = (Fallback::default(), "");
        let saves = ["a", "!", "", "", "!", "!", "", "b", "!", ""];
        let seen = saves.map(|text| {
            let read = match text {
                "!" => Err(Refusal::new("broken", "mend it")),
                value => Ok(Version { value, is_blank: value.is_empty() }),
            };
            assert_eq!(fallback.take_in(&mut in_force, read).is_err(), text == "!");
            in_force
        });
        assert_eq!(seen, ["a", "a", "", "", "a", "a", "", "b", "b", ""]);
        assert_eq!(*fallback.last_good(&in_force), "b");
    }
}

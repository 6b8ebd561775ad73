//! The names of those who take part.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::claims::Resource;
use super::ownership::RepoPath;

/// An agent's name. It is safe as a file name, a branch name and an argument.
///
/// People read `api`, which `{}` gives. JSON, config and ids have `api-`, which `{:#}` and [`Self::as_str`] give.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Prefix(Arc<str>);

impl Prefix {
    const LONGEST: usize = 40;
    const RESERVED: [&str; 4] = ["operator", "all", "fleet", "default"];

    /// The architect's name unless `fleet.yaml` gives another.
    pub fn overview() -> Self {
        Self("overview-".into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn party(&self) -> Party {
        Party::Agent(self.clone())
    }

    /// The name without its dash.
    pub fn short(&self) -> &str {
        self.0.trim_end_matches('-')
    }
}

impl FromStr for Prefix {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().trim_end_matches('-').to_ascii_lowercase();
        let well_formed = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.len() <= Self::LONGEST
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if !well_formed {
            let shown: String = text.chars().take(60).collect();
            return Err(format!(
                "{shown:?} cannot name an agent: use up to {} letters, digits and dashes, such as api",
                Self::LONGEST
            ));
        }
        if Self::RESERVED.contains(&name.as_str()) {
            return Err(format!("{name:?} is reserved, and cannot name an agent"));
        }
        Ok(Self(format!("{name}-").into()))
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if f.alternate() { self.as_str() } else { self.short() })
    }
}

/// Someone who sends or receives mail.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Party {
    /// The person.
    Operator,
    /// Fleet itself, as the sender of notices.
    Fleet,
    Agent(Prefix),
}

impl Party {
    /// The sender of a dropped file that names none.
    pub fn nobody() -> Self {
        Self::Agent(Prefix("unknown-".into()))
    }

    pub fn agent(&self) -> Option<&Prefix> {
        match self {
            Self::Agent(prefix) => Some(prefix),
            Self::Operator | Self::Fleet => None,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Operator => "operator",
            Self::Fleet => "fleet",
            Self::Agent(prefix) => prefix.as_str(),
        }
    }

    /// The name without an agent's dash.
    pub fn short(&self) -> &str {
        self.as_str().trim_end_matches('-')
    }
}

impl FromStr for Party {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().trim_end_matches('-').to_ascii_lowercase().as_str() {
            "operator" => Ok(Self::Operator),
            "fleet" => Ok(Self::Fleet),
            _ => text.parse().map(Self::Agent),
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if f.alternate() { self.as_str() } else { self.short() })
    }
}

/// Whom a message is for, as its sender put it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Address {
    /// Every agent but the sender.
    All,
    One(Party),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().trim_end_matches('-').eq_ignore_ascii_case("all") {
            Ok(Self::All)
        } else {
            text.parse().map(Self::One)
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("all"),
            Self::One(party) => party.fmt(f),
        }
    }
}

/// Makes a type that parses from text and prints as text a plain string in JSON and in schemas.
macro_rules! written_as_text {
    ($($name:ident),+) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                format!("{value:#}")
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                String::json_schema(generator)
            }
        }
    )+};
}

written_as_text!(Prefix, Party, Address, Resource, RepoPath);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_drop_its_dash_or_change_case() {
        for text in ["api", "api-", "API", " Api- "] {
            assert_eq!(text.parse::<Prefix>().unwrap().as_str(), "api-");
        }
        assert_eq!("Operator".parse(), Ok(Address::One(Party::Operator)));
        assert_eq!("ALL".parse(), Ok(Address::All));
    }

    #[test]
    fn no_name_can_leave_a_folder_or_become_an_option() {
        for text in ["", "-", "../x", "a/b", "--force", "a b", "a\n-b", "a.lock", "all", &"x".repeat(41)] {
            assert!(text.parse::<Prefix>().is_err(), "{text:?}");
        }
    }
}

//! A web address, read by the parser that the request will use, so that the host approved is the host called.

use std::fmt;

use http::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address(Uri);

impl Address {
    pub fn uri(&self) -> &Uri {
        &self.0
    }

    /// In lower case, with no port.
    pub fn host(&self) -> String {
        self.0.host().unwrap_or_default().to_lowercase()
    }

    /// Where a redirect to `location` leads from here.
    pub fn follow(&self, location: &str) -> Result<Self, String> {
        let scheme = self.0.scheme_str().unwrap_or_default();
        let origin = format!("{scheme}://{}", self.0.authority().map_or("", |authority| authority.as_str()));
        let path = self.0.path();
        let has_scheme = location.split(['/', '?', '#']).next().is_some_and(|first| first.contains(':'));
        Self::try_from(match location.as_bytes() {
            _ if has_scheme => location.to_owned(),
            [b'/', b'/', ..] => format!("{scheme}:{location}"),
            [b'/', ..] => format!("{origin}{location}"),
            [b'?', ..] => format!("{origin}{path}{location}"),
            _ => format!("{origin}{}/{location}", path.rsplit_once('/').map_or("", |(folder, _)| folder)),
        })
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const NOT_GRAPHIC: &AsciiSet = &CONTROLS.add(b' ');
        let escaped = utf8_percent_encode(&text, NOT_GRAPHIC).to_string();
        let uri: Uri = escaped.parse().map_err(|error| format!("this is no web address ({error})"))?;
        let (Some("http" | "https"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err("the address must begin with http:// or https://".into());
        };
        if authority.as_str().contains('@') {
            return Err("the address holds a user's name or a password, which would be kept in git".into());
        }
        if authority.host().is_empty() || (authority.as_str() != authority.host() && uri.port().is_none()) {
            return Err("the address has no host, or a port that is no number up to 65535".into());
        }
        Ok(Self(uri))
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

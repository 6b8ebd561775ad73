//! Taking secrets out of a text that is to be committed.

use crate::domain::secrets;

/// `text` with `pointer` in place of each line that holds a secret, and of each private key.
pub fn redact(text: &str, pointer: &str) -> String {
    let (mut kept, mut in_key) = (String::new(), false);
    for line in text.lines() {
        let is_secret = secrets::find(line).is_some();
        if !in_key {
            kept.extend([if is_secret { pointer } else { line }, "\n"]);
        }
        in_key = (in_key || (is_secret && line.contains("-----BEGIN"))) && !line.contains("-----END");
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_private_key_goes_whole() {
        let text =
            format!("a\n-----BEGIN {0}-----\nAAAA\n-----END {0}-----\nb\ntoken=hunter22\n", "PRIVATE KEY");
        assert_eq!(super::redact(&text, "[gone]"), "a\n[gone]\nb\n[gone]\n");
    }
}

//! Keyboard layouts that have no Latin letters, so that keys after the prefix work in them too.

use crossterm::event::KeyCode;

use super::Key;

/// What a layout types, and what the same keys type in QWERTY.
const LAYOUTS: [(&str, &str); 7] = [
    // Russian, with the letters of Ukrainian and Belarusian.
    ("йцукенгшщзхъфывапролджэячсмитьбюёїієў", "qwertyuiop[]asdfghjkl;'zxcvbnm,.`]s'o"),
    ("ЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮЁЇІЄЎ№", "QWERTYUIOP{}ASDFGHJKL:\"ZXCVBNM<>~}S\"O#"),
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    ("ΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ", "ERTYUIOPASDFGHJKLZXCVBNM"),
    ("קראטוןםפשדגכעיחלךףזסבהנמצתץ", "ertyuiopasdfghjkl;zxcvbnm,."),
    ("ضصثقفغعهخحجدشسيبلاتنمكطئءؤرىةوزظ", "qwertyuiop[]asdfghjkl;'zxcvnm,./"),
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", "qwertyuiopasdfghjklzxcvbnm"),
];

impl Key {
    /// The key in the same place in QWERTY, if this is a letter of one of those layouts; else itself.
    pub fn in_latin(self) -> Self {
        let mut pairs = LAYOUTS.iter().flat_map(|(own, latin)| own.chars().zip(latin.chars()));
        let found =
            self.code.as_char().filter(|c| !c.is_ascii()).and_then(|c| pairs.find(|(own, _)| *own == c));
        found.map_or(self, |(_, latin)| Self::new(KeyCode::Char(latin), self.mods))
    }
}

#[cfg(test)]
#[test]
fn each_letter_has_its_key() {
    for (own, latin) in LAYOUTS {
        assert_eq!(own.chars().count(), latin.chars().count(), "{own}");
    }
}

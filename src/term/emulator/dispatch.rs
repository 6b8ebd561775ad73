//! Hands each piece of output to the part of the terminal that it concerns.

use super::reports::{self, Reports};
use super::scanner::{Csi, Token};
use super::settings::Settings;
use super::{TermEvent, Terminal, control, queries};

impl Terminal {
    pub(super) fn dispatch(&mut self, token: Token) {
        match token {
            Token::Text(text) => self.screen.print(text),
            Token::Control(0x07) => self.raise(TermEvent::Bell),
            Token::Control(byte) => control::control(&mut self.screen, byte),
            Token::Escape(b"=") => self.settings.input.application_keypad = true,
            Token::Escape(b">") => self.settings.input.application_keypad = false,
            Token::Escape(b"Z") => self.reply(queries::ATTRIBUTES),
            Token::Escape(b"c") => self.reset(),
            Token::Escape(sequence) => control::escape(&mut self.screen, sequence),
            Token::Csi(csi) => self.csi(&csi),
            Token::Osc(body, terminator) => self.osc(&String::from_utf8_lossy(body), terminator),
            Token::Dcs(body) => {
                self.reply(&queries::dcs(body, &self.screen, &self.settings).unwrap_or_default())
            }
        }
    }

    pub(super) fn reset(&mut self) {
        self.screen.reset();
        self.settings = Settings::default();
        let cwd = self.reports.cwd.take();
        self.reports = Reports::default();
        self.reports.cwd = cwd;
    }

    fn csi(&mut self, csi: &Csi) {
        let Self { screen, settings, reports, .. } = self;
        match (csi.marker, csi.intermediate, csi.action) {
            (None, None, b'm') => screen.carriage.cursor.pen.look.apply(csi.params),
            (None | Some(b'?'), None, b'h' | b'l') => {
                for mode in csi.numbers() {
                    settings.set_mode(screen, csi.marker.is_some(), mode, csi.action == b'h');
                }
            }
            (Some(b'>' | b'<' | b'='), None, b'u') => settings.change_kitty_flags(screen, csi),
            (Some(b'>'), None, b'm' | b'n') if csi.number(0) == 4 || csi.params.is_empty() => {
                settings.input.modify_other_keys = csi.number(1).min(2) as u8;
            }
            (None, Some(b' '), b'q') if csi.number(0) <= 6 => settings.cursor_shape = csi.number(0) as u8,
            (None, Some(b'!'), b'p') => {
                control::soft_reset(screen);
                let input = &mut settings.input;
                (input.application_cursor, input.application_keypad) = (false, false);
                settings.cursor_hidden = false;
            }
            // A second parameter of 1 means the icon's name, which is not kept.
            (None, None, b't') if csi.number(0) == 22 && csi.number(1) != 1 => reports.save_title(),
            (None, None, b't') if csi.number(0) == 23 && csi.number(1) != 1 => reports.restore_title(),
            (None, None, b'c' | b'n' | b't') => self.answer(csi),
            (None, None, _) | (Some(b'?'), None, b'J' | b'K') => control::csi(screen, csi),
            _ => self.answer(csi),
        }
    }

    fn answer(&mut self, csi: &Csi) {
        if let Some(answer) = queries::csi(csi, &mut self.screen, &mut self.settings, self.host_colors) {
            self.reply(&answer);
        }
    }

    fn osc(&mut self, string: &str, terminator: &str) {
        let Some((Ok(code), body)) = string.split_once(';').map(|(code, body)| (code.parse(), body)) else {
            return;
        };
        match code {
            0 | 2 => self.reports.title = reports::printable(body),
            4 | 10..=12 => self.reply(&queries::colors(code, body, terminator, self.host_colors)),
            7 if let Some(folder) = reports::folder(body) => self.reports.cwd = Some(folder.into()),
            8 => self.screen.carriage.cursor.pen.link = reports::link(body),
            9 | 777 if let Some(text) = reports::notification(code, body) => {
                self.raise(TermEvent::Notification(text));
            }
            52 if let Some(text) = reports::clipboard(body) => self.raise(TermEvent::Clipboard(text)),
            7501 if body == "?" => self.reply("\x1b]7501;?\x1b\\"),
            7501 => self.reports.statuses.report(body),
            _ => {}
        }
    }
}

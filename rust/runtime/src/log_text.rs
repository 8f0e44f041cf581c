//! Making text that players or scripts wrote safe to log.

use std::fmt::Display;

/// `text` with an escape such as `\n` or `\u{1b}` for each character that could start a line, steer
/// a terminal or reorder what is shown. Tabs stay.
pub fn one_line(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        if is_unsafe(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

fn is_unsafe(character: char) -> bool {
    let is_separator = matches!(character, '\u{2028}' | '\u{2029}');
    let is_bidi_control = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    character.is_control() && character != '\t' || is_separator || is_bidi_control
}

#[cfg(test)]
mod tests {
    use super::one_line;

    #[test]
    fn controls_are_escaped_and_all_else_is_kept() {
        assert_eq!(
            one_line("a\r\n\0\u{1b}[2J\u{7f}\u{85}\u{9b}\u{2028}\u{2029}\u{202e}\u{2066}\u{200f}"),
            r"a\r\n\u{0}\u{1b}[2J\u{7f}\u{85}\u{9b}\u{2028}\u{2029}\u{202e}\u{2066}\u{200f}"
        );
        let plain = "C:\\déjà\t\"世界\" שלום 👩\u{200d}🌾";
        assert_eq!(one_line(plain), plain);
    }
}

//! Takes the locations that were added to the input out of LLVM's dumps, so that they read as if there never were any.

use std::fmt::Write;

use super::locations::{UNITS, defines_debug_info};

const ATTACHMENT: &str = " !dbg !";

/// An instruction, and the location that `-print-inst-debug-locs` put behind it.
pub fn split_location(line: &str) -> (&str, Option<&str>) {
    let comment = line.rfind(ATTACHMENT).and_then(|start| Some(start + line[start..].find(" ; ")?));
    comment.map_or((line, None), |start| (&line[..start], Some(&line[start + " ; ".len()..])))
}

/// For the lines of one dump.
pub struct Scrubber {
    /// The numbers of the added nodes, in ascending order. Only a dump of the whole module defines them.
    added: Vec<u32>,
}

impl Scrubber {
    pub fn new(dump: &str) -> Self {
        let definitions = dump.lines().filter(|line| defines_debug_info(line));
        Self { added: definitions.filter_map(|line| Some(leading_number(&line[1..])?.0)).collect() }
    }

    pub fn is_added(line: &str) -> bool {
        let is_list_of_units = line.strip_prefix('!').is_some_and(|name| name.starts_with(UNITS));
        is_list_of_units || defines_debug_info(line)
    }

    pub fn push(&self, text: &mut String, line: &str) {
        let is_code = line.starts_with(' ') || line.starts_with("define ");
        let attachment = line.rfind(ATTACHMENT).filter(|_| is_code);
        let parts = attachment.and_then(|start| {
            let (_, rest) = leading_number(&line[start + ATTACHMENT.len()..])?;
            Some([line[..start].trim_end_matches(','), rest])
        });
        parts.unwrap_or([line, ""]).into_iter().for_each(|part| self.push_renumbered(text, part));
    }

    fn push_renumbered(&self, text: &mut String, mut rest: &str) {
        let mut is_quoted = false;
        while let Some(at) = memchr::memchr2(b'!', b'"', rest.as_bytes()) {
            let is_quote = rest.as_bytes()[at] == b'"';
            is_quoted ^= is_quote;
            text.push_str(&rest[..=at]);
            rest = &rest[at + 1..];
            if let Some((number, after)) = leading_number(rest).filter(|_| !is_quote && !is_quoted) {
                let earlier = self.added.partition_point(|&added| added < number);
                _ = write!(text, "{}", number - earlier as u32);
                rest = after;
            }
        }
        text.push_str(rest);
    }
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

#[test]
fn the_other_nodes_close_up_and_strings_stay() {
    let scrubber = Scrubber::new("!0 = distinct !DICompileUnit()\n!1 = !{}\n!2 = !DILocation(line: 3)\n!3 = !{}");
    let (code, location) = split_location(r#"  call void asm "a ; !3", ""(), !dbg !2, !srcloc !3 ; ir:3"#);
    let mut text = String::new();
    scrubber.push(&mut text, code);
    assert_eq!((&*text, location), (r#"  call void asm "a ; !3", ""(), !srcloc !1"#, Some("ir:3")));
}

//! Code as the page gets it. The worker finds its lines, so that the page reads only those that it draws.

use serde::{Deserialize, Serialize};

use crate::numbers::Numbers;
use crate::{Level, Moment};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub level: Level,
    pub text: String,
    pub moment: Moment,
    /// Where each line ends in the text, with its line break.
    line_ends: Numbers,
    /// The input lines that the first line came from, then those of the second, and so on.
    origins: Numbers,
    /// Where each line's origins end. It may end early.
    origin_ends: Numbers,
}

impl Listing {
    pub fn new(level: Level, text: String, origins: &[Vec<u32>], moment: Moment) -> Listing {
        let mut listing = Listing { level, text, moment, ..Listing::default() };
        let mut end = 0;
        for line in listing.text.split_inclusive('\n') {
            end += line.len() as u32;
            listing.line_ends.push(end);
        }
        for lines in origins {
            lines.iter().for_each(|&line| listing.origins.push(line));
            listing.origin_ends.push(listing.origins.len() as u32);
        }
        listing
    }

    pub fn line_count(&self) -> usize {
        self.line_ends.len()
    }

    /// Counted from 0, and without its line break.
    pub fn line(&self, index: usize) -> &str {
        let line = &self.text[self.line_ends.stretch(index).unwrap_or_default()];
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line)
    }

    /// In bytes, with its line break. The text is not read for it.
    #[inline(always)]
    pub fn line_length(&self, index: usize) -> usize {
        self.line_ends.stretch(index).map_or(0, |bytes| bytes.end - bytes.start)
    }

    /// The input lines that a line came from, the main one first.
    pub fn origins_of(&self, line: usize) -> impl Iterator<Item = u32> {
        self.origin_ends.stretch(line).unwrap_or_default().filter_map(|index| self.origins.get(index))
    }
}

#[test]
fn lines_and_origins_survive_the_wire() {
    let sent = Listing::new(Level::Ir, "é\r\n\nlast".to_owned(), &[vec![70_000, 2], Vec::new()], Moment::default());
    let listing: Listing = crate::wire::decode(&crate::wire::encode(&sent)).expect("it was just encoded");
    let lines: Vec<_> = (0..listing.line_count()).map(|index| listing.line(index)).collect();
    assert_eq!(lines, ["é", "", "last"]);
    let origins = [0, 1, 2].map(|line| listing.origins_of(line).collect::<Vec<_>>());
    assert_eq!(origins, [vec![70_000, 2], Vec::new(), Vec::new()]);
}

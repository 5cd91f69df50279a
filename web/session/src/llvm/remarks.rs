//! Reads the remarks, warnings and errors that clang passes on from LLVM.

/// As in `remark: ir:3:0: hoisting load [-Rpass=licm]`.
pub struct Remark<'a> {
    /// It tells of something that the pass did, and not of something that it declined.
    pub is_done: bool,
    pub pass: &'a str,
    pub location: &'a str,
    /// That of the other access, where two depend on each other.
    pub partner: Option<&'a str>,
    pub words: String,
}

/// A forced transformation that did not happen is a warning, though it reads as a remark does.
const FAILED: &str = "Wpass-failed";
/// Analyses that count things, and explain no decision.
const STATISTICS: &[&str] = &["size-info", "annotation-remarks", "kernel-info"];

const PARTNER: &str = " Memory location is the same as accessed at ";
/// It follows the remarks that say why.
const SUMMARY: &str = "loop not vectorized";

pub fn read(aside: &str) -> impl Iterator<Item = Remark<'_>> {
    let line_starts = std::iter::once(0).chain(aside.match_indices('\n').map(|(end, _)| end + 1));
    line_starts.filter_map(|start| Remark::at_start_of(&aside[start..]))
}

impl<'a> Remark<'a> {
    fn at_start_of(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix("remark: ").or_else(|| text.strip_prefix("warning: "))?;
        // Its words may take several lines.
        let (text, flag) = text.split_once("]\n")?.0.rsplit_once(" [-")?;
        // The vectoriser leaves out its name where a width was forced.
        let named = flag.split_once('=').or(Some((flag, "loop-vectorize")));
        let (kind, pass) = named.filter(|(kind, _)| kind.starts_with("Rpass") || *kind == FAILED)?;
        let (location, words) = text.split_once(": ")?;
        let (words, partner) = words.split_once(PARTNER).map_or((words, None), |(words, place)| (words, Some(place)));
        // The inliner spells out the location again, counted from the start of the function.
        let words = words.split(" at callsite ").next()?.split_whitespace().collect::<Vec<_>>().join(" ");
        (!STATISTICS.contains(&pass) && words != SUMMARY).then_some(Remark {
            is_done: kind == "Rpass",
            pass,
            location,
            partner,
            words,
        })
    }

    /// The function that the inliner worked on. The location may be in one that it had inlined before.
    pub fn caller(&self) -> Option<&str> {
        Some(self.words.split_once(" into '")?.1.split_once('\'')?.0)
    }
}

/// The words of a warning that is no remark.
pub fn warning(line: &str) -> Option<&str> {
    let words = line.strip_prefix("clang: ").unwrap_or(line).strip_prefix("warning: ")?;
    (!words.contains(FAILED)).then_some(words)
}

/// The words of a line that says why clang gave up.
pub fn complaint(line: &str) -> Option<&str> {
    if line.starts_with(' ') || line.starts_with("IC: ") || line.starts_with("remark: ") {
        return None;
    }
    let after = |mark: &str| Some(line.split_once(mark)?.1);
    let assertion = || Some(&line[line.find("Assertion ")?..]);
    ["error: ", "LLVM ERROR: ", "(LLVM option parsing): "].into_iter().find_map(after).or_else(assertion)
}

//! Small facts read from printed code. Working on text, they serve our listings and LLVM's dumps alike.

mod extract;

pub use extract::extract;
use passlens_protocol::{Level, Listing, words};

/// The name of the block that this line opens: `loop:`, `7:`, `"a b":` or `bb.2.body (align 16):`.
pub fn label(line: &str) -> Option<&str> {
    let name = words::ranges(line).next().filter(|range| range.start == 0).map(|range| &line[range])?;
    let rest = &line[name.len()..];
    let is_machine_block = name.starts_with("bb.") && rest.contains(':');
    (is_machine_block || rest.starts_with(':')).then_some(name)
}

/// The function that a `define` line defines, without its sigil and quotes.
pub fn defined_function(line: &str) -> Option<&str> {
    let name = words::split(line.strip_prefix("define ")?).find_map(|word| word.strip_prefix('@'))?;
    Some(name.trim_matches('"'))
}

/// Drops what mostly distracts: attachments, debug records, the definitions of metadata and lists of predecessors.
pub fn without_metadata(listing: Listing) -> Listing {
    if listing.level != Level::Ir {
        return listing;
    }
    let mut folded = Listing::default();
    for (index, line) in listing.text.lines().enumerate() {
        if !(line.starts_with('!') || words::is_debug_record(line)) {
            let line =
                line.rsplit_once("; preds = ").filter(|_| label(line).is_some()).map_or(line, |it| it.0.trim_end());
            push_without_attachments(line, &mut folded.text);
            folded.origins.push(listing.origins_of(index).to_vec());
        }
    }
    folded
}

fn push_without_attachments(line: &str, text: &mut String) {
    let is_kind = |word: &str| word.starts_with('!') && word[1..].starts_with(|c: char| c.is_ascii_alphabetic());
    let mut kept = 0;
    if line.contains('!') {
        let ranges: Vec<_> = words::ranges(line).collect();
        for pair in ranges.windows(2) {
            if is_kind(&line[pair[0].clone()]) && line[pair[1].clone()].starts_with('!') && pair[0].start >= kept {
                text.push_str(line[kept..pair[0].start].trim_end().trim_end_matches(','));
                kept = pair[1].end;
            }
        }
    }
    text.push_str(&line[kept..]);
    text.push('\n');
}

/// Where debug info says that a line of `module` is in the source: `inflate.c:12:5`.
pub fn source_position(module: &str, line: &str) -> Option<String> {
    let node = |name: &str| module.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
    let location = node(words::split(line).skip_while(|word| *word != "!dbg").nth(1)?)?;
    let file = || Some(field(node(field(node(field(location, "scope")?)?, "file")?)?, "filename")?.trim_matches('"'));
    let column = field(location, "column").map(|column| format!(":{column}")).unwrap_or_default();
    Some(format!("{}:{}{column}", file().unwrap_or("source"), field(location, "line")?))
}

fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    words::split(node).skip_while(|word| *word != name).nth(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_folds_and_origins_stay_with_their_lines() {
        let text =
            "define void @f() !dbg !1 {\n  #dbg_value(i8 0, !2)\n  store i8 0, ptr @\"!a !1\", !tbaa !3, !dbg !4\n}\n";
        let origins = vec![vec![1], vec![2], vec![3]];
        let folded = without_metadata(Listing { level: Level::Ir, text: text.to_owned(), origins });
        assert_eq!(folded.text, "define void @f() {\n  store i8 0, ptr @\"!a !1\"\n}\n");
        assert_eq!(folded.origins, [vec![1], vec![3], vec![]]);
    }

    #[test]
    fn a_source_position_names_its_file() {
        let module = "!1 = !DIFile(filename: \"a.c\")\n!2 = distinct !DISubprogram(file: !1)\n\
                      !3 = !DILocation(line: 7, column: 9, scope: !2)";
        assert_eq!(source_position(module, "ret void, !dbg !3").as_deref(), Some("a.c:7:9"));
        assert_eq!(source_position(module, "ret void"), None);
    }
}

//! Reads the input's debug info.

use passlens_protocol::words;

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

#[test]
fn a_source_position_names_its_file() {
    let module = "!1 = !DIFile(filename: \"a.c\")\n!2 = distinct !DISubprogram(file: !1)\n\
                      !3 = !DILocation(line: 7, column: 9, scope: !2)";
    assert_eq!(source_position(module, "ret void, !dbg !3").as_deref(), Some("a.c:7:9"));
    assert_eq!(source_position(module, "ret void"), None);
}

//! One line on each opcode, flag and common attribute of the IR.

/// Lines of `word[ word…]: meaning`.
const GLOSSARY: &str = include_str!("glossary.txt");

#[inline(never)] // Loads on first use.
pub fn explain(word: &str) -> Option<&'static str> {
    let mut entries = GLOSSARY.lines().filter_map(|line| line.split_once(": "));
    entries.find(|(words, _)| words.split(' ').any(|known| known == word)).map(|(_, meaning)| meaning)
}

#[test]
fn every_opcode_is_explained() {
    let names = passlens_ir::Op::ALL.iter().map(|op| op.name());
    assert_eq!(names.filter(|name| explain(name).is_none()).collect::<Vec<_>>(), [""; 0]);
}

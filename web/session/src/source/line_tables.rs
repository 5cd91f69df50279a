//! Reads the line tables of the IR that clang printed, and takes them out, so that they cannot change the code.
//!
//! It works on the text, so it also serves IR that our reader refuses, whose error then has a line of source.

use passlens_ir::{HashMap, HashSet, IndexSet};
use passlens_protocol::words;

const DEBUG_FLAGS: &[&str] = &["!\"Dwarf Version\"", "!\"Debug Info Version\"", "!\"CodeView\""];

/// The definition of each node, by its name: `!7`.
struct Nodes<'a>(HashMap<&'a str, &'a str>);

fn is_node(word: &str) -> bool {
    word.strip_prefix('!').is_some_and(|number| number.starts_with(|first: char| first.is_ascii_digit()))
}

fn definition(line: &str) -> Option<(&str, &str)> {
    is_node(line).then(|| line.split_once(" = "))?
}

/// Where an attachment's name starts, and its node. An instruction's come last, after all of its strings.
fn attachment<'a>(line: &'a str, name: &str) -> Option<(usize, &'a str)> {
    let start = line.rfind(name)?;
    let is_in_string = line[..start].matches('"').count() % 2 == 1;
    let node = words::split(&line[start + name.len()..]).next().filter(|word| is_node(word) && !is_in_string)?;
    Some((start, node))
}

impl<'a> Nodes<'a> {
    fn of(ir: &'a str) -> Self {
        Nodes(ir.lines().filter_map(definition).collect())
    }

    fn text(&self, node: &str) -> &'a str {
        self.0.get(node).copied().unwrap_or_default()
    }

    fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let mut words = words::split(self.text(node));
        words.find(|&word| word == name)?;
        words.nth(1)
    }

    /// That of a location or a function, if it lies in this file.
    fn line_in(&self, node: &str, file: &str) -> Option<u32> {
        let own_file = self.field(node, "file").or_else(|| self.field(self.field(node, "scope")?, "file"))?;
        let path = self.field(own_file, "filename")?.trim_matches('"');
        self.field(node, "line")?.parse().ok().filter(|_| path.rsplit('/').next() == Some(file))
    }

    fn is_debug_info(&self, node: &str) -> bool {
        let text = self.text(node).trim_start_matches("distinct ");
        text.starts_with("!DI") || DEBUG_FLAGS.iter().any(|flag| text.contains(flag))
    }

    /// Whether a loop's node does more than say where the loop is.
    fn has_properties(&self, node: &str) -> bool {
        words::split(self.text(node)).any(|word| is_node(word) && word != node && !self.is_debug_info(word))
    }
}

/// For each line of the IR, its line in `file`, or 0.
pub fn source_lines(ir: &str, file: &str) -> Vec<u32> {
    let nodes = Nodes::of(ir);
    let mut lines: Vec<u32> = Vec::new();
    let mut instruction_start = 0;
    // The entry block's stores of arguments have no location, and stand for the function's heading.
    let mut prologue_line = 0;
    // A slot has none either, and takes that of its first use. The variable's phis come from it.
    let mut unused_slots: HashMap<&str, usize> = HashMap::default();
    for text in ir.lines() {
        let own = attachment(text, "!dbg ").map(|(_, node)| nodes.line_in(node, file).unwrap_or(0));
        let is_continued = text.starts_with("   ") && !words::is_debug_record(text) || text.starts_with("  ]");
        if !is_continued {
            instruction_start = lines.len();
        }
        if text.starts_with("define ") {
            prologue_line = own.unwrap_or(0);
            unused_slots.clear();
        } else if text.is_empty() {
            prologue_line = 0;
        }
        let is_code = text.starts_with("define ") || words::is_instruction(text);
        let line = if is_code { own.unwrap_or(prologue_line) } else { 0 };
        if let Some((slot, _)) = text.split_once(" = alloca ").filter(|_| own.is_none()) {
            unused_slots.insert(slot.trim_start(), lines.len());
        } else if line != 0 && !unused_slots.is_empty() {
            words::split(text).filter_map(|word| unused_slots.remove(word)).for_each(|slot| lines[slot] = line);
        }
        lines.push(line);
        lines[instruction_start..].fill(line);
    }
    lines
}

/// The lines of the IR, from 1, that only read a variable.
pub fn variable_reads(ir: &str) -> HashSet<u32> {
    let mut slots = HashSet::default();
    let mut reads = HashSet::default();
    for (text, number) in ir.lines().zip(1..) {
        let Some((result, operation)) = text.trim_start().split_once(" = ") else {
            if text == "}" {
                slots.clear();
            }
            continue;
        };
        let is_on_slot = || words::split(operation).any(|word| slots.contains(word));
        if operation.starts_with("load ") && is_on_slot() {
            reads.insert(number);
        } else if operation.starts_with("alloca ") || (operation.starts_with("addrspacecast ") && is_on_slot()) {
            slots.insert(result);
        }
    }
    reads
}

/// What clang prints when it is asked for no line tables. The functions stay on their lines.
pub fn strip(ir: &str) -> String {
    let nodes = Nodes::of(ir);
    let kept = ir.lines().filter(|line| !line.starts_with("!llvm.dbg.cu") && !nodes.is_debug_info(name_of(line)));
    let lines: Vec<String> = kept.map(|line| without_debug_info(line, &nodes)).collect();
    let definitions: HashMap<&str, &str> = lines.iter().map(|line| (name_of(line), line.as_str())).collect();
    let others: Vec<&str> = lines.iter().map(String::as_str).filter(|line| !is_node(line)).collect();
    let used = used_nodes(&others, &definitions);

    let mut stripped = String::with_capacity(ir.len() / 2);
    for line in others.iter().chain(used.iter().filter_map(|node| definitions.get(node))) {
        let mut copied = 0;
        for word in mentions(line) {
            if let Some(number) = used.get_index_of(&line[word.clone()]) {
                stripped += &format!("{}!{number}", &line[copied..word.start]);
                copied = word.end;
            }
        }
        stripped += &line[copied..];
        stripped.push('\n');
    }
    stripped
}

/// The node that a line defines, if it does.
fn name_of(line: &str) -> &str {
    definition(line).map_or("", |(name, _)| name)
}

fn mentions(line: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    words::ranges(if line.contains('!') { line } else { "" }).filter(|word| is_node(&line[word.clone()]))
}

fn without_debug_info(line: &str, nodes: &Nodes) -> String {
    let mut text = line.to_owned();
    let mut cut = |start: usize, end: usize| {
        // One comma goes with it: the one before, or for the first of a list the one after.
        let before = text[..start].trim_end_matches(' ');
        let (start, end) = match before.strip_suffix(',') {
            Some(rest) => (rest.len(), end),
            None if text[end..].starts_with(", ") => (start, end + 2),
            None => (before.len(), end),
        };
        text.replace_range(start..end, "");
    };
    if line.starts_with('!') {
        let places: Vec<_> = mentions(line).filter(|word| nodes.is_debug_info(&line[word.clone()])).collect();
        places.into_iter().rev().for_each(|word| cut(word.start, word.end));
        return text;
    }
    for name in ["!llvm.loop ", "!dbg "] {
        let is_idle = |&(_, node): &(usize, &str)| nodes.is_debug_info(node) || !nodes.has_properties(node);
        if let Some((start, node)) = attachment(line, name).filter(is_idle) {
            cut(start, start + name.len() + node.len());
        }
    }
    text
}

/// In the order in which LLVM numbers them: depth first, from the variables, the named lists and then the functions.
fn used_nodes<'a>(lines: &[&'a str], definitions: &HashMap<&str, &'a str>) -> IndexSet<&'a str> {
    let rank = |line: &str| line.get(..1).and_then(|sigil| "@!".find(sigil)).unwrap_or(2);
    let roots = (0..3).flat_map(|wanted| lines.iter().copied().filter(move |line| rank(line) == wanted));
    let backwards = |line: &'a str| mentions(line).map(|word| &line[word]).collect::<Vec<_>>().into_iter().rev();
    let mut used = IndexSet::default();
    for root in roots {
        let mut unread: Vec<&str> = backwards(root).collect();
        while let Some(node) = unread.pop() {
            if used.insert(node) {
                unread.extend(backwards(definitions.get(node).copied().unwrap_or_default()));
            }
        }
    }
    used
}

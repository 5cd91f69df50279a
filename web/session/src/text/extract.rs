//! Cuts a module down to one function and everything that it names, keeping the user's own spelling.

use std::collections::HashMap;

use passlens_protocol::words;

struct Entity<'a> {
    /// What others call it: `@f`, `%struct.s`, `#0`, `!7`, `$comdat`. Empty for what is always kept.
    name: &'a str,
    lines: Vec<&'a str>,
}

pub fn extract(module: &str, function: &str) -> String {
    let entities = entities(module);
    let by_name: HashMap<&str, usize> = entities.iter().enumerate().map(|(index, it)| (it.name, index)).collect();
    let is_root = |entity: &Entity| {
        entity.name.is_empty() || entity.name.strip_prefix('@').is_some_and(|name| name.trim_matches('"') == function)
    };
    let mut work: Vec<usize> = (0..entities.len()).filter(|&index| is_root(&entities[index])).collect();
    let mut kept = vec![false; entities.len()];
    while let Some(index) = work.pop() {
        if std::mem::replace(&mut kept[index], true) {
            continue;
        }
        let Entity { name, lines } = &entities[index];
        // A bare `comdat` names the one that is spelled like its owner.
        let own_comdat = name.replacen('@', "$", 1);
        let named = lines.iter().flat_map(|line| words::split(line)).chain([own_comdat.as_str()]);
        work.extend(named.filter_map(|word| by_name.get(word)));
    }
    let kept = entities.iter().zip(kept).filter(|(_, kept)| *kept);
    kept.flat_map(|(entity, _)| &entity.lines).flat_map(|line| [line, "\n"]).collect()
}

fn entities(module: &str) -> Vec<Entity<'_>> {
    let mut entities = Vec::new();
    let mut lines = module.lines().peekable();
    while let Some(line) = lines.next() {
        let mut words = words::split(line);
        let Some(first) = words.next() else { continue };
        let name = match first {
            "define" | "declare" => words.find(|word| word.starts_with('@')),
            "attributes" => words.next(),
            "target" | "!llvm.module.flags" | "!llvm.dbg.cu" => Some(""),
            _ => (words.next() == Some("=")).then_some(first),
        };
        let mut entity = Entity { name: name.unwrap_or(";"), lines: vec![line] };
        if first == "define" && !line.trim_end().ends_with('}') {
            entity.lines.extend(std::iter::from_fn(|| lines.next_if(|line| !line.trim_start().starts_with('}'))));
            entity.lines.extend(lines.next());
        }
        entities.extend(name.map(|_| entity));
    }
    entities
}

#[test]
fn only_what_the_function_names_is_kept() {
    let needed = "target triple = \"bpfel\"\n%t = type { i8 }\n@g = global %t zeroinitializer\n\
                  define void @f() #0 {\n  call void @h(ptr @g), !a !0\n}\ndeclare void @h(ptr)\n\
                  attributes #0 = { cold }\n!0 = !{!1}\n!1 = !{}\n";
    let module =
        format!("; notes\n@u = global i8 0\ndefine void @other() #1 {{\n  call void @f()\n}}\n{needed}!2 = !{{}}");
    assert_eq!(extract(&module, "f"), needed);
}

//! The control-flow graph or selection DAG of a listing. It is read from the text, so LLVM's dumps have graphs too.

use std::collections::{HashMap, HashSet};

use passlens_ir::Order;
use passlens_protocol::{Chunk, Edge, EdgeKind, Graph, Level, Listing, Node, words};

use crate::text;

pub fn of_sides(before: &Listing, after: &Listing, chunks: &[Chunk]) -> (Graph, Graph) {
    let (mut old_changed, mut new_changed) = (Vec::new(), Vec::new());
    for chunk in chunks {
        let changed = before.level == after.level && !matches!(chunk, Chunk::Same(_));
        old_changed.extend(std::iter::repeat_n(changed, chunk.lines().0));
        new_changed.extend(std::iter::repeat_n(changed, chunk.lines().1));
    }
    if (before.level, after.level) == (Level::Dag, Level::Dag) {
        // The order in which a DAG is printed means nothing.
        for (changed, own, other) in [(&mut old_changed, before, after), (&mut new_changed, after, before)] {
            let others: HashSet<&str> = other.text.lines().collect();
            changed.iter_mut().zip(own.text.lines()).for_each(|(changed, line)| *changed &= !others.contains(line));
        }
    }
    (of_listing(before, &old_changed), of_listing(after, &new_changed))
}

fn of_listing(listing: &Listing, changed: &[bool]) -> Graph {
    let lines: Vec<&str> = listing.text.lines().collect();
    let mut graph =
        if listing.level == Level::Dag { selection_dag(&lines) } else { control_flow(&lines, listing.level) };
    for node in &mut graph.nodes {
        node.changed = node.lines.clone().any(|line| changed[line as usize]);
    }
    graph
}

/// Nodes are lines such as `t5: i32,ch = load t0, t2:1`; numbers start again in each block.
fn selection_dag(lines: &[&str]) -> Graph {
    let mut graph = Graph::default();
    let mut start = 0;
    for block in lines.chunk_by(|_, next| dag_node(next).is_some()) {
        let nodes: Vec<_> = (start..).zip(block).filter_map(|(index, line)| Some((index, dag_node(line)?))).collect();
        let first = graph.nodes.len() as u32;
        let by_name: HashMap<&str, (u32, &str)> =
            (first..).zip(&nodes).map(|(id, (_, (name, types, _)))| (*name, (id, *types))).collect();
        for (to, (index, (_, _, operation))) in (first..).zip(&nodes) {
            graph.nodes.push(Node { lines: *index..index + 1, ..Node::default() });
            for range in words::ranges(operation) {
                let Some(&(from, types)) = by_name.get(&operation[range.clone()]) else { continue };
                let result =
                    operation[range.end..].strip_prefix(':').and_then(|it| words::split(it).next()?.parse().ok());
                let is_chain = types.split(',').nth(result.unwrap_or(0)).is_some_and(|ty| ty.trim() == "ch");
                graph.edges.push(Edge { from, to, kind: if is_chain { EdgeKind::Chain } else { EdgeKind::Plain } });
            }
        }
        start += block.len() as u32;
    }
    graph
}

/// The name, result types and operation of a node.
fn dag_node(line: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = line.trim_start().split_once(':')?;
    name.strip_prefix('t')?.parse::<u32>().ok()?;
    let (types, operation) = rest.split_once('=')?;
    Some((name, types, operation))
}

fn control_flow(lines: &[&str], level: Level) -> Graph {
    let mut graph = Graph::default();
    let mut by_name = HashMap::new();
    let body = lines.iter().position(|line| line.starts_with("define ")).map_or(0, |index| index + 1);
    for (index, line) in (0..).zip(lines).skip(body).take_while(|(_, line)| **line != "}") {
        let label = text::label(line);
        if label.is_some() || (graph.nodes.is_empty() && level == Level::Ir && line.starts_with(' ')) {
            by_name.extend(label.map(|label| (block_key(label), graph.nodes.len() as u32)));
            graph.nodes.push(Node { lines: index..index + 1, ..Node::default() });
        } else if let Some(node) = graph.nodes.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            node.lines.end = index + 1;
        }
    }
    let count = graph.nodes.len() as u32;
    let successors: Vec<Vec<u32>> = (0..)
        .zip(&graph.nodes)
        .map(|(id, node)| {
            let block = &lines[node.lines.start as usize..node.lines.end as usize];
            let tables = block.iter().filter_map(|line| words::split(line.split_once("via ")?.1).next());
            let tables = tables.filter_map(|table| lines.iter().find(|line| words::split(line).next() == Some(table)));
            let named = block.iter().chain(tables).flat_map(|line| targets(line, level));
            let mut found: Vec<u32> = named.filter_map(|name| by_name.get(block_key(name)).copied()).collect();
            found.extend((level == Level::Assembly && id + 1 < count && falls_through(block)).then_some(id + 1));
            found.order();
            found.dedup();
            found
        })
        .collect();
    add_edges_and_loops(&mut graph, &successors);
    graph
}

/// `bb.2.body` is referred to as `%bb.2`.
fn block_key(name: &str) -> &str {
    let name = name.trim_start_matches('%');
    let number = name.strip_prefix("bb.").map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    number.filter(|&digits| digits > 0).map_or(name, |digits| &name[.."bb.".len() + digits])
}

/// The words of a line that may name a successor.
fn targets(line: &str, level: Level) -> Vec<&str> {
    let words: Vec<&str> = words::split(line).collect();
    match level {
        Level::Ir => words.windows(2).filter(|pair| pair[0] == "label").map(|pair| pair[1]).collect(),
        // LLVM lists a block's successors. In our machine IR they are whatever its instructions name.
        Level::Machine if words.first() == Some(&"successors") => words,
        Level::Machine if text::label(line).is_none() && !words.contains(&"Phi") => {
            words.into_iter().filter(|word| word.starts_with("bb.")).collect()
        }
        Level::Assembly if text::label(line).is_none() => words,
        _ => Vec::new(),
    }
}

fn falls_through(block: &[&str]) -> bool {
    const NEVER_RETURN: &[&str] =
        &["jmp", "jmpq", "ret", "retq", "ud2", "b", "b.w", "bx", "goto", "exit", "s_branch", "s_endpgm"];
    let last =
        block.iter().rev().filter_map(|line| words::split(line).next()).find(|word| !word.starts_with(['.', '#']));
    !last.is_some_and(|mnemonic| NEVER_RETURN.contains(&mnemonic))
}

/// An edge to a block that the depth-first walk is still inside closes a loop.
fn add_edges_and_loops(graph: &mut Graph, successors: &[Vec<u32>]) {
    let mut entered = vec![usize::MAX; successors.len()];
    let mut is_open = vec![false; successors.len()];
    let mut latches = vec![Vec::new(); successors.len()];
    let mut predecessors = vec![Vec::new(); successors.len()];
    let mut stack: Vec<(usize, usize)> = Vec::new();
    let mut clock = 0;
    for root in 0..successors.len() {
        stack.extend((entered[root] == usize::MAX).then_some((root, 0)));
        while let Some((from, next)) = stack.pop() {
            if next == 0 {
                (entered[from], is_open[from]) = (clock, true);
                clock += 1;
            }
            let Some(&to) = successors[from].get(next) else {
                is_open[from] = false;
                continue;
            };
            let kind = if is_open[to as usize] { EdgeKind::Back } else { EdgeKind::Plain };
            graph.edges.push(Edge { from: from as u32, to, kind });
            let sources = if kind == EdgeKind::Back { &mut latches } else { &mut predecessors };
            sources[to as usize].push(from);
            stack.push((from, next + 1));
            stack.extend((entered[to as usize] == usize::MAX).then_some((to as usize, 0)));
        }
    }
    let mut counted_for = vec![usize::MAX; successors.len()];
    for header in 0..successors.len() {
        let mut work = latches[header].clone();
        while let Some(block) = work.pop() {
            if entered[block] >= entered[header] && std::mem::replace(&mut counted_for[block], header) != header {
                graph.nodes[block].loop_depth += 1;
                if block != header {
                    work.extend(predecessors[block].iter().chain(&latches[block]));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(graph: &Graph) -> Vec<(u32, u32, EdgeKind)> {
        graph.edges.iter().map(|edge| (edge.from, edge.to, edge.kind)).collect()
    }

    #[test]
    fn nested_loops_have_back_edges_and_depths() {
        let text = "define void @f() {\n  br label %a\na:\n  br label %b\nb:\n  br i1 %c, label %b, label %3\n\n\
                    3:\n  br i1 %c, label %a, label %out\nout:\n  ret void\n}";
        let graph = control_flow(&text.lines().collect::<Vec<_>>(), Level::Ir);
        assert_eq!(graph.nodes.iter().map(|node| node.loop_depth).collect::<Vec<_>>(), [0, 1, 2, 1, 0]);
        let back: Vec<_> = edges(&graph).into_iter().filter(|edge| edge.2 == EdgeKind::Back).collect();
        assert_eq!(back, [(2, 2, EdgeKind::Back), (3, 1, EdgeKind::Back)]);
    }

    #[test]
    fn chains_differ_from_values() {
        let lines = ["bb.0:", "  t0: ch = EntryToken", "  t1: i8,ch = load t0", "  t2: ch = store t1:1, t1"];
        assert_eq!(
            edges(&selection_dag(&lines)),
            [(0, 1, EdgeKind::Chain), (1, 2, EdgeKind::Chain), (1, 2, EdgeKind::Plain)]
        );
    }
}

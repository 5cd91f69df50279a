//! The control-flow graph or the selection DAGs of a listing, as its printer reported them.

use passlens_ir::listing::{Entity, SpanKind};
use passlens_ir::{HashMap, HashSet, Order};
use passlens_protocol::{Chunk, Edge, EdgeKind, Graph, Level, Node};

use crate::code::{Code, CodeLine};

type Rows = Vec<(Option<u32>, String)>;

/// `chunks` is empty where the two are in different languages.
#[inline(never)] // Loads on first use.
pub fn of_sides(before: &Code, after: &Code, chunks: &[Chunk]) -> (Graph, Graph) {
    let (mut old_changed, mut new_changed) = (Vec::new(), Vec::new());
    for chunk in chunks {
        let changed = !matches!(chunk, Chunk::Same(_));
        old_changed.extend(std::iter::repeat_n(changed, chunk.lines().0));
        new_changed.extend(std::iter::repeat_n(changed, chunk.lines().1));
    }
    (of_side(before, after, &old_changed), of_side(after, before, &new_changed))
}

fn of_side(code: &Code, other: &Code, changed: &[bool]) -> Graph {
    let lines = code.lines();
    let mut graph = if code.level == Level::Dag { selection_dags(code, &lines) } else { control_flow(code, &lines) };
    // The order in which a DAG is printed means nothing.
    let shown = |line: &CodeLine| (line.record.subject.entity, line.text.to_owned());
    let kept: HashSet<_> = other.lines().iter().filter(|_| code.level == Level::Dag).map(shown).collect();
    let is_changed = |line: usize| changed.get(line) == Some(&true) && !kept.contains(&shown(&lines[line]));
    for node in &mut graph.nodes {
        node.changed = node.lines.clone().any(|line| is_changed(line as usize));
    }
    graph
}

fn selection_dags(code: &Code, lines: &[CodeLine]) -> Graph {
    let blocks = &code.structure.blocks;
    let mut graph = Graph { groups: blocks.iter().map(|block| block.name.clone()).collect(), ..Graph::default() };
    let groups = places(code);
    let mut nodes = HashMap::default();
    let mut end = 0;
    for run in lines.chunk_by(|line, next| line.record.subject.entity == next.record.subject.entity) {
        let start = end;
        end += run.len() as u32;
        let Entity::Node(block, id) = run[0].record.subject.entity else { continue };
        let to = graph.nodes.len() as u32;
        nodes.insert((block, id), to);
        graph.nodes.push(Node {
            lines: start..end,
            rows: dag_rows(start, run),
            group: groups[&block],
            ..Node::default()
        });
        for operand in &run[0].record.operands {
            let kind = if operand.is_chain { EdgeKind::Chain } else { EdgeKind::Plain };
            graph.edges.extend(nodes.get(&(block, operand.node)).map(|&from| Edge { from, to, kind }));
        }
    }
    graph
}

/// A node stands upright: its name and types, its operation, and its operands. Several instructions keep their lines.
fn dag_rows(start: u32, lines: &[CodeLine]) -> Rows {
    let (first, rest) = (lines[0], &lines[1..lines.len().max(2) - 1]);
    let operation = first.record.spans.iter().find(|span| span.kind == SpanKind::Operation);
    let bytes = operation.map_or(first.text.len() - 1..first.text.len() - 1, |span| crate::diff::indices(&span.bytes));
    let head = first.text[..bytes.start].trim_end_matches([' ', '=']);
    let operands = first.text[bytes.end..].replace("TargetConstant:", "").replace("Constant:", "");
    let parts = [head, &first.text[bytes], if rest.is_empty() { &operands } else { "" }];
    let own = parts.into_iter().filter(|part| !part.is_empty()).map(|part| (start, part));
    let all = own.chain((start + 1..).zip(rest.iter().map(|line| line.text)));
    all.map(|(line, text)| (Some(line), text.trim().to_owned())).collect()
}

/// Each block's place in the listing, by its id.
fn places(code: &Code) -> HashMap<u32, u32> {
    code.structure.blocks.iter().map(|block| block.id).zip(0..).collect()
}

fn control_flow(code: &Code, lines: &[CodeLine]) -> Graph {
    let (blocks, places) = (&code.structure.blocks, places(code));
    let mut graph = Graph { nodes: vec![Node::default(); blocks.len()], ..Graph::default() };
    for (index, line) in (0..).zip(lines).filter(|(_, line)| !line.text.is_empty()) {
        let Some(block) = line.record.block else { continue };
        let node = &mut graph.nodes[places[&block] as usize];
        node.lines = if node.rows.is_empty() { index } else { node.lines.start }..index + 1;
        let text = line.without_asides().split_whitespace().collect::<Vec<_>>().join(" ");
        node.rows.push((Some(index), text));
    }
    for (node, block) in graph.nodes.iter_mut().zip(blocks) {
        let is_label = |line: u32| matches!(lines[line as usize].record.subject.entity, Entity::Label(_));
        if !node.lines.clone().any(is_label) {
            node.rows.insert(0, (None, format!("; {}", block.name)));
        }
    }
    let successors = blocks.iter().map(|block| {
        let mut found: Vec<u32> = block.successors.iter().filter_map(|next| places.get(next).copied()).collect();
        found.order();
        found.dedup();
        found
    });
    add_edges_and_loops(&mut graph, &successors.collect::<Vec<_>>());
    graph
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

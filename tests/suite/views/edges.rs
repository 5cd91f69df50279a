//! The edges that a listing has, found without the printer's word for it.

use std::collections::{BTreeSet, HashMap};

use passlens_protocol::{Graph, Level, Listing, words};

/// Between nodes, by their places in the listing.
pub type Edges = BTreeSet<(u32, u32)>;

pub fn drawn(graph: &Graph) -> Edges {
    graph.edges.iter().map(|edge| (edge.from, edge.to)).collect()
}

/// `None` for assembly, which does not say where a block falls through to.
pub fn written(listing: &Listing) -> Option<Edges> {
    let lines: Vec<Vec<&str>> = listing.text.lines().map(|line| words::split(line).collect()).collect();
    let is_flush = listing.text.lines().map(|line| !line.is_empty() && !line.starts_with(' '));
    let blocks = |is_start: &dyn Fn(&[&str]) -> bool| {
        let mut blocks: Vec<Vec<&[&str]>> = Vec::new();
        for (line, is_flush) in lines.iter().zip(is_flush.clone()) {
            blocks.extend((is_flush && is_start(line)).then(Vec::new));
            blocks.last_mut().into_iter().for_each(|block| block.push(line));
        }
        blocks
    };
    let is_label = |line: &[&str]| line.get(1) == Some(&":");
    match listing.level {
        Level::Source => None,
        Level::Ir => {
            let mut blocks = blocks(&|line| is_label(line) || line[0] == "define");
            // An entry with a label leaves the `define` on its own.
            blocks.retain(|block| block.len() > 1);
            Some(between(&blocks, |line| {
                line.windows(2).filter(|pair| pair[0] == "label").map(|pair| &pair[1][1..]).collect()
            }))
        }
        Level::Machine => Some(between(&blocks(&is_label), |line| {
            let table = line.iter().skip_while(|word| **word != "via").nth(1);
            let entries = lines.iter().filter(|other| table.is_some() && other.first() == table).flatten();
            let is_jump = !is_label(line) && !line.contains(&"Phi");
            line.iter().chain(entries).copied().filter(|word| is_jump && word.starts_with("bb.")).collect()
        })),
        Level::Dag => Some(of_dags(&blocks(&is_label))),
        Level::Assembly => None,
    }
}

fn between<'a>(blocks: &[Vec<&[&'a str]>], targets: impl Fn(&[&'a str]) -> Vec<&'a str>) -> Edges {
    let places: HashMap<&str, u32> = blocks.iter().map(|block| block[0][0]).zip(0..).collect();
    let mut edges = Edges::new();
    for (block, from) in blocks.iter().zip(0..) {
        edges.extend(block.iter().flat_map(|line| targets(line)).map(|name| (from, places[name])));
    }
    edges
}

fn of_dags(blocks: &[Vec<&[&str]>]) -> Edges {
    let (mut edges, mut count) = (Edges::new(), 0);
    for block in blocks {
        let mut places = HashMap::new();
        for line in block[1..].iter().filter(|line| line[0] != ";") {
            // `t5: i32 = …` starts a node, and `t5:1 = …` is an instruction of one.
            if line.get(1) == Some(&":") && line[2].parse::<u32>().is_err() {
                places.insert(line[0], count);
                count += 1;
            }
            let operands = line.iter().filter_map(|word| places.get(word)).filter(|&&from| from != count - 1);
            edges.extend(operands.map(|&from| (from, count - 1)));
        }
    }
    edges
}

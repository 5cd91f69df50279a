//! Logs of the code generator, and the graphs of all dumps.

use std::collections::BTreeSet;

use passlens_protocol::{Level, Side, StepView};

use crate::reader::{Reader, call};
use crate::tools::{SAMPLE, llc, opt, run, unoptimised};

fn optimised(target: &str) -> String {
    run("opt-22", "-O1 -S", &unoptimised(SAMPLE, &format!("--target={target}"))).output
}

/// LLVM lists each block's predecessors in a comment, which the graph is not made from.
fn assert_edges_are_llvms(view: &StepView) {
    let graph = &view.graphs.as_ref().unwrap().1;
    let lines: Vec<&str> = view.after.text.lines().collect();
    let name = |node: u32| {
        let first = lines[graph.nodes[node as usize].lines.start as usize].rsplit('\t').next().unwrap();
        let label = first.split([':', ' ']).next().unwrap();
        let parts = if view.after.level == Level::Ir { usize::MAX } else { 2 };
        label.split('.').take(parts).collect::<Vec<_>>().join(".")
    };
    let drawn: BTreeSet<_> = graph.edges.iter().map(|edge| (name(edge.from), name(edge.to))).collect();
    let names: Vec<String> = (0..graph.nodes.len() as u32).map(name).collect();
    let mut listed = BTreeSet::new();
    for (node, to) in graph.nodes.iter().zip(&names) {
        let own = &lines[node.lines.start as usize..node.lines.end as usize];
        let comment = own.iter().find_map(|line| line.split_once("; preds = ").or(line.split_once("; predecessors: ")));
        for from in comment.iter().flat_map(|(_, list)| list.split(", ")).map(|name| &name[1..]) {
            // An entry block has no label.
            listed.insert((if names.iter().any(|name| name == from) { from } else { "" }.to_owned(), to.clone()));
        }
    }
    assert!(!graph.nodes.is_empty());
    assert_eq!(drawn, listed, "{}\n{}", view.step, view.after.text);
}

#[test]
fn graphs_have_llvms_edges() {
    let logs = [
        llc(&optimised("x86_64-linux-gnu"), "-print-after-all -filter-print-funcs=pick,nest"),
        llc(&optimised("thumbv7em-none-eabi"), "-print-changed"),
        opt(&unoptimised(SAMPLE, ""), "-O2 -print-changed"),
    ];
    for log in logs {
        for function in ["pick", "nest"] {
            let mut reader = Reader::at(&log, function);
            let changed = reader.changed();
            assert!(changed.len() > 3);
            for view in changed.iter().map(|step| reader.show(step)) {
                if view.after.level == Level::Machine || view.after.text.contains("define ") {
                    assert_edges_are_llvms(&view);
                }
            }
        }
    }
}

#[test]
fn every_form_of_llcs_log_credits_the_same_passes() {
    let ir = optimised("x86_64-linux-gnu");
    let changed = |flags: &str| {
        let mut reader = Reader::at(&llc(&ir, &format!("{flags} -filter-print-funcs=four")), "four");
        for step in reader.steps.clone() {
            let view = reader.show(&step.name);
            assert_eq!(step.changed, view.before.text != view.after.text, "{flags}: {}", step.name);
        }
        let machine = reader.steps.iter().filter(|step| step.changed && step.level == Level::Machine);
        machine.map(|step| step.pass.clone()).collect::<Vec<_>>()
    };
    let expected = changed("-print-after-all");
    assert_eq!(expected[0], "x86-isel");
    assert!(expected.contains(&"virtregrewriter".to_owned()) && !expected.contains(&"slotindexes".to_owned()));
    assert_eq!(changed("-print-after-all -print-module-scope"), expected);
    // Analyses have no dumps, though some change flags. Only dumps on both sides of each pass show that.
    let mut exact = changed("-print-before-all -print-after-all");
    assert_eq!(exact[0], "x86-isel");
    exact.retain(|pass| !expected.contains(pass));
    exact.dedup();
    assert_eq!(exact, ["unlisted passes"]);
}

#[test]
fn a_call_gives_a_result_or_the_remedy() {
    let ir = optimised("thumbv7em-none-eabi");
    let mut reader = Reader::at(&llc(&ir, "-print-after-all"), "triangle");
    assert_eq!(call(&reader.module("triangle", "codegenprepare", Side::After).unwrap(), "triangle", &["5"]), "10");
    assert!(reader.module("triangle", "arm-isel", Side::After).unwrap_err().contains("Choose a step before"));
    let mut reader = Reader::at(&llc(&ir, "-print-changed"), "triangle");
    assert!(reader.module("triangle", "arm-isel", Side::After).unwrap_err().contains("-print-after-all"));
}

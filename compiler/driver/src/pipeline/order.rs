//! Why the standard pipelines have the order that they have.

use passlens_opt::OptLevel;

use super::Pipeline;

/// The first pass must run before the second's last run, in every pipeline that has both.
#[rustfmt::skip]
const ORDER: &[(&str, &str, &str)] = &[
    ("inferattrs", "function-attrs", "what the library does is known before its callers are judged"),
    ("globalopt", "ipsccp", "a variable that never changes folds like a constant"),
    ("globalopt", "constmerge", "a variable that never changes has become a constant"),
    ("argpromotion", "sroa", "a slot whose address was only passed can then be promoted"),
    ("instcombine", "aggressive-instcombine", "its idioms are matched in their canonical form"),
    ("bdce", "instcombine", "the zeros that it leaves fold"),
    ("gvn", "div-rem-pairs", "a pair shows once its operands are the same values"),
    ("lower-expect", "simplifycfg", "weights go on the branches before those are merged"),
    ("sroa", "ipsccp", "arguments are followed only in registers"),
    ("instcombine", "inline", "the limits on growth count a caller that is cleaned up"),
    ("inline", "sroa", "a slot whose address went to a callee can be split once that is inlined"),
    ("inline", "function-attrs", "the attributes describe the final body"),
    ("inline", "lower-constant-intrinsics", "an argument may turn out to be a constant"),
    ("constraint-elimination", "loop-rotate", "a loop that tests first says outright what holds in its body"),
    ("reassociate", "licm", "the invariant part of a sum comes together"),
    ("loop-rotate", "licm", "a rotated loop's body is sure to run, so more can be hoisted"),
    ("licm", "simple-loop-unswitch", "a condition must be outside the loop to be seen as invariant"),
    ("indvars", "simple-loop-unswitch", "a bounds check that is decided in advance leaves its loop"),
    ("loop-idiom", "loop-deletion", "a loop whose stores became a call is dead"),
    ("indvars", "loop-deletion", "a loop is dead once its results are computed outside it"),
    ("loop-unroll-full", "sroa", "unrolling makes indices constant"),
    ("loop-unroll-full", "gvn", "the copies share loads"),
    ("gvn", "dse", "a store is dead once its loads are forwarded"),
    ("memcpyopt", "dse", "a forwarded copy leaves its source unread"),
    ("function-attrs", "loop-unroll", "the inliner must not see a callee that unrolling has grown"),
    ("function-attrs", "loop-vectorize", "inlining can show that arrays are apart, and needs a small callee"),
    ("loop-vectorize", "loop-unroll", "an unrolled loop no longer goes through memory in order"),
    ("loop-vectorize", "loop-load-elim", "a vector loop can load what its last iteration stored"),
    ("loop-unroll-full", "slp-vectorizer", "the copies of a short loop's body are packed"),
    ("slp-vectorizer", "vector-combine", "the shuffles of separate trees meet"),
    ("loop-unroll", "instcombine", "the copies' counters fold"),
    ("inline", "globaldce", "a function whose calls are all inlined is unused"),
];

fn optimizing_pipelines() -> impl Iterator<Item = (OptLevel, Pipeline)> {
    OptLevel::ALL.iter().filter(|&&level| level != OptLevel::O0).map(|&level| {
        let mut pipeline = Pipeline::default();
        pipeline.append(level.name()).expect("a standard pipeline");
        (level, pipeline)
    })
}

#[test]
fn each_pass_comes_after_what_it_needs() {
    for (level, pipeline) in optimizing_pipelines() {
        let names: Vec<&str> = pipeline.entries.iter().map(|entry| entry.pass.name).collect();
        for (earlier, later, reason) in ORDER {
            let first = names.iter().position(|name| name == earlier);
            let last = names.iter().rposition(|name| name == later);
            match first.zip(last) {
                Some((first, last)) => assert!(first < last, "{level:?} runs {earlier} after {later}, but {reason}"),
                None => assert_ne!(level, OptLevel::O2, "it lacks {earlier} or {later}"),
            }
        }
    }
}

#[test]
fn coroutines_are_split_before_the_work_on_demand_and_cleaned_up_after_inlining() {
    for level in OptLevel::ALL {
        let mut pipeline = Pipeline { has_coroutines: true, ..Pipeline::default() };
        pipeline.append(level.name()).expect("a standard pipeline");
        let last = |name| pipeline.entries.iter().rposition(|entry| entry.pass.name.ends_with(name));
        assert!(last("coro-early") < last("coro-split") && last("inline") < last("coro-cleanup"), "{level:?}");
        assert!(pipeline.last_round_that_defines() < pipeline.round_on_demand(), "{level:?}");
    }
}

#[test]
fn all_the_work_on_bodies_can_run_on_demand() {
    for (level, pipeline) in optimizing_pipelines() {
        let round = &pipeline.rounds[pipeline.round_on_demand().expect("a round on demand")];
        let before: Vec<&str> = pipeline.entries[..round.entries().start].iter().map(|entry| entry.pass.name).collect();
        assert_eq!(before, ["inferattrs", "globalopt", "constmerge", "deadargelim", "argpromotion"], "{level:?}");
    }
}

//! Replaces loads by values that earlier accesses reveal.

use passlens_ir::{Block, Body, HashSet, Inst, Op, Position, Symbol, Value};

use super::Numbering;
use super::partial::{can_translate, has_room_on_edge, translate};
use crate::analysis::dependence::{Contents, Paths, SEARCH_BUDGET, Source};
use crate::analysis::dereferenceable::{can_speculate_load, forbids_extra_loads};
use crate::transform::bytes::{extract, repeat_byte};
use crate::transform::dead::erase_dead;
use crate::transform::merge::{Placement, cover_load, drop_guarantees, merge_promises};
use crate::transform::settle::settle;
use crate::transform::ssa::SsaUpdater;
use crate::{Parameter, PassContext, Rule};

pub const RULES: &[Rule] = &[FORWARD, MERGE_PATHS, COMPLETE];

const FORWARD: Rule = Rule::new("forward-load", "a load gives what was last stored to, or loaded from, its bytes");
const MERGE_PATHS: Rule = Rule::new("load-on-all-paths", "a load whose value each path knows is a phi of those values");
const COMPLETE: Rule =
    Rule::new("load-on-missing-path", "a load whose value all paths but one know need only run on that one");

impl Numbering<'_> {
    pub(super) fn visit_load(&mut self, body: &mut Body, cx: &mut PassContext, load: Inst, is_certain: bool) {
        let origin = body[load].origin;
        let pointer = body[load].operand(0);
        let bound = body.inst_id_bound();
        let value = match self.memory.contents(body, load, SEARCH_BUDGET) {
            Contents::Known(source) if cx.log.fire(&FORWARD, origin) => {
                materialize(body, cx, load, source, Position::Before(load))
            }
            Contents::Incoming(paths) if paths.unknown.is_empty() && cx.log.fire(&MERGE_PATHS, origin) => {
                merge_paths(body, cx, load, &paths.known)
            }
            Contents::Incoming(mut paths) if !paths.unknown.is_empty() => {
                let Some(from) = self.missing_path(body, cx, load, &paths, is_certain) else { return };
                if !cx.log.fire(&COMPLETE, origin) {
                    return;
                }
                let copy = load_in_predecessor(body, load, from, is_certain);
                self.memory.order.insert(body, copy);
                paths.known.push((from, Source::Access(copy, 0)));
                merge_paths(body, cx, load, &paths.known)
            }
            Contents::Unknown(Some(writer)) if cx.log.recording => return explain(body, cx, load, writer),
            _ => return,
        };
        body.replace(load, value);
        settle(body, cx, bound);
        erase_dead(cx.module, body, pointer.as_inst());
    }

    /// The one predecessor that does not know the value, if the load can be put at its end.
    fn missing_path(
        &mut self,
        body: &Body,
        cx: &PassContext,
        load: Inst,
        paths: &Paths,
        is_certain: bool,
    ) -> Option<Block> {
        let block = body.block_of(load);
        let is_safe = is_certain || can_speculate_load(cx.module, cx.function, body, load);
        if !is_safe || forbids_extra_loads(cx.function) || cx.settings.has(Parameter::NoLoadPre) {
            return None;
        }
        let mut lacking: HashSet<Block> = paths.unknown.iter().copied().collect();
        let mut transparent: Vec<Block> = paths.transparent.iter().rev().copied().collect();
        loop {
            let count = transparent.len();
            transparent.retain(|&through| {
                !(body.predecessors(through).iter().any(|from| lacking.contains(from)) && lacking.insert(through))
            });
            if transparent.len() == count {
                break;
            }
        }
        let sources = body.predecessors(block);
        let mut missing = sources.iter().copied().filter(|from| lacking.contains(from));
        let from = missing.next().filter(|_| missing.next().is_none() && sources.len() > 1)?;
        if !can_translate(body, body[load].operand(0), block) {
            return None;
        }
        if has_room_on_edge(body, from) {
            return Some(from);
        }
        let is_forward = self.memory.dominators.rank(from) < self.memory.dominators.rank(block);
        if is_forward && matches!(body[body.terminator(from)].op, Op::Br | Op::Switch) && cx.log.allows(&COMPLETE) {
            self.edges_to_split.push((from, block));
        }
        None
    }
}

fn load_in_predecessor(body: &mut Body, load: Inst, from: Block, is_certain: bool) -> Inst {
    let pointer = translate(body, body[load].operand(0), body.block_of(load), from);
    let mut data = body[load].clone().with_operands(&[pointer]);
    data.name = body.derived_name(data.name, ".pre");
    data.metadata.retain(|kind, _| !matches!(kind, Symbol::ALIAS_SCOPE | Symbol::NOALIAS | Symbol::ACCESS_GROUP));
    let copy = body.insert(body.end_of(from), data);
    if !is_certain {
        drop_guarantees(body, copy);
    }
    copy
}

fn merge_paths(body: &mut Body, cx: &PassContext, load: Inst, known: &[(Block, Source)]) -> Value {
    let mut updater = SsaUpdater::like(body, load);
    // Around a loop, the load can be its own source: then the value passes through its block unchanged.
    for &(block, source) in known.iter().filter(|&&(_, source)| source != Source::Access(load, 0)) {
        updater.define(block, materialize(body, cx, load, source, body.end_of(block)));
    }
    updater.value_at_start(body, body.block_of(load))
}

/// Builds the value that `load` gets from `source`.
fn materialize(body: &mut Body, cx: &PassContext, load: Inst, source: Source, position: Position) -> Value {
    let ty = body[load].ty;
    match source {
        Source::Constant(constant, _) => constant.into(),
        Source::Fill(fill) => {
            let byte = body[fill].operand(1);
            repeat_byte(&mut body.build_at(position, load), cx.module, byte, ty)
        }
        Source::Access(access, offset) => {
            let whole = body.accessed_value(access);
            match (body[access].op, body.type_of(whole) == ty) {
                (Op::Load, true) => merge_promises(body, access, load, Placement::Stays),
                (Op::Load, false) => cover_load(body, access, load),
                _ => {}
            }
            if body.type_of(whole) == ty {
                return whole;
            }
            extract(&mut body.build_at(position, load), cx.module, whole, offset, ty)
        }
    }
}

/// Only where the same pointer was accessed before, so that a reader would expect the load to go.
fn explain(body: &Body, cx: &mut PassContext, load: Inst, writer: Inst) {
    const MAX_USES: usize = 32;
    let pointer = body[load].operand(0);
    let is_earlier = |user: Inst| {
        body[user].pointer() == Some(pointer)
            && body.block_of(user) == body.block_of(writer)
            && body.comes_before(user, writer)
    };
    if body.users(pointer).take(MAX_USES).any(is_earlier) {
        let kind = body[writer].op.name();
        let line = cx.ctx.origin_line(body[writer].origin);
        cx.log.declined(body[load].origin, || {
            format!("The load stays, because the {kind} on line {line} may change its memory.")
        });
    }
}

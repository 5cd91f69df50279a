//! Replaces loads by values that earlier accesses reveal.

use passlens_ir::{Block, Body, HashMap, Inst, InstData, Name, Op, Position, Symbol, Value};

use super::Numbering;
use super::partial::{can_translate, has_room_on_edge, translate};
use crate::analysis::alias::Tags;
use crate::analysis::dereferenceable::{can_speculate_load, forbids_extra_loads};
use crate::analysis::memory_ssa::{Contents, Incoming, Paths, Source};
use crate::transform::bytes::{extract, repeat_byte};
use crate::transform::dead::erase_dead;
use crate::transform::merge::{Placement, cover_load, drop_guarantees, merge_promises};
use crate::transform::settle::settle;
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
        let value = match self.memory.contents(body, &self.addresses, load) {
            Contents::Known(source) if cx.log.fire(&FORWARD, origin) => {
                self.materialize(body, cx, load, source, Position::Before(load))
            }
            Contents::Incoming(paths) => match paths.missing {
                None if cx.log.fire(&MERGE_PATHS, origin) => self.merge_paths(body, cx, load, &paths, None),
                Some(from) if !self.can_load_on_edge(body, cx, load, from, is_certain) => {
                    return explain(body, cx, load, paths.writer);
                }
                Some(from) if cx.log.fire(&COMPLETE, origin) => {
                    let copy = load_in_predecessor(body, load, from, is_certain);
                    self.memory.insert(body, copy);
                    self.addresses.enter(&self.memory, body, copy);
                    self.merge_paths(body, cx, load, &paths, Some(copy))
                }
                _ => return,
            },
            Contents::Unknown(writer) => return explain(body, cx, load, writer),
            Contents::Known(_) => return,
        };
        body.replace(load, value);
        settle(body, cx, bound);
        erase_dead(cx.module, body, pointer.as_inst());
    }

    /// Whether the load can be put at the end of `from`.
    fn can_load_on_edge(&mut self, body: &Body, cx: &PassContext, load: Inst, from: Block, is_certain: bool) -> bool {
        let block = body.block_of(load);
        let is_wanted = !forbids_extra_loads(cx.function) && !cx.settings.has(Parameter::NoLoadPre);
        let is_possible = is_wanted
            && can_translate(body, body[load].operand(0), block)
            && (is_certain || can_speculate_load(cx.module, cx.function, body, load));
        if !is_possible || has_room_on_edge(body, from) {
            return is_possible;
        }
        let can_split = matches!(body[body.terminator(from)].op, Op::Br | Op::Switch);
        if can_split && !self.memory.ssa.goes_back(from, block) && cx.log.allows(&COMPLETE) {
            self.edges_to_split.push((from, block));
        }
        false
    }

    /// Gives each join a phi. Those that turn out to have one value go when the new instructions are settled.
    fn merge_paths(
        &mut self,
        body: &mut Body,
        cx: &PassContext,
        load: Inst,
        paths: &Paths,
        copy: Option<Inst>,
    ) -> Value {
        let ty = body[load].ty;
        let phis: Vec<Inst> = paths.joins.iter().map(|_| body.reserve_inst(ty)).collect();
        let mut made: HashMap<Inst, (Source, Value)> = HashMap::default();
        for (join, &phi) in paths.joins.iter().zip(&phis) {
            let mut value_of = |&incoming: &Incoming| match incoming {
                Incoming::Join(index) => phis[index].into(),
                Incoming::Missing => copy.expect("a load on the missing path").into(),
                Incoming::Known(Source::Constant(constant, _)) => constant.into(),
                Incoming::Known(source @ (Source::Access(access, _) | Source::Fill(access))) => {
                    if made.get(&access).is_none_or(|&(old, _)| old != source) {
                        let position = body.end_of(body.block_of(access));
                        made.insert(access, (source, self.materialize(body, cx, load, source, position)));
                    }
                    made[&access].1
                }
            };
            let values: Vec<Value> = join.incoming.iter().map(&mut value_of).collect();
            let mut data = InstData::new(Op::Phi, ty, &values).with_blocks(body.predecessors(join.block));
            data.name = Some(body[load].name).filter(|name| matches!(name, Name::Text(_))).unwrap_or_default();
            data.origin = body[load].origin;
            body.define(phi, body.start_of(join.block), data);
        }
        phis[0].into()
    }

    /// Builds the value that `load` gets from `source`.
    fn materialize(&mut self, body: &mut Body, cx: &PassContext, load: Inst, source: Source, at: Position) -> Value {
        let ty = body[load].ty;
        match source {
            Source::Constant(constant, _) => constant.into(),
            Source::Fill(fill) => {
                let byte = body[fill].operand(1);
                repeat_byte(&mut body.build_at(at, load), cx.module, byte, ty)
            }
            Source::Access(access, offset) => {
                let whole = body.accessed_value(access);
                let is_whole = body.type_of(whole) == ty;
                // Around a loop, the load can be its own source.
                if body[access].op == Op::Load && access != load {
                    let tags = Tags::of(&body[access]);
                    match is_whole {
                        true => merge_promises(body, access, load, Placement::Stays),
                        false => cover_load(body, access, load),
                    }
                    if tags != Tags::of(&body[access]) {
                        self.memory.changed(access);
                    }
                }
                if is_whole { whole } else { extract(&mut body.build_at(at, load), cx.module, whole, offset, ty) }
            }
        }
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

fn explain(body: &Body, cx: &mut PassContext, load: Inst, writer: Option<Inst>) {
    let Some(writer) = writer else { return };
    cx.log.declined(body[load].origin, || {
        let kind = body[writer].op.name();
        let line = body.ctx.origin_line(body[writer].origin);
        format!("The load stays, because the {kind} on line {line} may change its memory.")
    });
}

//! Neighbouring loads that are shifted into the order that they have in memory.

use passlens_ir::{Body, Inst, ModRef, Op, Order, Value};

use crate::analysis::Query;
use crate::analysis::alias::{Address, AliasAnalysis, Location};
use crate::analysis::effects::{may_free, may_synchronize, may_write};
use crate::{PassContext, Rule};

pub const RULE: Rule = Rule::new("merge-loads", "p[0] | p[1] << 8 | … => one wider load");

const MAX_PIECES: usize = 8;
/// How many instructions may stand between the first load and the last.
const MAX_DISTANCE: usize = 64;

/// `zext(load) << shift`.
struct Piece {
    load: Inst,
    bits: u32,
    shift: u32,
}

fn piece(q: Query, value: Value) -> Option<Piece> {
    let (extended, shift) = match q.with_int(value, Op::Shl) {
        Some((extended, by)) => (extended, by.below(q.width(value)?)?),
        None => (value, 0),
    };
    let load = q.unary(extended, Op::ZExt)?;
    let data = q.body.def_if(load, Op::Load).filter(|data| data.is_simple_access())?;
    let bits = q.ctx.int_bits(data.ty).filter(|bits| bits % 8 == 0)?;
    [value, extended, load].iter().all(|&it| q.body.has_one_use(it)).then_some(Piece {
        load: load.as_inst()?,
        bits,
        shift,
    })
}

pub fn merge(body: &mut Body, cx: &mut PassContext, inst: Inst) -> Option<Value> {
    let q = cx.query(body);
    let mut pieces = Vec::new();
    let mut work = smallvec::SmallVec::<[Value; MAX_PIECES]>::from_slice(body[inst].operands());
    while let Some(term) = work.pop() {
        (pieces.len() + work.len() < MAX_PIECES).then_some(())?;
        match q.binary(term, Op::Or).filter(|_| body.has_one_use(term)) {
            Some((a, b)) => work.extend([a, b]),
            None => pieces.push(piece(q, term)?),
        }
    }
    merge_pieces(body, cx, inst, pieces)
}

#[inline(never)]
fn merge_pieces(body: &mut Body, cx: &mut PassContext, inst: Inst, mut pieces: Vec<Piece>) -> Option<Value> {
    pieces.order_by_key(|piece| piece.shift);
    let shift = pieces[0].shift;
    let bits: u32 = pieces.iter().map(|piece| piece.bits).sum();
    let fills_register = bits.is_power_of_two() && bits <= cx.costs.register_bits();
    if !fills_register || !pieces.windows(2).all(|pair| pair[0].shift + pair[0].bits == pair[1].shift) {
        return None;
    }
    if cx.layout.big_endian {
        pieces.reverse();
    }
    let address = |piece: &Piece| Address::of(cx.module, body, body[piece.load].operand(0));
    let adjoin =
        |pair: &[Piece]| address(&pair[1]).distance_from(&address(&pair[0])) == Some((pair[0].bits / 8).into());
    let last = pieces.windows(2).all(adjoin).then(|| last_of_undisturbed(body, cx, &pieces))??;
    let (pointer, align) = (body[pieces[0].load].operand(0), body[pieces[0].load].access()?.align);
    cx.log.permitted(cx.costs.may_reshape_access(body, pointer), body[inst].origin)?;
    if !cx.log.fire(&RULE, body[inst].origin) {
        return None;
    }
    let whole = body.build_before(last).load(cx.ctx.int_type(bits), pointer, align);
    pieces.iter().for_each(|piece| body.merge_origin(whole, body[piece.load].origin));
    let ty = body[inst].ty;
    let mut build = body.build_before(inst);
    let value = build.resize(whole.into(), ty, false);
    Some(if shift == 0 { value } else { build.binary(Op::Shl, value, cx.ctx.int(ty, shift.into())) })
}

/// The last of the loads, if the others would read the same there.
fn last_of_undisturbed(body: &Body, cx: &PassContext, pieces: &[Piece]) -> Option<Inst> {
    let loads = || pieces.iter().map(|piece| piece.load);
    let block = body.block_of(pieces[0].load);
    loads().all(|load| body.block_of(load) == block).then_some(())?;
    let first = loads().reduce(|a, b| if body.comes_before(a, b) { a } else { b })?;
    let aliases = AliasAnalysis::new(cx.module, cx.function);
    let mut done = Vec::new();
    for inst in std::iter::successors(Some(first), |&inst| body.next(inst)).take(MAX_DISTANCE) {
        let data = &body[inst];
        if loads().any(|load| load == inst) {
            done.push(Location::of(cx.module, body, data)?);
            if done.len() == pieces.len() {
                return Some(inst);
            }
        } else if may_write(cx.module, data) {
            let changes = |location| aliases.mod_ref(body, inst, location).contains(ModRef::WRITE);
            (!may_free(cx.module, data) && !may_synchronize(cx.module, data) && !done.iter().any(changes))
                .then_some(())?;
        }
    }
    None
}

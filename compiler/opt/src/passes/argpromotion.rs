//! Passes what a pointer points to, where a local function only reads that.

use passlens_ir::{Align, Attr, Block, Body, Flags, GlobalId, IdSet, Inst, ModRef, Module, Op, Order, Type, Value};

use crate::analysis::alias::{AliasAnalysis, Location, Size};
use crate::analysis::call_graph::Mention;
use crate::analysis::dereferenceable::{forbids_extra_loads, is_dereferenceable};
use crate::analysis::effects::{always_continues, may_write};
use crate::analysis::gep::Gep;
use crate::analysis::slots::uses_through_slots;
use crate::transform::dead::erase_dead;
use crate::transform::signature::{change, changeable, is_tied_by_a_call};
use crate::{ModuleContext, Pass, Rule, Run};

pub const PASS: Pass = Pass {
    name: "argpromotion",
    summary: "Passes small values in place of pointers to them",
    explanation: "A local function that only loads one or two values through a pointer can be given those values \
                  instead. The loads move into its callers, where they often meet the stores that they read, and a \
                  variable whose address was taken for the call can live in a register.",
    run: Run::Module(run),
    rules: || vec![BY_VALUE],
};

const BY_VALUE: Rule =
    Rule::new("pass-by-value", "f(p), where f only loads *p and nothing has changed it by then => f(*p)");

const MAX_FIELDS: usize = 2;
/// Every target can pass this many, and BPF no more.
const MAX_PARAMETERS: usize = 5;

/// What some loads read through the pointer.
struct Field {
    offset: i64,
    ty: Type,
    align: Align,
    loads: Vec<Inst>,
}

fn run(module: &mut Module, cx: &mut ModuleContext) {
    // Front ends mostly put a local function after its callers, which can gain from the change to it.
    for (id, calls) in changeable(module, cx.settings).into_iter().rev() {
        for index in (0..module.body(id).params().len()).rev() {
            if let Some(fields) = fields_read(module, id, index) {
                promote(module, cx, (id, &calls), index, fields);
            }
        }
    }
}

/// `None` if anything else is done with the parameter.
fn fields_read(module: &Module, id: GlobalId, index: usize) -> Option<Vec<Field>> {
    let body = module.body(id);
    let ctx = &module.ctx;
    ctx.is_ptr(body.params()[index].ty).then_some(())?;
    let mut fields: Vec<Field> = Vec::new();
    let mut work = vec![(uses_through_slots(body, Value::Arg(index as u32)), 0i64)];
    while let Some((uses, offset)) = work.pop() {
        for used in uses {
            let data = &body[used.user];
            if let Some(gep) = Gep::of_data(module, data).filter(|gep| gep.scaled.is_empty() && ctx.is_ptr(data.ty)) {
                work.push((body.uses(used.user).to_vec(), offset.checked_add(gep.offset)?));
                continue;
            }
            // How a vector is passed depends on the CPU features of each side.
            let is_scalar = ctx.is_ptr(data.ty) || ctx.is_float(data.ty) || ctx.is_int(data.ty);
            (data.op == Op::Load && data.is_simple_access() && is_scalar).then_some(())?;
            match fields.iter_mut().find(|field| (field.offset, field.ty) == (offset, data.ty)) {
                Some(field) => field.loads.push(used.user),
                None => fields.push(Field { offset, ty: data.ty, align: Align::ONE, loads: vec![used.user] }),
            }
            (fields.len() <= MAX_FIELDS).then_some(())?;
        }
    }
    fields.order_by_key(|field| field.offset);
    (!fields.is_empty()).then_some(fields)
}

#[inline(never)]
fn promote(
    module: &mut Module,
    cx: &mut ModuleContext,
    (id, calls): (GlobalId, &[Mention]),
    index: usize,
    mut fields: Vec<Field>,
) -> Option<()> {
    let origin = module[id].origin;
    cx.log.subject = Some(id);
    let count = module.body(id).params().len();
    let has_room = fields.len() == 1 || count + fields.len() - 1 <= MAX_PARAMETERS;
    let fits_register = |field: &Field| module.layout.size_in_bits(field.ty) <= 64;
    let moves_sret = index == 0 && module.function(id).attrs.param(1).has(Attr::SRet);
    if !has_room || !fields.iter().all(fits_register) || moves_sret || is_tied_by_a_call(module, id) {
        return None;
    }
    for call in calls {
        let body = module.body(call.function);
        cx.log.permitted(cx.costs.may_reshape_access(body, body[call.inst].operand(index)), origin)?;
        passes_alike(module, call.function, id).then_some(())?;
    }
    let verdict = check_unchanged(module, id, index, &fields)
        .and_then(|()| fields.iter_mut().try_for_each(|field| check_readable(module, (id, calls), index, field)));
    cx.log.permitted(verdict, origin)?;
    cx.log.fire(&BY_VALUE, origin).then_some(())?;

    module.edit_body(id, |body, module| {
        for field in &fields {
            let name = body.derived_name(body.params()[index].name, &format!(".{}.val", field.offset));
            let value = body.add_param(field.ty, name);
            for &load in &field.loads {
                let address = body[load].operand(0).as_inst();
                body.replace(load, value);
                erase_dead(module, body, address);
            }
        }
    });
    let order: Vec<usize> = (0..index).chain(count..count + fields.len()).chain(index + 1..count).collect();
    let layout = module.layout.clone();
    change(module, (id, calls), &order, true, &|body, call, added| {
        let (field, pointer) = (&fields[added - count], body[call].operand(index));
        let offset = body.ctx.int(layout.index_type(body.type_of(pointer)), field.offset);
        let mut build = body.build_before(call);
        let address = build.ptr_add(Flags::empty(), pointer, offset);
        build.load(field.ty, address, field.align).into()
    });
    Some(())
}

/// Whether both sides put a float in the same kind of register.
fn passes_alike(module: &Module, caller: GlobalId, callee: GlobalId) -> bool {
    let setting = |id, key| module.function(id).attrs.function.string(&module.ctx, key);
    ["target-cpu", "target-features", "use-soft-float"].iter().all(|key| setting(caller, key) == setting(callee, key))
}

/// The memory must hold at each load what it held at the call.
fn check_unchanged(module: &Module, id: GlobalId, index: usize, fields: &[Field]) -> crate::Permission {
    let (function, body) = (module.function(id), module.body(id));
    if [Attr::NoAlias, Attr::ByVal].into_iter().any(|attr| function.attrs.param(index).has(attr)) {
        return Ok(());
    }
    let aliases = AliasAnalysis::new(module, function);
    let location = Location::new(Value::Arg(index as u32), Size::Anywhere);
    let writes =
        |inst| may_write(module, &body[inst]) && aliases.mod_ref(body, inst, &location).contains(ModRef::WRITE);
    let mut passed: IdSet<Inst> = IdSet::default();
    let ends_before = |block: Block| body.predecessors(block).iter().map(|&from| body.terminator(from));
    let mut work: Vec<Inst> = fields.iter().flat_map(|field| field.loads.iter().copied()).collect();
    while let Some(inst) = work.pop() {
        if !passed.insert(inst) {
            continue;
        }
        if writes(inst) {
            return Err("The pointer stays, because what it points to may change before the function loads it.");
        }
        match body.previous(inst) {
            Some(previous) => work.push(previous),
            None => work.extend(ends_before(body.block_of(inst))),
        }
    }
    Ok(())
}

/// The load must be safe before each call. This also finds the alignment that it may claim there.
fn check_readable(
    module: &Module,
    (id, calls): (GlobalId, &[Mention]),
    index: usize,
    field: &mut Field,
) -> crate::Permission {
    let (function, body) = (module.function(id), module.body(id));
    if let Some(access) =
        sure_to_run(module, body).find(|inst| field.loads.contains(inst)).and_then(|it| body[it].access())
    {
        // A copy may be better aligned than its source.
        let attrs = function.attrs.param(index);
        let of_source = attrs.align().unwrap_or(Align::ONE).at_offset(field.offset as u64);
        field.align = if attrs.has(Attr::ByVal) { of_source } else { access.align };
        return Ok(());
    }
    let end = u64::try_from(field.offset).ok().map(|offset| offset + module.layout.store_size(field.ty));
    let is_readable = |within: GlobalId, pointer: Value, at: Inst| {
        let (function, body) = (module.function(within), module.body(within));
        !forbids_extra_loads(function)
            && end.is_some_and(|end| is_dereferenceable(module, function, body, (pointer, end, Align::ONE), at))
    };
    let by_caller =
        |call: &Mention| is_readable(call.function, module.body(call.function)[call.inst].operand(index), call.inst);
    let by_promise =
        body.first_inst(body.entry()).is_some_and(|first| is_readable(id, Value::Arg(index as u32), first));
    if !by_promise && !calls.iter().all(by_caller) {
        return Err("The pointer stays, because the function does not always load through it, so it may not be valid.");
    }
    let promised = function.attrs.param(index).align().filter(|_| by_promise);
    field.align = promised.unwrap_or(Align::ONE).at_offset(field.offset as u64);
    Ok(())
}

fn sure_to_run<'a>(module: &'a Module, body: &'a Body) -> impl Iterator<Item = Inst> {
    body.insts(body.entry()).take_while(|&inst| always_continues(module, &body[inst]))
}

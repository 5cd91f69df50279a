//! The first step for IR that was not written for the chosen target.

use std::rc::Rc;

use passlens_ir::{Body, DataLayout, GlobalId, Inst, Module, Op, Position};
use passlens_opt::{ModuleContext, Pass, Rule, Run, Settings};

use crate::choice::Choice;

pub const PASS: Pass = Pass {
    name: "retarget",
    summary: "Gives the IR what the target needs",
    explanation: "IR names the machine that it was made for. This step sets the target's triple and data layout, drops \
                  the CPU and features of any other machine, and moves stack objects to the address space where the \
                  target keeps them. It cannot undo sizes and calling conventions that a front end has built in.",
    run: Run::Module(run),
    rules: || vec![MOVE_ALLOCA],
};

const MOVE_ALLOCA: Rule =
    Rule::required("move-alloca", "alloca = addrspacecast of an alloca in the address space of the target's stack");

const FOREIGN: &str = "foreign";

pub fn settings(choice: &Choice) -> Settings {
    let target = &choice.target;
    let parameters = [target.triple(), target.data_layout(), if choice.is_native { "" } else { FOREIGN }];
    Settings { parameters: parameters.map(str::to_owned).into(), ..Settings::default() }
}

fn run(module: &mut Module, cx: &mut ModuleContext) {
    let parameters = &cx.settings.parameters;
    module.triple.clone_from(&parameters[0]);
    module.layout = Rc::new(DataLayout::parse(module.ctx.clone(), &parameters[1]).expect("a target's own layout"));
    for id in module.definitions().collect::<Vec<_>>() {
        if parameters[2] == FOREIGN {
            drop_cpu(module, id);
        }
        let body = module.body(id);
        let on_stack = module.ctx.ptr_type(module.layout.alloca_space);
        if body.outline().stack_pointers.iter().any(|&ty| ty != on_stack) {
            let is_misplaced = |&inst: &Inst| body[inst].op == Op::Alloca && body[inst].ty != on_stack;
            let allocas: Vec<Inst> = body.all_insts().filter(is_misplaced).collect();
            cx.edit(module, id, |body, cx| {
                for alloca in allocas {
                    cx.log.fired(&MOVE_ALLOCA, body[alloca].origin);
                    move_alloca(cx.module, body, alloca);
                }
            });
        }
    }
}

fn drop_cpu(module: &mut Module, id: GlobalId) {
    let ctx = module.ctx.clone();
    for key in ["target-cpu", "target-features", "tune-cpu"] {
        if module.function(id).attrs.function.string(&ctx, key).is_some()
            && let Some(function) = module.global_mut(id).function_mut()
        {
            function.attrs.function.remove_string(&ctx, key);
        }
    }
}

fn move_alloca(module: &Module, body: &mut Body, alloca: Inst) {
    let mut data = body[alloca].clone();
    let old_type = std::mem::replace(&mut data.ty, module.ctx.ptr_type(module.layout.alloca_space));
    let moved = body.insert(Position::Before(alloca), data);
    // A lifetime marker must name the alloca itself.
    for user in body.users(alloca).collect::<Vec<_>>() {
        if let Some(marker) = body[user].intrinsic().filter(|intrinsic| intrinsic.is_lifetime_marker()) {
            let ret = body[user].ty;
            body.build_before(user).intrinsic(module, marker, ret, &[moved.into()]);
            body.erase(user);
        }
    }
    let cast = body.build_before(alloca).cast(Op::AddrSpaceCast, moved, old_type);
    body.replace_all_uses(alloca, cast);
    body.erase(alloca);
}

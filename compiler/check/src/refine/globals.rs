//! Globals as objects: how large each may be, what it may share its address with, and which have no model.

use passlens_ir::{
    Align, Const, Global, GlobalId, GlobalKind, InstData, Linkage, Module, Op, UnnamedAddr, Value, print,
};

use super::annotations::{Meaning, metadata_meaning};
use super::value::Scalar;
use super::world::{MAX_OBJECTS, World};
use super::{Modelled, unsupported};
use crate::solver::Term;

/// A global in the module of one side.
#[derive(Clone, Copy)]
struct Version<'m> {
    module: &'m Module,
    global: &'m Global,
}

impl Version<'_> {
    /// The definition that the linker picks may be another, and larger.
    fn is_open(self) -> bool {
        self.global.is_declaration() || self.global.is_interposable() || self.global.linkage == Linkage::Appending
    }

    fn is_constant(self) -> bool {
        self.global.variable().is_none_or(|variable| variable.constant)
    }

    /// It may turn out to have the address of another global.
    fn is_mergeable(self) -> bool {
        let linkage = self.global.linkage;
        let is_unnamed = self.global.unnamed_addr.is_some_and(|it| it == UnnamedAddr::Global || linkage.is_local());
        is_unnamed && self.is_constant() || linkage.is_interposable()
    }

    fn align(self) -> Align {
        let (layout, ty) = (&self.module.layout, self.global.value_type);
        self.global.align.unwrap_or_else(|| match self.global.variable() {
            Some(_) if !layout.has_fixed_size(ty) => Align::ONE,
            Some(_) if self.is_open() => layout.abi_align(ty),
            Some(_) => layout.preferred_align(ty),
            None => Align::ONE,
        })
    }

    /// A property that has no model.
    fn oddity(self) -> Option<String> {
        let (ctx, global) = (&self.module.ctx, self.global);
        let mut kinds = global.metadata.iter().map(|(kind, _)| ctx.text(kind));
        if let Some(kind) = kinds.find(|kind| metadata_meaning(kind) != Meaning::Harmless) {
            return Some(format!("`!{kind}`"));
        }
        let word = match &global.kind {
            _ if global.linkage == Linkage::ExternWeak => "extern_weak",
            _ if global.thread_local.is_some() => "thread_local",
            GlobalKind::Alias(_) => "alias",
            GlobalKind::IFunc(_) => "ifunc",
            GlobalKind::Function(_) | GlobalKind::Variable(_) => return None,
        };
        Some(format!("`{word}`"))
    }

    fn may_become(self, after: Self) -> bool {
        if std::ptr::eq(self.global, after.global) {
            return true;
        }
        let facts = |it: Self| {
            let Self { module, global } = it;
            let contents = global.variable().map(|variable| {
                let init = variable.init.map(|init| print::constant(module, init));
                let size = module
                    .layout
                    .has_fixed_size(global.value_type)
                    .then(|| module.layout.alloc_size(global.value_type));
                (size, init, variable.externally_initialized, it.is_open())
            });
            (contents, it.is_constant(), it.is_mergeable())
        };
        // Only the module that defines a variable can give it more alignment.
        let keeps_alignment = after.align() == self.align() || after.align() > self.align() && !after.is_open();
        keeps_alignment && facts(self) == facts(after)
    }
}

/// Whether only this module can name the variable, and it does not plainly hand out the address.
fn keeps_to_itself(module: &Module, id: GlobalId) -> bool {
    let holds_address = |constant: Const| {
        let mut found = false;
        module.ctx.visit_globals(constant, &mut |other| found |= other == id);
        found
    };
    let hands_out = |inst: &InstData| {
        let given = match inst.op {
            Op::Store => &inst.operands()[..1],
            Op::Ret | Op::PtrToInt => inst.operands(),
            Op::Call if module.direct_callee(inst).is_none_or(|callee| module[callee].body().is_some()) => inst.args(),
            _ => &[],
        };
        given.iter().any(|value| matches!(*value, Value::Const(constant) if holds_address(constant)))
    };
    let reveals = |user: &Global| {
        user.constants().any(holds_address)
            || user.body().is_some_and(|body| body.all_insts().any(|inst| hands_out(&body[inst])))
    };
    module[id].linkage.is_local() && module[id].variable().is_some() && !module.globals().any(|(_, it)| reveals(it))
}

impl<'t> World<'t> {
    /// Whether one of these objects came from outside the function, and is a variable that nothing there points to.
    pub fn reaches_hidden_global(&self, objects: &[Term<'t>]) -> Term<'t> {
        let module = self.sides[0].module;
        let mut reaches = self.terms.truth(false);
        for (name, number) in self.globals.borrow().iter().zip(1..) {
            if module.find(name).is_some_and(|id| keeps_to_itself(module, id)) {
                let ask = &mut |case: Term<'t>| self.terms.truth(!case.is_number()) & case.equals(self.number(number));
                for &object in objects {
                    reaches = reaches | Self::for_each_case(object, ask, Term::choose);
                }
            }
        }
        reaches
    }

    pub fn global(&self, module: &Module, id: GlobalId) -> Modelled<Scalar<'t>> {
        let (name, own) = (module.name_of(id).into_owned(), Version { module, global: &module[id] });
        let [before, after] = self.sides.map(|side| {
            let id = side.module.find(&name);
            id.map_or(own, |id| Version { module: side.module, global: &side.module[id] })
        });
        if let Some(index) = self.globals.borrow().get_index_of(&name) {
            let object = self.objects.borrow()[&(index as u64 + 1)];
            return Ok(Scalar { object: self.number(index as u64 + 1), ..object.start.into() });
        }
        if let Some(oddity) = before.oddity().or(after.oddity()) {
            return unsupported(format_args!("{oddity} on @{name}"));
        }
        if !before.may_become(after) {
            return unsupported(format_args!("a change to @{name}"));
        }
        if self.globals.borrow().len() >= MAX_OBJECTS {
            return unsupported("so many globals");
        }
        let number = self.globals.borrow_mut().insert_full(name).0 as u64 + 1;
        let (ty, is_function) = (own.global.value_type, own.global.function().is_some());
        let declared = match is_function {
            true => 1,
            false if module.layout.has_fixed_size(ty) => module.layout.alloc_size(ty),
            false => 0,
        };
        let least = self.address(declared);
        let mut size = least;
        if !is_function && own.is_open() {
            let larger = least + self.terms.input(self.pointer_bits - 2).resize(self.pointer_bits, false);
            size =
                self.otherwise("the size of a declared global", self.terms.truth(declared != 0)).choose(least, larger);
        }
        let pointer = self.place(number, size, after.align(), own.is_constant());
        let object = &mut self.objects.borrow_mut()[&number];
        (object.least_size, object.is_mergeable, object.is_function) = (least, own.is_mergeable(), is_function);
        Ok(pointer)
    }
}

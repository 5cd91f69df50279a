//! What sweeps over the whole module ask of a body. It is kept until the body changes, so a sweep after a keystroke
//! reads only the function that was edited.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::Body;
use crate::{GlobalId, Inst, Op, Type};

/// An operand that is a global, or a constant made from one.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub global: GlobalId,
    pub inst: Inst,
    pub index: u32,
    /// If the operand is the global itself and is called: the signature that the call uses.
    pub called_as: Option<Type>,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// In the order of the instructions.
    pub references: Vec<Reference>,
    /// The types of the `alloca`s' results, each once.
    pub stack_pointers: SmallVec<[Type; 1]>,
}

/// With the revision that it was made at. It takes no part in comparing bodies.
#[derive(Clone, Debug, Default)]
pub(super) struct KeptOutline(RefCell<Option<(u64, Rc<Outline>)>>);

impl PartialEq for KeptOutline {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for KeptOutline {}

impl Body {
    pub fn outline(&self) -> Rc<Outline> {
        let mut kept = self.outline.0.borrow_mut();
        kept.take_if(|(revision, _)| *revision != self.revision);
        kept.get_or_insert_with(|| (self.revision, Rc::new(self.make_outline()))).1.clone()
    }

    fn make_outline(&self) -> Outline {
        let mut outline = Outline::default();
        for inst in self.all_insts() {
            let data = &self[inst];
            if data.op == Op::Alloca && !outline.stack_pointers.contains(&data.ty) {
                outline.stack_pointers.push(data.ty);
            }
            for (index, operand) in (0..).zip(data.operands()) {
                let Some(constant) = operand.as_const() else { continue };
                let is_callee = index as usize + 1 == data.operands().len() && self.ctx.as_global(constant).is_some();
                let called_as = data.call().filter(|_| is_callee).map(|call| call.signature);
                let mut add = |global| outline.references.push(Reference { global, inst, index, called_as });
                self.ctx.visit_globals(constant, &mut add);
            }
        }
        outline.references.shrink_to_fit();
        outline
    }
}

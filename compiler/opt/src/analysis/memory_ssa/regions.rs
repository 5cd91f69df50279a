//! The region of each access, taken apart once for all the walks that pass it.

use std::cell::RefCell;
use std::rc::Rc;

use passlens_ir::{Body, IdMap, Inst, Module, Value};

use crate::analysis::alias::{Location, Region, Tags, address_operand};

/// With the pointer that it was made from.
type Cached = Option<(Value, Rc<Region>)>;

#[derive(Default)]
pub(super) struct Regions(RefCell<IdMap<Inst, Cached>>);

impl Regions {
    pub fn get(&self, module: &Module, body: &Body, access: Inst) -> Option<Rc<Region>> {
        let data = &body[access];
        let index = address_operand(data)?;
        let pointer = data.operand(index);
        let stands = |value: Value| value.as_inst().is_none_or(|inst| body.contains(inst));
        if let Some((old, region)) = &self.0.borrow()[access]
            && *old == pointer
            && stands(region.address.base)
            && region.address.terms.iter().all(|term| stands(term.value))
        {
            debug_assert_eq!(region.tags, Tags::of(data), "the walker was not told of a change");
            return Some(region.clone());
        }
        let location = Location::of(module, body, data);
        let location = location.unwrap_or_else(|| Location::of_argument(module, body, data, index));
        let region = Rc::new(location.region(module, body));
        self.0.borrow_mut()[access] = Some((pointer, region.clone()));
        Some(region)
    }

    pub fn forget(&mut self, access: Inst) {
        self.0.get_mut()[access] = None;
    }
}

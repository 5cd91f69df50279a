//! Going from one version of the input to the next, without doing again what the edit cannot change.

use std::rc::Rc;

use passlens_ir::{Diagnostic, Editable, Parsed};

use super::Compilation;
use super::code::Results;
use crate::Options;
use crate::trace::Memo;

/// The work on the last version that got far enough to have any.
#[derive(Clone)]
pub(super) struct Earlier {
    memo: Memo,
    code: Results,
}

impl Compilation {
    /// Like [`new`](Self::new), and it keeps what [`edited`](Self::edited) needs.
    #[doc(hidden)]
    pub fn editable(ir: &Rc<String>, options: &Options) -> Result<Self, Vec<Diagnostic>> {
        let (parsed, editable) = Editable::parse(ir, options.target.as_deref()).map_err(|error| vec![error])?;
        Ok(Self { editable, ..Self::of(parsed, options, None)? })
    }

    /// The compilation of a text that differs in at most one function's body, or its errors. It gives the same as one that
    /// starts afresh. `None` if the text must be read whole.
    ///
    /// After a success this one must be dropped, since its origins count the new text's lines.
    #[doc(hidden)]
    pub fn edited(&mut self, ir: &Rc<String>, options: &Options) -> Option<Result<Self, Vec<Diagnostic>>> {
        let module = self.editable.as_mut()?.edit(ir, options.target.as_deref())?;
        let has_same_options = *options == self.options;
        let cleared = Some(&self.trace.input).filter(|_| self.is_cleared && has_same_options);
        let parsed = module.map(|module| Parsed { module, warnings: Vec::new() }).map_err(|error| vec![error]);
        let next = parsed.and_then(|parsed| Self::of(parsed, options, cleared));
        Some(next.map(|next| {
            let earlier = self.work_so_far().filter(|_| has_same_options);
            let mut next = Self { editable: self.editable.take(), earlier, ..next };
            // Splitting coroutines may have brought it to the round on demand already.
            next.reuse_earlier_work();
            next
        }))
    }

    fn work_so_far(&self) -> Option<Earlier> {
        if self.earlier.is_some() {
            return self.earlier.clone();
        }
        let mut code = self.code.spare.clone();
        for &id in self.functions.values() {
            if let Some(generated) = &self.code.generated[id] {
                code[id] = Some(generated.clone());
            }
        }
        Some(Earlier { memo: self.trace.memo()?, code })
    }

    pub(super) fn reuse_earlier_work(&mut self) {
        let Some(Earlier { memo, code }) = self.earlier.take_if(|_| self.trace.is_on_demand()) else { return };
        for id in self.trace.reuse(&memo).iter() {
            self.code.spare[id].clone_from(&code[id]);
        }
    }
}

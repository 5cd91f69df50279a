//! C++ exceptions, as the Itanium ABI has them.

use passlens_ir::{Align, ApInt, Attr, Flags, IndexSet, InstData, Op, Type};

use super::machine::Frame;
use super::{Machine, ObjectKind, Result, Scalar, StopKind, Val, stop, undefined, unsupported};

/// How many base classes up a handler is looked for.
const MAX_BASES: usize = 64;

#[derive(Clone)]
struct Exception {
    object: Scalar,
    type_info: Scalar,
}

#[derive(Default)]
pub(super) struct Exceptions {
    thrown: Vec<Exception>,
    /// Those whose handlers are running, the innermost last.
    caught: Vec<Exception>,
    /// What the next `landingpad` gives: the object and the selector.
    landing: Option<(Scalar, u64)>,
    type_infos: IndexSet<u64>,
}

impl Exceptions {
    pub fn selector(&mut self, type_info: u64) -> u64 {
        self.type_infos.insert_full(type_info).0 as u64 + 1
    }

    fn find(&self, object: &Scalar) -> Result<Exception> {
        let found = self.thrown.iter().rfind(|exception| exception.object.bits == object.bits);
        found.cloned().map_or_else(|| undefined("a pointer that is no exception is caught or resumed"), Ok)
    }
}

impl Machine<'_> {
    pub(super) fn throw(&mut self, object: &Scalar, type_info: &Scalar) -> Result<()> {
        let exception = Exception { object: object.clone(), type_info: type_info.clone() };
        self.exceptions.thrown.push(exception.clone());
        self.unwind(&exception)
    }

    pub(super) fn rethrow(&mut self) -> Result<()> {
        match self.exceptions.caught.last().cloned() {
            Some(exception) => self.unwind(&exception),
            None => stop(StopKind::Aborted, "there is no exception to rethrow"),
        }
    }

    pub(super) fn begin_catch(&mut self, object: &Scalar) -> Result<Val> {
        let exception = self.exceptions.find(object)?;
        self.exceptions.caught.push(exception.clone());
        Ok(exception.object.into())
    }

    pub(super) fn end_catch(&mut self) {
        self.exceptions.caught.pop();
    }

    pub(super) fn resume(&mut self, value: &Val) -> Result<()> {
        let Some(&object) = value.scalars().first() else { return unsupported("this kind of exception") };
        let exception = self.exceptions.find(object)?;
        self.unwind(&exception)
    }

    pub(super) fn land(&mut self, data: &InstData) -> Result<Val> {
        let Some((object, selector)) = self.exceptions.landing.take() else { return unsupported("this `landingpad`") };
        let mut object = Some(object);
        self.filled(data.ty, |bits| {
            object
                .take()
                .filter(|object| object.bits.bits() == bits)
                .unwrap_or_else(|| ApInt::new(bits, selector).into())
        })
    }

    /// Leaves frames until one has a landing pad that wants the exception.
    fn unwind(&mut self, exception: &Exception) -> Result<()> {
        while let Some(&Frame { function, body, at, .. }) = self.frames.last() {
            let data = &body[at];
            if self.module.call_has(data, Attr::NoUnwind) {
                return undefined("an exception leaves a `nounwind` call");
            }
            if data.op == Op::Invoke
                && let Some(pad) = body.first_non_phi(data.blocks()[1])
                && let Some(selector) = self.selector_for(&body[pad], exception)?
            {
                self.exceptions.landing = Some((exception.object.clone(), selector));
                return self.jump(data.blocks()[1]);
            }
            if self.module.function(function).attrs.function.has(Attr::NoUnwind) {
                return undefined("an exception leaves a `nounwind` function");
            }
            self.pop_frame();
        }
        stop(StopKind::Unwound, "nothing catches an exception")
    }

    fn selector_for(&mut self, pad: &InstData, exception: &Exception) -> Result<Option<u64>> {
        if pad.op != Op::LandingPad {
            return unsupported("Windows exception handling");
        }
        let types = self.class_and_bases(&exception.type_info);
        let catches = |clause: &Scalar| clause.address() == 0 || types.contains(&clause.address());
        for clause in self.values(pad.operands())? {
            match &clause {
                Val::Scalar(clause) if catches(clause) => return Ok(Some(self.exceptions.selector(clause.address()))),
                Val::Members(_) if !clause.scalars().into_iter().any(catches) => return Ok(Some(u64::MAX)),
                _ => {}
            }
        }
        Ok(pad.flags.contains(Flags::CLEANUP).then_some(0))
    }

    /// Follows single inheritance: such a class's `type_info` is three pointers, of which the last is its base's.
    fn class_and_bases(&mut self, type_info: &Scalar) -> Vec<u64> {
        let word = self.layout.alloc_size(Type::PTR);
        let base = |class: &Scalar| {
            let object = self.memory.object_of(class)?;
            (object.size == 3 * word && matches!(object.kind, ObjectKind::Global(_))).then_some(())?;
            Some(self.load(&class.offset(2 * word), Type::PTR, Align::ONE).ok()?.scalar().clone())
        };
        std::iter::successors(Some(type_info.clone()), base).take(MAX_BASES).map(|class| class.address()).collect()
    }
}

//! A vectoriser's account of one loop: what stopped it and what would help, or what it chose and why.

use passlens_ir::Origin;

use crate::Cost;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub is_vectorized: bool,
    /// Whole sentences.
    pub summary: String,
    /// The accesses or the value that are to blame.
    pub culprits: Vec<Mark>,
    pub remedies: Vec<Remedy>,
    /// Each width that was costed, the scalar loop first.
    pub widths: Vec<Width>,
    /// What is tested before the vector loop is entered.
    pub checks: Vec<Mark>,
}

/// A sentence about some instructions. It says "this store", and names no line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    pub lanes: u32,
    /// Of that many iterations.
    pub cost: Cost,
    pub is_chosen: bool,
}

/// What would change the answer. Its words depend on the language of the input, so the driver has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// `restrict`, or `noalias`, on the parameters with these numbers.
    Restrict(Vec<u32>),
    /// `-ffast-math`, or `fast` on the instructions with this origin.
    FastMath(Origin),
    /// `-fno-math-errno`.
    NoMathErrno,
    /// Another CPU of this target, from [`crate::CostModel::wider_cpu`].
    Cpu(&'static str),
    /// `-force-vector-width`, or the pragma.
    Force(u32),
    /// `-O2`, in place of a level that saves bytes.
    OptimizeForSpeed,
    /// A change that only the author can make, as a sentence.
    Rewrite(&'static str),
}

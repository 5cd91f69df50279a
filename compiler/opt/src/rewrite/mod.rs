//! The peephole engine that instsimplify and instcombine share.
//!
//! A rule is a [`Row`] of a table. For most rows the identity that a user reads is also what runs: it is parsed into a
//! pattern, a result and guards. The other rows name a function. Either way a rule only fills in a [`Plan`], and the
//! function changes when the plan is committed. `docs/adding-a-rule.md` describes the notation.

mod classes;
mod commit;
mod environment;
pub mod example;
mod guard;
mod index;
mod invert;
mod matcher;
mod plan;
pub mod syntax;
mod template;

pub use index::RuleSet;
use passlens_ir::Value;
pub use plan::{Edit, Plan};

use crate::Rule;

/// Gives what replaces the plan's root, or [`Plan::edited`] if the plan's edits say it all.
pub type Apply = fn(&mut Plan) -> Option<Value>;

pub struct Row {
    pub rule: Rule,
    /// What the rule fires on: values for the letters of its pattern, or else an expression or a line of IR.
    pub example: &'static str,
    /// For a rule that is written in Rust: the opcodes and intrinsics that it starts from, and the function.
    pub code: Option<(&'static str, Apply)>,
}

impl Row {
    pub const fn new(rule: Rule, example: &'static str, code: Option<(&'static str, Apply)>) -> Self {
        assert!(!example.is_empty(), "every rule needs an example");
        // Only tests read it, so it is left out of the download.
        Self { rule, example: if cfg!(target_family = "wasm") { "" } else { example }, code }
    }
}

/// Defines `RULES` from rows of `name: identity, example;` or `name: identity, example, roots => function;`.
/// One that is wrong on purpose follows `#[unsound]`.
macro_rules! rules {
    ($(
        $(#[$mark:ident])? $name:literal: $identity:literal, $example:literal $(, $roots:literal => $apply:expr)?;
    )*) => {
        pub(super) static RULES: &[$crate::rewrite::Row] = &[$($crate::rewrite::Row::new(
            $crate::Rule::new($name, $identity)$(.$mark())?,
            $example,
            $crate::rewrite::rules!(@code $($roots $apply)?),
        ),)*];
    };
    (@code) => { None };
    (@code $roots:literal $apply:expr) => { Some(($roots, $apply)) };
}
pub(crate) use rules;

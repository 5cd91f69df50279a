//! LLVM IR: data, parser, printer and verifier. Internal to passlens: its API is not stable.
//!
//! A [`Module`] holds [`Global`]s, and a defined function holds a [`Body`]. Types, constants, names, metadata and
//! origins are ids into the module's [`Context`], which only grows, so copies of a module are cheap and share it.

mod attributes;
mod body;
mod builder;
mod constant;
mod context;
mod denormal;
mod diagnostic;
mod float;
pub mod graph;
mod id;
mod inst;
mod int;
mod intrinsic;
mod layout;
mod line_map;
pub mod listing;
mod metadata;
mod module;
mod order;
mod origin;
mod parse;
mod predicate;
pub mod print;
mod syntax;
mod types;
mod verify;

pub use attributes::*;
pub use body::*;
pub use builder::*;
pub use constant::*;
pub use context::*;
pub use denormal::*;
pub use diagnostic::*;
pub use float::*;
pub use id::*;
pub use inst::*;
pub use int::*;
pub use intrinsic::*;
pub use layout::*;
pub use listing::Listing;
pub use metadata::*;
pub use module::*;
pub use order::Order;
pub use origin::*;
pub use parse::*;
pub use predicate::*;
pub use types::*;
pub use verify::{verify, verify_function};

pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

/// A map that iterates in the order of insertion.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
/// A set that iterates in the order of insertion.
pub type IndexSet<K> = indexmap::IndexSet<K, rustc_hash::FxBuildHasher>;

/// Defines an enum whose variants each have a spelling, with `ALL`, `name` and `from_name`.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $(#[$meta])*
        $vis enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

//! The tables that all copies of a module share. They only grow, so they are filled through `&self`.
//!
//! The numbers of their ids depend on what was looked at before: never let them decide an order.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use elsa::FrozenVec;

use crate::line_map::LineMap;
use crate::{Const, ConstData, HashMap, Id, MdNodeData, NamedStruct, OriginLines, Type, TypeData, define_id};

define_id! {
    /// An interned byte string: a name, a section, the text of an attribute.
    pub struct Symbol;
}

pub struct Context {
    symbols: Interner<[u8]>,
    pub(crate) types: Interner<TypeData>,
    pub(crate) named_structs: FrozenVec<Box<NamedStruct>>,
    pub(crate) constants: Interner<(Type, ConstData)>,
    pub(crate) nodes: FrozenVec<Box<OnceCell<MdNodeData>>>,
    pub(crate) origins: Interner<OriginLines>,
    pub(crate) lines: RefCell<LineMap>,
}

impl Default for Context {
    fn default() -> Self {
        let context = Self {
            symbols: Interner::default(),
            types: Interner::default(),
            named_structs: FrozenVec::new(),
            constants: Interner::default(),
            nodes: FrozenVec::new(),
            origins: Interner::default(),
            lines: RefCell::default(),
        };
        for name in Symbol::WELL_KNOWN {
            context.symbol(name);
        }
        for data in Type::WELL_KNOWN {
            context.intern_type(data.clone());
        }
        let bools = [false, true].map(|bit| context.int(Type::I1, i64::from(bit)));
        debug_assert_eq!(bools, [Const::FALSE, Const::TRUE]);
        context
    }
}

/// Ids from two contexts mean nothing to each other, so a context equals only itself.
impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Context {}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Context")
    }
}

impl Context {
    pub fn symbol(&self, text: impl AsRef<[u8]>) -> Symbol {
        Symbol::new(self.symbols.intern(text.as_ref(), |bytes| Rc::from(bytes)))
    }

    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.symbols.get(symbol.index())
    }

    /// The symbol for messages and comparisons. Names may hold any bytes, so output must use [`Self::bytes`].
    pub fn text(&self, symbol: Symbol) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }
}

macro_rules! well_known_symbols {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($name,)* }

        /// The kinds of metadata that passes look for.
        impl Symbol {
            const WELL_KNOWN: &[&str] = &[$($text,)*];
            $(pub const $name: Self = Self(WellKnown::$name as u32);)*
        }
    };
}

well_known_symbols! {
    DBG = "dbg", TBAA = "tbaa", PROF = "prof", FPMATH = "fpmath", RANGE = "range", TBAA_STRUCT = "tbaa.struct",
    INVARIANT_LOAD = "invariant.load", ALIAS_SCOPE = "alias.scope", NOALIAS = "noalias", NONTEMPORAL = "nontemporal",
    NONNULL = "nonnull", DEREFERENCEABLE = "dereferenceable", DEREFERENCEABLE_OR_NULL = "dereferenceable_or_null",
    UNPREDICTABLE = "unpredictable", INVARIANT_GROUP = "invariant.group", ALIGN = "align", LOOP = "llvm.loop",
    ACCESS_GROUP = "llvm.access.group", NOUNDEF = "noundef", DI_ASSIGN_ID = "DIAssignID",
}

pub(crate) struct Interner<T: ?Sized> {
    values: FrozenVec<Rc<T>>,
    indices: RefCell<HashMap<Rc<T>, usize>>,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { values: FrozenVec::new(), indices: RefCell::default() }
    }
}

impl<T: ?Sized + Eq + Hash> Interner<T> {
    fn intern(&self, value: &T, share: impl FnOnce(&T) -> Rc<T>) -> usize {
        let mut indices = self.indices.borrow_mut();
        if let Some(&index) = indices.get(value) {
            return index;
        }
        let shared = share(value);
        self.values.push(shared.clone());
        indices.insert(shared, self.values.len() - 1);
        self.values.len() - 1
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T {
        &self.values[index]
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub(crate) fn index_of(&self, value: &T) -> usize {
        self.intern(value, |value| Rc::new(value.clone()))
    }
}

//! Attributes of functions, calls, parameters and results.

use std::rc::Rc;

use crate::{Align, ApInt, Context, Symbol, Type};

crate::keywords! {
    /// In the order in which LLVM prints them: plain ones, then those with a type, a number or a range.
    pub enum Attr {
        AllocAlign = "allocalign", AllocPtr = "allocptr", AlwaysInline = "alwaysinline", Builtin = "builtin",
        Cold = "cold", Convergent = "convergent", CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        CoroElideSafe = "coro_elide_safe", DeadOnReturn = "dead_on_return", DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation",
        FnRetThunkExtern = "fn_ret_thunk_extern", Hot = "hot", HybridPatchable = "hybrid_patchable",
        ImmArg = "immarg", InReg = "inreg", InlineHint = "inlinehint", JumpTable = "jumptable", MinSize = "minsize",
        MustProgress = "mustprogress", Naked = "naked", Nest = "nest", NoAlias = "noalias", NoBuiltin = "nobuiltin",
        NoCallback = "nocallback", NoCfCheck = "nocf_check", NoCreateUndefOrPoison = "nocreateundeforpoison",
        NoDivergenceSource = "nodivergencesource", NoDuplicate = "noduplicate", NoExt = "noext", NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat", NoInline = "noinline", NoMerge = "nomerge", NoProfile = "noprofile",
        NoRecurse = "norecurse", NoRedZone = "noredzone", NoReturn = "noreturn",
        NoSanitizeBounds = "nosanitize_bounds", NoSanitizeCoverage = "nosanitize_coverage", NoSync = "nosync",
        NoUndef = "noundef", NoUnwind = "nounwind", NonLazyBind = "nonlazybind", NonNull = "nonnull",
        NullPointerIsValid = "null_pointer_is_valid", OptForFuzzing = "optforfuzzing", OptDebug = "optdebug",
        OptSize = "optsize", OptNone = "optnone", PresplitCoroutine = "presplitcoroutine", ReadNone = "readnone",
        ReadOnly = "readonly", Returned = "returned", ReturnsTwice = "returns_twice", SignExt = "signext",
        SafeStack = "safestack", SanitizeAddress = "sanitize_address", SanitizeAllocToken = "sanitize_alloc_token",
        SanitizeHwAddress = "sanitize_hwaddress", SanitizeMemTag = "sanitize_memtag",
        SanitizeMemory = "sanitize_memory", SanitizeNumericalStability = "sanitize_numerical_stability",
        SanitizeRealtime = "sanitize_realtime", SanitizeRealtimeBlocking = "sanitize_realtime_blocking",
        SanitizeThread = "sanitize_thread", SanitizeType = "sanitize_type", ShadowCallStack = "shadowcallstack",
        SkipProfile = "skipprofile", Speculatable = "speculatable",
        SpeculativeLoadHardening = "speculative_load_hardening", Ssp = "ssp", SspReq = "sspreq",
        SspStrong = "sspstrong", StrictFp = "strictfp", SwiftAsync = "swiftasync", SwiftError = "swifterror",
        SwiftSelf = "swiftself", WillReturn = "willreturn", Writable = "writable", WriteOnly = "writeonly",
        ZeroExt = "zeroext",

        ByRef = "byref", ByVal = "byval", ElementType = "elementtype", InAlloca = "inalloca",
        Preallocated = "preallocated", SRet = "sret",

        Align = "align", AllocKind = "allockind", AllocSize = "allocsize", Captures = "captures",
        Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null", Memory = "memory",
        NoFpClass = "nofpclass", AlignStack = "alignstack", UwTable = "uwtable", VScaleRange = "vscale_range",

        Range = "range", Initializes = "initializes",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrValue {
    None,
    /// Bytes, or for `nofpclass` the mask that `llvm.is.fpclass` uses.
    Int(u64),
    Type(Type),
    /// From the first up to but not including the second, wrapping.
    Range(ApInt, ApInt),
    Memory(MemoryEffects),
    Captures(Captures),
    /// What stands between the parentheses, for arguments that no pass needs taken apart.
    Text(Symbol),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

crate::keywords! {
    pub enum MemoryKind {
        Argument = "argmem", Inaccessible = "inaccessiblemem", Errno = "errnomem", Other = "other",
        Target0 = "target_mem0", Target1 = "target_mem1",
    }
}

/// What a function may do to each kind of memory: two bits a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const UNKNOWN: Self = Self::everywhere(ModRef::all());

    pub const fn everywhere(access: ModRef) -> Self {
        Self(0x555 * access.bits() as u16)
    }

    pub const fn only(kind: MemoryKind, access: ModRef) -> Self {
        Self::NONE.with(kind, access)
    }

    pub const fn with(self, kind: MemoryKind, access: ModRef) -> Self {
        Self(self.0 & !(3 << (2 * kind as u16)) | (access.bits() as u16) << (2 * kind as u16))
    }

    pub fn on(self, kind: MemoryKind) -> ModRef {
        ModRef::from_bits_truncate((self.0 >> (2 * kind as u16)) as u8)
    }

    /// What may happen to any memory at all.
    pub fn overall(self) -> ModRef {
        let mut access = ModRef::empty();
        access.set(ModRef::READ, self.0 & Self::everywhere(ModRef::READ).0 != 0);
        access.set(ModRef::WRITE, self.0 & Self::everywhere(ModRef::WRITE).0 != 0);
        access
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct CaptureParts: u8 {
        const ADDRESS_IS_NULL = 1;
        const ADDRESS = 3;
        const READ_PROVENANCE = 4;
        const PROVENANCE = 12;
    }
}

/// What a callee may keep of a pointer: through its result, and in any other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    pub ret: CaptureParts,
    pub other: CaptureParts,
}

impl Captures {
    pub const NONE: Self = Self { ret: CaptureParts::empty(), other: CaptureParts::empty() };
    pub const ALL: Self = Self { ret: CaptureParts::all(), other: CaptureParts::all() };
}

/// The attributes of one position. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet(Option<Rc<AttrSetData>>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct AttrSetData {
    present: u128,
    /// Those that have a value, in order.
    values: Vec<(Attr, AttrValue)>,
    /// `"key"="value"`, in the order of the keys' text.
    strings: Vec<(Symbol, Symbol)>,
}

impl AttrSet {
    pub fn of(attrs: &[Attr]) -> Self {
        let mut set = Self::default();
        attrs.iter().for_each(|&attr| set.add(attr));
        set
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn has(&self, attr: Attr) -> bool {
        self.0.as_ref().is_some_and(|data| data.present >> attr as u32 & 1 != 0)
    }

    pub fn get(&self, attr: Attr) -> Option<&AttrValue> {
        let data = self.0.as_ref().filter(|_| self.has(attr))?;
        Some(data.values.iter().find(|(key, _)| *key == attr).map_or(&AttrValue::None, |(_, value)| value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Attr, &AttrValue)> {
        let nonzero = |bits: u128| (bits != 0).then_some(bits);
        std::iter::successors(self.0.as_ref().and_then(|data| nonzero(data.present)), move |bits| {
            nonzero(bits & (bits - 1))
        })
        .map(|bits| Attr::ALL[bits.trailing_zeros() as usize])
        .filter_map(|attr| Some((attr, self.get(attr)?)))
    }

    pub fn int(&self, attr: Attr) -> Option<u64> {
        if let AttrValue::Int(value) = self.get(attr)? { Some(*value) } else { None }
    }

    pub fn ty(&self, attr: Attr) -> Option<Type> {
        if let AttrValue::Type(ty) = self.get(attr)? { Some(*ty) } else { None }
    }

    pub fn align(&self) -> Option<Align> {
        self.int(Attr::Align).map(Align::new)
    }

    pub fn range(&self) -> Option<(&ApInt, &ApInt)> {
        if let AttrValue::Range(start, end) = self.get(Attr::Range)? { Some((start, end)) } else { None }
    }

    pub fn memory(&self) -> MemoryEffects {
        if let Some(AttrValue::Memory(effects)) = self.get(Attr::Memory) { *effects } else { MemoryEffects::UNKNOWN }
    }

    pub fn captures(&self) -> Captures {
        if let Some(AttrValue::Captures(captures)) = self.get(Attr::Captures) { *captures } else { Captures::ALL }
    }

    pub fn strings(&self) -> &[(Symbol, Symbol)] {
        self.0.as_ref().map_or(&[], |data| &data.strings)
    }

    pub fn string<'a>(&self, ctx: &'a Context, key: &str) -> Option<&'a [u8]> {
        self.strings().iter().find(|&&(name, _)| ctx.bytes(name) == key.as_bytes()).map(|&(_, value)| ctx.bytes(value))
    }

    pub fn add(&mut self, attr: Attr) {
        self.set(attr, AttrValue::None);
    }

    pub fn set(&mut self, attr: Attr, value: AttrValue) {
        self.edit(|data| {
            data.present |= 1 << attr as u32;
            data.values.retain(|(key, _)| *key != attr);
            if value != AttrValue::None {
                data.values.insert(data.values.partition_point(|(key, _)| *key < attr), (attr, value));
            }
        });
    }

    pub fn remove(&mut self, attr: Attr) {
        if self.has(attr) {
            self.edit(|data| {
                data.present &= !(1 << attr as u32);
                data.values.retain(|(key, _)| *key != attr);
            });
        }
    }

    pub fn set_string(&mut self, ctx: &Context, key: Symbol, value: Symbol) {
        self.edit(|data| match data.strings.binary_search_by_key(&ctx.bytes(key), |&(name, _)| ctx.bytes(name)) {
            Ok(index) => data.strings[index].1 = value,
            Err(index) => data.strings.insert(index, (key, value)),
        });
    }

    pub fn remove_string(&mut self, ctx: &Context, key: &str) {
        if self.string(ctx, key).is_some() {
            self.edit(|data| data.strings.retain(|&(name, _)| ctx.bytes(name) != key.as_bytes()));
        }
    }

    /// Adds all of `other`, whose values win.
    pub fn merge(&mut self, ctx: &Context, other: &Self) {
        if self.is_empty() {
            return self.clone_from(other);
        }
        other.iter().for_each(|(attr, value)| self.set(attr, value.clone()));
        other.strings().iter().for_each(|&(key, value)| self.set_string(ctx, key, value));
    }

    fn edit(&mut self, edit: impl FnOnce(&mut AttrSetData)) {
        let data = Rc::make_mut(self.0.get_or_insert_default());
        edit(data);
        if data.present == 0 && data.strings.is_empty() {
            self.0 = None;
        }
    }
}

/// The attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    pub function: AttrSet,
    pub ret: AttrSet,
    /// One for each parameter of a function, or each argument of a call.
    pub params: Vec<AttrSet>,
}

impl Attributes {
    pub fn empty(params: usize) -> Self {
        Self { params: vec![AttrSet::default(); params], ..Self::default() }
    }

    /// Empty past the last parameter, where the arguments of a variadic call lie.
    pub fn param(&self, index: usize) -> &AttrSet {
        self.params.get(index).unwrap_or(&AttrSet(None))
    }
}

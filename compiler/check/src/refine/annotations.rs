//! The list of the attributes and the metadata that a proof may pass over. Whatever is not on it forbids a proof.

use passlens_ir::{Attr, AttrSet, AttrValue, Attributes, CallConv, Flags, Module, print};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The run gives it its meaning.
    Modelled,
    /// It changes nothing that a program can see.
    Harmless,
    /// It means the same for any body, as a way of passing a value does, so both sides need the same.
    Setting,
    /// It holds of any run that refines one of which it holds. A target may keep it or drop it, but not add it.
    Promise,
    /// A promise that the source itself may break unseen, so that nothing can be refuted either.
    FragilePromise,
    Unknown,
}

#[rustfmt::skip]
fn keyword_meaning(attr: Attr) -> Meaning {
    use Attr::*;
    match attr {
        Align | Captures | Dereferenceable | DereferenceableOrNull | Memory | NoFpClass | NonNull | NoReturn | NoUndef
        | NoUnwind | Range | ReadNone | ReadOnly | WillReturn | WriteOnly => Meaning::Modelled,

        AlwaysInline | Cold | Hot | ImmArg | InlineHint | MinSize | NoInline | NoMerge | NonLazyBind | NoProfile
        | OptDebug | OptForFuzzing | OptNone | OptSize | SkipProfile | Ssp | SspReq | SspStrong | UwTable => Meaning::Harmless,

        AlignStack | ByRef | ByVal | Convergent | DisableSanitizerInstrumentation | ElementType | FnRetThunkExtern
        | HybridPatchable | InReg | JumpTable | Nest | NoBuiltin | NoCfCheck | NoDuplicate | NoExt | NoImplicitFloat
        | NoRedZone | NoSanitizeBounds | NoSanitizeCoverage | NullPointerIsValid | SafeStack | SanitizeAddress
        | SanitizeAllocToken | SanitizeHwAddress | SanitizeMemory | SanitizeMemTag | SanitizeNumericalStability
        | SanitizeRealtime | SanitizeRealtimeBlocking | SanitizeThread | SanitizeType | ShadowCallStack | SignExt
        | SpeculativeLoadHardening | SRet | StrictFp | SwiftAsync | SwiftError | SwiftSelf
        | ZeroExt => Meaning::Setting,

        MustProgress | NoCallback | NoRecurse | NoSync | Returned | VScaleRange => Meaning::Promise,

        AllocAlign | AllocKind | AllocPtr | AllocSize | Builtin | DeadOnReturn | DeadOnUnwind | Initializes | NoAlias
        | NoCreateUndefOrPoison | NoDivergenceSource | NoFree | Speculatable | Writable => Meaning::FragilePromise,

        _ => Meaning::Unknown,
    }
}

/// String attributes that only steer the code generator.
const HARMLESS_STRINGS: &str = "frame-pointer min-legal-vector-width no-jump-tables no-trapping-math \
    prefer-vector-width stack-protector-buffer-size target-cpu tune-cpu";
const SETTING_STRINGS: &str = "alloc-family branch-target-enforcement cmse_nonsecure_call cmse_nonsecure_entry \
    denormal-fp-math denormal-fp-math-f32 disable-tail-calls fentry-call interrupt modular-format no-builtins \
    no-stack-arg-probe patchable-function-entry patchable-function-prefix probe-stack sign-return-address \
    sign-return-address-key stack-probe-size stackrealign target-features thunk trap-func-name use-soft-float \
    zero-call-used-regs";
const PROMISE_STRINGS: &str = "amdgpu-agpr-alloc amdgpu-flat-work-group-size amdgpu-max-num-workgroups \
    amdgpu-waves-per-eu uniform-work-group-size";

/// String attributes that, when `"true"`, give each float operation of a function a fast-math flag.
pub const FLOAT_LICENCES: [(&str, Flags); 6] = [
    ("approx-func-fp-math", Flags::AFN),
    ("less-precise-fpmad", Flags::CONTRACT),
    ("no-infs-fp-math", Flags::NINF),
    ("no-nans-fp-math", Flags::NNAN),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("unsafe-fp-math", Flags::REASSOC),
];

const HARMLESS_METADATA: &str = "DIAssignID annotation associated callsite dbg heapallocsite irr_loop kcfi_type \
    kernel_arg_access_qual kernel_arg_addr_space kernel_arg_base_type kernel_arg_name kernel_arg_type \
    kernel_arg_type_qual llvm.loop memprof nontemporal nosanitize prof section_prefix srcloc type unpredictable \
    vcall_visibility vec_type_hint work_group_size_hint";
/// On an instruction.
const MODELLED_METADATA: &str = "align dereferenceable dereferenceable_or_null fpmath nonnull noundef range";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn string_meaning(key: &str, value: &str) -> Meaning {
    if FLOAT_LICENCES.iter().any(|&(licence, _)| licence == key) {
        return if value == "true" { Meaning::FragilePromise } else { Meaning::Harmless };
    }
    match key {
        _ if lists(HARMLESS_STRINGS, key) => Meaning::Harmless,
        _ if lists(SETTING_STRINGS, key) || key.starts_with("no-builtin-") => Meaning::Setting,
        _ if lists(PROMISE_STRINGS, key) || key.starts_with("amdgpu-no-") => Meaning::Promise,
        _ => Meaning::Unknown,
    }
}

pub fn metadata_meaning(kind: &str) -> Meaning {
    match kind {
        _ if lists(HARMLESS_METADATA, kind) => Meaning::Harmless,
        _ if lists(MODELLED_METADATA, kind) => Meaning::Modelled,
        _ => Meaning::Unknown,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Position {
    Function,
    Result,
    Parameter(usize),
}

/// An attribute that is neither modelled nor harmless, in a form that does not depend on its module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Annotation {
    pub position: Position,
    pub keyword: Option<Attr>,
    pub text: String,
    pub meaning: Meaning,
}

impl Annotation {
    /// For what is no attribute, such as `musttail`.
    pub fn setting(text: String) -> Self {
        Self { position: Position::Function, keyword: None, text, meaning: Meaning::Setting }
    }

    /// `None` for the default.
    pub fn convention(conv: CallConv) -> Option<Self> {
        (conv != CallConv::C).then(|| Self::setting(conv.to_string()))
    }

    pub fn quoted(&self) -> String {
        format!("`{}`", self.text)
    }

    pub fn is_promise(&self) -> bool {
        matches!(self.meaning, Meaning::Promise | Meaning::FragilePromise)
    }
}

pub fn annotations(module: &Module, attrs: &Attributes) -> Vec<Annotation> {
    let params = attrs.params.iter().enumerate().map(|(index, set)| (Position::Parameter(index), set));
    let mut found = Vec::new();
    for (position, set) in
        [(Position::Function, &attrs.function), (Position::Result, &attrs.ret)].into_iter().chain(params)
    {
        for (attr, value) in set.iter() {
            let meaning = match (attr, position) {
                (Attr::NoFree, Position::Function) => Meaning::Modelled,
                _ => keyword_meaning(attr),
            };
            found.push(Annotation { position, keyword: Some(attr), text: spell(module, set, attr, value), meaning });
        }
        for &(key, value) in set.strings() {
            let [key, value] = [key, value].map(|symbol| module.ctx.text(symbol));
            let text = if value.is_empty() { format!("\"{key}\"") } else { format!("\"{key}\"=\"{value}\"") };
            found.push(Annotation { position, keyword: None, text, meaning: string_meaning(&key, &value) });
        }
    }
    found.retain(|annotation| !matches!(annotation.meaning, Meaning::Modelled | Meaning::Harmless));
    found
}

fn spell(module: &Module, set: &AttrSet, attr: Attr, value: &AttrValue) -> String {
    let name = attr.name();
    match *value {
        AttrValue::Int(number) => format!("{name}({number})"),
        AttrValue::Text(text) => format!("{name}({})", module.ctx.text(text)),
        // The size and the alignment of the copy are all that its type says.
        AttrValue::Type(ty) if attr == Attr::ByVal => {
            let align = set.align().unwrap_or(module.layout.abi_align(ty));
            format!("{name}([{} x i8]) align {}", module.layout.alloc_size(ty), align.bytes())
        }
        AttrValue::Type(ty) => format!("{name}({})", print::type_name(&module.ctx, ty)),
        _ => name.into(),
    }
}

/// A setting that only one of the two has.
pub fn changed_setting<'a>(first: &'a [Annotation], second: &'a [Annotation]) -> Option<&'a Annotation> {
    let mut settings = first.iter().chain(second).filter(|annotation| annotation.meaning == Meaning::Setting);
    settings.find(|setting| !first.contains(setting) || !second.contains(setting))
}

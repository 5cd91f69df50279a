//! What a vectoriser says of some code, in terms of the input. Lines count from 1.

use passlens_ir::{Attr, GlobalId, Module, Origin, Value, print};

use crate::pipeline::LOOP_VECTORIZER;

/// Why some code was vectorised or was not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// For a loop, those of its back edge.
    pub lines: Vec<u32>,
    /// Otherwise it is about straight-line code.
    pub is_loop: bool,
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

/// A sentence about some lines of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    pub text: String,
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Width {
    pub lanes: u32,
    /// The estimate for all lanes together.
    pub cost: u32,
    pub is_chosen: bool,
}

/// What would change a verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// `restrict`, or `noalias`, on the parameters with these names in the IR, such as `%out`.
    Restrict(Vec<String>),
    /// `-ffast-math`, or `fast` on the float operations among these lines.
    FastMath(Vec<u32>),
    NoMathErrno,
    Cpu(&'static str),
    ForceWidth(u32),
    /// `-O2`. For IR that is not enough if the function has an attribute that asks for small code.
    OptimizeForSpeed {
        attribute: Option<&'static str>,
    },
    /// A change that only the author can make, as a sentence.
    Rewrite(&'static str),
}

/// The language in whose words advice is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    #[default]
    Ir,
    C,
    Cpp,
}

impl Verdict {
    /// `module` is the one that the pass worked on.
    #[inline(never)] // Loads on first use.
    pub(crate) fn new(
        verdict: passlens_opt::Verdict,
        pass: &str,
        origin: Origin,
        module: &Module,
        function: GlobalId,
    ) -> Self {
        let lines = |origin| module.ctx.origin_lines(origin).to_vec();
        let marks = |marks: Vec<passlens_opt::Mark>| {
            marks.into_iter().map(|mark| Mark { text: mark.text, lines: lines(mark.origin) }).collect()
        };
        let width = |it: &passlens_opt::Width| Width { lanes: it.lanes, cost: it.cost, is_chosen: it.is_chosen };
        Self {
            lines: lines(origin),
            is_loop: pass == LOOP_VECTORIZER,
            is_vectorized: verdict.is_vectorized,
            summary: verdict.summary,
            culprits: marks(verdict.culprits),
            remedies: verdict.remedies.into_iter().map(|remedy| Remedy::new(remedy, module, function)).collect(),
            widths: verdict.widths.iter().map(width).collect(),
            checks: marks(verdict.checks),
        }
    }
}

impl Width {
    /// In a loop, that of one iteration. It has two decimals.
    pub fn cost_per_lane(&self) -> String {
        let lanes = u64::from(self.lanes.max(1));
        let hundredths = (u64::from(self.cost) * 100 + lanes / 2) / lanes;
        format!("{}.{:02}", hundredths / 100, hundredths % 100)
    }
}

impl Remedy {
    fn new(remedy: passlens_opt::Remedy, module: &Module, function: GlobalId) -> Self {
        use passlens_opt::Remedy as Own;
        match remedy {
            Own::Restrict(numbers) => {
                let name = |number| print::value(module, module.body(function), Value::Arg(number));
                Self::Restrict(numbers.into_iter().map(name).collect())
            }
            Own::FastMath(origin) => Self::FastMath(module.ctx.origin_lines(origin).to_vec()),
            Own::NoMathErrno => Self::NoMathErrno,
            Own::Cpu(cpu) => Self::Cpu(cpu),
            Own::Force(width) => Self::ForceWidth(width),
            Own::OptimizeForSpeed => {
                let attrs = &module.function(function).attrs.function;
                let attribute = [Attr::MinSize, Attr::OptSize].into_iter().find(|&attr| attrs.has(attr));
                Self::OptimizeForSpeed { attribute: attribute.map(Attr::name) }
            }
            Own::Rewrite(sentence) => Self::Rewrite(sentence),
        }
    }

    /// A sentence, with code between backticks.
    pub fn advice(&self, dialect: Dialect) -> String {
        match (self, dialect) {
            (Self::Restrict(names), Dialect::Ir) => format!("Mark {} `noalias`.", listed(names.iter().map(|it| &**it))),
            (Self::Restrict(names), _) => {
                let keyword = dialect.restrict();
                match names.iter().map(|name| name_in_source(name)).collect::<Option<Vec<_>>>() {
                    Some(names) => format!("Declare {} with `{keyword}`.", listed(names.into_iter())),
                    None => format!("Move the loop into a function that takes its pointers with `{keyword}`."),
                }
            }
            (Self::FastMath(_), Dialect::Ir) => "Give the float operations the flag `fast`.".into(),
            (Self::FastMath(_), _) => "Compile with `-ffast-math`.".into(),
            (Self::NoMathErrno, Dialect::Ir) => {
                "Call the intrinsic in place of the library's function, as clang does under `-fno-math-errno`.".into()
            }
            (Self::NoMathErrno, _) => "Compile with `-fno-math-errno`.".into(),
            (Self::Cpu(cpu), _) => format!("Compile for a CPU with more vector instructions, such as `{cpu}`."),
            (Self::ForceWidth(width), Dialect::Ir) => format!("Force a width, with `-force-vector-width={width}`."),
            (Self::ForceWidth(width), _) => {
                format!("Force a width, for this loop alone with `#pragma clang loop vectorize_width({width})`.")
            }
            (Self::OptimizeForSpeed { attribute: Some(attribute) }, Dialect::Ir) => {
                format!("Take `{attribute}` off the function, and optimise for speed with `-O2`.")
            }
            (Self::OptimizeForSpeed { .. }, _) => "Optimise for speed, with `-O2`.".into(),
            (Self::Rewrite(sentence), _) => (*sentence).into(),
        }
    }

    /// What it does to the program's meaning, if anything.
    pub fn caution(&self) -> Option<&'static str> {
        match self {
            Self::Restrict(_) => Some(
                "That is a promise that no other pointer reaches what is written there. If one does, the behaviour is \
                 undefined.",
            ),
            Self::FastMath(_) => Some(
                "That is a promise that there are no NaNs or infinities, and that the order of operations does not \
                 matter. Results may change.",
            ),
            Self::NoMathErrno => Some("Maths functions then no longer set `errno`."),
            _ => None,
        }
    }
}

impl Dialect {
    #[doc(hidden)]
    pub fn of(language: Option<passlens_protocol::Language>) -> Self {
        use passlens_protocol::Language;
        match language {
            None => Self::Ir,
            Some(Language::C | Language::OpenCl) => Self::C,
            Some(Language::Cpp | Language::Hip) => Self::Cpp,
        }
    }

    /// The word that promises that a pointer does not overlap another.
    pub fn restrict(self) -> &'static str {
        match self {
            Self::Ir => "noalias",
            Self::C => "restrict",
            Self::Cpp => "__restrict",
        }
    }
}

/// clang names a parameter as the source does. It makes up the others: `%this`, `%0`, `%span.coerce0`.
fn name_in_source(name: &str) -> Option<&str> {
    let name = name.strip_prefix('%')?;
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_word && name != "this" && !name.starts_with(|first: char| first.is_ascii_digit())).then_some(name)
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

#[test]
fn advice_is_in_the_words_of_the_language() {
    let advice =
        |names: &[&str], dialect| Remedy::Restrict(names.iter().map(|&it| it.into()).collect()).advice(dialect);
    assert_eq!(advice(&["%a", "%b", "%0"], Dialect::Ir), "Mark `%a`, `%b` and `%0` `noalias`.");
    assert_eq!(advice(&["%out"], Dialect::C), "Declare `out` with `restrict`.");
    assert!(advice(&["%this", "%a"], Dialect::Cpp).ends_with("takes its pointers with `__restrict`."));
}

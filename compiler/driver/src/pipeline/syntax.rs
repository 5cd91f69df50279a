//! LLVM's syntax for pipelines: `a,b<x;y>,function(loop(c))`.

use passlens_ir::Diagnostic;

const MAX_DEPTH: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct Element<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// What stands in parentheses after it.
    pub inner: Option<Vec<Element<'a>>>,
}

impl Element<'_> {
    /// Of a pass, which holds no others.
    pub fn spelling(&self, in_cgscc: bool) -> String {
        let parameters =
            if self.parameters.is_empty() { String::new() } else { format!("<{}>", self.parameters.join(";")) };
        if in_cgscc { format!("cgscc({}{parameters})", self.name) } else { format!("{}{parameters}", self.name) }
    }
}

pub fn parse(text: &str) -> Result<Vec<Element<'_>>, Diagnostic> {
    let mut rest = text;
    let elements = list(&mut rest, 0)?;
    if rest.is_empty() { Ok(elements) } else { Err(unexpected(rest, "a comma")) }
}

fn list<'a>(rest: &mut &'a str, depth: usize) -> Result<Vec<Element<'a>>, Diagnostic> {
    if depth > MAX_DEPTH {
        return Err(Diagnostic::error(format!("the pipeline is nested past the limit of {MAX_DEPTH} levels")));
    }
    let mut elements = Vec::new();
    *rest = rest.trim_start();
    while !rest.is_empty() && !rest.starts_with(')') {
        elements.push(element(rest, depth)?);
        if !eat(rest, ',') {
            break;
        }
    }
    Ok(elements)
}

fn element<'a>(rest: &mut &'a str, depth: usize) -> Result<Element<'a>, Diagnostic> {
    let end = rest.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(rest.len());
    if end == 0 {
        return Err(unexpected(rest, "the name of a pass"));
    }
    let mut element = Element { name: &rest[..end], parameters: Vec::new(), inner: None };
    *rest = rest[end..].trim_start();
    if eat(rest, '<') {
        let (parameters, after) = rest.split_once('>').ok_or_else(|| unexpected("", "`>`"))?;
        element.parameters = parameters.split(';').map(str::trim).filter(|text| !text.is_empty()).collect();
        *rest = after.trim_start();
    }
    if eat(rest, '(') {
        element.inner = Some(list(rest, depth + 1)?);
        if !eat(rest, ')') {
            return Err(unexpected(rest, "`)`"));
        }
    }
    Ok(element)
}

fn eat(rest: &mut &str, token: char) -> bool {
    rest.strip_prefix(token).map(|after| *rest = after.trim_start()).is_some()
}

fn unexpected(rest: &str, expected: &str) -> Diagnostic {
    let found = match rest.chars().take(20).collect::<String>() {
        start if start.is_empty() => "its end".to_owned(),
        start => format!("`{start}`"),
    };
    Diagnostic::error(format!("expected {expected} in the pipeline, but found {found}"))
        .with_help("a pipeline looks like `sroa,instcombine`, `function(loop(indvars))` or `default<O2>`")
}

//! Where debug info says that something is in the source.

use passlens_ir::{Context, MdNode};

/// That of a `DILocation` or a `DISubprogram`: `inflate.c:12:5`.
pub fn describe(ctx: &Context, location: MdNode) -> Option<String> {
    let node = |owner, name| ctx.node_field(owner, name)?.as_node();
    let text = |owner, name| Some(String::from_utf8_lossy(ctx.node_field(owner, name)?.as_text(ctx)?));
    let file = node(location, "file").or_else(|| node(node(location, "scope")?, "file"));
    let name = file.and_then(|file| text(file, "filename")).unwrap_or("source".into());
    let column = text(location, "column").map(|column| format!(":{column}")).unwrap_or_default();
    Some(format!("{name}:{}{column}", text(location, "line").filter(|line| line != "0")?))
}

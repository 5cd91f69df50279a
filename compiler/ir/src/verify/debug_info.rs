//! The forms of debug information. No pass depends on them; kinds and fields that we do not know are left alone.

use super::{Check, NodeCheck, Verifier};
use crate::{Context, IdSet, MdNode, MdNodeData, Metadata};

/// The fields that each kind cannot do without. One with a `!` cannot be `null` either.
const REQUIRED: &[(&str, &[&str])] = &[
    ("DICommonBlock", &["scope"]),
    ("DICompileUnit", &["file!"]),
    ("DICompositeType", &["tag"]),
    ("DIDerivedType", &["tag", "baseType"]),
    ("DIEnumerator", &["name", "value"]),
    ("DIFile", &["filename", "directory"]),
    ("DIGlobalVariableExpression", &["var"]),
    ("DIImportedEntity", &["tag", "scope"]),
    ("DILabel", &["scope!", "name", "file", "line"]),
    ("DILexicalBlock", &["scope!"]),
    ("DILexicalBlockFile", &["scope!", "discriminator"]),
    ("DILocalVariable", &["scope!"]),
    ("DILocation", &["scope!"]),
    ("DIMacro", &["type", "name"]),
    ("DIMacroFile", &["file"]),
    ("DIModule", &["scope", "name"]),
    ("DINamespace", &["scope"]),
    ("DISubroutineType", &["types"]),
    ("DITemplateTypeParameter", &["type"]),
    ("DITemplateValueParameter", &["value"]),
    ("GenericDINode", &["tag"]),
];

/// How many arguments follow an operation of a `DIExpression`.
fn argument_count(operation: &[u8]) -> usize {
    match operation.strip_prefix(b"DW_OP_").unwrap_or_default() {
        b"LLVM_fragment" | b"LLVM_convert" | b"LLVM_extract_bits_sext" | b"LLVM_extract_bits_zext" | b"bregx" => 2,
        b"constu" | b"consts" | b"plus_uconst" | b"deref_size" | b"regx" | b"LLVM_tag_offset" | b"LLVM_entry_value"
        | b"LLVM_arg" => 1,
        name => name.starts_with(b"breg").into(),
    }
}

/// What LLVM's parser asks of a node: its required fields, no field twice, and numbers that fit.
pub(crate) fn check_fields(ctx: &Context, node: &MdNodeData) -> Check {
    let Some(kind) = node.kind.map(|kind| ctx.text(kind)) else { return Ok(()) };
    let required = REQUIRED.iter().find(|(name, _)| *name == kind).map_or(&[][..], |(_, fields)| fields);
    for field in required {
        let name = field.trim_end_matches('!');
        let found = node.fields.iter().find(|(key, _)| key.is_some_and(|key| ctx.bytes(key) == name.as_bytes()));
        let Some(&(_, value)) = found else { fail!("`!{kind}` needs the field `{name}`") };
        require!(value != Metadata::Null || name == *field, "the `{name}` of `!{kind}` cannot be `null`");
    }
    let has_language = || {
        node.fields
            .iter()
            .flat_map(|&(key, _)| key)
            .any(|key| matches!(ctx.bytes(key), b"language" | b"sourceLanguageName"))
    };
    require!(kind != "DICompileUnit" || has_language(), "`!{kind}` needs the field `language`");
    require!(kind != "DIArgList", "`!DIArgList` can only stand in a debug record");
    require!(node.distinct || kind != "DIAssignID", "`!{kind}` must be `distinct`");
    for (index, &(key, value)) in node.fields.iter().enumerate() {
        let name = key.map_or(&[][..], |key| ctx.bytes(key));
        let shown = || String::from_utf8_lossy(name);
        // No kind has 64 fields, and the bound keeps the search cheap.
        let is_repeated = key.is_some() && node.fields.iter().take(index.min(64)).any(|&(other, _)| other == key);
        require!(!is_repeated, "the field `{}` is given twice", shown());
        if let Metadata::Word(word) = value {
            require!(word_fits(&kind, name, &ctx.text(word)), "`{}` is out of range in `!{kind}`", ctx.text(word));
        }
    }
    Ok(())
}

fn word_fits(kind: &str, field: &[u8], word: &str) -> bool {
    let (range, prefix) = match field {
        b"tag" => (0..=0xffff, "DW_TAG_"),
        b"language" | b"runtimeLang" => (0..=0xffff, "DW_LANG_"),
        b"encoding" => (0..=0xff, "DW_ATE_"),
        b"virtuality" => (0..=2, "DW_VIRTUALITY_"),
        b"emissionKind" => (0..=3, ""),
        b"arg" => (0..=0xffff, ""),
        b"column" if kind != "DILabel" => (0..=0xffff, ""),
        b"line" | b"scopeLine" | b"align" | b"discriminator" | b"dwarfAddressSpace" => (0..=u32::MAX.into(), ""),
        b"count" => (-1..=i64::MAX.into(), ""),
        b"lowerBound" | b"upperBound" | b"stride" => (i64::MIN.into()..=i64::MAX.into(), ""),
        b"size" | b"offset" | b"dwoId" => (0..=u64::MAX.into(), ""),
        b"" if kind == "DIExpression" => (0..=u64::MAX.into(), "DW_"),
        _ => return true,
    };
    if word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        word.starts_with(prefix)
    } else {
        word.parse::<i128>().is_ok_and(|number| range.contains(&number))
    }
}

impl Verifier<'_> {
    /// Checks all that `roots` lead to.
    pub(super) fn debug_nodes(&self, roots: &[MdNode], seen: &mut IdSet<MdNode>) -> NodeCheck {
        let mut work = roots.to_vec();
        while let Some(id) = work.pop() {
            if seen.insert(id) {
                self.debug_node(id).map_err(|message| (id, message))?;
                work.extend(self.ctx.node(id).items().filter_map(Metadata::as_node));
            }
        }
        Ok(())
    }

    fn kind_of(&self, item: Metadata) -> &[u8] {
        item.as_node().and_then(|node| self.ctx.node(node).kind).map_or(&[], |kind| self.ctx.bytes(kind))
    }

    fn debug_node(&self, id: MdNode) -> Check {
        let field = |name: &str| self.ctx.node_field(id, name).filter(|&value| value != Metadata::Null);
        let has = |name: &str| field(name).is_some();
        let word = |name: &str| {
            String::from_utf8_lossy(field(name).and_then(|value| value.as_text(self.ctx)).unwrap_or_default())
        };
        let kind = String::from_utf8_lossy(self.kind_of(Metadata::Node(id)));
        for &(key, value) in &self.ctx.node(id).fields {
            let name = key.map_or(&[][..], |key| self.ctx.bytes(key));
            require!(self.field_fits(name, value), "`!{kind}` cannot have this `{}`", String::from_utf8_lossy(name));
        }
        let both_flags = |a: &str, b: &str| word("flags").contains(a) && word("flags").contains(b);
        let is_ambiguous =
            both_flags("LValueReference", "RValueReference") || both_flags("PassByValue", "PassByReference");
        require!(!is_ambiguous, "the flags of this `!{kind}` contradict each other");
        match &*kind {
            "DIExpression" => {
                require!(self.is_expression(id), "the operations of this `!DIExpression` are malformed");
            }
            "DISubrange" => {
                require!(!has("count") || !has("upperBound"), "`!{kind}` has a `count` or an `upperBound`, not both");
            }
            "DIGenericSubrange" => {
                let is_complete = has("count") != has("upperBound") && has("lowerBound") && has("stride");
                require!(is_complete, "`!{kind}` has a `lowerBound`, a `stride`, and a `count` or an `upperBound`");
            }
            "DIDerivedType" => {
                let points = word("tag").ends_with("pointer_type") || word("tag").ends_with("reference_type");
                require!(points || !has("dwarfAddressSpace"), "only pointers and references have an address space");
            }
            "DICompositeType" => {
                let is_array = word("tag") == "DW_TAG_array_type";
                let describes_array = ["dataLocation", "associated", "allocated", "rank"].into_iter().any(has);
                require!(
                    if is_array { has("baseType") } else { !describes_array },
                    "these fields do not suit the tag of `!{kind}`"
                );
                require!(
                    !has("discriminator") || word("tag") == "DW_TAG_variant_part",
                    "only a variant part has a discriminator"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn field_fits(&self, name: &[u8], value: Metadata) -> bool {
        let kind = self.kind_of(value);
        let is_list_of = |prefix: &[u8]| {
            let list = value.as_node().map(|list| self.ctx.node(list)).filter(|list| list.kind.is_none());
            list.is_some_and(|list| list.items().all(|item| self.kind_of(item).starts_with(prefix)))
        };
        match name {
            _ if value == Metadata::Null => true,
            b"count" | b"lowerBound" | b"upperBound" | b"stride" => {
                matches!(value, Metadata::Word(_)) || kind.ends_with(b"Variable") || kind == b"DIExpression"
            }
            b"templateParams" => is_list_of(b"DITemplate"),
            b"elements" => is_list_of(b""),
            b"baseType" => kind.ends_with(b"Type"),
            b"retainedNodes" | b"thrownTypes" | b"enums" | b"globals" | b"imports" | b"macros" => is_list_of(b"DI"),
            b"unit" => kind == b"DICompileUnit",
            b"inlinedAt" => kind == b"DILocation",
            b"file" => kind == b"DIFile",
            b"scope" => kind.starts_with(b"DI"),
            _ => true,
        }
    }

    fn is_expression(&self, id: MdNode) -> bool {
        let words: Vec<&[u8]> =
            self.ctx.node(id).items().map(|item| item.as_text(self.ctx).unwrap_or_default()).collect();
        let mut at = 0;
        while let Some(&operation) = words.get(at) {
            let next = at + 1 + argument_count(operation);
            let is_placed = match operation {
                b"DW_OP_LLVM_fragment" => next == words.len(),
                b"DW_OP_stack_value" => words.get(next).is_none_or(|&word| word == b"DW_OP_LLVM_fragment"),
                b"DW_OP_LLVM_entry_value" => {
                    (at == 0 || at == 2 && words[0] == b"DW_OP_LLVM_arg") && words.get(at + 1) == Some(&&b"1"[..])
                }
                b"DW_OP_swap" => words.len() > 1,
                _ => operation != b"DW_OP_entry_value" && operation != b"0",
            };
            if !is_placed || next > words.len() {
                return false;
            }
            at = next;
        }
        true
    }
}

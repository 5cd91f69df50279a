//! Links round-trip, survive chat programs, and are refused with the right reason.

use super::*;

fn full_link() -> Link {
    let text = |text: &str| Some(text.to_owned());
    Link {
        carried_ir: text("; a+b\nret void"),
        text: "define i32 @\"a&b=é\"(i32 %x) {\n  ret i32 %x ; 1.0e+00\n}\n".to_owned(),
        settings: Settings {
            target: text("arm"),
            cpu: text("cortex-m55"),
            passes: text("function(sroa,instcombine<max-iterations=2>)"),
            ignore_optnone: true,
            disabled_passes: vec!["gvn".to_owned(), "licm".to_owned()],
            disabled_rules: vec!["undo-shl".to_owned()],
            intel_syntax: true,
            lang: Some(Language::Cpp),
            flags: text("-DA='1 + 2' -g"),
            compiler: Compiler::Llvm,
            vector_width: Some(8),
            vector_interleave: Some(2),
            vectorize_loops: Some(true),
            vectorize_slp: Some(false),
        },
        rival: Some(Settings { target: text("bpf"), ..Settings::default() }),
        view: View {
            function: text("a&b=é"),
            step: text("instcombine.2"),
            from: text("sroa"),
            rewrite: Some(3),
            panes: vec!["before".to_owned(), "after".to_owned()],
            graph: true,
            all_steps: true,
            metadata: true,
            changes_only: true,
            no_wrap: true,
            no_tints: true,
        },
    }
}

#[test]
fn every_field_round_trips() {
    for link in [full_link(), Link::default(), Link { rival: Some(Settings::default()), ..Link::default() }] {
        assert_eq!(Link::decode(&link.encode()), Ok(link));
    }
}

#[test]
fn plain_links_open() {
    let link = Link::decode("#target=arm&ir=ret%20double%201.0e+00&passes=sroa,dce&step=dce.2&later=key").unwrap();
    assert_eq!(link.text, "ret double 1.0e+00");
    assert_eq!(link.parameters(), "target=arm&passes=sroa,dce&step=dce.2");
    assert_eq!(Link::decode("ir=ret+double+1.0e%2B00").unwrap().text, link.text);
    assert_eq!(Link::decode("ir=%add"), Err(LinkError::BadEscape));
    assert_eq!(Link::decode("target=arm"), Err(LinkError::NoInput));
}

#[test]
fn plain_links_hold_source() {
    let link = Link::decode("#source=int%20a+b&lang=c++&flags=-std=c++20%20-g&vs-compiler=llvm&vs-lang=hip").unwrap();
    assert_eq!(link.text, "int a+b");
    assert_eq!(link.parameters(), "lang=c%2B%2B&flags=-std%3Dc%2B%2B20%20-g&vs=1&vs-compiler=llvm");
    assert_eq!(Link::decode("source=int+a%2Bb&lang=c%2B%2B&flags=-std%3Dc%2B%2B20+-g&vs-compiler=llvm"), Ok(link));
    let link = Link::decode("ir=ret%20void&source=int%20a").unwrap();
    assert_eq!((link.settings.lang, link.carried_ir.as_deref()), (Some(Language::C), Some("ret void")));
}

#[test]
fn punctuation_and_line_breaks_are_ignored() {
    let fragment = full_link().encode();
    for tail in [")", ").", "%3E", "_", "__", "**", "%E2%80%9D", "|label>", "&utm_source=chat"] {
        assert_eq!(Link::decode(&format!("{fragment}{tail}")), Ok(full_link()), "{tail}");
    }
    let (head, rest) = fragment.split_at(40);
    assert_eq!(Link::decode(&format!("{head}%0D%0A%20{rest}")), Ok(full_link()));
}

#[test]
fn every_truncation_is_named() {
    let fragment = full_link().encode();
    for length in "v1=".len()..fragment.len() {
        assert_eq!(Link::decode(&fragment[..length]), Err(LinkError::CutShort), "{length}");
    }
}

#[test]
fn damage_and_newer_versions_are_named() {
    assert_eq!(Link::decode("v1=bm90IHpsaWIgYXQgYWxs"), Err(LinkError::Damaged));
    assert_eq!(Link::decode("v2=abc"), Err(LinkError::NewerVersion(2)));
}

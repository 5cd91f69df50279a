//! Any text is a pipeline that runs, or is refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|passes: &str| {
    let mut options = passlens::Options::default();
    options.passes = Some(passes.into());
    _ = passlens::optimize("define i8 @f(i8 %x) {\n  %r = add i8 %x, 0\n  ret i8 %r\n}", &options);
});

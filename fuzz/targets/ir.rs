//! Any text is read or refused, and what is read prints as text that reads back.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(parsed) = passlens_ir::parse(&passlens::decode(bytes.into())) {
        let printed = passlens_ir::print::module(&parsed.module).text;
        // A module with nothing in it prints as no IR at all.
        if parsed.module.definitions().next().is_some()
            && let Err(error) = passlens_ir::parse(&printed)
        {
            panic!("{} in\n{printed}", error.message);
        }
    }
});

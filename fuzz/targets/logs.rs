//! Any text that looks like one of LLVM's logs is shown or refused.
#![no_main]

use passlens_protocol::{Request, Settings, View};
use passlens_session::Session;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut session = Session::default();
    session.request(Request::Text(format!("; *** IR Dump {text}")));
    session.request(Request::Show { settings: Settings::default(), rival: None, view: View::default() });
    while session.has_work() {
        session.work();
    }
    let Some(shown) = &mut session.shown else { return };
    for step in shown.trace.steps(&shown.function).into_iter().take(8) {
        shown.prepare(&View { step: Some(step.name), graph: true, ..View::default() });
    }
});

//! The page and the embed: one Yew app, mounted once on the site and once for each `<pass-lens>`.
//!
//! `state` holds everything that is shown and knows nothing of browsers. `host` is the TypeScript side.

mod app;
mod code;
mod details;
mod editor;
mod host;
mod inquiries;
mod panes;
mod state;
mod store;
mod toolbar;
mod widgets;

use std::rc::Rc;

use passlens_protocol::Link;
use wasm_bindgen::prelude::*;
use yew::AppHandle;

use app::{App, AppProps, Inbox};
use state::Action;

/// A mounted app. A link crosses this border as its IR and its other parameters.
#[wasm_bindgen]
pub struct Explorer {
    handle: AppHandle<App>,
    inbox: Rc<Inbox>,
}

#[wasm_bindgen]
impl Explorer {
    #[wasm_bindgen(constructor)]
    pub fn new(
        parent: web_sys::Element,
        shell: host::Shell,
        ir: String,
        parameters: &str,
    ) -> Result<Explorer, JsError> {
        console_error_panic_hook::set_once();
        let inbox = Rc::new(Inbox::default());
        let link = Rc::new(Link::from_parameters(parameters, ir)?);
        let props = AppProps { shell, link, inbox: inbox.clone() };
        Ok(Explorer { handle: yew::Renderer::with_root_and_props(parent, props).render(), inbox })
    }

    pub fn open(&self, ir: String, parameters: &str) -> Result<(), JsError> {
        self.inbox.send(Action::Open(Box::new(Link::from_parameters(parameters, ir)?)));
        Ok(())
    }

    /// Shows that a large log is the input. The app takes the log itself from the site.
    pub fn attach(&self, name: String) {
        self.inbox.send(Action::Attach(name));
    }

    /// Tells the user something that is not about the IR, such as why a link did not open.
    pub fn notify(&self, message: String) {
        self.inbox.send(Action::Notify(Some(message)));
    }

    pub fn destroy(self) {
        self.handle.destroy();
    }
}

/// The IR and the parameters of a link's fragment.
#[wasm_bindgen(js_name = decodeLink)]
pub fn decode_link(fragment: &str) -> Result<Vec<String>, JsError> {
    let link = Link::decode(fragment)?;
    let parameters = link.parameters();
    Ok(vec![link.ir, parameters])
}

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

use passlens_protocol::{Language, Link, Question};
use wasm_bindgen::prelude::*;
use yew::AppHandle;

use app::{App, AppProps};
use state::Action;
use store::Store;

/// A mounted app. A link crosses this border as its input and its other parameters.
#[wasm_bindgen]
pub struct Explorer {
    handle: AppHandle<App>,
    store: Store,
}

#[wasm_bindgen]
impl Explorer {
    #[wasm_bindgen(constructor)]
    pub fn new(
        parent: web_sys::Element,
        shell: host::Shell,
        input: &JsValue,
        parameters: &str,
    ) -> Result<Explorer, JsError> {
        console_error_panic_hook::set_once();
        let link = Link::from_parameters(parameters, String::new())?;
        let store = Store::new(shell);
        store.open(input, link);
        store.ask(Question::Catalogue, |store, catalogue| store.dispatch(Action::Catalogue(catalogue)));
        let props = AppProps { store: store.clone() };
        Ok(Explorer { handle: yew::Renderer::with_root_and_props(parent, props).render(), store })
    }

    pub fn open(&self, input: &JsValue, parameters: &str) -> Result<(), JsError> {
        self.store.open(input, Link::from_parameters(parameters, String::new())?);
        Ok(())
    }

    /// Tells the user something that is not about the IR, such as why a link did not open.
    pub fn notify(&self, message: String) {
        self.store.dispatch(Action::Notify(Some(message)));
    }

    pub fn destroy(self) {
        self.store.close();
        self.handle.destroy();
    }
}

/// The text and the parameters of a link's fragment.
#[wasm_bindgen(js_name = decodeLink)]
pub fn decode_link(fragment: &str) -> Result<Vec<String>, JsError> {
    let link = Link::decode(fragment)?;
    let parameters = link.parameters();
    Ok(vec![link.text, parameters])
}

#[wasm_bindgen(js_name = isLinkKey)]
pub fn is_link_key(key: &str) -> bool {
    Link::is_key(key)
}

#[wasm_bindgen(js_name = languageNamed)]
pub fn language_named(name: &str) -> Option<String> {
    Language::named(name).map(|language| language.key().to_owned())
}

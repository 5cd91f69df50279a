// Loads the Yew app, once for the whole document.
import init from "#wasm/page.js";
import wasmUrl from "#wasm/page_bg.wasm?url";
import { startCompiler } from "./workers/channel";

export { decodeLink, Explorer, isLinkKey, languageNamed } from "#wasm/page.js";

/** The wasm is in `assets/`, under the site's folder. */
export const siteUrl = new URL("..", wasmUrl).href;

// The compiler is the larger download, so it starts first.
startCompiler();
export const ready = init({ module_or_path: wasmUrl });

// Finding, replacing and going to a line. They are loaded when an editor first gets the focus.
import { Compartment, type Extension, type StateEffect } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

const slot = new Compartment();
let loaded: Extension | undefined;

async function equip(view: EditorView): Promise<typeof import("./search")> {
  const search = await import("./search");
  loaded = search.extension;
  if (view.dom.isConnected && slot.get(view.state) !== loaded) view.dispatch({ effects: keepSearch() });
  return search;
}

function openWhenLoaded(view: EditorView): true {
  // What is typed meanwhile is meant for the panel, and must neither change the text nor reach the page around an embed.
  view.scrollDOM.focus({ preventScroll: true });
  equip(view).then(({ openSearchPanel }) => openSearchPanel(view), () => view.focus());
  return true;
}

/** For a state that takes another's place, which is no change of focus. */
export function keepSearch(): StateEffect<unknown> {
  return slot.reconfigure(loaded ?? []);
}

export const lazySearch: Extension = [
  slot.of([]),
  keymap.of([{ key: "Mod-f", run: openWhenLoaded }]),
  EditorView.domEventObservers({ focus: (_, view) => void equip(view).catch(console.warn) }),
];

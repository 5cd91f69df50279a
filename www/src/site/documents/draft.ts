// The one draft of the first release, which becomes a document.
import { Slot } from "../storage";
import type { Leftover } from "./journal";
import { titleOf } from "./title";

const draft = new Slot("localStorage", "draft");

export function leftoverDraft(): Leftover[] {
  // Another tab removes them in the opposite order, so a text is never read without its parameters.
  const parameters = draft.read("parameters") ?? "";
  const text = draft.read("ir");
  if (!text?.trim()) return [];

  // Tabs that race agree on the id, and so make one document.
  const id = `draft-${text.length}-${hash(text)}`;
  const revision = { writer: id, count: 1 };
  const summary = { id, revision, title: titleOf(text), isLog: false, size: text.length, modified: Date.now(), parameters };
  const discard = () => {
    // A tab of that release may still be open.
    if (draft.read("ir") !== text) return;
    draft.remove("ir");
    draft.remove("parameters");
  };
  return [{ note: { summary, splices: [{ count: 1, head: 0, middle: text, tail: 0 }] }, discard }];
}

/** FNV-1a. */
function hash(text: string): number {
  let state = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) state = Math.imul(state ^ text.charCodeAt(index), 0x01000193);
  return state >>> 0;
}

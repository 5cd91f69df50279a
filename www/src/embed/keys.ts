// Keeps the keys that are typed in an embed from the shortcuts of the page around it.
//
// That page sees such a key as typed on <pass-lens>, which is no text field, so its usual guard lets it through.

const KEY_EVENTS = ["keydown", "keypress", "keyup"] as const;
const KEY_FIELDS = [KeyboardEvent, UIEvent].flatMap(({ prototype }) => Object.keys(prototype));

/** Stops a key before it sets out from the window, and gives the embed a copy that cannot leave its shadow tree. */
function divert(event: KeyboardEvent): void {
  if (!event.isTrusted) return;
  const target = event.composedPath()[0];
  const tree = target instanceof Node && target.getRootNode();
  if (!(tree instanceof ShadowRoot) || tree.host.localName !== "pass-lens") return;
  event.stopImmediatePropagation();
  const isAllowed = target?.dispatchEvent(confinedCopy(event));
  if (!isAllowed) event.preventDefault();
}

/** It starts as a plain event, because Firefox lets every `KeyboardEvent` out of a shadow tree. */
function confinedCopy(event: KeyboardEvent): Event {
  const copy = new Event(event.type, { bubbles: true, cancelable: true });
  for (const field of KEY_FIELDS) {
    const value: unknown = Reflect.get(event, field);
    Object.defineProperty(copy, field, { value: typeof value === "function" ? value.bind(event) : value });
  }
  return Object.setPrototypeOf(copy, KeyboardEvent.prototype) as Event;
}

export function divertKeys(): void {
  for (const type of KEY_EVENTS) addEventListener(type, divert, { capture: true });
}

/** For an embed within a closed shadow tree, which the window cannot see into. */
export function stopKeysLeaving(tree: ShadowRoot): void {
  for (const type of KEY_EVENTS) tree.addEventListener(type, (event) => event.stopPropagation());
}

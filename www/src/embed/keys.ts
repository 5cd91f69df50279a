// Keeps the keys that are typed in an embed from the shortcuts of the page around it.
//
// That page sees such a key as typed on <pass-lens>, which is no text field, so its usual guard lets it through.

const KEY_EVENTS = ["keydown", "keypress", "keyup"] as const;

/** Stops a key before it sets out from the window, and gives the embed a copy that cannot leave its shadow tree. */
function divert(event: KeyboardEvent): void {
  const target = event.composedPath()[0];
  const tree = target instanceof Node && target.getRootNode();
  if (!(tree instanceof ShadowRoot) || tree.host.localName !== "pass-lens") return;
  event.stopImmediatePropagation();
  const isAllowed = target?.dispatchEvent(confinedCopy(event));
  if (!isAllowed) event.preventDefault();
}

function confinedCopy(event: KeyboardEvent): KeyboardEvent {
  // The event serves as its own description, so that no field is forgotten.
  const description = new Proxy(event, {
    get: (original, field) => (field === "composed" ? false : (Reflect.get(original, field) as unknown)),
  });
  return new KeyboardEvent(event.type, description);
}

export function divertKeys(): void {
  for (const type of KEY_EVENTS) addEventListener(type, divert, { capture: true });
}

/** For an embed within a closed shadow tree, which the window cannot see into. */
export function stopKeysLeaving(tree: ShadowRoot): void {
  for (const type of KEY_EVENTS) tree.addEventListener(type, (event) => event.stopPropagation());
}

// Selecting and copying in a list of which only some rows are drawn.

/** In a shadow tree, the browser reports such a selection as one of the drawn rows. */
const whollySelected = new WeakSet<Element>();

/** The range lies around the one child that holds the rows, so it lasts while they come and go. */
export function selectAll(scroller: Element): void {
  selectionAround(scroller)?.selectAllChildren(scroller);
  whollySelected.add(scroller);
  scroller.addEventListener("selectstart", () => whollySelected.delete(scroller), { once: true });
}

/** After `selectAll`, gives the clipboard the whole text in place of the drawn rows. */
export function copyIfAllSelected(event: ClipboardEvent, scroller: Element, text: string): void {
  if (!whollySelected.has(scroller)) return;
  event.clipboardData?.setData("text/plain", text);
  event.preventDefault();
}

/** Whether a selection, or the place of the last click, would be lost with the rows. */
export function holdsSelection(scroller: Element): boolean {
  return !whollySelected.has(scroller) && scroller.contains(selectionAround(scroller)?.anchorNode ?? null);
}

/** In Chromium, only a shadow tree itself tells what is selected in it. */
function selectionAround(element: Element): Selection | null {
  return (element.getRootNode() as Partial<Document>).getSelection?.() ?? getSelection();
}

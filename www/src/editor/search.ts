// What `lazy-search.ts` loads.
import { search, searchKeymap } from "@codemirror/search";
import { keymap } from "@codemirror/view";

export { openSearchPanel } from "@codemirror/search";

export const extension = [search({ top: true }), keymap.of(searchKeymap)];

// Mounts the app in an element's shadow tree, and keeps it in step with the element's markup.
import { decodeLink, Explorer, siteUrl } from "../page";
import styles from "../styles/embed.css?inline";
import { stopKeysLeaving } from "./keys";
import { type Markup, readMarkup } from "./markup";
import { announceLinkChanges, LINK_CHANGED, shownLink } from "./shown-link";
import { themeAround, themeFollowers } from "./theme";

export { ready } from "../page";

/** The author's input, wherever it came from. */
interface Input {
  text: string;
  parameters: string;
  failure?: string;
}

const DEFAULT_PANES = "panes=input,passes,before,after,assembly";

// A constructed style sheet needs no 'unsafe-inline', and all embeds share it.
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

export class Embed {
  // It can take the focus, so that keys stay in the embed after a click on any part of it.
  readonly #root = Object.assign(document.createElement("div"), { className: "root", tabIndex: -1 });
  readonly #markupChanges = new MutationObserver(() => void this.#update());
  /** The latest markup. It is absent while the element is out of the document. */
  #markup?: Markup;
  #input?: { source: string; loading: Promise<Input> };
  #running?: { explorer: Explorer; readonly: boolean; request: string };
  #authorsText?: string;
  /** Holds the reader's edits. It outlives the app, for an element that is moved. */
  #readersLink?: string;

  constructor(private readonly element: HTMLElement) {
    element.addEventListener(LINK_CHANGED, () => (this.#readersLink = shownLink(element) ?? this.#readersLink));
  }

  async start(): Promise<void> {
    this.#markupChanges.observe(this.element, { attributes: true, characterData: true, childList: true, subtree: true });
    themeFollowers.add(this.#followTheme);
    await this.#update();
  }

  stop(): void {
    this.#markupChanges.disconnect();
    themeFollowers.delete(this.#followTheme);
    this.#markup = undefined;
    this.#unmount();
  }

  readonly #followTheme = (): void => {
    this.#root.dataset.theme = this.#markup?.theme ?? themeAround(this.element);
  };

  async #update(): Promise<void> {
    const markup = (this.#markup = readMarkup(this.element));
    this.#followTheme();
    const source = JSON.stringify([markup.link, markup.src, markup.text]);
    if (this.#input?.source !== source) this.#input = { source, loading: readInput(markup) };
    const input = await this.#input.loading;
    if (this.#markup === markup) this.#show(markup, input);
  }

  #show({ readonly, mistakes, ...markup }: Markup, input: Input): void {
    // A later key overrides an earlier one.
    const parameters = [DEFAULT_PANES, input.parameters, markup.parameters].join("&");
    const notice = [input.failure ?? [], mistakes].flat().join(" ");
    const request = JSON.stringify([input.text, parameters, readonly, notice]);
    if (request === this.#running?.request) return;

    // The reader's text gives way only to another text of the author's.
    if (input.text !== this.#authorsText) this.#readersLink = undefined;
    this.#authorsText = input.text;
    const text = textOf(this.#readersLink) ?? input.text;

    if (readonly !== this.#running?.readonly) this.#unmount();
    this.#running?.explorer.open(text, parameters);
    const explorer = this.#running?.explorer ?? this.#mount(text, parameters, readonly);
    this.#running = { explorer, readonly, request };
    if (notice) explorer.notify(notice);
  }

  #mount(text: string, parameters: string, readonly: boolean): Explorer {
    if (!this.element.shadowRoot) {
      const tree = this.element.attachShadow({ mode: "open" });
      tree.adoptedStyleSheets = [sheet];
      tree.append(this.#root);
      stopKeysLeaving(tree);
      announceLinkChanges(tree);
    }
    // The previous app may not have left its own parent yet.
    const parent = document.createElement("div");
    this.#root.replaceChildren(parent);
    return new Explorer(parent, { embedded: true, readonly, siteUrl }, text, parameters);
  }

  #unmount(): void {
    this.#running?.explorer.destroy();
    this.#running = undefined;
  }
}

function textOf(link: string | undefined): string | undefined {
  try {
    return link === undefined ? undefined : decodeLink(link)[0];
  } catch {
    // The text is too large for a link, and so for the compiler.
    return undefined;
  }
}

async function readInput({ link, src, text }: Markup): Promise<Input> {
  try {
    if (link !== undefined) {
      const [linked, parameters] = decodeLink(link.slice(link.indexOf("#") + 1));
      return { text: linked, parameters };
    }
    return { text: src === undefined ? text : await download(src), parameters: "" };
  } catch (error) {
    return { text, parameters: "", failure: (error as Error).message };
  }
}

async function download(url: string): Promise<string> {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`${url} could not be loaded.`);
  return response.text();
}

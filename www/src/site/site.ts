// The address bar, the history and the draft.
//
// An entry of the history whose address has a fragment shows exactly that link, so the first change leaves it for a new
// entry with no fragment. Such an entry keeps its own text, which is how reload, back and forward lose nothing.
import { decodeLink, Explorer, siteUrl } from "../page";
import { examples, firstExample, loadExample } from "./examples";
import { draft, preferences, readDraft, type Saved, Slot } from "./storage";

/** Whether an entry's changes go to the draft. Those made to someone's link never do. */
type Drafting = "always" | "once edited" | "never";

interface Entry {
  drafting: Drafting;
  /** Names its place in the session's storage. */
  key?: string;
  /** Text that the storage had no room for. */
  overflow?: string;
}

const DRAFT = "draft";
const COMPILER_EXPLORER = /#(g|z):|\/clientstate\/|\/z\/\w+/;

export class Site {
  #explorer?: Explorer;
  #shown: Saved = { ir: "", parameters: "" };

  constructor(private readonly root: HTMLElement) {}

  async start(): Promise<void> {
    applyTheme(preferences.read("theme"));
    await this.#restore();
    addEventListener("popstate", () => void this.#restore());
  }

  changed(ir: string | undefined, parameters: string): void {
    const isEdited = ir !== undefined && ir !== this.#shown.ir;
    if (!isEdited && parameters === this.#shown.parameters) return;
    this.#shown = { ir: ir ?? this.#shown.ir, parameters };
    const entry = currentEntry() ?? { drafting: "never" };
    if (isEdited && entry.drafting === "once edited") entry.drafting = "always";
    if (location.hash) this.#push(entry.drafting);
    else this.#store(entry, isEdited);
    if (entry.drafting === "always" && (!isEdited || draft.write("ir", this.#shown.ir))) draft.write("parameters", parameters);
  }

  shared(fragment: string): void {
    const entry: Entry = { drafting: currentEntry()?.drafting ?? "never" };
    if (location.hash !== `#${fragment}`) history.pushState(entry, "", `#${fragment}`);
  }

  visit(ir: string, parameters: string, drafting: Drafting = "never"): void {
    this.#show({ ir, parameters });
    this.#push(drafting);
  }

  visitPasted(text: string): boolean {
    if (!COMPILER_EXPLORER.test(text) && !/#(v\d+=|(.*&)?ir=)/.test(text)) return false;
    void this.#visitLoaded(readLink(text), "never");
    return true;
  }

  examples(): { name: string; title: string; summary: string }[] {
    const own = { name: DRAFT, title: "Your draft", summary: "What you last typed in this browser" };
    return readDraft() ? [own, ...examples] : examples;
  }

  visitExample(name: string): void {
    const own = name === DRAFT && readDraft();
    if (own) this.visit(own.ir, own.parameters, "always");
    else void this.#visitLoaded(loadExample(name), "once edited");
  }

  toggleTheme(): void {
    const shown = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    const theme = shown === "dark" ? "light" : "dark";
    preferences.write("theme", theme);
    applyTheme(theme);
  }

  async #visitLoaded(loading: Promise<Saved>, drafting: Drafting): Promise<void> {
    try {
      const { ir, parameters } = await loading;
      this.visit(ir, parameters, drafting);
    } catch (error) {
      this.#explorer?.notify((error as Error).message);
    }
  }

  /** Shows the current entry of the history. */
  async #restore(): Promise<void> {
    if (location.hash) {
      try {
        this.#show(await readLink(location.hash));
      } catch (error) {
        this.#show({ ir: "", parameters: "" });
        this.#explorer?.notify((error as Error).message);
      }
      return;
    }
    const entry = currentEntry();
    const slot = entry?.key === undefined ? undefined : new Slot("sessionStorage", entry.key);
    const ir = entry?.overflow ?? slot?.read("ir");
    if (ir !== undefined) {
      this.#show({ ir, parameters: slot?.read("parameters") ?? "" });
      return;
    }
    const own = readDraft();
    this.#show(own ?? firstExample);
    this.#store({ drafting: own ? "always" : "once edited" }, true);
  }

  #show(saved: Saved): void {
    this.#shown = saved;
    if (this.#explorer) {
      this.#explorer.open(saved.ir, saved.parameters);
    } else {
      this.root.replaceChildren();
      const shell = { embedded: false, readonly: false, siteUrl, site: this };
      this.#explorer = new Explorer(this.root, shell, saved.ir, saved.parameters);
    }
  }

  #push(drafting: Drafting): void {
    history.pushState(null, "", location.pathname + location.search);
    this.#store({ drafting }, true);
  }

  #store(entry: Entry, withText: boolean): void {
    const key = entry.key ?? Math.random().toString(36).slice(2);
    const slot = new Slot("sessionStorage", key);
    slot.write("parameters", this.#shown.parameters);
    if (!withText) return;
    const overflow = slot.write("ir", this.#shown.ir) ? undefined : this.#shown.ir;
    // Browsers limit how often the history may be written.
    const old = currentEntry();
    if (old?.key !== key || old.drafting !== entry.drafting || old.overflow !== overflow) {
      history.replaceState({ drafting: entry.drafting, key, overflow } satisfies Entry, "");
    }
  }
}

function currentEntry(): Entry | undefined {
  const entry = history.state as Entry | null;
  return entry ? { ...entry } : undefined;
}

async function readLink(link: string): Promise<Saved> {
  const fragment = link.slice(link.indexOf("#") + 1);
  if (COMPILER_EXPLORER.test(link) && !/^(v\d+=|(.*&)?ir=)/.test(fragment)) {
    return { ir: await (await import("./compiler-explorer")).readIr(link), parameters: "" };
  }
  const [ir, parameters] = decodeLink(fragment);
  return { ir, parameters };
}

function applyTheme(theme: string | undefined): void {
  if (theme) document.documentElement.dataset.theme = theme;
}

// The Documents button, and the list that it opens.
import "../../styles/documents.css";
import type { Stored } from "./database";
import type { Library, Listed } from "./library";
import { element, icon, nameOf, option, toolButton } from "./row";

/** What the menu needs of the site. */
export interface Desk {
  currentId(): string | undefined;
  open(id: string): Promise<void>;
  openEmpty(): void;
  notify(message: string): void;
}

interface Deletion {
  stored: Stored;
  name: string;
  wasOpen: boolean;
}

const PAGE = 8;

export class DocumentMenu {
  readonly #button = element("button", { "aria-haspopup": "dialog", "aria-expanded": "false" }, "Documents");
  readonly #panel = element("div", { class: "popover", role: "dialog", "aria-label": "Your documents", tabindex: "-1" });
  readonly #list = element("div", { role: "listbox", "aria-label": "Documents", tabindex: "0" });
  /** An option may hold no buttons, so each row's stand in a column beside the list. */
  readonly #tools = element("div", { class: "tools" });
  readonly #status = element("div", { class: "outcome", role: "status" });
  #documents: Listed[] = [];
  #active = 0;
  readonly #deletions: Deletion[] = [];
  /** Deleting twice in a row must see the list that the first left. */
  #queue = Promise.resolve();

  constructor(
    private readonly anchor: HTMLElement,
    private readonly library: Library,
    private readonly desk: Desk,
  ) {
    const create = element("button", {}, icon("add"), "New document");
    create.onclick = () => {
      this.#close();
      desk.openEmpty();
    };
    const footer = element("div", { class: "footer" }, this.#status, create);
    this.#panel.append(element("div", { class: "shelf" }, this.#list, this.#tools), footer);
    anchor.replaceChildren(this.#button);

    this.#button.onclick = () => (this.#panel.isConnected ? this.#close() : this.#open());
    this.#list.onkeydown = (event) => this.#pressedInList(event);
    anchor.onkeydown = (event) => this.#pressed(event);
    anchor.addEventListener("focusout", ({ relatedTarget }) => {
      if (!anchor.contains(relatedTarget as Node | null)) queueMicrotask(() => this.#hide());
    });
  }

  #open(): void {
    this.#button.focus();
    this.#perform(async () => {
      await this.#refresh(() => this.desk.currentId());
      if (!this.anchor.contains(document.activeElement)) return;
      this.anchor.append(this.#panel);
      this.#button.ariaExpanded = "true";
      this.#list.focus();
      this.#activate(this.#active);
    });
  }

  #close(): void {
    this.#button.focus();
    this.#hide();
  }

  #hide(): void {
    this.#button.ariaExpanded = "false";
    this.#panel.remove();
  }

  #pressed(event: KeyboardEvent): void {
    const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && this.#panel.isConnected;
    if (event.key === "Escape") this.#close();
    else if (isUndo) this.#undoDeletion();
    else return;
    event.preventDefault();
  }

  #pressedInList(event: KeyboardEvent): void {
    const active = this.#documents[this.#active];
    const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity };
    const step = steps[event.key];
    if (!active) return;
    if (step !== undefined) this.#activate(this.#active + step);
    else if (event.key === "Enter" || event.key === " ") this.#choose(active);
    else if (event.key === "F2") this.#startRenaming(this.#active, active);
    else if (event.key === "Delete" || event.key === "Backspace") this.#delete(active);
    else return;
    event.preventDefault();
  }

  #choose({ id }: Listed): void {
    this.#close();
    void this.desk.open(id);
  }

  #startRenaming(index: number, listed: Listed): void {
    const field = element("input", { type: "text", "aria-label": "Name", placeholder: listed.title, maxlength: "120" });
    field.value = nameOf(listed);
    const finish = () => {
      const name = field.value;
      field.remove();
      if (name === nameOf(listed)) return;
      this.#perform(async () => {
        await this.library.rename(listed.id, name);
        await this.#refresh(() => listed.id);
      });
    };
    field.addEventListener("focusout", finish, { once: true });
    field.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      if (event.key === "Escape") field.value = nameOf(listed);
      this.#list.focus();
    };
    this.#activate(index);
    this.#tools.children[index]?.append(field);
    field.focus();
    field.select();
  }

  #delete(listed: Listed): void {
    this.#perform(async () => {
      const wasOpen = listed.id === this.desk.currentId();
      const stored = await this.library.remove(listed.id);
      if (stored) this.#deletions.push({ stored, name: nameOf(listed), wasOpen });
      if (wasOpen) this.desk.openEmpty();
      await this.#refresh();
    });
  }

  #undoDeletion(): void {
    this.#perform(async () => {
      const deletion = this.#deletions.pop();
      if (!deletion) return;
      const id = await this.library.restore(deletion.stored);
      if (deletion.wasOpen) await this.desk.open(id);
      await this.#refresh(() => id);
    });
  }

  #perform(task: () => Promise<void>): void {
    const report = (error: unknown) => this.desk.notify(`The browser refused to change your documents: ${(error as Error).message}`);
    this.#queue = this.#queue.then(task).catch(report);
  }

  /** The id is asked for afterwards, because saving may change it. */
  async #refresh(activeId?: () => string | undefined): Promise<void> {
    this.#documents = await this.library.list();
    // Removing the button that has the focus would close the menu.
    if (this.#panel.contains(document.activeElement)) this.#list.focus();
    this.#list.replaceChildren(...this.#documents.map((listed) => this.#option(listed)));
    this.#tools.replaceChildren(...this.#documents.map((listed, index) => this.#toolsOf(index, listed)));
    this.#status.replaceChildren(...this.#outcome());
    this.#activate(activeId ? this.#documents.findIndex(({ id }) => id === activeId()) : this.#active);
  }

  #option(listed: Listed): HTMLElement {
    const row = option(listed, listed.id === this.desk.currentId());
    row.onclick = () => this.#choose(listed);
    return row;
  }

  #toolsOf(index: number, listed: Listed): HTMLElement {
    const rename = toolButton("rename", `Rename ${nameOf(listed)}`, () => this.#startRenaming(index, listed));
    const remove = toolButton("delete", `Delete ${nameOf(listed)}`, () => this.#delete(listed));
    return element("div", {}, rename, remove);
  }

  #outcome(): HTMLElement[] {
    const deletion = this.#deletions.at(-1);
    if (!deletion) return [element("small", {}, "Kept in this browser only")];
    const undo = element("button", { class: "link" }, "Undo");
    undo.onclick = () => this.#undoDeletion();
    return [element("span", {}, "Deleted ", element("b", {}, deletion.name)), undo];
  }

  #activate(wanted: number): void {
    this.#active = Math.max(0, Math.min(wanted, this.#documents.length - 1));
    this.#list.removeAttribute("aria-activedescendant");
    for (const [index, row] of [...this.#list.children].entries()) {
      const isActive = index === this.#active;
      row.classList.toggle("active", isActive);
      // Tab goes from the list to the buttons of its active row.
      for (const button of this.#tools.children[index]?.querySelectorAll("button") ?? []) button.tabIndex = isActive ? 0 : -1;
      if (!isActive) continue;
      this.#list.setAttribute("aria-activedescendant", row.id);
      row.scrollIntoView({ block: "nearest" });
    }
  }
}

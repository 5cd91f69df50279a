// The parts of one row of the Documents menu.
import type { Listed } from "./library";

const ICONS = {
  rename: "M10.5 3 13 5.5 6 12.5l-3.2.7.7-3.2zM9 4.5 11.5 7",
  delete: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  add: "M3.5 8h9M8 3.5v9",
};
const SVG = "http://www.w3.org/2000/svg";

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function icon(name: keyof typeof ICONS): SVGElement {
  const [svg, path] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "path")];
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function nameOf({ name, title }: Listed): string {
  return name ?? title;
}

export function option(listed: Listed, isOpen: boolean): HTMLElement {
  const id = `document-${listed.id}`;
  const name = nameOf(listed);
  const facts = [describeTime(listed.modified), describeSize(listed.size), listed.file === name ? undefined : listed.file];
  const details = element("small", { id: `${id}-details`, "aria-hidden": "true" }, facts.filter(Boolean).join(" · "));
  if (listed.isRefused) details.prepend(element("span", { class: "badge bad" }, "not saved"), " ");
  const attributes = { id, role: "option", "aria-describedby": details.id, "aria-selected": String(isOpen) };
  return element("div", attributes, element("b", { title: name }, name), details);
}

export function toolButton(picture: keyof typeof ICONS, label: string, onclick: () => void): HTMLElement {
  const button = element("button", { class: "quiet square", "aria-label": label, title: label }, icon(picture));
  button.onclick = onclick;
  return button;
}

function describeTime(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

function describeSize(size: number): string {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

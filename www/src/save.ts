// Files to keep: a graph as SVG, and a function's steps as HTML. Users' text only ever becomes text nodes.
import recordingStyles from "./styles/recording.css?inline";

export interface Recording {
  function: string;
  author: string;
  source: string | null;
  steps: { name: string; rules: string[]; patch: string[] }[];
  assembly: string;
  caveats: string[];
}

const SVG = "http://www.w3.org/2000/svg";
const SVG_STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size", "text-anchor"];

export function saveSvg(pane: Element, name: string, width: number, height: number): void {
  const drawing = pane.querySelector(".drawing");
  if (!drawing) return;
  const copy = drawing.cloneNode(true) as Element;
  const originals = drawing.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    const computed = getComputedStyle(originals.item(index));
    for (const property of SVG_STYLES) element.setAttribute(property, computed.getPropertyValue(property));
  });
  const [svg, background] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "rect")];
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  background.setAttribute("width", "100%");
  background.setAttribute("height", "100%");
  background.setAttribute("fill", getComputedStyle(pane).backgroundColor);
  svg.append(background, copy);
  download(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(svg));
}

export function saveRecording(recording: Recording, link: string): void {
  const page = document.implementation.createHTMLDocument(`@${recording.function} · passlens`);
  const make = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) => {
    const element = page.createElement(tag);
    element.append(...children);
    return element;
  };
  const section = (title: string, ...children: Node[]) =>
    Object.assign(make("details", make("summary", title), ...children), { open: true });
  const patchLine = (line: string) => (line.startsWith(" ") ? `${line}\n` : make(line.startsWith("+") ? "ins" : "del", line));

  page.documentElement.lang = "en";
  page.head.insertAdjacentHTML(
    "afterbegin",
    `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
      `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
  );
  page.head.append(make("style", recordingStyles));
  const reopen = link ? [Object.assign(make("a", "Open it in passlens."), { href: link })] : [];
  page.body.append(make("h1", `@${recording.function}`), make("p", `Each step that changed this function, ${recording.author}. `, ...reopen));
  if (recording.source !== null) page.body.append(section("Source", make("pre", recording.source)));
  for (const { name, rules, patch } of recording.steps) {
    const code = make("pre");
    for (const line of patch) code.append(patchLine(line));
    page.body.append(section(name, make("ul", ...rules.map((rule) => make("li", rule))), code));
  }
  const caveats = recording.caveats.map((caveat) => make("p", make("strong", caveat)));
  if (recording.assembly) page.body.append(section("Assembly", ...caveats, make("pre", recording.assembly)));
  download(`${recording.function}.html`, "text/html", `<!doctype html>\n${page.documentElement.outerHTML}\n`);
}

function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name.slice(-100) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

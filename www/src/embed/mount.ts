// Mounts the app in an element's shadow tree.
import { decodeLink, Explorer, ready, siteUrl } from "../page";
import styles from "../styles/embed.css?inline";

export interface Mounted {
  followTheme(): void;
  destroy(): void;
}

const DEFAULT_PANES = "panes=input,passes,before,after,assembly";
/** Attributes that are about the element, and not keys of a link. */
const OWN_ATTRIBUTES = ["ir", "src", "link", "theme", "readonly"];

// A constructed style sheet needs no 'unsafe-inline', and all embeds share it.
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

const mounted = new Set<Mounted>();
const followThemes = () => mounted.forEach((embed) => embed.followTheme());
const switches = new MutationObserver(followThemes);
for (const element of [document.documentElement, document.body]) switches.observe(element, { attributes: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followThemes);
// Many themes fade from one colour to the other.
document.addEventListener("transitionend", ({ propertyName }) => {
  if (propertyName === "color") followThemes();
});

/** Fetches what the element needs, and gives the function that mounts it. */
export async function prepare(element: HTMLElement): Promise<() => Mounted> {
  await ready;
  let notice: string | undefined;
  const [ir, linked] = await readInput(element).catch((error: unknown) => {
    notice = (error as Error).message;
    return [inlineText(element), ""] as const;
  });
  const attributes = [...element.attributes].filter(({ name }) => !OWN_ATTRIBUTES.includes(name));
  // A later key overrides an earlier one, and keys that a link does not have are ignored.
  const parameters = [DEFAULT_PANES, linked, ...attributes.map(({ name, value }) => `${name}=${encodeURIComponent(value)}`)];

  return () => {
    const shadow = element.shadowRoot ?? element.attachShadow({ mode: "open" });
    const root = Object.assign(document.createElement("div"), { className: "root" });
    shadow.adoptedStyleSheets = [sheet];
    shadow.replaceChildren(root);
    const shell = { embedded: true, readonly: element.hasAttribute("readonly"), siteUrl };
    const explorer = new Explorer(root, shell, ir, parameters.join("&"));
    if (notice) explorer.notify(notice);
    const embed = {
      followTheme: () => void (root.dataset.theme = themeAround(element)),
      destroy() {
        mounted.delete(embed);
        explorer.destroy();
      },
    };
    mounted.add(embed);
    embed.followTheme();
    return embed;
  };
}

async function readInput(element: HTMLElement): Promise<[ir: string, parameters: string]> {
  const [link, source] = [element.getAttribute("link"), element.getAttribute("src")];
  if (link !== null) return decodeLink(link.slice(link.indexOf("#") + 1));
  if (source === null) return [element.getAttribute("ir") ?? inlineText(element), ""];
  const response = await fetch(source).catch(() => undefined);
  if (!response?.ok) throw new Error(`${source} could not be loaded.`);
  return [await response.text(), ""];
}

function inlineText(element: HTMLElement): string {
  // Documentation tools put buttons beside the code.
  const text = (element.querySelector("code") ?? element.querySelector("pre") ?? element).textContent;
  return text.replace(/^\s*\n/, "").trimEnd();
}

/** Light text means a dark page, however that page switches its theme. */
function themeAround(element: HTMLElement): string {
  const chosen = element.getAttribute("theme");
  if (chosen === "light" || chosen === "dark") return chosen;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!canvas) return "light";
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.6 * green + 0.1 * blue > 128 ? "dark" : "light";
}

// What the author of a page asks of an embed, by its attributes, its fence and its text.
import { decodeLink } from "../page";
import { codeIn, FENCE_MARK, FENCED } from "./code-block";

export interface Markup {
  text: string;
  src?: string;
  link?: string;
  /** The attributes that are keys of a link, spelt as in one. */
  parameters: string;
  readonly: boolean;
  theme?: string;
  /** Sentences about what could not be understood. */
  mistakes: string[];
}

/** Attributes that are about the element, and not keys of a link. */
const OWN_ATTRIBUTES = ["ir", "src", "link", "theme", "readonly"];
const THEMES = ["light", "dark"];
/** `name`, `name=value`, `name="some value"` or `name='some value'`. */
const FENCE_ATTRIBUTE = /([^\s=]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;

export function readMarkup(element: HTMLElement): Markup {
  const code = codeIn(element);
  const [mark = "", fenceLine = ""] = (element.hasAttribute(FENCED) && FENCE_MARK.exec(code)) || [];
  const fence = readFence(fenceLine);
  const own = [...element.attributes].filter(({ name }) => isMeantForUs(name));
  const attributes = new Map([...fence.attributes, ...own.map(({ name, value }) => [name, value] as const)]);

  const linkKeys = [...attributes].filter(([name]) => isLinkKey(name));
  const unknown = [...attributes.keys()].filter((name) => !isKnown(name));
  const mistakes = [...fence.mistakes, ...unknown.map((name) => `An embed has no attribute “${name}”.`)];
  const theme = attributes.get("theme");
  if (theme && !THEMES.includes(theme)) mistakes.push(`The theme is “light” or “dark”, not “${theme}”.`);
  return {
    text: attributes.get("ir") ?? code.slice(mark.length),
    src: attributes.get("src"),
    link: attributes.get("link"),
    parameters: linkKeys.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&"),
    readonly: !["0", "false"].includes(attributes.get("readonly") ?? "0"),
    theme: THEMES.find((known) => known === theme),
    mistakes,
  };
}

/** These never become attributes of the element, where `onclick` would be a script. */
function readFence(line: string): { attributes: Map<string, string>; mistakes: string[] } {
  const attributes = new Map<string, string>();
  const mistakes = [];
  for (const [, name = "", doubleQuoted, singleQuoted, bare = ""] of line.matchAll(FENCE_ATTRIBUTE)) {
    if (/^["']/.test(bare)) mistakes.push(`The value of “${name}” lacks its closing quote.`);
    else attributes.set(name.toLowerCase(), doubleQuoted ?? singleQuoted ?? bare);
  }
  return { attributes, mistakes };
}

function isKnown(name: string): boolean {
  return OWN_ATTRIBUTES.includes(name) || isLinkKey(name);
}

/** The link codec has the list of keys, and drops any other. */
function isLinkKey(name: string): boolean {
  const [, kept] = decodeLink(`ir=&${encodeURIComponent(name)}=1`);
  return new URLSearchParams(kept).has(name);
}

/** HTML's own attributes, and those that frameworks and documentation tools add. */
const FOREIGN_ATTRIBUTE = /^(class|is|markdown|exportparts|item.*|on.*)$|^(?!vs-).*[-:@.]/;
const HTML_PROPERTIES = [HTMLElement, Element].flatMap(({ prototype }) => Object.keys(prototype));
const HTML_ATTRIBUTES = new Set(HTML_PROPERTIES.map((property) => property.toLowerCase()));

function isMeantForUs(name: string): boolean {
  return isKnown(name) || !(HTML_ATTRIBUTES.has(name) || FOREIGN_ATTRIBUTE.test(name));
}

// What the author of a page asks of an embed, by its attributes, its fence and its text.
import { isLinkKey, languageNamed } from "../page";
import { codeIn, FENCE_MARK, FENCED, languagesAround } from "./code-block";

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
const OWN_ATTRIBUTES = ["ir", "source", "src", "link", "theme", "readonly"];
const THEMES = ["light", "dark"];
/** `name`, `name=value`, `name="some value"` or `name='some value'`. */
const FENCE_ATTRIBUTE = /([^\s=]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;

export function readMarkup(element: HTMLElement): Markup {
  const code = codeIn(element);
  const [mark = "", comment, fenceLine = ""] = (element.hasAttribute(FENCED) && FENCE_MARK.exec(code)) || [];
  const fence = readFence(fenceLine);
  const own = [...element.attributes].filter(({ name }) => isMeantForUs(name));
  const attributes = new Map([...fence.attributes, ...own.map(({ name, value }) => [name, value] as const)]);

  const text = code.slice(mark.length);
  const isSource = comment === "//" || attributes.has("source");
  const language = languageOf(attributes, isSource ? [...languagesAround(element), "c"] : []);
  const ir = attributes.get("ir");
  const source = language && (attributes.get("source") ?? (text || attributes.has("src") ? text : undefined));

  const linkKeys = [...attributes].filter(([name]) => isLinkKey(name) && name !== "lang");
  if (language) linkKeys.push(["lang", language]);
  // Beside source, the IR is what clang made of it.
  if (source !== undefined && ir !== undefined) linkKeys.push(["ir", ir]);
  const unknown = [...attributes.keys()].filter((name) => !isKnown(name));
  const mistakes = [...fence.mistakes, ...unknown.map((name) => `An embed has no attribute “${name}”.`)];
  const fenceLanguage = fence.attributes.get("lang");
  if (fenceLanguage && !languageNamed(fenceLanguage)) mistakes.push(`The language is “c”, “c++”, “opencl” or “hip”, not “${fenceLanguage}”.`);
  const theme = attributes.get("theme");
  if (theme && !THEMES.includes(theme)) mistakes.push(`The theme is “light” or “dark”, not “${theme}”.`);
  return {
    text: source ?? ir ?? text,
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

/** `lang` is HTML's attribute too, so one such as `en` is no mistake. */
function languageOf(attributes: Map<string, string>, guesses: string[]): string | undefined {
  const extension = /\.([^./?#]+)([?#]|$)/.exec(attributes.get("src") ?? "")?.[1];
  return [attributes.get("lang"), extension, ...guesses].map((name) => name && languageNamed(name)).find(Boolean);
}

/** HTML's own attributes, and those that frameworks and documentation tools add. */
const FOREIGN_ATTRIBUTE = /^(class|is|markdown|exportparts|item.*|on.*)$|^(?!vs-).*[-:@.]/;
const HTML_PROPERTIES = [HTMLElement, Element].flatMap(({ prototype }) => Object.keys(prototype));
const HTML_ATTRIBUTES = new Set(HTML_PROPERTIES.map((property) => property.toLowerCase()));

function isMeantForUs(name: string): boolean {
  return isKnown(name) || !(HTML_ATTRIBUTES.has(name) || FOREIGN_ATTRIBUTE.test(name));
}

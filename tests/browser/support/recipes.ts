// The recipes of docs/embedding.md, so that the tests do exactly what a reader is told to.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Lens } from "./lens";
import { root } from "./tools";

const DOCS = readFileSync(join(root, "docs/embedding.md"), "utf8");

/** The first block of code in a language after a heading, made to point at our server. */
export function recipe(heading: string, language: string, lens: Lens): string {
  const [, section = ""] = DOCS.split(`# ${heading}\n`);
  const code = new RegExp(`^(\`{3,})${language}\\n(.*?)^\\1$`, "ms").exec(section)?.[2];
  if (code === undefined) throw new Error(`The docs have no ${language} under "${heading}".`);
  return code.replaceAll("https://example.org/passlens/", lens.site).replaceAll("https://example.org", new URL(lens.site).origin);
}

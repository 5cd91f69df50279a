// What a document is called until the user names it.
import { findIn, type Writing } from "../../editor/writing";

const FIRST_FUNCTION = /^[ \t]*define\b[^@\n]*@(?:"([^"\n]+)"|([-\w$.]+))/m;
/** The heading of a function in C and its relatives: at the margin, some words, a name, and no `;` after its parameters. */
const FIRST_SOURCE_FUNCTION = /^(?:[A-Za-z_][\w:<>,]*(?:\([^()\n]*\))?[ \t*&]+){1,12}(?!__)([A-Za-z_][\w:]*)[ \t]*\((?![^{\n]*;)/m;
const MAX_LENGTH = 120;

export function titleOf(text: Writing, file?: string): string {
  const [, quoted, plain] = findIn(text, FIRST_FUNCTION) ?? [];
  const title = quoted ?? plain ?? sourceFunction(text) ?? file ?? findIn(text, /\S.*/)?.[0] ?? "Untitled";
  return title.slice(0, MAX_LENGTH).trim();
}

/** Prose and logs have such lines too, so only a text with a statement in braces counts. */
function sourceFunction(text: Writing): string | undefined {
  return findIn(text, /;[ \t]*}|^}[ \t]*\r?$/m) && findIn(text, FIRST_SOURCE_FUNCTION)?.[1];
}

// What a document is called until the user names it.
import { findIn, type Writing } from "../../editor/writing";

const FIRST_FUNCTION = /^[ \t]*define\b[^@\n]*@(?:"([^"\n]+)"|([-\w$.]+))/m;
const MAX_LENGTH = 120;

export function titleOf(text: Writing, file?: string): string {
  const [, quoted, plain] = findIn(text, FIRST_FUNCTION) ?? [];
  const title = quoted ?? plain ?? file ?? findIn(text, /\S.*/)?.[0] ?? "Untitled";
  return title.slice(0, MAX_LENGTH).trim();
}

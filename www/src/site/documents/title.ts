// What a document is called until the user names it.

const FIRST_FUNCTION = /^[ \t]*define\b[^@\n]*@(?:"([^"\n]+)"|([-\w$.]+))/m;
const MAX_LENGTH = 120;

export function titleOf(text: string, file?: string): string {
  const [, quoted, plain] = FIRST_FUNCTION.exec(text) ?? [];
  const title = quoted ?? plain ?? file ?? /\S.*/.exec(text)?.[0] ?? "Untitled";
  return title.slice(0, MAX_LENGTH).trim();
}

// Finds the start of a source that can be precompiled: its leading includes, and any simple macros among them.

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*(?:<([\w./+-]+)>|"([\w./+-]+)")/;
/** With nothing that could start a comment or a string, or continue the line. */
const DEFINE = /^[ \t]*#[ \t]*define[ \t][\w \t()+,.-]*/;
/** Spaces and comments up to the end of a line, unless clang might continue the line or warn of a comment. */
const REST_OF_LINE = /^(?:[ \t]|\/\*(?:[^*/\\]|\*(?!\/)|\/(?!\*))*\*\/)*(?:\/\/[^\r\n]*(?<!\\[ \t]*|\?\?\/[ \t]*))?\r?\n/;

export interface Preamble {
  /** The directives, each at its own line and column. Comments are left out, so that editing one changes nothing. */
  text: string;
  /** How many characters of the source it stands for. */
  length: number;
}

/** It ends before a header that does not exist, as one does not while its name is being typed. */
export function preambleOf(source: string, exists: (header: string) => boolean): Preamble {
  let preamble = { text: "", length: 0 };
  let text = "";
  let length = 0;
  for (;;) {
    const rest = source.slice(length);
    const [directive = "", angled, quoted] = INCLUDE.exec(rest) ?? DEFINE.exec(rest) ?? [];
    const header = angled ?? quoted;
    const [ending] = REST_OF_LINE.exec(rest.slice(directive.length)) ?? [];
    if (ending === undefined || (header !== undefined && !exists(header))) return preamble;
    text += directive + ending.replace(/[^\n]/g, "");
    length += directive.length + ending.length;
    if (header !== undefined) preamble = { text, length };
  }
}

// The compiler's columns count Unicode scalar values, and CodeMirror counts UTF-16 units.
import type { Text } from "@codemirror/state";

export function positionOf(doc: Text, line: number, column: number): number {
  const { from, text } = doc.line(line);
  let units = 0;
  for (let passed = 1; passed < column && units < text.length; passed++) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  return from + units;
}

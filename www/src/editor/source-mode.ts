// Colours and indents C and its relatives. It is loaded when the input first is source.
import { cppLanguage } from "@codemirror/lang-cpp";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const roles = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], class: "opcode" },
  { tag: tags.typeName, class: "type" },
  { tag: [tags.number, tags.bool, tags.null], class: "number" },
  { tag: [tags.string, tags.character], class: "string" },
  { tag: tags.comment, class: "comment" },
  { tag: [tags.function(tags.variableName), tags.function(tags.definition(tags.variableName)), tags.labelName], class: "global" },
]);

export const sourceMode: Extension = [cppLanguage, syntaxHighlighting(roles), indentOnInput(), bracketMatching()];

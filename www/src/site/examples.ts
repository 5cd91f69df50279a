// The gallery. Each example's IR is `public/examples/NAME.ll`, which the tour embeds too.
import firstIr from "../../public/examples/sum-of-squares.ll?raw";
import type { Saved } from "./storage";

interface Example {
  name: string;
  title: string;
  summary: string;
  parameters: string;
  /** Those of `NAME.c`, if C can tell the story. */
  sourceParameters?: string;
}

export const examples: Example[] = [
  {
    name: "sum-of-squares",
    title: "From C to assembly",
    summary: "A loop from clang, through inlining, hoisting and register allocation",
    parameters: "",
    sourceParameters: "lang=c",
  },
  {
    name: "noundef",
    title: "noundef and freeze",
    summary: "A fact about one function removes an instruction from its caller",
    parameters: "passes=function-attrs,instcombine&fn=bucket&step=instcombine",
    sourceParameters: "lang=c&passes=sroa,function-attrs&fn=hash&step=function-attrs",
  },
  {
    name: "select-lanes",
    title: "A fold that is wrong",
    summary: "It looks right, until the Check tab finds the poison lane",
    parameters: "passes=instcombine%3Cunsound-select-lanes%3E&step=instcombine",
  },
  {
    name: "implied-condition",
    title: "Implied conditions",
    summary: "A loop's own test settles the bounds checks inside it",
    parameters: "passes=indvars,simplifycfg&step=indvars",
    sourceParameters: "lang=c&passes=sroa,simplifycfg,indvars,simplifycfg&step=indvars",
  },
  {
    name: "vectors",
    title: "A loop becomes vectors",
    summary: "And why the next one does not, until one click changes that",
    parameters: "passes=loop-vectorize%3Cinterleave%3D1%3E&step=loop-vectorize",
    sourceParameters: "lang=c&step=loop-vectorize",
  },
  {
    name: "exit-test",
    title: "The exit test on BPF and x86-64",
    summary: "One pass, two targets, and a reason to hold back",
    parameters: "target=bpf&passes=indvars&step=indvars&vs-target=x86-64&vs-passes=indvars",
    sourceParameters: "lang=c&target=bpf&step=indvars&vs-target=x86-64",
  },
  {
    name: "token-factor",
    title: "TokenFactors and merged stores",
    summary: "Four byte stores become one, and a fifth need not wait for them",
    parameters: "passes=none&step=dag-combine&graph=1",
    sourceParameters: "lang=c&step=dag-combine&graph=1",
  },
  {
    name: "dead-it-block",
    title: "A dead IT block",
    summary: "An Arm loop that counts its own lanes leaves its set-up unused",
    parameters: "passes=none&step=arm-dead-count",
  },
  {
    name: "escaping-stack",
    title: "An escaping stack address on a GPU",
    summary: "A frame index has to become a value in a vector register",
    parameters: "passes=none&step=prologepilog",
    sourceParameters: "lang=c&target=amdgpu&step=prologepilog",
  },
];

/** Part of the page's own download, so that the first result waits for nothing else. */
export const firstExample: Saved = { text: firstIr, parameters: "" };

export async function loadExample(name: string, asSource: boolean): Promise<Saved> {
  const example = examples.find((example) => example.name === name);
  const response = await fetch(`examples/${name}.${asSource ? "c" : "ll"}`);
  if (!response.ok) throw new Error("The example could not be loaded.");
  return { text: await response.text(), parameters: (asSource ? example?.sourceParameters : example?.parameters) ?? "" };
}

// The gallery. Each example's IR is `public/examples/NAME.ll`, which the tour embeds too.
import firstIr from "../../public/examples/sum-of-squares.ll?raw";
import type { Saved } from "./storage";

export const examples = [
  {
    name: "sum-of-squares",
    title: "From C to assembly",
    summary: "A loop from clang, through inlining, hoisting and register allocation",
    parameters: "",
  },
  {
    name: "noundef",
    title: "noundef and freeze",
    summary: "A fact about one function removes an instruction from its caller",
    parameters: "passes=function-attrs,instcombine&fn=bucket&step=instcombine",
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
  },
  {
    name: "exit-test",
    title: "The exit test on BPF and x86-64",
    summary: "One pass, two targets, and a reason to hold back",
    parameters: "target=bpf&passes=indvars&step=indvars&vs-target=x86-64&vs-passes=indvars",
  },
  {
    name: "token-factor",
    title: "TokenFactors and merged stores",
    summary: "Four byte stores become one, and a fifth need not wait for them",
    parameters: "passes=none&step=dag-combine&graph=1",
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
  },
];

/** Part of the page's own download, so that the first result waits for nothing else. */
export const firstExample: Saved = { ir: firstIr, parameters: "" };

export async function loadExample(name: string): Promise<Saved> {
  const response = await fetch(`examples/${name}.ll`);
  if (!response.ok) throw new Error("The example could not be loaded.");
  return { ir: await response.text(), parameters: examples.find((example) => example.name === name)?.parameters ?? "" };
}

// The wasm bindings that `cargo xtask build` writes, declared here so that checking types needs no build.

declare module "#wasm/page.js" {
  export default function init(options: { module_or_path: string }): Promise<unknown>;
  /** Throws an error that says why the link does not open. */
  export function decodeLink(fragment: string): [text: string, parameters: string];
  export function isLinkKey(key: string): boolean;
  /** The key of the language that goes by this name or extension. */
  export function languageNamed(name: string): string | undefined;
  /** A file is a log that is too large to edit. */
  type Input = import("./editor/writing").Writing | File;
  export class Explorer {
    constructor(parent: Element, shell: import("./host").Shell, input: Input, parameters: string);
    open(input: Input, parameters: string): void;
    notify(message: string): void;
    destroy(): void;
  }
}

declare module "#wasm/worker.js" {
  export default function init(options: { module_or_path: string | Uint8Array }): Promise<WebAssembly.Exports>;
  /** None in a development build. */
  export const parts: { name: string; url: string }[];
  /** `load` is called with the index of a part that is needed and missing, and must load it or throw. */
  export const partLoader: { load?: (index: number) => void };
  export class Engine {
    constructor(onPanic: (message: string) => void);
    useDemangler(demangle: (name: string) => string[] | undefined): void;
    static maxFileBytes(): number;
    request(session: number, request: unknown): void;
    prepareAnswer(session: number, question: unknown): boolean;
    ask(session: number, question: unknown): Uint8Array;
    open(session: number, bytes: Uint8Array): Uint8Array<ArrayBuffer>[] | undefined;
    close(session: number): void;
    busiest(): number | undefined;
    activity(session: number): string;
    work(session: number): void;
    isAwaited(session: number): boolean;
    isCompiling(session: number): boolean;
    awaitedJob(session: number): number | undefined;
    job(session: number): import("./clang/job").Job;
    updates(session: number): unknown[];
    encodedUpdates(session: number): Uint8Array<ArrayBuffer> | undefined;
  }
}

declare module "#wasm/checker.js" {
  export default function init(options: { module_or_path: string }): Promise<unknown>;
  /** Throws a string when the task cannot be done. `keepGoing` is asked now and then. */
  export function perform(task: unknown, keepGoing: () => boolean): Uint8Array;
}

declare module "#wasm/demangler.js" {
  export default function init(options: { module_or_path: string | Uint8Array }): Promise<unknown>;
  export function demangle(name: string): string[] | undefined;
}

declare module "rison" {
  const rison: { decode(text: string): unknown };
  export default rison;
}

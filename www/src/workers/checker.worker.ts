// Does one task of the solver's or the interpreter's for each message.
import init, { perform } from "#wasm/checker.js";
import wasmUrl from "#wasm/checker_bg.wasm?url";

export type Reply = { answer: Uint8Array } | { refusal: string } | { crash: string };

const TIME_LIMIT_SECONDS = 20;
const loading = init({ module_or_path: wasmUrl });

async function reply(task: unknown): Promise<Reply> {
  try {
    await loading;
    const deadline = performance.now() + TIME_LIMIT_SECONDS * 1000;
    return { answer: perform(task, () => performance.now() < deadline) };
  } catch (error) {
    return typeof error === "string" ? { refusal: error } : { crash: String(error) };
  }
}

onmessage = async ({ data }: MessageEvent) => postMessage(await reply(data));

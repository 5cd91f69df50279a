// The checker's worker, which is loaded on first use. It cannot be interrupted, so cancelling replaces it.
import workerUrl from "./checker.worker?worker&url";
import type { Reply } from "./checker.worker";
import { spawn } from "./spawn";

export class Checker {
  #worker?: Worker;
  #reject?: (error: Error) => void;
  #inquiry = 0;

  /** Ends the current inquiry, and gives the number of the next. */
  cancel(): number {
    if (this.#reject) this.#stop("Cancelled.");
    return ++this.#inquiry;
  }

  isCurrent(inquiry: number): boolean {
    return inquiry === this.#inquiry;
  }

  perform(task: unknown): Promise<unknown> {
    const worker = (this.#worker ??= spawn(workerUrl));
    worker.postMessage(task);
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      worker.onerror = () => this.#stop("The checker could not be loaded.");
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if ("crash" in data) {
          this.#stop(`The checker stopped: ${data.crash}`);
          return;
        }
        this.#reject = undefined;
        if ("refusal" in data) reject(new Error(data.refusal));
        else resolve(data.answer);
      };
    });
  }

  close(): void {
    this.#inquiry++;
    this.#stop("Cancelled.");
  }

  #stop(message: string): void {
    this.#worker?.terminate();
    this.#reject?.(new Error(message));
    this.#worker = this.#reject = undefined;
  }
}

// Lays out graphs in a worker of their own, which is loaded with the first graph.
import workerUrl from "./layout.worker?worker&url";
import type { Box, Edge, Layout } from "./layout.worker";
import { spawn } from "./spawn";

/** A worker with nothing to do. One that is busy with a large graph holds up no later one. */
const idle: Worker[] = [];
const TIME_LIMIT_SECONDS = 20;

export function layOutGraph(boxes: Box[], edges: Edge[]): Promise<Layout> {
  const worker = idle.pop() ?? spawn(workerUrl);
  return new Promise((resolve, reject) => {
    const fail = (message: string) => {
      worker.terminate();
      reject(new Error(message));
    };
    const timer = setTimeout(fail, TIME_LIMIT_SECONDS * 1000, "This graph is too tangled to lay out.");
    worker.onerror = () => fail("The graph could not be laid out.");
    worker.onmessage = ({ data }: MessageEvent<Layout>) => {
      clearTimeout(timer);
      if (idle.length < 2) idle.push(worker);
      else worker.terminate();
      resolve(data);
    };
    worker.postMessage({ boxes, edges });
  });
}

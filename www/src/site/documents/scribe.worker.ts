// Gathers one text piece by piece, and saves it.
import { type Revision, save, type Summary } from "./database";

export type ToScribe = string | { summary: Summary; base?: Revision };
export type FromScribe = "more" | { id?: string };

const post = (message: FromScribe) => postMessage(message);
const pieces: string[] = [];

onmessage = async ({ data }: MessageEvent<ToScribe>) => {
  if (typeof data === "string") {
    pieces.push(data);
    post("more");
    return;
  }
  post({ id: await save({ summary: data.summary, content: pieces.join("") }, data.base).catch(() => undefined) });
};

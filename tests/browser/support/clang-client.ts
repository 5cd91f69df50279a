// Calls the site's runner of clang from a page, with no app around it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { JSHandle, Page } from "@playwright/test";
import type { Activity, Job, Outcome } from "../../../www/src/clang/job";
import { root } from "./tools";

export type Client = typeof import("../../../www/src/clang/client");
export type Result = Partial<Outcome> & { failure?: string; activities: Activity[] };

const TO_IR = "-O2 -gline-tables-only -Xclang -disable-llvm-passes -fno-discard-value-names -fno-caret-diagnostics -S -emit-llvm";
const LANGUAGES = {
  c: "-x c",
  cpp: "-x c++",
  cl: "-x cl --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -include passlens/opencl.h",
  hip: "-x hip --cuda-device-only --offload-arch=gfx1100 -nogpulib -nogpuinc -include hip/hip_runtime.h",
};

export function job(extension: keyof typeof LANGUAGES, flags: string, contents: string): Job {
  return { arguments: `${LANGUAGES[extension]} ${TO_IR} ${flags}`.trim().split(" "), file: `input.${extension}`, contents };
}

export const ANSWER = job("c", "", "int answer(void) { return 42; }");

/** The path within the site of a script whose name holds a hash. */
export function entry(name: "source-client" | "source-direct"): string {
  return `assets/${readdirSync(join(root, "dist/assets")).find((file) => file.startsWith(name)) ?? name}`;
}

export class Clang {
  readonly client: JSHandle<Client>;

  private constructor(client: JSHandle<Client>) {
    this.client = client;
  }

  /** In a document of the site's origin that runs nothing else. */
  static async open(page: Page, site: string): Promise<Clang> {
    await page.goto(`${site}prose.css`);
    return Clang.load(page, site);
  }

  /** In the page's present document. */
  static async load(page: Page, site: string): Promise<Clang> {
    return new Clang(await page.evaluateHandle<Client>(`import(${JSON.stringify(site + entry("source-client"))})`));
  }

  downloadBytes(): Promise<number> {
    return this.client.evaluate((client) => client.downloadBytes());
  }

  /** With `abortAt`, the job is aborted when it reports an activity of that kind. */
  run(job: Job, abortAt?: Activity["kind"]): Promise<Result> {
    const inPage = async (client: Client, [job, abortAt]: [Job, Activity["kind"]?]) => {
      const activities: Activity[] = [];
      const abort = new AbortController();
      const hear = (activity: Activity) => {
        activities.push(activity);
        if (activity.kind === abortAt) abort.abort();
      };
      const ending = await client.run(job, abort.signal, hear).catch((error: unknown) => ({ failure: (error as Error).message }));
      return { ...ending, activities };
    };
    return this.client.evaluate(inPage, [job, abortAt] as Parameters<typeof inPage>[1]);
  }
}

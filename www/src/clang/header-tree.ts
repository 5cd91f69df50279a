// The folder `/include`. All its files can be seen from the start, and a pack is fetched when one of them is first read.
import { Directory, Fd, type File, Inode, wasi } from "@bjorn3/browser_wasi_shim";
import { obtain } from "./download";
import type { Activity } from "./job";
import { readOnlyFile } from "./program";
import type { Catalogue, Pack } from "./release";

const NO_SYSTEM_HEADERS =
  "clang: note: only clang's own headers are here for this target: declare what you use, or paste the IR from your own clang\n";

/** Ends a run, which cannot wait for a download. */
export class PackNeeded extends Error {
  readonly pack: Pack;

  constructor(pack: Pack) {
    super(`The headers of ${pack.title} are not loaded.`);
    this.pack = pack;
  }
}

export class HeaderTree {
  readonly root = new Directory([]);
  readonly #headers = new Map<string, Header>();
  readonly #lacking: Catalogue["lacking"];

  constructor({ packs, lacking }: Catalogue) {
    this.#lacking = lacking;
    for (const pack of packs) {
      for (const [path, bytes] of pack.files) this.#add(path, new Header(pack, bytes));
    }
  }

  has(name: string, folders: string[]): boolean {
    return folders.some((folder) => this.#headers.has(`${folder}/${name}`));
  }

  async fetch({ title, download, files }: Pack, onActivity: (activity: Activity) => void): Promise<void> {
    const what = `the headers of ${title}`;
    const contents = await obtain(download, what, (done) => onActivity({ kind: "downloading", what, done, total: download.bytes }));
    let offset = 0;
    for (const [path, bytes] of files) {
      this.#headers.get(`/include/${path}`)?.fill(contents.subarray(offset, offset + bytes));
      offset += bytes;
    }
  }

  /** A note for clang's messages, where a header was not found and may be in a pack that the site lacks. */
  noteOnLacking(messages: string, folders: string[]): string {
    if (!messages.includes("' file not found")) return "";
    if (!folders.some((folder) => /musl|newlib/.test(folder))) return NO_SYSTEM_HEADERS;
    const lacking = this.#lacking.filter(({ folder }) => folders.includes(`/include/${folder}`));
    if (lacking.length === 0) return "";
    return `clang: note: this site was built without the headers of ${lacking.map(({ title }) => title).join(", ")}\n`;
  }

  #add(path: string, header: Header): void {
    const names = path.split("/");
    const last = names.pop() ?? "";
    let folder = this.root;
    for (const name of names) {
      if (!folder.contents.has(name)) folder.contents.set(name, new Directory([]));
      folder = folder.contents.get(name) as Directory;
    }
    folder.contents.set(last, header);
    this.#headers.set(`/include/${path}`, header);
  }
}

class Header extends Inode {
  readonly pack: Pack;
  readonly #bytes: number;
  #file?: File;

  constructor(pack: Pack, bytes: number) {
    super();
    this.pack = pack;
    this.#bytes = bytes;
  }

  fill(data: Uint8Array): void {
    // clang tells files apart by their numbers, so this one must stay the same.
    this.#file = Object.assign(readOnlyFile(data), { ino: this.ino });
  }

  stat(): wasi.Filestat {
    return new wasi.Filestat(this.ino, wasi.FILETYPE_REGULAR_FILE, BigInt(this.#bytes));
  }

  path_open(...how: Parameters<Inode["path_open"]>): ReturnType<Inode["path_open"]> {
    return this.#file?.path_open(...how) ?? { ret: wasi.ERRNO_SUCCESS, fd_obj: new Unfetched(this) };
  }
}

/** Opening is not enough to start a download, since `__has_include` does that too. */
class Unfetched extends Fd {
  readonly #header: Header;

  constructor(header: Header) {
    super();
    this.#header = header;
  }

  override fd_filestat_get(): ReturnType<Fd["fd_filestat_get"]> {
    return { ret: wasi.ERRNO_SUCCESS, filestat: this.#header.stat() };
  }

  override fd_read(): never {
    throw new PackNeeded(this.#header.pack);
  }

  override fd_pread(): never {
    throw new PackNeeded(this.#header.pack);
  }
}

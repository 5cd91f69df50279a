// The files that the build has put in the site's folder `clang/`.

export interface Download {
  /** It holds a hash of the content. */
  file: string;
  bytes: number;
  /** Its size once Brotli has unpacked it. Absent if it is not packed. */
  unpackedBytes?: number;
}

export interface Release {
  compiler: Download;
  /** Brotli's decoder, which not all browsers offer. */
  decoder: Download;
  /** A `Catalogue`, as JSON. */
  catalogue: Download;
}

export interface Pack {
  title: string;
  /** The contents of the files, one after another. */
  download: Download;
  files: [path: string, bytes: number][];
}

export interface Catalogue {
  packs: Pack[];
  /** Packs whose packages the build could not get, each with the folder that it would be in. */
  lacking: { title: string; folder: string }[];
}

/** The build defines it. It is null in a site without clang. */
declare const CLANG_RELEASE: Release | null;

export function release(): Release | null {
  return CLANG_RELEASE;
}

// Cuts the fonts down to the characters and weights that the page uses. The system's fonts supply any others.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import subsetFont from "subset-font";
import type { Plugin } from "vite";

const root = join(import.meta.dirname, "..");
const ASCII = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index));
const CHARACTERS = `${ASCII}…“”‘’−×·‹›±`;

const fonts = [
  { name: "sans", file: "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2", variationAxes: { wght: { min: 400, max: 650 } } },
  { name: "mono", file: "@fontsource/jetbrains-mono/files/jetbrains-mono-latin-400-normal.woff2" },
];

export const subsetFonts: Plugin = {
  name: "subset-fonts",
  async buildStart() {
    for (const { name, file, variationAxes } of fonts) {
      const whole = readFileSync(join(root, "node_modules", file));
      // Without the closure there are no ligatures, which code must not have anyway.
      const part = await subsetFont(whole, CHARACTERS, { targetFormat: "woff2", noLayoutClosure: true, variationAxes });
      writeFileSync(join(root, "target/site", `${name}.woff2`), part);
    }
  },
};

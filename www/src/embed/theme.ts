// Tells whether the page around an embed is light or dark, and when that may have changed.

/** Light text means a dark page, however that page switches its theme. */
export function themeAround(element: HTMLElement): string {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!canvas) return "light";
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.6 * green + 0.1 * blue > 128 ? "dark" : "light";
}

export const themeFollowers = new Set<() => void>();

const tellFollowers = () => themeFollowers.forEach((follow) => follow());
const switches = new MutationObserver(tellFollowers);
for (const element of [document.documentElement, document.body]) switches.observe(element, { attributes: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", tellFollowers);
// Many themes fade from one colour to the other.
document.addEventListener("transitionend", ({ propertyName }) => {
  if (propertyName === "color") tellFollowers();
});

// Draws edges as SVG paths. One that passed behind a node would seem to start there, so they turn only between layers.

export interface Point {
  x: number;
  y: number;
}
/** By its centre. */
interface Node extends Point {
  width: number;
  height: number;
}
/** The height of each layer, by its rounded centre. */
type Bands = Map<number, number>;

const ARROW_LENGTH = 6;
const ARROW_SPREAD = 3;
const CORNER = 10;

export function findBands(nodes: Node[]): Bands {
  const bands: Bands = new Map();
  for (const { y, height } of nodes) bands.set(Math.round(y), Math.max(height, bands.get(Math.round(y)) ?? 0));
  return bands;
}

/** `points` are the layout's, from the upper node to the lower. Those in a layer are in a lane that is free of nodes. */
export function route(upper: Node, lower: Node, points: Point[], bands: Bands, isUpwards: boolean): string {
  const inner = points.slice(1, -1);
  const lanes = inner.filter(({ y }) => bands.has(Math.round(y)));
  const half = (y: number) => (bands.get(Math.round(y)) ?? 0) / 2;
  const start = { x: port(upper, inner[0] ?? lower), y: upper.y + upper.height / 2 };
  const end = { x: port(lower, inner.at(-1) ?? upper), y: lower.y - lower.height / 2 };
  let from = { x: start.x, y: upper.y + half(upper.y) };
  let path = `M${at(start)}L${at(from)}`;
  for (const { x, y, bottom } of [...lanes.map(({ x, y }) => ({ x, y, bottom: y + half(y) })), { x: end.x, y: lower.y, bottom: end.y }]) {
    const top = y - half(y) - ARROW_LENGTH;
    const middle = (from.y + top) / 2;
    path += `C${at({ x: from.x, y: middle })} ${at({ x, y: middle })} ${at({ x, y: top })}L${at({ x, y: bottom })}`;
    from = { x, y: bottom };
  }
  const [tip, behind] = isUpwards ? [start, ARROW_LENGTH] : [end, -ARROW_LENGTH];
  return `${path}M${at(tip)}m${-ARROW_SPREAD} ${behind}L${at(tip)}l${ARROW_SPREAD} ${behind}`;
}

export function selfLoop({ x, y, width }: Node): string {
  const tip = at({ x: x + width / 2, y: y - 8 });
  return `M${tip}c22 -6 22 22 0 16M${tip}m${ARROW_LENGTH} ${-ARROW_SPREAD - 1}L${tip}l${ARROW_LENGTH} ${ARROW_SPREAD - 1}`;
}

/** Edges fan out along a node's side in the order of where they go. */
function port(node: Node, towards: Point): number {
  const reach = Math.max(node.width / 2 - CORNER, 0);
  const distance = towards.x - node.x;
  return node.x + (reach * distance) / (Math.abs(distance) + reach + 1);
}

function at({ x, y }: Point): string {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

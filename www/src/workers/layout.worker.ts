// Places a graph's nodes in layers, and draws its edges as SVG paths.
import { graphlib, layout } from "@dagrejs/dagre";

export type Size = [width: number, height: number];
export interface Edge {
  from: number;
  to: number;
  kind: string;
}
export interface Layout {
  width: number;
  height: number;
  nodes: [left: number, top: number][];
  edges: string[];
}
interface Point {
  x: number;
  y: number;
}

const ARROW_LENGTH = 7;
const ARROW_SPREAD = 0.45;

onmessage = ({ data: { sizes, edges } }: MessageEvent<{ sizes: Size[]; edges: Edge[] }>) => {
  // dagre writes its results into these labels.
  const whole = { nodesep: 24, ranksep: 36, marginx: 20, marginy: 20, width: 0, height: 0 };
  const nodes = sizes.map(([width, height]) => ({ width, height, x: 0, y: 0 }));
  const routes = edges.map(() => ({ points: [] as Point[] }));
  const graph = new graphlib.Graph({ multigraph: true }).setGraph(whole);
  nodes.forEach((node, index) => graph.setNode(String(index), node));
  edges.forEach(({ from, to, kind }, index) => {
    // A back edge is laid out as if it went down, so that a loop's header stays above its body.
    const [upper, lower] = kind === "back" ? [to, from] : [from, to];
    if (from !== to) graph.setEdge(String(upper), String(lower), routes[index], String(index));
  });
  if (nodes.length > 0) layout(graph);
  const route = ({ from, to, kind }: Edge, index: number) => {
    const [node, points] = [nodes[from], routes[index]?.points ?? []];
    if (from === to && node) return selfLoop(node.x + node.width / 2, node.y);
    return kind === "back" ? points.toReversed() : points;
  };
  postMessage({
    width: Math.max(whole.width, 1),
    height: Math.max(whole.height, 1),
    nodes: nodes.map(({ x, y, width, height }) => [x - width / 2, y - height / 2]),
    edges: edges.map(route).map(path),
  } satisfies Layout);
};

function selfLoop(x: number, y: number): Point[] {
  return [{ x, y: y + 9 }, { x: x + 18, y: y + 12 }, { x: x + 18, y: y - 12 }, { x, y: y - 9 }];
}

/** A curve that rounds the route's corners, with an open arrowhead. */
function path(points: Point[]): string {
  const [start, beforeEnd, end] = [points[0], points.at(-2), points.at(-1)];
  if (!start || !beforeEnd || !end) return "";
  const at = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const curves = points.slice(1, -1).map((corner, index) => {
    const next = points[index + 2] ?? end;
    return `Q${at(corner)} ${at({ x: (corner.x + next.x) / 2, y: (corner.y + next.y) / 2 })}`;
  });
  const angle = Math.atan2(end.y - beforeEnd.y, end.x - beforeEnd.x);
  const barb = (turn: number) =>
    at({ x: end.x - ARROW_LENGTH * Math.cos(angle + turn), y: end.y - ARROW_LENGTH * Math.sin(angle + turn) });
  return `M${at(start)}${curves.join("")}L${at(end)}M${barb(ARROW_SPREAD)}L${at(end)}L${barb(-ARROW_SPREAD)}`;
}

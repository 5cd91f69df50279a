// Places a graph's nodes in layers, and draws its edges as SVG paths.
import { graphlib, layout } from "@dagrejs/dagre";

export type Box = [size: [width: number, height: number], group: number];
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
  groups: [top: number, height: number][];
}
interface Point {
  x: number;
  y: number;
}

const ARROW_LENGTH = 7;
const ARROW_SPREAD = 0.45;
const GROUP_GAP = 10;
/** Leaves room for a group's name. */
const MARGIN = 28;

onmessage = ({ data: { boxes, edges } }: MessageEvent<{ boxes: Box[]; edges: Edge[] }>) => {
  // dagre writes its results into these labels.
  const nodes = boxes.map(([[width, height], group]) => ({ width, height, group, x: 0, y: 0 }));
  const routes = edges.map(() => ({ points: [] as Point[] }));
  const groups = Array.from({ length: (nodes.at(-1)?.group ?? -1) + 1 }, () => {
    const whole = { nodesep: 24, ranksep: 32, marginx: 20, marginy: MARGIN, width: 0, height: 0 };
    return { whole, graph: new graphlib.Graph({ multigraph: true }).setGraph(whole), points: [] as Point[], top: 0 };
  });
  nodes.forEach((node, index) => groups[node.group]?.graph.setNode(String(index), node));
  const groupOf = (node: number) => groups[nodes[node]?.group ?? 0];
  edges.forEach(({ from, to, kind }, index) => {
    // A back edge is laid out as if it went down, so that a loop's header stays above its body.
    const [upper, lower] = kind === "back" ? [to, from] : [from, to];
    if (from !== to) groupOf(from)?.graph.setEdge(String(upper), String(lower), routes[index], String(index));
  });
  for (const { graph } of groups) if (graph.nodeCount() > 0) layout(graph);
  nodes.forEach((node, index) => groupOf(index)?.points.push(node));
  edges.forEach(({ from }, index) => groupOf(from)?.points.push(...(routes[index]?.points ?? [])));

  // The groups stand one above the other, as their blocks do in the text.
  const width = Math.max(1, ...groups.map(({ whole }) => whole.width));
  let height = GROUP_GAP;
  for (const group of groups) {
    group.top = height;
    for (const point of group.points) {
      point.x += (width - group.whole.width) / 2;
      point.y += height;
    }
    height += group.whole.height + GROUP_GAP;
  }
  const route = ({ from, to, kind }: Edge, index: number) => {
    const [node, points] = [nodes[from], routes[index]?.points ?? []];
    if (from === to && node) return selfLoop(node.x + node.width / 2, node.y);
    return kind === "back" ? points.toReversed() : points;
  };
  postMessage({
    width,
    height,
    groups: groups.map(({ top, whole }) => [top, whole.height]),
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

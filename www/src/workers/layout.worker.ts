// Places a graph's nodes in layers.
import { graphlib, layout } from "@dagrejs/dagre";
import { findBands, type Point, route, selfLoop } from "./routes";

export type Box = [size: [width: number, height: number], group: number];
export interface Edge {
  from: number;
  to: number;
  kind: string;
}
export interface Layout {
  width: number;
  height: number;
  /** The left and the top of each, in turn. */
  nodes: number[];
  edges: string[];
  /** The top and the height of each, in turn. */
  groups: number[];
}

const GROUP_GAP = 10;
/** Leaves room for a group's name. */
const MARGIN = 28;

onmessage = ({ data: { boxes, edges } }: MessageEvent<{ boxes: Box[]; edges: Edge[] }>) => {
  // dagre writes its results into these labels.
  const nodes = boxes.map(([[width, height], group]) => ({ width, height, group, x: 0, y: 0 }));
  const routes = edges.map(() => ({ points: [] as Point[] }));
  const groups = Array.from({ length: (nodes.at(-1)?.group ?? -1) + 1 }, () => {
    const whole = { nodesep: 24, ranksep: 40, marginx: 20, marginy: MARGIN, width: 0, height: 0 };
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
  const bands = findBands(nodes);
  const path = ({ from, to, kind }: Edge, index: number) => {
    const [source, target] = [nodes[from], nodes[to]];
    if (!source || !target) return "";
    if (from === to) return selfLoop(source);
    const [upper, lower] = kind === "back" ? [target, source] : [source, target];
    return route(upper, lower, routes[index]?.points ?? [], bands, kind === "back");
  };
  postMessage({
    width,
    height,
    groups: groups.flatMap(({ top, whole }) => [top, whole.height]),
    nodes: nodes.flatMap(({ x, y, width, height }) => [x - width / 2, y - height / 2]),
    edges: edges.map(path),
  } satisfies Layout);
};

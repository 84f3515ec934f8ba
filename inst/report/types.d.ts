// The data that build_report() in R/network-report.R writes, and the page's state. A value that is
// NA in R is an absent property. Indices count from 0.

interface ReportData {
  version: string;
  fontSize: number;
  /** Hexadecimal colours for a fall, no change and a rise. */
  shiftFills: [string, string, string];
  seriesColours: string[];
  widthMeaning: string;
  lineLegend: { text: string; colour: string; head: ArcHead; isDashed: boolean }[];
  fillLegend: { text: string; fill: string }[];
  differences: Table | null;
  views: View[];
}

/** One group's network. */
interface View {
  name: string | null;
  design: Fact[];
  heatmap: Heatmap | null;
  agents: Table | null;
  nodes: NetworkNode[];
  links: Link[];
  agentShifts: AgentShift[];
  curves: Curve[];
  conditionEffects: { link: number; condition: string; text: string }[];
  inhibition: Inhibition;
  tables: Table[];
  assumptions: string[];
  notes: string[];
  settings: Fact[];
}

interface Fact {
  name: string;
  text: string;
}

interface Heatmap {
  treatments: string[];
  markers: string[];
  contexts: string[];
  /** The absolute shift at which the colours saturate. */
  limit: number;
  isPartial: boolean;
  tiles: Tile[];
}

interface Tile {
  row: number;
  column: number;
  context: number;
  shift: number;
  text: string;
  isCalled: boolean;
  isTarget: boolean;
}

interface Point {
  x: number;
  y: number;
}

interface Rectangle extends Point {
  width: number;
  height: number;
}

interface NetworkNode extends Point {
  name: string;
  fill: string;
  isMeasured: boolean;
  /** An isolated node of a wide network, which is drawn only on request. */
  isOmitted: boolean;
}

type ArcHead = "arrow" | "open" | "bar" | "none";

interface Link {
  from: string;
  to: string;
  strength: number;
  /** False for a candidate: a pair that was left out of the network. */
  isSelected: boolean;
  isResolved: boolean;
  colour: string;
  width: number;
  head: ArcHead;
  line: "solid" | "dashed" | "dotted";
  /** The offset of the Bezier control point to the left, as a fraction of the link's length. */
  bend: number;
  title: string;
  summary?: string;
  facts: Record<string, string>;
}

interface Estimate {
  shift: number;
  lower: number;
  upper: number;
}

/** The shift of a link's end, and of its start, under the agent that resolved it. */
interface AgentShift extends Estimate {
  link: number;
  agent: string;
  series: string;
  dose?: number;
  startShift?: number;
}

interface Curve {
  link: number;
  series: string;
  maxShift: number;
  hill: number;
  ec50: number;
}

/** An empty object stands for a missing estimate. */
type OptionalEstimate = (Estimate & { isClear: boolean }) | { shift?: undefined };

interface InhibitorShift {
  target: string;
  marker: string;
  measured?: OptionalEstimate;
  predicted?: OptionalEstimate;
}

interface Inhibition {
  /** Null if the network makes no predictions. */
  validation: { verdict: string; details: string } | null;
  experiments: { target: string; text: string }[];
  shifts: InhibitorShift[];
}

interface Table {
  id: string;
  title: string;
  description: string;
  columns: string[];
  rows: TableRow[];
}

interface TableRow {
  cells: string[];
  link?: number;
  markers?: string[];
}

interface State {
  // These are stored in the URL.
  group: number;
  context: number;
  search: string;
  threshold: number;
  showsCandidates: boolean;
  marker: string | null;
  link: number | null;
  // These last until the page is left.
  /** Null fits the figure to its nodes. */
  viewBox: Rectangle | null;
  /** The nodes that the reader has dragged, by name. */
  positions: Map<string, Point>;
  /** By table identifier. */
  sortOrders: Record<string, { column: number; sign: number }>;
  expandedTables: string[];
  isPrinting: boolean;
}

/** What the state selects from the data. Every part of the page is rendered from it. */
interface Model {
  report: ReportData;
  state: State;
  view: View;
  /** The names that the search matches, or null without a search. */
  matches: Set<string> | null;
  /** The indices of the links that pass all filters. */
  visibleLinks: Set<number>;
}

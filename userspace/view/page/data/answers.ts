// SPDX-License-Identifier: MIT
// What the page reads of each query's JSON. docs/query.md describes them.

/** JSON has no NaN or infinity, and loses bits of a 64-bit integer, so those come as text. */
export type Value = number | string;

interface Page {
  total: number;
  offset: number;
}

export interface Summary {
  name: string;
  captures: number;
  complete: boolean;
  fraction: number;
  submits: number;
  device?: string;
  chip?: string;
  core_dump: boolean;
  cut_short: boolean;
  gaps: boolean;
  damage?: string;
  notes: string[];
  first_failure?: string;
}

export interface Problem {
  kind: "fault" | "finding" | "note";
  name: string;
  text: string;
  event: string;
  count?: number;
  thread?: string;
  pc?: string;
  address?: string;
  advice?: string;
}

export interface EventNode {
  id: string;
  kind: "submit" | "render" | "compute" | "draw" | "launch";
  label: string;
  children?: number;
  estimated_ns?: number;
  failed: boolean;
  findings: number;
  process?: string;
  status?: string;
}

export interface EventDetail extends EventNode {
  problems: Problem[];
}

export interface Line {
  depth: number;
  name: string;
  text: string;
  address?: string;
  bytes?: string;
  gpu_written?: boolean;
  problem?: string;
  event?: string;
  fields: { name: string; value: string; link?: string }[];
}

export interface Used {
  descriptors: {
    stage: string;
    kind: string;
    bindless: boolean;
    address?: string;
    register?: number;
    image?: string;
    line: Line;
  }[];
  buffers: {
    stage: string;
    pc: string;
    instruction: string;
    access: string;
    address: string;
    size: number;
    type: string;
  }[];
  indices?: { address: string; size: number; type: string; count: number };
  truncated: boolean;
}

export interface Mapping {
  address: string;
  size: number;
  buffer: number;
  access: string;
}

export interface Image {
  image: string;
  role: "attachment" | "heat" | "texture" | "pbe";
  label: string;
  stored?: boolean;
  format?: string;
  width?: number;
  height?: number;
  layers?: number;
  samples?: number;
  first_level?: number;
  last_level?: number;
  error?: string;
}

export interface Picture {
  width: number;
  height: number;
  layers: number;
  samples: number;
  level: number;
  address?: string;
  format: string;
  min: Value[];
  max: Value[];
  range: [Value, Value];
  levels?: {
    level: number;
    width: number;
    height: number;
    address: string;
    offset: number;
    size: number;
  }[];
}

export interface Texel {
  x: number;
  y: number;
  value: Value[];
  address?: string;
  bytes?: string;
}

export interface Primitive {
  id: number;
  instance: number;
  vertices: number[];
  fate: string;
  index_addresses?: (string | null)[];
  window: (Value[] | null)[];
}

export interface Vertex {
  id: number;
  instance: number;
  position: Value[];
  window?: Value[];
  outputs: Value[];
  bits: string[];
}

export interface PixelValues {
  colours: Value[][];
  depth: Value;
  stencil: number;
}

export interface Fragment {
  event: string;
  primitive: number;
  instance: number;
  back_facing?: boolean;
  pass_type: string;
  fate: string;
  depth?: Value;
  before?: PixelValues;
  after?: PixelValues;
  thread?: string;
  run?: number;
}

export interface Shader {
  thread: string;
  lane: number;
  steps: number;
  end: "stopped" | "fault" | "truncated";
  fault?: string;
  lanes: (string | null)[];
  helpers: number;
  code: { pc: string; text: string; runs: number; target?: string }[];
  uniforms: number[];
}

export interface Step {
  step: number;
  pc?: string;
  text?: string;
  active: number;
  registers: number[][];
  reads: number[];
  writes: number[];
  changed: number[];
  access?: { space: string; kind: string; size: number; addresses: (string | null)[] };
  texels?: (Texel & {
    lane: number;
    image: string;
    level: number;
    layer: number;
    sample: number;
  })[];
}

export interface TracedStep {
  step: number;
  text: string;
  results: Record<string, Value>;
  address?: string;
  level?: number;
}

export interface Difference {
  same: boolean;
  event?: string;
  state?: { event: string; first?: Line; second?: Line; fields: string[]; text: string };
  picture?: {
    event: string;
    image: string;
    x: number;
    y: number;
    layer: number;
    sample: number;
    first: Value[];
    second: Value[];
    text: string;
  };
}

export interface Answers {
  summary: Summary;
  events: Page & { events: EventNode[] };
  event: EventDetail;
  search: { events: EventNode[]; next?: string };
  state: Page & { lines: Line[] };
  stream: Page & { lines: Line[] };
  used: Used;
  writer: {
    by: "gpu" | "cpu" | "nobody";
    event?: string;
    thread?: string;
    pc?: string;
    instruction?: string;
    unit?: string;
  };
  mappings: Page & { mappings: Mapping[] };
  memory: {
    mapping: Mapping;
    rows: { address: string; values: Value[]; gpu_written: boolean[] }[];
  };
  images: { images: Image[] };
  picture: Picture;
  texels: { texels: Texel[] };
  vertices: Page & { truncated: boolean; vertices: Vertex[] };
  primitives: Page & {
    truncated: boolean;
    width: number;
    height: number;
    index_type?: string;
    primitives: Primitive[];
  };
  pixel: { initial?: PixelValues; truncated: boolean; fragments: Fragment[] };
  shader: Shader;
  step: Step;
  trace: Page & { steps: TracedStep[] };
  diff: Difference;
}

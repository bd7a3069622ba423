import type { Edge } from "../types";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** By its top left corner. */
export type Box = Point & Size;

export interface Route {
  from: string;
  to: string;
  points: Point[];
  label?: Point & { text: string };
}

export interface Layout extends Size {
  boxes: Map<string, Box>;
  routes: Route[];
}

/** Places boxes that stand side by side in one group, from top to bottom. */
export type Arrange = (sizes: Map<string, Size>, edges: Edge[]) => Layout;

export const GAP = { x: 20, y: 34 };
/** Of the monospaced labels. */
export const LETTER_WIDTH = 7.3;

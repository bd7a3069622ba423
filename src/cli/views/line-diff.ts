export interface DiffLine {
  /** `@` stands for unchanged lines that are left out. */
  mark: " " | "-" | "+" | "@";
  text: string;
}

const CONTEXT = 2;
/** Past this, the changed middle is shown as replaced whole, which is still true. */
const MOST_CELLS = 16_000_000;

const marked = (mark: DiffLine["mark"], lines: string[]): DiffLine[] => lines.map((text) => ({ mark, text }));

/** By the longest common subsequence. */
function align(before: string[], after: string[]): DiffLine[] {
  const width = after.length + 1;
  if (before.length * width > MOST_CELLS) return [...marked("-", before), ...marked("+", after)];
  const common = new Uint16Array((before.length + 1) * width);
  const at = (row: number, column: number): number => common[row * width + column]!;
  for (let row = before.length - 1; row >= 0; row--)
    for (let column = after.length - 1; column >= 0; column--)
      common[row * width + column] =
        before[row] === after[column]
          ? at(row + 1, column + 1) + 1
          : Math.max(at(row + 1, column), at(row, column + 1));
  const lines: DiffLine[] = [];
  let [row, column] = [0, 0];
  while (row < before.length && column < after.length) {
    if (before[row] === after[column]) {
      lines.push({ mark: " ", text: before[row++]! });
      column++;
    } else if (at(row + 1, column) >= at(row, column + 1)) lines.push({ mark: "-", text: before[row++]! });
    else lines.push({ mark: "+", text: after[column++]! });
  }
  return [...lines, ...marked("-", before.slice(row)), ...marked("+", after.slice(column))];
}

/** The changed lines, with a few unchanged ones around them. */
export function lineDiff(before: string[], after: string[]): DiffLine[] {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const lines = [
    ...marked(" ", before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...marked(" ", before.slice(before.length - tail)),
  ];
  const isShown = lines.map((_, index) =>
    lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(({ mark }) => mark !== " "),
  );
  return lines.flatMap((line, index) => {
    if (isShown[index]) return line;
    return index === 0 || isShown[index - 1] ? { mark: "@", text: "" } : [];
  });
}

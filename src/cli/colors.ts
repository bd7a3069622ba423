import { createColors } from "picocolors";

export type Colors = ReturnType<typeof createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return createColors(
    !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb"),
  );
}

/** The deputy's process. It ends with its parent, whose successor finds what is still running as it would otherwise. */
import type { Reply, Request } from "./deputy.js";
import { supervise } from "./supervise.js";

const stops = new Map<number, () => void>();
const reply = (message: Reply): boolean => process.send!(message);

process.on("disconnect", () => process.exit());
process.on("message", async ({ id, order }: Request) => {
  if (!order) return stops.get(id)?.();
  try {
    reply({ id, ending: await supervise(order, new Promise((stop) => stops.set(id, stop))) });
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    reply({ id, error: { message, code } });
  }
  stops.delete(id);
});
reply({ id: 0 });

import { ownDetached } from "../../operations/registry-detached.js";
import { stopSignal } from "../foreground.js";
import { EXIT } from "../invocation.js";

/** The process that runs a task for a call of `run`, `resume` or `rerun`. */
export async function ownCall(): Promise<number> {
  await ownDetached(stopSignal());
  return EXIT.fine;
}

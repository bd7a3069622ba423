import { Refusal } from "../../operations/errors.js";
import { worker } from "../../operations/temporal/worker.js";
import { stopSignal } from "../foreground.js";
import { EXIT, type Handler } from "../invocation.js";
import { writeLines } from "../output.js";
import { plain } from "../terminal.js";
import { clockTime } from "../views/events.js";

const say = (line: string): void =>
  writeLines(process.stderr, [`${clockTime(Date.now() / 1000)} ${plain(line)}`]);

export const workerCommand: Handler = async (invocation) => {
  const temporal = invocation.text("temporal");
  if (temporal === undefined)
    throw new Refusal(
      "a worker needs a Temporal server",
      "give its address: horde worker --temporal HOST:PORT",
    );
  const roles = invocation.texts("roles").flatMap((list) => list.split(",").map((role) => role.trim()));
  await worker(
    {
      ...invocation.place,
      temporal,
      concurrency: invocation.number("concurrency"),
      roles: roles.length > 0 ? roles : undefined,
    },
    {
      signal: stopSignal(() =>
        say("Stopping, and handing over the work in progress; that takes at most half a minute"),
      ),
      onLog: say,
      onReady(ready) {
        say(
          `Worker ${ready.worker} is ready: ${ready.concurrency} at once; its roles are ${ready.roles.join(", ")}`,
        );
        if (!process.stdout.isTTY) writeLines(process.stdout, [JSON.stringify(ready)]);
      },
    },
  );
  // Temporal's core would keep the process alive for as long as it tries a server that is away.
  process.exit(EXIT.fine);
};

import { Refusal } from "../../operations/errors.js";
import { asDaemon, startDaemon, stopDaemon } from "../../operations/serving/daemon.js";
import { type ServeOptions, serve } from "../../server/server.js";
import { stopSignal } from "../foreground.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { writeLines } from "../output.js";
import { plain } from "../terminal.js";
import { version } from "../version.js";
import { printDiagnostics } from "../views/diagnostics.js";

const PORT = 7878;

type Address = Parameters<ServeOptions["onListening"]>[0];

const say = (line: string): void => writeLines(process.stderr, [plain(line)]);
const linkOf = ({ url, token }: Address): string => `${url}/?token=${encodeURIComponent(token)}`;

function flagsOf(invocation: Invocation, defaultPort: number) {
  const whole = (name: string, flag: string, least: number): number | undefined => {
    const value = invocation.number(name);
    if (value === undefined || (Number.isInteger(value) && value >= least && value <= 65_535)) return value;
    throw new Refusal(`${flag} cannot be ${value}`, `give a whole number from ${least} to 65535`);
  };
  if (invocation.text("host") === "")
    throw new Refusal("--host is empty", "give an address, or leave it out for loopback");
  return {
    port: whole("port", "--port", 0) ?? defaultPort,
    host: invocation.text("host"),
    maxItems: whole("maxItems", "--max-items", 1),
    maxRuns: whole("maxRuns", "--max-runs", 1),
    allowedHosts: invocation.texts("allowHost"),
  };
}

function serveFor(
  invocation: Invocation,
  defaultPort: number,
  announce?: (address: Address) => void,
): Promise<void> {
  return serve({
    ...flagsOf(invocation, defaultPort),
    place: invocation.place,
    version: version(),
    signal: stopSignal(),
    say,
    diagnose: printDiagnostics,
    onListening(address) {
      announce?.(address);
      writeLines(process.stdout, [JSON.stringify(address)]);
      if (process.stderr.isTTY) say(`Open ${linkOf(address)}\nCtrl-C stops the server. Its tasks go on.`);
    },
  });
}

export const serveCommand: Handler = async (invocation) => {
  await serveFor(invocation, PORT);
  return EXIT.fine;
};

export const daemonCommand: Handler = async (invocation) => {
  await asDaemon(invocation.place, (announce) => serveFor(invocation, 0, announce));
  return EXIT.fine;
};

export const startCommand: Handler = async (invocation) => {
  const { port, host, maxItems, maxRuns, allowedHosts } = flagsOf(invocation, 0);
  const given = [
    ["port", port],
    ["host", host],
    ["max-items", maxItems],
    ["max-runs", maxRuns],
    ...allowedHosts.map((name) => ["allow-host", name]),
  ];
  const daemon = await startDaemon(
    invocation.place,
    given.flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`)),
  );
  if (!daemon.started)
    say("It was running already, with the options that it had. To change them, run `horde stop` first.");
  await invocation.print(daemon, () => [
    `${daemon.started ? "Started" : "Running already"}: ${linkOf(daemon)}`,
    `Its log is ${plain(daemon.log)}`,
  ]);
  return EXIT.fine;
};

export const stopCommand: Handler = async (invocation) => {
  const result = await stopDaemon(invocation.place);
  await invocation.print(result, () => [
    result.stopped ? "Stopped. Its tasks go on." : "No daemon is running for this repository.",
  ]);
  return EXIT.fine;
};

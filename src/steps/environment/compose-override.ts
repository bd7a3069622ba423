import { quote, Refusal, someOf } from "../../plan/refusal.js";
import type { Spec } from "./app.js";
import type { ComposeModel, Port, Service } from "./compose-model.js";

const isTcp = ({ protocol = "tcp" }: Port): boolean => protocol === "tcp";

/** The service that ready_url reaches. */
export function readyServiceOf({ services }: ComposeModel, spec: Spec, port: number): string {
  const names = Object.keys(services);
  if (spec.ready_service !== undefined) {
    if (names.includes(spec.ready_service)) return spec.ready_service;
    throw new Refusal(
      `ready_service ${quote(spec.ready_service)} is not among the services that start`,
      `name one of ${someOf(names)}, or add it to services`,
    );
  }
  const publishing = (fits: (port: Port) => boolean): string[] =>
    names.filter((name) => services[name]!.ports?.some((each) => isTcp(each) && fits(each)));
  const choices = [publishing(({ published }) => Number(published) === port), publishing(() => true), names];
  const only = choices.find((list) => list.length === 1)?.[0];
  if (only !== undefined) return only;
  throw new Refusal(
    "it is not clear which service ready_url reaches",
    `set ready_service to one of ${someOf(names)}, or publish one port as "\${PORT}:80"`,
  );
}

/** The ready service's ports, with its first one moved to `port` unless one is there already. */
function readyPorts(name: string, { ports = [], expose = [] }: Service, port: number): Port[] {
  if (ports.some((each) => isTcp(each) && Number(each.published) === port)) return ports;
  const first = ports.find(isTcp);
  const target = first?.target ?? Number.parseInt(expose.find((each) => !each.endsWith("/udp")) ?? "", 10);
  if (!target) throw new Refusal(`service ${quote(name)} has no TCP port`, 'add one, as in ports: ["80"]');
  return [{ target, published: String(port) }, ...ports.filter((each) => each !== first)];
}

/** A service's own limit stands if it is lower. */
const lowest = (limit: number, ...own: (string | number | undefined)[]): number =>
  Math.min(limit, ...own.map(Number).filter((value) => value > 0));

/** A Compose file to lay over the author's: limits, no restarts, and ports on loopback only. */
export function overrideFor(model: ComposeModel, spec: Spec, ready: string, port: number): string {
  const lines = Object.entries(model.services).flatMap(([name, service]) => {
    const own = service.deploy?.resources?.limits;
    const memory = String(lowest(spec.memory_mb * 2 ** 20, service.mem_limit, own?.memory));
    const cpus = lowest(spec.cpus, service.cpus, own?.cpus);
    const ports = (name === ready ? readyPorts(name, service, port) : (service.ports ?? [])).map((each) => ({
      ...each,
      host_ip: each.host_ip === "::1" || each.host_ip?.startsWith("127.") ? each.host_ip : "127.0.0.1",
    }));
    const deploy = { resources: { limits: { memory, cpus: String(cpus) } } };
    return [
      `  ${JSON.stringify(name)}:`,
      '    restart: "no"',
      // Compose has two spellings of a limit, and refuses a file in which they differ.
      `    mem_limit: "${memory}"`,
      `    cpus: ${cpus}`,
      `    deploy: ${JSON.stringify(deploy)}`,
      // Without the tag, these would be added to the author's ports.
      `    ports: !override ${JSON.stringify(ports)}`,
    ];
  });
  return ["services:", ...lines, ""].join("\n");
}

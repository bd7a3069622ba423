import { quote, Refusal } from "../../plan/refusal.js";
import type { ComposeModel, Service } from "./compose-model.js";

const NEVER = ["container_name", "network_mode", "privileged"] as const;

function reachOfService(service: Service): string[] {
  const devices = [service.devices, service.gpus, service.deploy?.resources?.reservations?.devices];
  const containers = (service.volumes_from ?? []).filter((source) => source.startsWith("container:"));
  return [
    ...(service.volumes ?? [])
      .filter((volume) => volume.type === "bind" && !volume.read_only)
      .map((volume) => `has a writable bind mount of ${volume.source}`),
    ...(devices.some((list) => list?.length) ? ["uses devices"] : []),
    ...[...containers, ...(service.external_links ?? [])].map((name) => `uses the external ${quote(name)}`),
  ];
}

function reachOfResources(model: ComposeModel): string[] {
  return (["volumes", "networks", "secrets", "configs"] as const).flatMap((kind) =>
    Object.entries(model[kind] ?? {}).flatMap(([key, { external, name, driver_opts }]) => {
      const what = `${kind}.${key}`;
      if (external) return `${what} is external`;
      if (driver_opts?.device && driver_opts.type !== "tmpfs") return `${what} mounts ${driver_opts.device}`;
      // With a name of its own, it is shared with every other project that uses the name.
      const isShared = (kind === "volumes" || kind === "networks") && !name?.startsWith(`${model.name}_`);
      return isShared && name ? `${what} has the fixed name ${quote(name)}` : [];
    }),
  );
}

/** Refuses what would collide with another run, or outlive this one. */
export function checkModel(model: ComposeModel, file: string, allowExternal: boolean): void {
  const inServices = (find: (service: Service) => string[]): string[] =>
    Object.entries(model.services).flatMap(([name, service]) =>
      find(service).map((fault) => `service ${quote(name)} ${fault}`),
    );
  const never = inServices((service) => NEVER.filter((key) => service[key]).map((key) => `sets ${key}`));
  const external = allowExternal ? [] : [...inServices(reachOfService), ...reachOfResources(model)];
  if (never.length + external.length === 0) return;
  const hints = [
    never.length > 0 && `remove ${NEVER.join(", ")} wherever set`,
    external.length > 0 && "remove what reaches outside the project, or set allow_external_resources = true",
  ];
  throw new Refusal(`in ${file}, ${[...never, ...external].join(", ")}`, hints.filter(Boolean).join("; "));
}

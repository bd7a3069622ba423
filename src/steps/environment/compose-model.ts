/** The parts of `docker compose config --format json` that horde reads. */
export interface ComposeModel {
  name: string;
  services: Record<string, Service>;
  volumes?: Record<string, Resource>;
  networks?: Record<string, Resource>;
  secrets?: Record<string, Resource>;
  configs?: Record<string, Resource>;
}

export interface Port {
  target: number;
  published?: string;
  protocol?: string;
  host_ip?: string;
}

export interface Service {
  container_name?: string;
  network_mode?: string;
  privileged?: boolean;
  devices?: unknown[];
  gpus?: unknown[];
  volumes?: { type: string; source?: string; read_only?: boolean }[];
  volumes_from?: string[];
  external_links?: string[];
  ports?: Port[];
  expose?: string[];
  mem_limit?: string | number;
  cpus?: string | number;
  deploy?: {
    resources?: {
      limits?: { memory?: string | number; cpus?: string | number };
      reservations?: { devices?: unknown[] };
    };
  };
}

export interface Resource {
  name?: string;
  external?: unknown;
  driver_opts?: Record<string, string>;
}

import type * as z from "zod/mini";

/** What the face knows, and a caller's arguments never hold. */
export interface Caller {
  env: NodeJS.ProcessEnv;
  /** For a call that names no `repo`. */
  repo?: string;
  dataDir?: string;
  /** The caller has gone. It ends waiting, never work. */
  signal?: AbortSignal;
}

export interface Loaded {
  /** The arguments, as a caller spells them. */
  input: z.ZodMiniType;
  perform(input: unknown, caller: Caller): Promise<unknown>;
}

export interface Entry {
  description: string;
  /** It returns text, which is passed on as it is and not as JSON. */
  raw?: true;
  /** It changes nothing, so a client need not ask before it calls it. */
  readOnly?: true;
  load(): Promise<Loaded>;
}

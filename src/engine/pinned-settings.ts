import type { Settings } from "../settings/schema.js";
import type { Store, TaskRow } from "../store/store.js";

/** The settings as they were when the task was submitted. */
export const pinnedSettings = ({ blobs }: Store, { settings_hash }: TaskRow): Settings =>
  JSON.parse(blobs.get(settings_hash));

/** In a step's environment. With it set, horde does nothing but worker operations. */
export const WORKER_TOKEN = "HORDE_WORKER_TOKEN";

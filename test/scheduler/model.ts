/** The scheduling table as plain recursion over a plan. It shares no code with the scheduler. */
export function modelOf(steps, failing) {
  const byId = Object.fromEntries(steps.map((step) => [step.id, step]));
  const inside = (id) =>
    steps.filter((step) => step.in === id).flatMap((step) => [step.id, ...inside(step.id)]);
  const around = (id) => (id === undefined ? [] : [id, ...around(byId[id].in)]);
  const ancestors = (id) => byId[id].needs.flatMap(({ step }) => [step, ...inside(step), ...ancestors(step)]);

  const repairs = (id, failure) =>
    byId[id].needs.some(({ step, on }) => on === "failed" && around(failure).includes(step));
  const hasUnhandled = (ids, alsoHandling = []) => {
    const handlers = [...ids.filter((id) => outcome(id) === "succeeded"), ...alsoHandling];
    return ids.some(
      (id) => byId[id].do.kind && outcome(id) === "failed" && !handlers.some((by) => repairs(by, id)),
    );
  };

  function skip(id) {
    const { needs, join, in: holder } = byId[id];
    if (holder !== undefined && skip(holder)) return skip(holder);
    const when = needs.find(({ on }) => on);
    const status = (step) => outcome(step).replace(/blocked|not_needed/, "skipped");
    const holds = !when || status(when.step) === when.on;
    const wanted = needs.filter(({ on }) => !on || on === "succeeded").map(({ step }) => outcome(step));
    if (join === "any" && holds && wanted.includes("succeeded"))
      return hasUnhandled(ancestors(id), [id]) ? "blocked" : undefined;
    if (needs.some(({ step, on }) => outcome(step) === "blocked" || (outcome(step) === "failed" && !on)))
      return "blocked";
    return holds && wanted.every((ended) => ended === "succeeded") ? undefined : "not_needed";
  }

  const known = {};
  function outcome(id) {
    const fails = () => (byId[id].do.kind ? failing.includes(id) : hasUnhandled(inside(id)));
    known[id] ??= skip(id) ?? (fails() ? "failed" : "succeeded");
    return known[id];
  }

  const ids = Object.keys(byId);
  return {
    outcomes: Object.fromEntries(ids.map((id) => [id, outcome(id)])),
    status: hasUnhandled(ids) ? "failed" : "succeeded",
  };
}

const overlap = (a, b) =>
  a === "." || b === "." || `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);

/** Whether two steps may not run together. */
export const clash = (a, b) =>
  a.scope?.some((x) => b.scope?.some((y) => overlap(x, y))) ||
  a.locks?.some((lock) => b.locks?.includes(lock));

import { get } from "../api";
import { type Child, h } from "../dom";
import { headline, shortHash } from "../format";
import { link, runLink, type Visit } from "../routes";
import type { Audit } from "../types";
import { badge, facts, loaded, note, panel } from "../widgets";

function finding(audit: Audit): HTMLElement {
  const plan = h(
    "a",
    { href: link("compare", { from: audit.plan_hash }) },
    h("code", {}, shortHash(audit.plan_hash)),
  );
  const drift =
    audit.drift.length > 0 && note("wait", `Changed since this plan was made: ${audit.drift.join(", ")}`);
  if (audit.kind === "plan") {
    const tasks = audit.tasks.map((id) => h("li", {}, h("a", { href: runLink(id) }, id)));
    return panel("Tasks that ran this plan", facts({ Plan: plan }), drift, h("ul", {}, tasks));
  }
  const { task, step, attempt } = audit;
  return panel(
    `Where this ${audit.kind} came from`,
    h("div", {}, badge(audit.verified ? "verified" : "not verified")),
    audit.reason && note("bad", audit.reason),
    facts({
      Task: h("a", { href: runLink(task) }, headline(audit.objective) || task),
      Step: step && h("a", { href: runLink(task, { step, attempt }) }, step),
      Attempt: attempt,
      Role: audit.role,
      Model: audit.model,
      Commit: audit.commit && h("code", {}, shortHash(audit.commit)),
      Plan: plan,
    }),
    drift,
  );
}

export function searchPage({ query }: Visit): Child {
  const q = query.get("q") ?? "";
  return [h("h1", {}, `Search: ${q}`), loaded(async () => finding(await get("/v1/search", { q })))];
}

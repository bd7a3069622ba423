import { placeOf } from "../../plan/action.js";
import { isWithin, namesHordeFiles, normalizePath, pathFault, scopesOverlap } from "../../plan/paths.js";
import type { ActionStep, Json } from "../../plan/plan.js";
import { quote, Refusal, someOf } from "../../plan/refusal.js";
import { heldBy } from "../../scheduler/waiting.js";
import { faultAt } from "../../workspace/boundary.js";
import type { Ledger } from "../ledger.js";

type View = Pick<Ledger, "schedule" | "state">;

const stepAt = ({ schedule }: View, at: number): ActionStep => schedule.graph.steps[at] as ActionStep;
const held = ({ schedule, state }: View, at: number): string[] => heldBy(schedule.graph, state, at) ?? [];

function checkMayHold(ledger: Ledger, at: number, path: string): void {
  const step = stepAt(ledger, at);
  if (placeOf(step) !== "worktree")
    throw new Refusal(
      `step ${quote(step.id)} has no worktree of its own, so it holds no paths`,
      "give it a scope in the template",
    );
  const protect = [...ledger.rules.protect, ...((step.do.with.protect as string[] | undefined) ?? [])];
  if (namesHordeFiles(path) || faultAt(path, { scope: ["."], protect }))
    throw new Refusal(`${quote(path)} is protected, and a claim never lifts protect`, "leave it as it is");
}

export function listWorkers(ledger: View): Json {
  return ledger.schedule.running.map((at) => {
    const { number, role = null } = ledger.state.steps[at]!.attempts.at(-1)!;
    return { step: stepAt(ledger, at).id, attempt: number, role, claims: held(ledger, at) };
  });
}

export function claimPaths(ledger: Ledger, at: number, given: string[]): Json {
  const own = held(ledger, at);
  const paths = given.map((path) => {
    const fault = pathFault(path) ?? (path.includes("*") ? "is a glob" : undefined);
    if (fault)
      throw new Refusal(
        `${quote(path)} ${fault}`,
        "name files or folders, relative to the repository's root",
      );
    return normalizePath(path);
  });
  const wanted = [...new Set(paths)].filter((path) => !own.some((folder) => isWithin(path, folder)));
  for (const path of wanted) {
    checkMayHold(ledger, at, path);
    const holder = ledger.schedule.running.find(
      (other) => other !== at && scopesOverlap([path], held(ledger, other)),
    );
    if (holder === undefined) continue;
    const message = `claim conflict: ${quote(path)} overlaps what step ${quote(stepAt(ledger, holder).id)} holds (${someOf(held(ledger, holder))})`;
    throw new Refusal(
      message,
      "ask it with send_message to transfer its claim, or claim again once it has ended",
    );
  }
  if (wanted.length > 0)
    ledger.note({ kind: "claims.changed", held: [[stepAt(ledger, at).id, [...own, ...wanted]]] });
  return { claims: held(ledger, at) };
}

export function transferClaim(ledger: Ledger, at: number, to: string, given: string): Json {
  const [own, path] = [held(ledger, at), normalizePath(given)];
  const receiver = ledger.schedule.running.find((other) => other !== at && stepAt(ledger, other).id === to);
  if (receiver === undefined)
    throw new Refusal(`no other running step is named ${quote(to)}`, "see list_workers");
  if (!own.includes(path))
    throw new Refusal(
      `you hold no claim that is exactly ${quote(path)}`,
      `you hold ${someOf(own) || "nothing"}`,
    );
  const kept = own.filter((each) => !isWithin(each, path));
  if (scopesOverlap(kept, [path]))
    throw new Refusal(`${quote(path)} lies inside another of your claims`, "transfer that one");
  checkMayHold(ledger, receiver, path);
  ledger.note({
    kind: "claims.changed",
    held: [
      [stepAt(ledger, at).id, kept],
      [to, [...held(ledger, receiver), path]],
    ],
  });
  return { claims: kept };
}

import { placeOf } from "../../plan/action.js";
import { isWithin, namesHordeFiles, normalizePath, pathFault, scopesOverlap } from "../../plan/paths.js";
import type { ActionStep, Json } from "../../plan/plan.js";
import { quote, Refusal, someOf } from "../../plan/refusal.js";
import { heldBy } from "../../scheduler/waiting.js";
import { faultAt } from "../../workspace/boundary.js";
import type { Session } from "../session.js";

const stepAt = ({ schedule }: Session, at: number): ActionStep => schedule.graph.steps[at] as ActionStep;
const held = ({ schedule, state }: Session, at: number): string[] => heldBy(schedule.graph, state, at) ?? [];

function checkMayHold(session: Session, at: number, path: string): void {
  const step = stepAt(session, at);
  if (placeOf(step) !== "worktree")
    throw new Refusal(
      `step ${quote(step.id)} has no worktree of its own, so it holds no paths`,
      "give it a scope in the template",
    );
  const protect = [
    ...session.context.settings.protect,
    ...((step.do.with.protect as string[] | undefined) ?? []),
  ];
  if (namesHordeFiles(path) || faultAt(path, { scope: ["."], protect }))
    throw new Refusal(`${quote(path)} is protected, and a claim never lifts protect`, "leave it as it is");
}

export function listWorkers(session: Session): Json {
  return session.schedule.running.map((at) => {
    const { number, role = null } = session.state.steps[at]!.attempts.at(-1)!;
    return { step: stepAt(session, at).id, attempt: number, role, claims: held(session, at) };
  });
}

export function claimPaths(session: Session, at: number, given: string[]): Json {
  const own = held(session, at);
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
    checkMayHold(session, at, path);
    const holder = session.schedule.running.find(
      (other) => other !== at && scopesOverlap([path], held(session, other)),
    );
    if (holder === undefined) continue;
    const message = `claim conflict: ${quote(path)} overlaps what step ${quote(stepAt(session, holder).id)} holds (${someOf(held(session, holder))})`;
    throw new Refusal(
      message,
      "ask it with send_message to transfer its claim, or claim again once it has ended",
    );
  }
  if (wanted.length > 0)
    session.note({ kind: "claims.changed", held: [[stepAt(session, at).id, [...own, ...wanted]]] });
  return { claims: held(session, at) };
}

export function transferClaim(session: Session, at: number, to: string, given: string): Json {
  const [own, path] = [held(session, at), normalizePath(given)];
  const receiver = session.schedule.running.find((other) => other !== at && stepAt(session, other).id === to);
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
  checkMayHold(session, receiver, path);
  session.note({
    kind: "claims.changed",
    held: [
      [stepAt(session, at).id, kept],
      [to, [...held(session, receiver), path]],
    ],
  });
  return { claims: kept };
}

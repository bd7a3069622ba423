/** What a server does unasked: reload files, fire schedules, resume tasks and work through the queue. */
import { setTimeout as sleep } from "node:timers/promises";
import { nextTick } from "../../formats/triggers.js";
import { canonicalJson } from "../../plan/hash.js";
import { messageOf } from "../../plan/refusal.js";
import type { WorkItem } from "../../store/work-items.js";
import type { Diagnostic } from "../errors.js";
import { unixSeconds } from "../inspect.js";
import { startItem, startQueued } from "./item-runs.js";
import type { Offering } from "./offering.js";
import type { Site } from "./site.js";
import { idFor, isBusy, resumeRun, startRun } from "./start-run.js";

const BEAT_MS = 200;
/** An item whose run has had no process for this long is not merely being started. */
const STRANDED_SECONDS = 10;

export interface Reporter {
  say(line: string): void;
  diagnose(diagnostics: Diagnostic[]): void;
}

/** Calls `work` until the signal. An error is said once, not at every beat. */
async function keep(work: () => Promise<void>, signal: AbortSignal, { say }: Reporter): Promise<void> {
  for (let last = ""; !signal.aborted; await sleep(BEAT_MS)) {
    const fault = await work().then(() => "", messageOf);
    if (fault && fault !== last) say(fault);
    last = fault;
  }
}

function reloading(site: Site, { diagnose }: Reporter): () => Promise<void> {
  let told = new Set<string>();
  let seen: Offering | undefined;
  return async () => {
    const offering = await site.refresh();
    if (offering === seen) return;
    seen = offering;
    const { workflows, diagnostics } = offering;
    const all = [...diagnostics, ...[...workflows.values()].flatMap((workflow) => workflow.diagnostics)];
    const fresh = all.filter((each) => !told.has(JSON.stringify(each)));
    told = new Set(all.map((each) => JSON.stringify(each)));
    if (fresh.length > 0) diagnose(fresh);
  };
}

/** A tick that passes while no server runs is not made up for. */
function ticking(site: Site, { say }: Reporter): () => Promise<void> {
  let dueAt = new Map<string, number | undefined>();
  return async () => {
    const [now, known] = [Date.now(), dueAt];
    const starts: Promise<unknown>[] = [];
    dueAt = new Map();
    for (const workflow of site.offering.workflows.values())
      for (const { schedule, input = {} } of workflow.triggers.cron ?? []) {
        const key = canonicalJson([workflow.name, schedule, input]);
        const due = known.has(key) ? known.get(key) : nextTick(schedule, now);
        // It waits for room, and the ticks that pass meanwhile add nothing.
        const fires = due !== undefined && due <= now && !isBusy(site);
        dueAt.set(key, fires ? nextTick(schedule, now) : due);
        const complain = (error: unknown): void =>
          say(`a tick of ${workflow.name} started nothing: ${messageOf(error)}`);
        if (fires)
          starts.push(startRun(site, workflow, input, idFor(site, "tick", key, due)).catch(complain));
      }
    await Promise.all(starts);
  };
}

function working(site: Site, { say }: Reporter): () => Promise<void> {
  const { runs, items, store } = site;
  const toResume = runs.unattended();
  const unresumable = new Set<string>();
  const resume = async (task: string): Promise<void> => {
    try {
      await resumeRun(site, runs.find(task)!, true);
    } catch (error) {
      if (store.hasOwner(task)) return;
      unresumable.add(task);
      say(`task ${task} was not resumed: ${messageOf(error)}`);
    }
  };
  const unstarted = ({ id }: WorkItem, error: unknown): void =>
    say(`work item ${id} did not start: ${messageOf(error)}`);
  const isStranded = ({ run_id, updated }: WorkItem): boolean => {
    const id = run_id!;
    if (unixSeconds(Date.now()) - updated < STRANDED_SECONDS) return false;
    if (site.starting.has(id) || unresumable.has(id)) return false;
    const shouldRun = (): boolean => (runs.find(id)?.status ?? "running") === "running";
    // Asked again, since the owner may have ended the task and left in between.
    return shouldRun() && !store.hasOwner(id) && shouldRun();
  };
  return async () => {
    store.refuseIfGone();
    while (toResume.length > 0 && !isBusy(site)) await resume(toResume.shift()!);
    for (const item of items.running()) {
      if (!isStranded(item)) continue;
      if (isBusy(site)) break;
      if (runs.find(item.run_id!)) await resume(item.run_id!);
      else await startItem(site, item).catch((error) => unstarted(item, error));
    }
    await startQueued(site, unstarted);
  };
}

/** Returns once the signal has come and nothing is half started. Tasks go on in their own processes. */
export async function keepUp(site: Site, signal: AbortSignal, reporter: Reporter): Promise<void> {
  await Promise.all(
    [reloading, ticking, working].map((duty) => keep(duty(site, reporter), signal, reporter)),
  );
}

import type { Json } from "../../plan/plan.js";
import type { WorkerOperation } from "../../plan/worker-operations.js";
import type { Answer, Request } from "../../store/inbox.js";
import type { Session } from "../session.js";
import { answer, decide } from "./people.js";
import { addSteps } from "./revisions.js";
import { refusing, staleToken } from "./teamwork.js";
import type { LocalWorker } from "./worker.js";

function carryOut(
  session: Session,
  request: Exclude<Request, { kind: "cancel" }>,
  workers: ReadonlyMap<string, LocalWorker>,
): Json {
  if (request.kind === "decision") return decide(session, request);
  if (request.kind === "answer") return answer(session, request);
  if (request.kind === "add_steps") return addSteps(session, request.steps);
  const worker = workers.get(request.token);
  if (!worker) throw staleToken();
  return worker.call(request.operation as WorkerOperation, request.input);
}

/**
 * Answers requests for as long as `goesOn` holds, but not a cancel, which the caller sees through.
 * `workers` are by the hash of their token. Returns the kinds that it saw.
 */
export function answerRequests(
  session: Session,
  workers: ReadonlyMap<string, LocalWorker> = new Map(),
  goesOn = (): boolean => true,
): Request["kind"][] {
  return session.inbox.open().flatMap(({ id, request }) => {
    if (!goesOn()) return [];
    if (request.kind === "cancel") return request.kind;
    session.atomically(() =>
      session.inbox.answer(id, (): Answer => {
        try {
          return { value: carryOut(session, request, workers) };
        } catch (error) {
          return refusing(error);
        }
      }),
    );
    return request.kind;
  });
}

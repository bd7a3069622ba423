import type { Plan } from "../plan/plan.js";
import type { RecordedAttempt, TaskRecord } from "./record.js";

/** URIs that name, and need not resolve. */
const BUILD_TYPE = "urn:horde-plan:build-type:task:v1";
const BUILDER = "urn:horde-plan:builder:local";

interface Resource {
  name: string;
  digest: Record<string, string>;
  annotations?: Record<string, unknown>;
}

/** An in-toto Statement v1 with a SLSA provenance v1 predicate. It is not signed. */
export interface Statement {
  _type: "https://in-toto.io/Statement/v1";
  subject: Resource[];
  predicateType: "https://slsa.dev/provenance/v1";
  predicate: {
    buildDefinition: {
      buildType: string;
      externalParameters: Record<string, unknown>;
      internalParameters: Record<string, unknown>;
      resolvedDependencies: Resource[];
    };
    runDetails: {
      builder: { id: string };
      metadata: { invocationId: string; startedOn: string; finishedOn: string };
      byproducts: Resource[];
    };
  };
}

/** `attempts` and `manualCommits` are what made the subject. */
export function statementOf(
  subject: { name: string; commit: string },
  record: TaskRecord,
  plan: Plan,
  planHash: string,
  attempts: RecordedAttempt[],
  manualCommits: string[],
): Statement {
  const { template, settings_hash, status, unlocked, rerun_of } = record;
  return {
    _type: "https://in-toto.io/Statement/v1",
    subject: [{ name: subject.name, digest: { gitCommit: subject.commit } }],
    predicateType: "https://slsa.dev/provenance/v1",
    predicate: {
      buildDefinition: {
        buildType: BUILD_TYPE,
        externalParameters: { template, inputs: plan.inputs, plan_hash: planHash, unlocked, rerun_of },
        internalParameters: { settings_hash, status },
        resolvedDependencies: [
          { name: "base", digest: { gitCommit: record.base } },
          ...manualCommits.map((gitCommit) => ({ name: "manual commit", digest: { gitCommit } })),
          { name: "plan", digest: { sha256: planHash.replace("sha256:", "") } },
          ...Object.entries(plan.pins).map(([name, sha256]) => ({
            name: `template ${name}`,
            digest: { sha256 },
          })),
        ],
      },
      runDetails: {
        builder: { id: BUILDER },
        metadata: {
          invocationId: record.task,
          startedOn: new Date(record.started).toISOString(),
          finishedOn: new Date(record.finished).toISOString(),
        },
        byproducts: attempts.flatMap(({ commit, ...annotations }) =>
          commit ? { name: `step ${annotations.step}`, digest: { gitCommit: commit }, annotations } : [],
        ),
      },
    },
  };
}

import { programFolder } from "../../scripts/programs.mjs";
import { type Hub, serve, TOKEN } from "../delivery/hub.js";

const REPOSITORY = {
  id: "R_1",
  name: "shop",
  owner: { login: "acme" },
  viewerPermission: "WRITE",
  defaultBranchRef: { name: "main" },
};
const WORKFLOW = { id: 5, name: "Deploy", path: ".github/workflows/deploy.yml", state: "active" };
const PAGE = { pageInfo: { hasNextPage: false } };

function pullRequest(hub: Hub, number: number, query: string) {
  const pull = hub.describe(hub.pulls[number - 1]);
  const nodes = (query.includes("statusCheckRollup") ? hub.lookAtChecks() : []).map((check) => ({
    ...check,
    checkSuite: { workflowRun: { workflow: { name: check.workflowName } } },
  }));
  return {
    ...pull,
    isMergeQueueEnabled: hub.queue !== undefined,
    isInMergeQueue: Boolean(hub.queue?.length),
    headRepositoryOwner: REPOSITORY.owner,
    commits: { nodes: [{ commit: { oid: pull.headRefOid } }] },
    statusCheckRollup: { nodes: [{ commit: { statusCheckRollup: { contexts: { nodes, ...PAGE } } } }] },
  };
}

function graphql(hub: Hub, { query, variables }) {
  const { input } = variables ?? {};
  const operation = /\b(?:query|mutation) (\w+)/.exec(query)?.[1];
  if (query.includes("__type(")) {
    const fields = [{ name: "isInMergeQueue" }, { name: "isMergeQueueEnabled" }];
    return Object.fromEntries([...query.matchAll(/(\w+): ?__type/g)].map(([, alias]) => [alias, { fields }]));
  }
  switch (operation) {
    case "RepositoryInfo":
      return { repository: REPOSITORY };
    case "PullRequestList":
    case "PullRequestForBranch": {
      const nodes = hub.list(variables.headBranch ?? variables.headRefName);
      return { repository: { ...REPOSITORY, pullRequests: { totalCount: nodes.length, nodes, ...PAGE } } };
    }
    case "PullRequestByNumber":
      return { repository: { pullRequest: pullRequest(hub, variables.pr_number, query) } };
    case "PullRequestCreate": {
      const { id, url } = hub.create({
        branch: input.headRefName,
        base: input.baseRefName,
        title: input.title,
        body: input.body,
      });
      return { createPullRequest: { pullRequest: { id, url } } };
    }
    case "PullRequestMerge":
    case "PullRequestAutoMerge": {
      if (!hub.queue && input.mergeMethod !== "SQUASH") throw new Error("only squash merges are allowed");
      const message = `${input.commitHeadline}\n\n${input.commitBody}`;
      hub.merge(Number(input.pullRequestId.slice(3)), input.expectedHeadOid, message);
      return { [hub.queue ? "enablePullRequestAutoMerge" : "mergePullRequest"]: { clientMutationId: "" } };
    }
    default:
      throw new Error(`the mock does not know ${query}`);
  }
}

function rest(hub: Hub, { pathname, searchParams }: URL) {
  const actions = "/repos/acme/shop/actions/workflows";
  if (pathname === `${actions}/deploy.yml`) return WORKFLOW;
  if (pathname !== `${actions}/${WORKFLOW.id}/runs`) throw new Error(`the mock does not know ${pathname}`);
  const runs = hub.runs(searchParams.get("head_sha")!);
  return { workflow_runs: runs.map((run) => ({ ...run, html_url: run.url, workflow_id: WORKFLOW.id })) };
}

/**
 * The part of GitHub's API that gh uses for a delivery. gh speaks plain HTTP to `github.localhost`,
 * so the mock can be its proxy; as the proxy for HTTPS too, it lets nothing out.
 */
export async function mockGitHub(hub: Hub) {
  const proxy = await serve((request, body, response) => {
    const send = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (request.headers.authorization !== `token ${TOKEN}`) return send(401, { message: "Bad credentials" });
    const url = new URL(request.url!);
    try {
      return send(
        200,
        url.pathname === "/graphql" ? { data: graphql(hub, JSON.parse(body)) } : rest(hub, url),
      );
    } catch (error) {
      return send(422, { message: (error as Error).message });
    }
  });
  return {
    program: `${programFolder("gh")}/gh`,
    env: {
      GH_HOST: "github.localhost",
      GH_TOKEN: TOKEN,
      GH_TELEMETRY: "false",
      DO_NOT_TRACK: "1",
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      NO_PROXY: "127.0.0.1",
    },
  };
}

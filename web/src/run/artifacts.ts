import { get } from "../api";
import { h } from "../dom";
import { region } from "../live";
import { diffBlock, panel, textBlock } from "../widgets";

/** What a task's own workspace held when the task ended. */
export function artifactsView(runId: string) {
  const element = h("div");
  let files: [name: string, text: string][] = [];
  const draw = region<typeof files>(
    element,
    () =>
      files.length > 0 &&
      panel(
        "Artifacts",
        files.map(([name, text]) => [
          h("h3", {}, name),
          (name.endsWith(".diff") ? diffBlock : textBlock)(text),
        ]),
      ),
  );
  return {
    element,
    async show(areDue: boolean): Promise<void> {
      if (!areDue) files = [];
      // They are saved a moment after the task has ended, so an empty answer is not final.
      else if (files.length === 0) {
        const run = await get<{ artifacts: Record<string, string> }>(
          `/v1/harness/runs/${encodeURIComponent(runId)}`,
        );
        files = Object.entries(run.artifacts);
      }
      draw(files);
    },
  };
}

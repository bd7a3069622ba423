// For `node --require`: makes a point before and after each write to the store, and arms the git beside this file.
const { appendFileSync, writeFileSync } = require("node:fs");
const { Statement } = require("better-sqlite3/build/Release/better_sqlite3.node");

const { FAULT_FOLDER: folder, FAULT_KIND: dueKind, FAULT_COUNT: dueCount } = process.env;
process.env.FAULT_OWNER = String(process.pid);

/** Making a file counts atomically, together with the git calls. */
function claim(count) {
  try {
    writeFileSync(`${folder}/${count}`, "", { flag: "wx" });
    return true;
  } catch {
    return false;
  }
}

function point(kind) {
  appendFileSync(`${folder}/trace`, `${kind}\n`);
  if (dueKind !== kind && dueKind !== "any") return;
  let count = 1;
  while (count <= dueCount && !claim(count)) count++;
  if (count === Number(dueCount)) process.kill(process.pid, "SIGKILL");
}

/** The first event of the open transaction, which names it. */
let firstEvent;
const { run } = Statement.prototype;
Statement.prototype.run = function (...values) {
  const { source, database } = this;
  if (source.startsWith("INSERT INTO events")) firstEvent ??= values[2];
  const commits = source === "COMMIT" || (!database.inTransaction && !source.startsWith("BEGIN"));
  if (!commits) return run.apply(this, values);
  const write = `write ${firstEvent ?? "of a row"}`;
  firstEvent = undefined;
  point(`before ${write}`);
  const result = run.apply(this, values);
  point(`after ${write}`);
  return result;
};

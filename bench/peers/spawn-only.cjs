// The least that Node could do: start /bin/true so many times, four at once, with no pipe, log or journal.
const { spawn } = require("node:child_process");

let left = Number(process.argv[2]);
const next = () => left-- > 0 && spawn("/bin/true", { stdio: "ignore" }).on("exit", next);
for (let slot = 0; slot < 4; slot++) next();

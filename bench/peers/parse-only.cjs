// The least that a validate could do: read the template with the TOML parser, and check nothing.
const { readFileSync } = require("node:fs");
const { parse } = require("smol-toml");

parse(readFileSync(process.argv[2], "utf8"), { integersAsBigInt: "asNeeded" });

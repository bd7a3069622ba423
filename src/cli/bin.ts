#!/usr/bin/env node
import { launch } from "./launcher.js";

void launch(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});

#!/usr/bin/env node
import { loadMain } from "./launcher.js";

void loadMain()
  .main(process.argv.slice(2))
  .then((code) => {
    process.exitCode = code;
  });

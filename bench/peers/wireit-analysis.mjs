// Only wireit's analysis of the script `all` in the current folder: it starts no command.
import { Analyzer } from "wireit/lib/analyzer.js";

const { config } = await new Analyzer("npm").analyze({ packageDir: process.cwd(), name: "all" }, []);
process.exitCode = config.ok ? 0 : 1;

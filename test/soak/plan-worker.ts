import { parentPort, workerData } from "node:worker_threads";
import { simulatePlans } from "../scheduler/stormy-run.js";

parentPort!.postMessage(simulatePlans(workerData.first, workerData.count));

import type { Database, Statement } from "better-sqlite3";

/** Prepares each query once, which a process that answers many requests needs. */
export function statementsOf(database: Database): (query: string) => Statement<unknown[]> {
  const known = new Map<string, Statement<unknown[]>>();
  return (query) => known.get(query) ?? known.set(query, database.prepare(query)).get(query)!;
}

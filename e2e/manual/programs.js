// Where the repository and its built programs are.

import { join, resolve } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
const BINARIES = process.env.BINARIES ?? join(ROOT, "target/debug");

/** The path of each program, by the name that the manual calls it. */
export const PROGRAMS = {
  toolsmith: resolve(process.env.TOOLSMITH ?? join(BINARIES, "toolsmith")),
  "toolsmith-hub": resolve(BINARIES, "toolsmith-hub"),
  records: resolve(BINARIES, "records"),
};

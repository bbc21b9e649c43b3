// node bytecode.mjs FOLDER: start the Pyodide in that folder, and run bytecode.py on its archives.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(folder, "pyodide.mjs")));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/archives", folder);
pyodide.runPython(readFileSync(new URL("bytecode.py", import.meta.url), "utf8"));
pyodide.globals.get("compile_archives")("/archives");

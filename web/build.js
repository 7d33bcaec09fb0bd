// Bundles the console into a folder, with the licences of all the packages that went into it.
//
//   node build.js FOLDER
import { readFile, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";

import { build } from "esbuild";

const folder = process.argv[2];

const { metafile } = await build({
  entryPoints: { console: "src/main.tsx" },
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  banner: { js: "/* Licences: licenses.txt */" },
  metafile: true,
  logLevel: "warning",
});

async function licenceOf(path) {
  const { name, version } = JSON.parse(await readFile(join(path, "package.json"), "utf8"));
  const file = (await readdir(path)).find((each) => /^licen[cs]e/i.test(each));
  if (file === undefined) {
    throw new Error(`${name} has no licence file`);
  }
  return `${name} ${version}\n\n${await readFile(join(path, file), "utf8")}`;
}

const packages = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
);
const licences = await Promise.all([...new Set(packages)].sort().map(licenceOf));
await writeFile(join(folder, "licenses.txt"), licences.join(`\n${"-".repeat(79)}\n`));

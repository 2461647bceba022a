/* speedscope's own importer. Its package holds only the bundled page, so this runs that bundle as
 * far as the importer's definition, which comes before anything that needs a browser. */
import { readdirSync, readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const release = new URL("../../node_modules/speedscope/dist/release/", import.meta.url);

export async function importInSpeedscope(text) {
  const script = readdirSync(release).find((name) => /^speedscope-\w+\.js$/.test(name));
  const bundle = readFileSync(new URL(script, release), "utf8");
  const [, module] = bundle.match(/var (\w+)=\{\};[\w$]+\(\1,\{importFromFileSystem/);
  const [load, initialise] = bundle.match(new RegExp(`\\((\\w+)\\(\\),${module}\\)`));
  const definition = bundle.indexOf(`${initialise}=`, bundle.indexOf(`var ${module}={}`));
  const end = bundle.indexOf("});", definition) + "});".length;

  const warnings = [];
  const console = { log() {}, warn: (message) => warnings.push(message) };
  const importer = runInNewContext(`${bundle.slice(0, end)}return ${load}})()`, {
    console,
    TextDecoder,
    TextEncoder,
  });
  const { profiles } = await importer.importProfileGroupFromText("trace.json", text);
  return { profiles, warnings };
}

// The generated parts of the manual: flags from each program's help, and keys from the config's schema.

import { execFileSync } from "node:child_process";

import { PROGRAMS } from "./programs.js";

/** With no variables, since the help shows their values. */
const printed = (program, ...args) => execFileSync(PROGRAMS[program], args, { encoding: "utf8", env: {} });

/** One line of a list. What Markdown would read as emphasis is escaped. */
function item(name, text) {
  const escaped = text.replaceAll("\n", " ").replace(/`[^`]*`|\*/g, (found) => (found === "*" ? "\\*" : found));
  return `- \`${name}\`: ${escaped}`;
}

const section = (title, lines) => (lines.length > 0 ? [`## ${title}\n\n${lines.join("\n")}\n`] : []);

/** A command's flags. Clap puts a description beside its flag, or on the next line. */
function flagsOf(program, command) {
  const help = printed(program, command, "-h").replace(/\n {10}(?=\S)/g, "  ");
  return [...help.matchAll(/^ {6}(--([\w-]+)(?: \[?<[^>]+>\]?)?) +(.+)$/gm)].map(([, usage, name, text]) => ({
    usage: usage.replace(/[<>]/g, ""),
    name,
    // The page gives the rule for variables, so only the exceptions are listed.
    text: text
      .replace(/ \[env: TOOLSMITH_\w+=?\]| \[possible values: true, false\]/g, "")
      .replace(/\[env: (\w+)=?\]/, "[variable: $1]")
      .replace("[possible values: ", "["),
  }));
}

function flags(limits) {
  return ["toolsmith", "toolsmith-hub"].flatMap((program) => {
    const commands = [...printed(program, "-h").matchAll(/^ {2}(?!help )([a-z]+) {2}/gm)].map(([, name]) => name);
    const seen = new Set();
    // `serve` goes first, since most of the other commands' flags are its flags too.
    return [...new Set(["serve", ...commands])].flatMap((command) => {
      const [lines, others] = [[], []];
      for (const { usage, name, text } of flagsOf(program, command)) {
        const line = item(usage, text);
        const isLimit = program === "toolsmith" && name.replaceAll("-", "_") in limits;
        if (seen.has(line)) others.push(`\`--${name}\``);
        else if (!isLimit) lines.push(line);
        seen.add(line);
      }
      if (others.length > 0) lines.push(`- As above: ${others.join(", ")}`);
      return section(`${program} ${command}`, lines);
    });
  });
}

function keys(schema) {
  /** The definition that a property refers to, through any list, map or union around it. */
  const target = (property) => {
    const inner = property.items ?? property.additionalProperties ?? (property.allOf ?? property.anyOf)?.[0];
    if (property.$ref) return schema.definitions[property.$ref.split("/").at(-1)];
    return typeof inner === "object" ? target(inner) : undefined;
  };
  const titles = new Map();

  function table(title, path, { properties, required = [] }) {
    const lines = [];
    const below = [];
    for (const [key, property] of Object.entries(properties)) {
      const definition = target(property);
      const place = [...path, key, ...(definition && property.additionalProperties ? ["ID"] : [])];
      const heading = property.items ? `[[${place.join(".")}]]` : `[${place.join(".")}]`;
      if (definition === schema.definitions.Limits) continue;
      if (titles.has(definition)) {
        below.push(`## \`${heading}\`\n\n${property.description} It has the keys of ${titles.get(definition)}.\n`);
      } else if (definition?.properties) {
        titles.set(definition, `\`${heading}\``);
        const [first = "", ...rest] = table(`\`${heading}\``, place, definition);
        const isTable = first.startsWith(`## \`${heading}\``);
        const about = property.description.replaceAll("\n", " ").replaceAll("*", "\\*");
        below.push(isTable ? first.replace("\n\n", () => `\n\n${about}\n\n`) : first, ...rest);
      } else {
        const values = definition?.enum ?? definition?.oneOf?.map((branch) => branch.const);
        const isQuoted = values?.some((value) => property.description.includes(`"${value}"`));
        const notes = [values && !isQuoted && `[${values.join(", ")}]`, required.includes(key) && "Required."];
        lines.push(item(key + shape(property), [property.description, ...notes].filter(Boolean).join(" ")));
      }
    }
    return [...section(title, lines), ...below];
  }
  return table("Top level", [], schema);
}

/** What shows a key's type, where that is no string or number. */
function shape({ type, default: value }) {
  const [first] = [type].flat();
  return { array: "=[…]", object: "={…}", boolean: `=${value ?? "BOOL"}` }[first] ?? "";
}

/** For each page, the text between its `generated` comments. */
export function reference() {
  const schema = JSON.parse(printed("toolsmith", "schema"));
  const limits = schema.definitions.Limits.properties;
  return {
    "docs/flags.md": flags(limits).join("\n"),
    "docs/config.md": keys(schema).join("\n"),
    "docs/limits.md": `${Object.entries(limits).map(([key, limit]) => item(key, limit.description)).join("\n")}\n`,
  };
}

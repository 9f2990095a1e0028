// Usage: node validate.js DASHBOARD.json...
// Checks dashboards against JSON schemas made from the types in @grafana/schema, and prints each fault.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const Ajv = require("ajv");
const { createGenerator } = require("ts-json-schema-generator");

const RAW = path.join(__dirname, "node_modules/@grafana/schema/dist/esm/raw");

// The panel types that we use, and whether each has field options of its own.
const PANELS = { heatmap: true, stat: false, table: true, timeseries: true };

function loadValidators() {
  const validators = {};
  for (const kind of ["dashboard", ...Object.keys(PANELS)]) {
    const directory = kind === "dashboard" ? "dashboard/x" : `composable/${kind}/panelcfg/x`;
    const generator = createGenerator({ path: `${RAW}/${directory}/*.d.ts`, skipTypeCheck: true });
    const compile = (type) => new Ajv({ allErrors: true, strict: false }).compile(generator.createSchema(type));
    validators[kind] = kind === "dashboard"
      ? compile("Dashboard")
      : { options: compile("Options"), custom: PANELS[kind] && compile("FieldConfig") };
  }
  return validators;
}

function faults(validate, value, where) {
  return validate(value) ? [] : validate.errors.map(
    (error) => `${where}${error.instancePath}: ${error.message} ${JSON.stringify(error.params)}`);
}

function panelFaults(validators, panel) {
  const where = `panel "${panel.title}"`;
  if (!(panel.type in PANELS)) return [`${where}: unknown type ${panel.type}`];
  const { options, custom } = validators[panel.type];
  const fieldOptions = panel.fieldConfig.defaults.custom;
  if (fieldOptions && !custom) return [`${where}: a ${panel.type} has no custom field options`];
  return [...faults(options, panel.options, `${where} options`),
          ...(fieldOptions ? faults(custom, fieldOptions, `${where} custom`) : [])];
}

const validators = loadValidators();
for (const file of process.argv.slice(2)) {
  const dashboard = JSON.parse(fs.readFileSync(file, "utf8"));
  const panels = dashboard.panels.filter((panel) => panel.type !== "row");
  const found = [...faults(validators.dashboard, dashboard, "dashboard"),
                 ...panels.flatMap((panel) => panelFaults(validators, panel))];
  for (const line of found.length ? found : ["valid"]) console.log(`${path.basename(file)}: ${line}`);
  if (found.length) process.exitCode = 1;
}

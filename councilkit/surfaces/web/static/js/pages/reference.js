// The API's reference, drawn from its OpenAPI document.

import { get, tokenFromAddress } from "../api.js";
import { h } from "../dom.js";
import { withCode } from "../words.js";

/** @type {Page} */
export async function referencePage(_, signal) {
  const spec = await get("openapi.json", signal);
  const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  const example = [
    `curl ${location.origin}/api/plan \\`,
    `  -H "Authorization: Bearer ${tokenFromAddress() ?? "$COUNCIL_HTTP_TOKEN"}" \\`,
    `  -H "Content-Type: application/json" \\`,
    `  -d '{"goal": "Halve on-call pages", "topic": "Move the job queue to Postgres?"}'`,
  ];
  const groups = [...Map.groupBy(operations, (operation) => operation.tags[0])];
  return h(
    "div.reference",
    h(
      "header.heading",
      h("h1", "The REST API"),
      h(
        "p",
        withCode(
          `Version ${spec.info.version}. The OpenAPI document is at \`/api/openapi.json\`. An error has a \`detail\` and a \`field\`.`,
        ),
      ),
    ),
    h("pre", { tabindex: 0 }, h("code", example.join("\n"))),
    groups.map(([tag, members]) =>
      h(
        "section",
        h("h2", tag),
        members.map((operation) => route(operation, spec.components.schemas)),
      ),
    ),
  );
}

const nameOf = (reference) => reference.split("/").pop();
const notNull = (schema) => schema.anyOf?.find((choice) => choice.type !== "null") ?? schema;

function typeOf(nullable) {
  const schema = notNull(nullable);
  if (schema.$ref) return nameOf(schema.$ref);
  return schema.items ? `${typeOf(schema.items)}[]` : schema.type;
}

function route({ method, path, summary, description, parameters = [], requestBody, responses }, schemas) {
  const body = requestBody && schemas[typeOf(requestBody.content["application/json"].schema)];
  const [answer] = Object.values((responses[200] ?? responses[202]).content);
  const gives = fields(schemas[typeOf(answer.schema)], schemas, "", false);
  const rows = [
    ...parameters.map((parameter) => row(parameter.name, parameter.schema, parameter.required, parameter.in)),
    ...fields(body, schemas),
  ];
  return h(
    "details",
    h(
      "summary",
      h("span.method", { "data-method": method }, method.toUpperCase()),
      h("code", path),
      h("span.muted", summary),
    ),
    h("p", withCode(description)),
    rows.length && [h("h3.name", "It takes"), h("table.rows", h("tbody", rows))],
    gives.length && [h("h3.name", "It gives"), h("table.rows", h("tbody", gives))],
  );
}

function fields(object, schemas, prefix = "", taken = true) {
  const isRequired = (name) => Boolean(taken && object.required?.includes(name));
  return Object.entries(object?.properties ?? {})
    .sort(([one], [other]) => Number(isRequired(other)) - Number(isRequired(one)))
    .flatMap(([name, schema]) => [
      row(prefix + name, schema, isRequired(name)),
      ...(schema.items?.$ref ? fields(schemas[nameOf(schema.items.$ref)], schemas, `${name}[].`, taken) : []),
    ]);
}

function row(name, schema, required, place) {
  const kind = [typeOf(schema), place, required && "required"].filter(Boolean).join(", ");
  return h(
    "tr",
    h("th", { scope: "row" }, h("code", name), h("small", kind)),
    h("td", withCode(schema.description), schema.examples && h("small", schema.examples.join(", "))),
  );
}

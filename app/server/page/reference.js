// The API's reference, drawn from its OpenAPI document.

import { get } from "./api.js";
import { fill, h, prose } from "./dom.js";

const api = await get("openapi.json");
const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema);
const options = (schema) => (schema.anyOf ?? [schema]).filter(({ type }) => type !== "null");

function typeOf(schema) {
  return options(schema).map(resolved).map((each) => {
    if (each.enum) return each.enum.join(" | ");
    if (each.type === "array") return `list of ${typeOf(each.items)}`;
    return each.contentMediaType || each.format === "binary" ? "file" : each.properties ? each.title : each.type;
  }).join(" | ");
}

function fieldsOf(content) {
  const [media] = Object.values(content ?? {});
  const { properties = {}, required = [] } = media?.schema ? resolved(options(media.schema)[0]) : {};
  return Object.entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }));
}

const table = (title, fields) => fields.length > 0 && [
  h("h3.label", title),
  h("table", fields.map(({ name, schema, required, description = schema.description }) =>
    h("tr", h("td", h("code", name), required && h("small", " required")),
      h("td", h("small", typeOf(schema), schema.default !== undefined && ` = ${schema.default}`), h("p", prose(description)))))),
];

const operation = ({ path, method, summary, description = "", parameters = [], requestBody, responses }) =>
  h("details",
    h("summary", h("b", { class: method }, method), h("code", path), h("small", summary.charAt(0) + summary.slice(1).toLowerCase())),
    description.split("\n\n").map((text) => h("p", prose(text))),
    table("Query", parameters.filter((parameter) => parameter.in === "query")),
    table("Body", fieldsOf(requestBody?.content)),
    Object.entries(responses).map(([status, { content }]) => status < 300 && table(`Reply ${status}`, fieldsOf(content))));

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => ({ path, method, ...details })));

fill(document.querySelector("main"),
  h("p", h("a", { href: "./" }, "Sourcebook"), " · ", h("a", { href: "openapi.json" }, "openapi.json")),
  h("h1", "API reference"),
  h("p.lead", prose(api.info.description)),
  [...Map.groupBy(operations, ({ tags }) => tags[0])].map(([tag, found]) => [h("h2", tag), found.map(operation)]));

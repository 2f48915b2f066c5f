// Choosing a model, and naming one.

import { h } from "../dom.js";
import { options } from "./widgets.js";

const PERSON = "relay:a person";
export const EFFORTS = ["low", "medium", "high", "max"];

/** @param {string} name */
export const shortName = (name) => (name === "relay:undeclared" ? "Anyone, in a form" : name.replace(/^[^:]*:/, ""));

/** @param {Offer} offer */
export const memberRoles = (offer) => offer.roles.filter((role) => !["chair", "advisor"].includes(role.name));

// `usual` says what the seat gets if nothing is picked.
/** @param {Offer} offer @param {{ role: string, usual: string, picked?: string, pick: (model: string) => void }} seat */
export function modelPicker(offer, { role, usual, picked = "", pick }) {
  const known = offer.models.find((model) => model.name === picked || model.aliases.includes(picked));
  const chosen = known?.name ?? picked;
  const listed = offer.models.filter((model) => model.family !== "relay");
  const groups = [...Map.groupBy(listed, (model) => model.family)].map(([family, models]) => {
    const label = models[0].provisioned || offer.backend === "gateway" ? family : `${family} (not set up)`;
    const names = models.map((model) => [model.name, shortName(model.name)]);
    return h("optgroup", { label }, options(names, chosen));
  });
  const unlisted = chosen && chosen !== PERSON && !listed.some((model) => model.name === chosen);
  const first = [["", usual], [PERSON, "A person, in a form"], ...(unlisted ? [[chosen, shortName(chosen)]] : [])];
  const onchange = ({ target }) => pick(target.value);
  return h("select", { "aria-label": `Model for ${role}`, onchange }, options(first, chosen), groups);
}

// The form that makes a session, starts a fresh conversation, or changes a session's agent, provider, model and folder.

/** @import { Card, Choices } from "./types/talks.js" */
import { api } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { kept } from "./drafts.js";
import { t } from "./i18n.js";
import { ownTalkAt } from "./own-talk.js";
import { attempt, form } from "./parts.js";

/** Every owner has this session. A new one starts from its agent and folder. */
const DEFAULT_SESSION = 1;

export const openNewSession = () =>
  attempt(h("span"), async () => openSetup("new_session", await api(`sessions/${DEFAULT_SESSION}`)));

/** @param {"new_session" | "new_conversation" | "session_settings"} purpose @param {Card} session */
export async function openSetup(purpose, session) {
  const [path, isNew] = [`sessions/${session.id}/setup`, purpose === "new_session"];
  /** @type {Choices} */
  const { agents, folders } = await api(path);
  /** @type {<Field extends HTMLInputElement | HTMLSelectElement>(field: Field) => Field} */
  const keep = (field) => kept(`${purpose}:${session.id}:${field.name}`, field);
  const input = (/** @type {string} */ name, /** @type {import("./dom.js").Attributes} */ more) =>
    keep(h("input", { name, autocomplete: "off", autocapitalize: "off", ...more }));
  const option = (/** @type {string} */ value, isChosen = false, label = value) =>
    h("option", { value, selected: isChosen }, label);

  const agent = keep(h("select", { name: "agent" }, ...agents.map(({ name }) => option(name, name === session.agent))));
  const [providerField, models] = [h("label"), h("datalist", { id: "models" })];
  const model = input("model", { list: "models" });
  const followAgent = () => {
    const { providers = [], models: known = [] } = agents.find(({ name }) => name === agent.value) ?? {};
    const own = option("", false, t("own_provider", agent.value));
    const named = providers.map((name) => option(name, !isNew && name === session.provider));
    providerField.replaceChildren(t("provider"), keep(h("select", { name: "provider" }, own, named)));
    const provider = providerField.querySelector("select");
    if (provider && provider.selectedIndex < 0) provider.selectedIndex = 0;
    models.replaceChildren(...known.map((name) => option(name)));
    model.placeholder = (!isNew && agent.value === session.agent && session.model) || t("default_model");
  };
  agent.addEventListener("input", followAgent);
  followAgent();

  const submit = async (/** @type {Record<string, string>} */ fields) => {
    const fresh = purpose === "new_conversation";
    const { go_to } = await api(path, { ...fields, provider: fields.provider || null, fresh });
    dialog.close();
    location.hash = ownTalkAt(go_to ?? session.id);
  };
  const dialog = openDialog(
    isNew ? t(purpose) : `${t(purpose)} · .${session.name}`,
    form(
      "fields setup",
      submit,
      purpose === "new_conversation" && h("p", "faint wide", t("new_conversation_hint")),
      isNew &&
        h("label", "", t("session_name"), input("name", { required: true, autofocus: true, placeholder: "docs" })),
      h("label", isNew ? "" : "wide", t("role"), input("role", { value: isNew ? "" : session.role })),
      h("label", "", "Agent", agent),
      providerField,
      h("label", "wide", t("model_or_tier"), model),
      h("label", "wide", t("workspace"), input("folder", { list: "folders", value: session.workspace })),
      models,
      h("datalist", { id: "folders" }, ...folders.map((folder) => option(folder))),
      h("button", "button primary wide", t(purpose === "session_settings" ? "save" : "start")),
    ),
  );
}

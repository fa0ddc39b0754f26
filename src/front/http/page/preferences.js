// The person's choices of theme and language.

import { h } from "./dom.js";
import { language, t } from "./i18n.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light");
  const ground = getComputedStyle(root).getPropertyValue("--ground");
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", ground);
}

systemIsDark.addEventListener("change", applyTheme);
addEventListener("storage", applyTheme);

/**
 * Draws a row of buttons, of which one is pressed.
 * @param {string} title
 * @param {Record<string, string>} labels  By their values.
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
function choice(title, labels, chosen, choose) {
  const buttons = Object.entries(labels).map(([value, label]) => {
    const onclick = () => {
      for (const button of buttons) button.ariaPressed = String(button.value === value);
      choose(value);
    };
    return h("button", { class: "button", value, "aria-pressed": String(value === chosen), onclick }, label);
  });
  return h("div", { class: "choice", role: "group", "aria-label": title }, h("span", "", title), buttons);
}

export function themeChoice() {
  const labels = { system: t("theme_system"), light: t("theme_light"), dark: t("theme_dark") };
  return choice(t("theme"), labels, localStorage.getItem("theme") ?? "system", (theme) => {
    if (theme === "system") localStorage.removeItem("theme");
    else localStorage.setItem("theme", theme);
    applyTheme();
  });
}

/** The page is loaded anew in the other language. Its address and the drafts outlast that, and so does how far it is scrolled. */
export const languageChoice = () =>
  choice(t("language"), { zh: "中文", en: "English" }, language, (chosen) => {
    localStorage.setItem("language", chosen);
    if (chosen === language) return;
    history.replaceState({ ...history.state, scrolled: document.querySelector(".page")?.scrollTop }, "");
    location.reload();
  });

/** Scrolls back to where the person was before a change of language. */
export function restoreScroll() {
  if (!history.state?.scrolled) return;
  document.querySelector(".page")?.scrollTo(0, history.state.scrolled);
  history.replaceState({ ...history.state, scrolled: 0 }, "");
}

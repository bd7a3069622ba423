import { h } from "../dom";
import { session } from "../session";
import { field, muted, submit } from "../widgets";

export function signInPage(reason?: string): HTMLElement {
  // A header cannot carry other characters, and the request would fail as if the server were down.
  const token = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
  });
  return h(
    "form",
    { class: "panel stack sign-in", onsubmit: submit(() => session.begin(token.value.trim())) },
    h("h1", {}, "Sign in to horde"),
    reason && h("div", { class: "note bad", role: "alert" }, reason),
    muted(
      "Paste the token that ",
      h("code", {}, "horde serve"),
      " printed when it started, or open its link.",
    ),
    field("Token", token),
    h("button", { class: "primary" }, "Sign in"),
  );
}

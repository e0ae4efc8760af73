// The light and the dark theme. A page starts with the system's.

import { html } from "./dom.js";

/** Returns the button that switches between the themes. */
export function themeButton() {
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => (isDark ? "Light" : "Dark");
  const click = () => {
    isDark = !isDark;
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    button.textContent = label();
  };
  const button = html("button", { id: "theme", title: "Change the theme", click }, label());
  return button;
}

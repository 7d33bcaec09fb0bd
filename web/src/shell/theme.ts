import { computed, effect, signal } from "@preact/signals";

type Theme = "light" | "dark";

const KEY = "weir.theme";
const darkSystem = window.matchMedia("(prefers-color-scheme: dark)");
const systemTheme = signal<Theme>(darkSystem.matches ? "dark" : "light");
const choice = signal(localStorage.getItem(KEY));

darkSystem.addEventListener("change", () => {
  systemTheme.value = darkSystem.matches ? "dark" : "light";
});

export const theme = computed<Theme>(() =>
  choice.value === "dark" || choice.value === "light" ? choice.value : systemTheme.value,
);

/** To choose the system's theme is to follow the system again. */
export function toggleTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  choice.value = next === systemTheme.value ? "" : next;
  localStorage.setItem(KEY, choice.value);
}

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

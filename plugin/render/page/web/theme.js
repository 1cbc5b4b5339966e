// Light or dark: as the system is, until the reader chooses the other.

const THEME_KEY = "tilescope-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

// A browser may refuse storage to a file. The choice then lasts only until a reload.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function showTheme(theme) {
  document.documentElement.classList.toggle("dark", theme === "dark");
  painters.forEach(redraw => redraw());
}

function switchTheme() {
  const theme = document.documentElement.matches(".dark") ? "light" : "dark";
  withStorage(storage => (theme === systemTheme() ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, theme)));
  showTheme(theme);
}

function followTheme() {
  systemIsDark.onchange = () => showTheme(withStorage(storage => storage.getItem(THEME_KEY)) ?? systemTheme());
  systemIsDark.onchange();
}

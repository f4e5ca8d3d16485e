for (const button of document.querySelectorAll("[data-copy]")) {
  let restore;
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      button.textContent = "Selected";
    }
    clearTimeout(restore);
    restore = setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

for (const notice of document.querySelectorAll("[data-passing]")) {
  setTimeout(() => notice.remove(), 10000);
}

// The function copes with a second click. This only shows that the first was taken.
for (const form of document.forms) {
  form.addEventListener("submit", () => form.querySelector("button").setAttribute("aria-busy", "true"));
}

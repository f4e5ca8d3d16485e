for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source);
    button.textContent = await navigator.clipboard.writeText(source.textContent).then(() => "Copied", () => "Selected");
  });
}

// Back must not show what the last person saw, and some browsers keep a page in spite of no-store.
addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());

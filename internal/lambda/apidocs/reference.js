const root = document.getElementById("reference");

// The description can run to pages, and would push the routes out of sight.
const foldDescription = () => ({
  wrapComponents: {
    InfoContainer: (Info, { React }) => (props) =>
      React.createElement(
        "details",
        { className: "about" },
        React.createElement("summary", null, "About this API, its limits and its refusals"),
        React.createElement(Info, props),
      ),
  },
});

// Swagger UI's own search looks only at tags.
const searchRoutes = () => ({
  fn: {
    opsFilter(groups, phrase) {
      const words = phrase.toLowerCase().split(/\s+/);
      const matches = (tag) => (route) => {
        const about = [tag, route.get("method"), route.get("path"), route.getIn(["operation", "summary"])];
        return words.every((word) => about.join(" ").toLowerCase().includes(word));
      };
      return groups
        .map((group, tag) => group.update("operations", (routes) => routes.filter(matches(tag))))
        .filter((group) => group.get("operations").size > 0);
    },
  },
  wrapComponents: {
    FilterContainer: (_, { React, layoutActions }) => () =>
      React.createElement("input", {
        type: "search",
        placeholder: "Search routes",
        "aria-label": "Search routes",
        onChange: (event) => layoutActions.updateFilter(event.target.value),
      }),
  },
});

// The front page links to a route as ?route=GET/v1/assets.
function openLinkedRoute() {
  const linked = new URLSearchParams(location.search).get("route");
  for (const block of root.querySelectorAll(".opblock")) {
    const verb = block.querySelector(".opblock-summary-method").textContent;
    const path = block.querySelector("[data-path]").dataset.path;
    if (verb + path === linked) {
      block.querySelector(".opblock-summary-control").click();
      block.scrollIntoView();
      return;
    }
  }
}

// The user's routes come before the gateway's own.
const rank = (tag) => Number(tag === "Gateway");

const reply = await fetch(root.dataset.document);
if (!reply.ok) throw new Error(`the document was refused with ${reply.status}`); // the page's notice stays
const spec = await reply.json();
// Swagger UI draws nothing for a version that it does not know, such as 3.2 or a bare 3.0.
spec.openapi = /^3(\.0|$)/.test(spec.openapi) ? "3.0.3" : "3.1.0";

SwaggerUIBundle({
  domNode: root,
  spec,
  plugins: [foldDescription, searchRoutes],
  tryItOutEnabled: true,
  displayRequestDuration: true,
  defaultModelsExpandDepth: 0,
  tagsSorter: (a, b) => rank(a) - rank(b),
  // Other pages share this origin: load no other document, tell no other site, and store no key.
  queryConfigEnabled: false,
  validatorUrl: null,
  persistAuthorization: false,
});

new MutationObserver((_, observer) => {
  if (root.querySelector(".opblock")) {
    observer.disconnect();
    openLinkedRoute();
  }
}).observe(root, { childList: true, subtree: true });

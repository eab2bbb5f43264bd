// Swagger UI, from django-ninja's own copy. By default it would send the document's address to a validator online.
const reference = document.getElementById("api-reference");
SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.document,
  validatorUrl: null,
  deepLinking: true,
  // Each route shows its own schemas.
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
});

const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

// Swagger UI, from django-ninja's own copy. By default it would send the document's address to a validator online.
const reference = document.getElementById("api-reference");
SwaggerUIBundle({ domNode: reference, url: reference.dataset.document, validatorUrl: null, deepLinking: true });

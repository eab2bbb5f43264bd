"""A program with a token."""

import json
import uuid

from django.test import Client

from simulacra_site.api.tokens import issue_token
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.models import LanguageModel


class Program:
    def __init__(self, user, project, *, scope="full", **options):
        self.user = user
        self.token, self.secret = issue_token(
            user=user, project=project, name=uuid.uuid4().hex, scope=scope, days=1, **options
        )

    def send(self, method, path, body=None, *, key="new"):
        headers = {"Authorization": f"Bearer {self.secret}"}
        if key:
            headers["Idempotency-Key"] = uuid.uuid4().hex if key == "new" else key
        data = "" if body is None else body if isinstance(body, str) else json.dumps(body)
        address = path if path.startswith("http") else f"/api/v1{path}"
        return Client().generic(method, address, data, content_type="application/json", headers=headers)

    def get(self, path):
        return body_of(self.send("GET", path))

    def post(self, path, body=None, **options):
        return body_of(self.send("POST", path, body, **options))

    def complete(self, *texts, model="odile-marsh:prompt", system=None, key=None, **parameters):
        """`texts` are the user's and the assistant's in turn."""
        messages = [{"role": "system", "content": system}] if system else []
        messages += [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        return self.send(
            "POST", "/openai/chat/completions", {"model": model, "messages": messages, **parameters}, key=key
        )

    def reply_to(self, *texts, **options):
        return body_of(self.complete(*texts, **options))["choices"][0]["message"]["content"]


def body_of(response):
    assert response.status_code < 300, response.content
    return response.json()


def refusal_of(response):
    return response.status_code, response.json()["error"]["message"]


def events_of(response):
    assert response.status_code == 200 and response["Content-Type"] == "text/event-stream"
    lines = [each.removeprefix("data: ") for each in response.getvalue().decode().split("\n\n") if each]
    return [each if each == "[DONE]" else json.loads(each) for each in lines]


def set_prices(input_price, output_price):
    default_chat_model(), default_embedding_model()
    LanguageModel.objects.update(input_price=input_price, output_price=output_price, was_edited=True)

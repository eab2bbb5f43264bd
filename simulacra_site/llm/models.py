"""The models that can be called, and the ledger of every call made to them."""

import json
import re
from decimal import Decimal

import pgtrigger
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from simulacra_site import workspace
from simulacra_site.accounts.models import Project
from simulacra_site.jobs.models import Job
from simulacra_site.records import AboutSubjects, Record, append_only


class Outcome(models.TextChoices):
    ANSWERED = "answered"
    REFUSED = "refused"
    FILTERED = "filtered", "Blocked by the provider's filter"
    CUT_OFF = "cut-off", "Cut off"
    EMPTY = "empty"
    UNREADABLE = "unreadable"
    # Only in the ledger: the endpoint gave no answer at all.
    ERROR = "error"


class Configured(Record):
    """What an administrator sets on an endpoint and on a model alike. No limit is null."""

    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    tokens_per_minute = models.PositiveIntegerField(null=True, blank=True)
    calls_at_once = models.PositiveIntegerField(null=True, blank=True)
    is_retired = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def limits(self) -> tuple[int, int, int]:
        return self.requests_per_minute or 0, self.tokens_per_minute or 0, self.calls_at_once or 0

    @property
    def shown_limits(self) -> str:
        units = ("requests a minute", "tokens a minute", "at once")
        return ", ".join(f"{limit:,} {unit}" for limit, unit in zip(self.limits, units, strict=True) if limit)


class Endpoint(Configured):
    """Shared by all projects. The embedded server has no stored address, because its port changes."""

    name = models.CharField(max_length=100, blank=True)
    provider = models.CharField(max_length=20, default="other")
    base_url = models.CharField(max_length=500, blank=True, unique=True)
    encrypted_key = models.TextField(blank=True)
    key_was_typed = models.BooleanField(default=False, help_text="If so, the environment's key does not replace it.")

    class Meta:
        # The key was given for this address, and runs were answered from it.
        triggers = [append_only("base_url")]

    def __str__(self) -> str:
        return "the local model server" if self.is_embedded else self.name or self.base_url

    @property
    def is_embedded(self) -> bool:
        return not self.base_url


class LanguageModel(Configured):
    class Kind(models.TextChoices):
        CHAT = "chat"
        EMBEDDING = "embedding"
        TRANSCRIPTION = "transcription", "Speech to text"
        SPEECH = "speech", "Text to speech"

    # What the price of each kind that handles sound is for.
    AUDIO_UNITS: dict[str, str] = {Kind.TRANSCRIPTION: "hour of sound", Kind.SPEECH: "million characters"}

    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="language_models")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=200)
    context_tokens = models.PositiveIntegerField(default=0)
    input_price = models.DecimalField(max_digits=12, decimal_places=6, null=True, help_text="Dollars a million tokens.")
    output_price = models.DecimalField(max_digits=12, decimal_places=6, null=True)
    adaptations = models.JSONField(default=list, help_text="What the endpoint has turned out to need.")
    overrun_tokens = models.PositiveIntegerField(default=0, help_text="The most it has billed past a reply's limit.")
    source = models.CharField(max_length=600, blank=True, help_text="Where an added local model's files came from.")
    voice = models.CharField(max_length=100, blank=True, help_text="Which of a speech model's voices speaks.")
    was_edited = models.BooleanField(default=False, help_text="If so, the environment no longer sets its figures.")
    is_chosen = models.BooleanField(default=False, help_text="As the default of its kind, by an administrator.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["endpoint", "kind", "name"], name="one_model_per_name"),
            models.UniqueConstraint(fields=["kind"], condition=models.Q(is_chosen=True), name="one_default_per_kind"),
            models.CheckConstraint(condition=~models.Q(is_chosen=True, is_retired=True), name="default_is_in_use"),
        ]
        # Agents and vectors point here, so a row must always mean the same model.
        triggers = [append_only("endpoint_id", "kind", "name")]

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        """Tells apart models of one name at two endpoints."""
        return f"{self.name} at {self.endpoint}"

    @property
    def is_audio(self) -> bool:
        return self.kind in self.AUDIO_UNITS

    @property
    def is_for_trying_only(self) -> bool:
        return self.endpoint.is_embedded and self.name == workspace.LOCAL_CHAT_MODEL

    @property
    def default_concurrency(self) -> int:
        # The embedded server caches only its last prompt, and works on one at a time.
        if self.endpoint.is_embedded:
            return 1
        return min(filter(None, [self.calls_at_once, self.endpoint.calls_at_once]), default=8)

    @property
    def has_prices(self) -> bool:
        return self.cost(1, 1) is not None

    @property
    def shown_prices(self) -> str:
        if not self.has_prices:
            return "unknown"
        if not self.cost(1, 1):
            return "free"
        prices = [re.sub(r"0{1,4}$", "", f"${price or 0:,.6f}") for price in (self.input_price, self.output_price)]
        if self.is_audio:
            return f"{prices[0]} per {self.AUDIO_UNITS[self.kind]}"
        return f"{prices[0]} in, {prices[1]} out" if self.kind == self.Kind.CHAT else prices[0]

    def cost(self, input_tokens: int | None, output_tokens: int | None) -> Decimal | None:
        output_price = self.output_price if self.kind == self.Kind.CHAT else Decimal(0)
        total = Decimal(0)
        for price, tokens in ((self.input_price, input_tokens), (output_price, output_tokens)):
            if price is None or (price and tokens is None):
                return None
            total += price * (tokens or 0)
        return total / 1_000_000


class Block(AboutSubjects):
    """A long piece of a prompt, stored once however many calls repeat it."""

    digest = models.CharField(max_length=64, primary_key=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    text = models.TextField()

    class Meta:
        triggers = [append_only()]


class Call(AboutSubjects):
    """One request to an endpoint, retries and failures included."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="calls", db_index=False)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+", db_index=False)
    job = models.ForeignKey(Job, models.PROTECT, related_name="ledger", db_index=False)
    item = models.CharField(max_length=100)
    step = models.CharField(max_length=100)
    fingerprint = models.CharField(max_length=32, help_text="Of what was asked, before any adaptation.")
    messages = models.JSONField(help_text="Each has a role and parts; a part is text or a block's digest.")
    parameters = models.JSONField(help_text="As really sent.")
    cuts = models.JSONField(default=list, help_text="What was left out to fit the context.")
    reply = models.TextField(blank=True, help_text="As received, reasoning included.")
    outcome = models.CharField(max_length=20, choices=Outcome)
    error = models.TextField(blank=True)
    served_by = models.CharField(max_length=200, blank=True, help_text="The model that the endpoint says answered.")
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    cost = models.DecimalField(max_digits=16, decimal_places=8, null=True)
    seconds = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["job", "item"], name="calls_by_item"),
            models.Index(fields=["project", "id"], name="calls_in_order"),
            GinIndex(fields=["subjects"], name="calls_by_subject"),
            models.Index(fields=["outcome", "id"], condition=~models.Q(outcome="answered"), name="unanswered_calls"),
        ]
        triggers = [
            append_only(),
            pgtrigger.Trigger(
                name="keep_tally",
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                level=pgtrigger.Statement,
                referencing=pgtrigger.Referencing(new="added"),
                func="""
                    INSERT INTO llm_tally AS kept (job_id, model_id, outcome, calls, unmetered_calls, unpriced_calls,
                        input_tokens, output_tokens, cost, first_call, last_call)
                    SELECT job_id, model_id, outcome, count(*),
                        count(*) FILTER (WHERE outcome <> 'error' AND (input_tokens IS NULL OR output_tokens IS NULL)),
                        count(*) FILTER (WHERE outcome <> 'error' AND cost IS NULL),
                        coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0), coalesce(sum(cost), 0),
                        min(id), max(id)
                    FROM added GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
                    ON CONFLICT (job_id, model_id, outcome) DO UPDATE SET
                        calls = kept.calls + excluded.calls,
                        unmetered_calls = kept.unmetered_calls + excluded.unmetered_calls,
                        unpriced_calls = kept.unpriced_calls + excluded.unpriced_calls,
                        input_tokens = kept.input_tokens + excluded.input_tokens,
                        output_tokens = kept.output_tokens + excluded.output_tokens,
                        cost = kept.cost + excluded.cost,
                        first_call = least(kept.first_call, excluded.first_call),
                        last_call = greatest(kept.last_call, excluded.last_call);
                    RETURN NULL;
                """,
            ),
        ]

    @property
    def shown_cost(self) -> str:
        """To the millionth of a dollar, because most calls cost less than a cent."""
        return "unknown" if self.cost is None else f"${self.cost:,.6f}" if self.cost else "$0"

    @property
    def shown_parameters(self) -> str:
        return json.dumps(self.parameters, ensure_ascii=False)


class HeldVectors(AboutSubjects):
    """What an embedding call gave, for as long as its item may be taken up again."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+", db_index=False)
    item = models.CharField(max_length=100)
    fingerprint = models.CharField(max_length=32)
    count = models.PositiveIntegerField()
    numbers = models.BinaryField(help_text="Little-endian doubles, one vector after another.")

    class Meta:
        indexes = [models.Index(fields=["job", "fingerprint"], name="held_vectors_by_request")]


class Tally(models.Model):
    """The ledger's sums, kept by a trigger on its rows, so that totals never have to read them all."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+", db_index=False)
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="+", db_index=False)
    outcome = models.CharField(max_length=20, choices=Outcome)
    calls = models.BigIntegerField()
    unmetered_calls = models.BigIntegerField()
    unpriced_calls = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.DecimalField(max_digits=20, decimal_places=8)
    first_call = models.BigIntegerField()
    last_call = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "model", "outcome"], name="one_tally_each")]

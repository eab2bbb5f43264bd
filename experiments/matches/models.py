"""RepeatedGame → Match → Seat → Move. A player's prompts tell of the others' moves, so each row is about them all."""

from django.db import models
from django.urls import reverse

from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.models import Job
from simulacra_site.records import AboutSubjects, Record, append_only
from simulation.models import Agent


class RepeatedGame(Record):
    project = models.ForeignKey(Project, models.PROTECT, related_name="repeated_games")
    number = models.PositiveIntegerField(help_text="Counts from 1 within the project.")
    name = models.CharField(max_length=200)
    game = models.CharField(max_length=60)
    rounds = models.PositiveIntegerField()
    tells_rounds = models.BooleanField(help_text="Whether the players know how many rounds there are.")
    swaps_roles = models.BooleanField()
    repeats = models.PositiveIntegerField()
    seed = models.BigIntegerField()
    prompts = models.JSONField(help_text="The wording, by name.")
    conditions = models.JSONField(help_text="Their labels, in order.")
    planned_matches = models.PositiveIntegerField()
    sitting_out = models.PositiveIntegerField(help_text="Subjects who were left over when the groups were drawn.")
    job = models.OneToOneField(Job, models.PROTECT, related_name="repeated_game")
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_repeated_game_per_number")]
        triggers = [append_only()]

    def __str__(self) -> str:
        return f"Game {self.number}: {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("matches:detail", args=[self.project_id, self.pk])

    @property
    def condition_labels(self) -> list[str]:
        return list(self.conditions)


class Match(Record, AboutSubjects):
    """One group playing all the rounds once, under one condition."""

    repeated_game = models.ForeignKey(RepeatedGame, models.PROTECT, related_name="matches", db_index=False)
    condition = models.CharField(max_length=200)
    group = models.PositiveIntegerField(help_text="Counts from 1. A group is the same under every method.")
    repetition = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repeated_game", "condition", "group", "repetition"], name="one_match_each")
        ]
        triggers = [append_only()]


class Seat(Record, AboutSubjects):
    match = models.ForeignKey(Match, models.PROTECT, related_name="seats", db_index=False)
    position = models.PositiveSmallIntegerField()
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["match", "position"], name="one_seat_per_position")]
        triggers = [append_only()]


class Move(Record, AboutSubjects):
    seat = models.ForeignKey(Seat, models.PROTECT, related_name="moves", db_index=False)
    round = models.PositiveIntegerField(help_text="Counts from 1.")
    role = models.CharField(max_length=30)
    outcome = models.CharField(max_length=20, help_text="A call's outcome, or not-asked if it had nothing to decide.")
    text = models.TextField(blank=True)
    answer = models.JSONField(null=True, help_text="Dollars to the cent, or an option's text. Null unless answered.")
    share = models.FloatField(null=True, help_text="The answer on a scale from 0 to 1.")
    payoff = models.FloatField(null=True, help_text="In dollars. Null if any move of the round went unanswered.")
    trace = models.JSONField(default=dict)
    degraded = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["seat", "round"], name="one_move_per_round")]
        triggers = [append_only()]

"""What routes share: strict input, pages of a list, idempotency keys, and a job's progress."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict

from experiments.paging import BySubject
from simulacra_site.api.receipts import once
from simulacra_site.api.v1.access import ApiRequest
from simulacra_site.jobs.models import Job
from simulacra_site.text import clean_text

Item = TypeVar("Item")
LARGEST_PAGE = 1000
KEY_FIELD: dict[str, Any] = {
    "alias": "Idempotency-Key",
    "pattern": r"^[!-~]{1,200}$",
    "description": "Any name of your own for this request, without spaces. Sent again, it gives what it made before.",
}

JobStatus = Literal["queued", "running", "paused", "finished", "failed", "cancelled"]
Id = Annotated[UUID, Strict(False)]
Name = Annotated[str, Field(max_length=700), AfterValidator(clean_text)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Interval = Annotated[list[float], Field(min_length=2, max_length=2, description="Its low and high ends.")]


class In(BaseModel):
    """A misspelt field is refused: ignored, it would run another experiment than was meant."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Out(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paging(BaseModel):
    limit: int = Field(100, ge=1, le=LARGEST_PAGE)
    offset: Count = 0


class Page(Out, Generic[Item]):
    items: list[Item]
    count: int = Field(description="On all pages together.")
    next: str | None = Field(description="The address of the next page.")

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__.removesuffix('Out')}Page"


class ProgressOut(Out):
    status: JobStatus
    message: str = Field(description="Why it paused or failed.")
    total: int = Field(description="Pieces of work. A series of trials that is asked in order is one.")
    done: int
    failed: int
    seconds_left: float | None
    calls: int
    cost: float | None = Field(description="Dollars so far. Null if a model has no prices.")
    budget: float | None


def page_of(
    request: ApiRequest,
    paging: Paging,
    rows: QuerySet[Any] | Sequence[Any] | BySubject,
    show: Callable[[list[Any]], list[Any]] = list,
) -> dict[str, Any]:
    """`show` is given this page's rows together."""
    count, end = rows.count() if isinstance(rows, QuerySet) else len(rows), paging.offset + paging.limit
    query = request.GET.copy()
    query["offset"] = str(end)
    following = f"{settings.BASE_URL}{request.path}?{query.urlencode()}" if end < count else None
    return {"items": show(list(rows[paging.offset : end])), "count": count, "next": following}


def made_once(
    request: ApiRequest, response: HttpResponse, key: str, body: BaseModel | None, make: Callable[[], UUID]
) -> UUID:
    made, is_new = once(request.auth, key, [request.path, body and body.model_dump(exclude_unset=True)], make)
    response["Idempotent-Replayed"] = "false" if is_new else "true"
    return made


def progress_of(job: Job) -> ProgressOut:
    progress = ProgressOut.model_validate(job)
    return progress.model_copy(update={"cost": None}) if job.unpriced_calls else progress


def page_address(record: Any) -> str:
    return f"{settings.BASE_URL}{record.get_absolute_url()}"

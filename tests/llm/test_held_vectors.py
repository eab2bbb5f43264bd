from simulacra_site.errors import UserError
from simulacra_site.jobs.control import resume
from simulacra_site.jobs.models import Job
from simulacra_site.llm.defaults import default_embedding_model
from simulacra_site.llm.held_vectors import discard_spent
from simulacra_site.llm.models import HeldVectors
from tests.factories import finish_jobs


def test_an_item_taken_up_again_pays_for_no_vector_twice_and_then_lets_them_go(run, fake_model):
    model, got = default_embedding_model(), []

    async def embed_then_fail_once(client):
        got.append([await client.embed("embed", model, texts) for texts in (["tide\n\nharbour"], ["tide", "harbour"])])
        if len(got) == 1:
            raise UserError("Not this time.")

    run(embed_then_fail_once)
    discard_spent()
    resume(Job.objects.get())
    finish_jobs()

    assert got[0] == got[1] and [len(vectors) for vectors in got[1]] == [1, 2]
    assert (len(fake_model.embedding_requests), HeldVectors.objects.count()) == (2, 2)
    discard_spent()
    assert not HeldVectors.objects.exists()

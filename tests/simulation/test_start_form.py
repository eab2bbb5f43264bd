import pytest
from django.urls import reverse


@pytest.mark.parametrize("field", ["inner_model", "prompt_set", "temperature", "top_p"])
def test_a_refused_setting_is_not_folded_out_of_sight(client, project, researcher, version, fake_model, field):
    client.force_login(researcher)

    page = client.post(
        reverse("chat:index", args=[project.pk]), {"characters": version.pk, "methods": "prompt", field: "999"}
    )

    assert list(page.context["form"].errors) == [field]
    assert "<details open><summary>More settings" in page.text

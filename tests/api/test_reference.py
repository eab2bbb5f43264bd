import pytest


@pytest.mark.browser
def test_the_reference_works_under_the_content_security_policy_and_asks_no_other_host(open_page, live_server):
    page, asked = open_page(color_scheme="dark", viewport={"width": 390, "height": 900}), []
    page.on("request", lambda request: asked.append(request.url))

    response = page.goto("/api/")

    page.get_by_text("/api/v1/run-estimates").first.wait_for()
    assert "unsafe" not in response.headers["content-security-policy"]
    assert [each for each in asked if not each.startswith((live_server.url, "data:"))] == []

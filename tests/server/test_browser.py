import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=document.title=1><b>bold</b>"


@pytest.fixture
def page(daemon):
    daemon.start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=daemon.url, locale="en-GB", viewport={"width": 390, "height": 800})
        errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto("/")
        page.get_by_label("Admin token").fill(daemon.token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Nothing needs attention")
        yield page
        browser.close()
    assert errors == []


def test_make_a_task_by_sentence_run_it_and_correct_its_memory(page, daemon):
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_label("Add a task in one sentence").fill(f"run `echo '{MARKUP}'` on Saturdays at noon")
    expect(page.locator("#preview")).to_contain_text("Saturday")
    assert daemon.get("/api/v1/tasks") == {"tasks": []}
    page.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Yes").click()
    page.get_by_role("link", name="echo").click()
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#summary")).to_contain_text(MARKUP)
    expect(page.locator("#output")).to_have_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_role("link", name="Memory", exact=True).click()
    page.get_by_role("searchbox").fill("bold")
    page.keyboard.press("Enter")
    page.wait_for_url("**/memory?q=bold")
    page.get_by_role("link", name="bold").first.click()
    page.get_by_role("textbox").fill("It prints a greeting")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Roll back")).to_be_visible()
    assert daemon.post("/api/v1/recall", {"query": "greeting"})["results"][0]["text"] == "It prints a greeting"


def test_chat_in_chinese_asks_before_a_command_and_shows_the_receipt(page, daemon):
    page.get_by_role("button", name="中文").click()
    page.get_by_role("link", name="对话").click()
    page.get_by_label("消息").fill(f"每天凌晨3点运行 `echo '{MARKUP}'`")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="确认").click()
    expect(page.locator(".theirs").nth(1)).to_contain_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)
    assert [task["trigger"]["expr"] for task in daemon.get("/api/v1/tasks")["tasks"]] == ["0 3 * * *"]

import pytest
from playwright.sync_api import expect

LSD = {"start": 4, "end": 7, "label": "Drug"}


def submit(annotator, caption="Submit"):
    annotator.use(caption)
    annotator.page.wait_for_url("**/done")
    return annotator.site.received[-1]["answers"]


def test_a_hit_from_start_to_finish_with_a_reload(laptop):
    page = laptop.page
    laptop.open("😀\r\n LSD", "nothing here")
    page.get_by_text("Title 1").dblclick()
    laptop.click("LSD")
    laptop.use("Next")
    page.get_by_label("No entities").check()
    page.get_by_label("Comment").press_sequentially("1d, ok?")
    page.reload()
    laptop.use("Back")
    laptop.click("LSD")
    assert laptop.status() == "“LSD”: Drug"
    laptop.use("Next")
    expect(page.get_by_text("2 of 2")).to_be_visible()
    expect(page.get_by_label("No entities")).to_be_checked()
    answers = submit(laptop)
    assert [(a["spans"], a["comment"]) for a in answers] == [([LSD], ""), ([], "1d, ok?")]
    assert laptop.draft() is None


def test_a_listing_needs_spans_or_the_tick_never_both(laptop):
    none = laptop.page.get_by_label("No entities")
    laptop.open("buy LSD", "buy more")
    laptop.use("Next")
    none.check()
    laptop.use("Submit")
    expect(laptop.page.get_by_role("alert")).to_contain_text("Listing 1 has no answer")
    assert laptop.site.received == []
    none.check()
    laptop.click("LSD")
    expect(none).not_to_be_checked()
    expect(none).to_be_disabled()
    laptop.use("Next")
    laptop.use("Back")
    laptop.press("Control+z")
    expect(none).to_be_enabled()
    expect(none).not_to_be_checked()


def test_typing_a_comment_fires_no_shortcut_and_stops_at_the_limit(laptop):
    laptop.open("buy LSD")
    laptop.click("LSD")
    laptop.click("LSD")
    laptop.page.get_by_label("Comment").focus()
    laptop.press("d Backspace Control+z")
    laptop.page.keyboard.insert_text("x" * 2100)
    [answer] = submit(laptop)
    assert (answer["spans"], len(answer["comment"])) == ([LSD], 2000)


def test_failed_submits_say_so_and_keep_the_work(laptop):
    alert = laptop.page.get_by_role("alert")
    laptop.open("buy LSD")
    laptop.click("LSD")
    for reply, message in [
        ((409, '{"detail": "The <b>batch</b> is closed"}'), "The <b>batch</b> is closed. Your"),
        ((503, '{"detail": "The database is busy."}'), "The database is busy. Your"),
        ((500, "Traceback"), "Could not submit"),
        ((403, "<h1>Forbidden</h1>"), "Could not submit"),
        ((200, "<h1>Log in to the Wi-Fi</h1>"), "Could not submit"),
    ]:
        laptop.site.replies.append(reply)
        laptop.page.locator(".primary:visible").click()
        expect(alert).to_contain_text(message)
        assert laptop.marked() == ["LSD"]
    laptop.page.route("**/submit", lambda route: route.abort(), times=1)
    laptop.use("Try again")
    expect(alert).to_contain_text("Could not submit")
    assert submit(laptop, "Try again")[0]["spans"] == [LSD]


def test_a_slow_submit_is_sent_once_and_times_out(fresh):
    held = []
    fresh.page.clock.install()
    fresh.page.route("**/submit", lambda route: held.append(route))
    fresh.open("buy LSD")
    fresh.click("LSD")
    fresh.button("Submit").dblclick()
    fresh.press("Enter")
    fresh.click("buy")
    fresh.page.clock.fast_forward(31_000)
    expect(fresh.page.get_by_role("alert")).to_contain_text("Could not submit")
    assert len(held) == 1
    assert fresh.marked() == ["LSD"]
    held[0].abort()


def test_a_double_click_on_next_does_not_submit(laptop):
    laptop.open("buy LSD", "buy LSD")
    laptop.button("Next").dblclick()
    expect(laptop.page.get_by_text("2 of 2")).to_be_visible()


def test_seconds_count_while_visible_and_late_work_is_taken(fresh):
    page = fresh.page
    set_hidden = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.clock.install(time=0)
    page.clock.pause_at(60)
    fresh.open("buy LSD", "buy LSD", secondsLeft=3700)
    expect(page.get_by_role("timer")).to_have_text("1:01:40 left")
    page.clock.fast_forward(20_000)
    fresh.click("LSD")
    fresh.use("Next")
    page.clock.fast_forward(5_000)
    page.evaluate(set_hidden, True)
    page.clock.fast_forward(4_000_000)
    page.evaluate(set_hidden, False)
    expect(page.get_by_text("Time is up")).to_be_visible()
    fresh.click("LSD")
    assert [answer["seconds"] for answer in submit(fresh)] == [20, 5]


def test_without_storage(fresh):
    fresh.page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('blocked') } })"
    )
    fresh.open("buy LSD")
    fresh.click("LSD")
    assert submit(fresh)[0]["spans"] == [LSD]


@pytest.mark.parametrize("stored", ["{cut sho", '{"index": 0, "answers": []}'])
def test_a_draft_that_does_not_fit_is_ignored(laptop, stored):
    laptop.open("buy LSD")
    laptop.page.evaluate("([key, value]) => localStorage[key] = value", [laptop.key, stored])
    laptop.page.reload()
    laptop.click("LSD")
    assert laptop.marked() == ["LSD"]


def test_closing_an_idle_second_tab_keeps_newer_work(laptop):
    laptop.open("buy LSD")
    idle = laptop.page.context.new_page()
    idle.goto(laptop.site.url)
    laptop.click("LSD")
    idle.wait_for_function("key => localStorage[key].includes('Drug')", arg=laptop.key)
    idle.goto(f"{laptop.site.url}/done")
    assert "Drug" in idle.evaluate("key => localStorage[key]", laptop.key)
    idle.close()


@pytest.mark.parametrize("hears_of_it", [True, False])
def test_an_older_tab_follows_the_newer_draft(laptop, hears_of_it):
    laptop.open("buy LSD", "buy more")
    older = laptop.page.context.new_page()
    if not hears_of_it:  # as a tab that was frozen in the background
        older.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
    older.goto(laptop.site.url)
    laptop.click("LSD")
    older.wait_for_function("key => localStorage[key].includes('Drug')", arg=laptop.key)
    older.get_by_role("button", name="Next").click()
    older.get_by_label("No entities").check()
    older.get_by_role("button", name="Submit").click()
    older.wait_for_url("**/done")
    assert [answer["spans"] for answer in laptop.site.received[0]["answers"]] == [[LSD], []]
    older.close()


def test_words_without_a_label_are_not_left_behind_in_silence(phone):
    phone.open("buy LSD", "buy more")
    phone.tap("LSD")
    phone.use("Next")
    expect(phone.page.get_by_role("alert")).to_contain_text("“LSD” is selected, but has no label")
    phone.page.get_by_role("button", name="Drug").tap()
    assert phone.marked() == ["LSD"]
    phone.tap("buy")
    phone.use("Next")
    phone.button("Leave it unmarked").tap()
    expect(phone.page.get_by_text("2 of 2")).to_be_visible()
    assert phone.draft()["answers"][0]["spans"] == [LSD]


def test_changes_after_a_submit_are_said_not_to_be_taken(laptop):
    laptop.open("buy LSD")
    laptop.click("LSD")
    laptop.site.replies.append((409, '{"detail": "They were not taken.", "next": "/done"}'))
    laptop.use("Submit")
    expect(laptop.page.get_by_role("alert")).to_have_text("They were not taken. Continue")
    laptop.page.get_by_role("link", name="Continue").click()
    laptop.page.wait_for_url("**/done")
    assert laptop.draft() is None

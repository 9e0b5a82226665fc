"""The HTML reports, in headless Chromium."""

import base64
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from iou_cli.render import colours

from support import SAMPLE, blocky, coco_results, coco_truth, save_mask, save_pair, write

HOSTILE = [
    "<script>window.ran=1</script>",
    '"><img src=x onerror="window.ran=1">',
    "</svg></title>&amp; {{ 7*7 }}",
    "w" * 300,
]
HOSTILE_FILE = "<img src=x onerror=window.ran=1>&lt;'.png"
NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def report(iou, browser):
    """Opens a command's report. No page may fetch anything, log an error, run a name or outgrow the window."""
    pages, trouble = [], []

    def open_report(*arguments, **options):
        assert iou(*arguments, "-o", "report.html").code in (0, 1)
        page, url = browser.new_page(**options), Path("report.html").absolute().as_uri()
        page.on("request", lambda request: request.url.startswith((url, "data:")) or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(url)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth <= innerWidth]") == [None, True]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        page.close()
    assert trouble == []


def class_names(page):
    return page.locator("#classes tbody th").all_text_contents()


def test_headline_gates_and_sorting(report):
    save_pair([0, 0, 0, 0, 2, 2, 3, 3], [0, 0, 0, 2, 2, 0, 3, 3])
    page = report("miou", "truth", "pred", "--classes", "a,absent,c,d", "--fail-under", "0.9")
    assert "mIoU 0.6444" in page.inner_text("h1") and "FAIL miou is 0.6444" in page.inner_text("#gates")
    for expected in (["c", "a", "d", "absent"], ["d", "a", "c", "absent"]):
        page.get_by_role("button", name="IoU").click()
        assert class_names(page) == expected
    page.locator(".heat tbody tr").first.locator("td").nth(1).hover()
    assert page.inner_text("#cell") == "a predicted as c: 1 px, 25.0% of the class"


def test_the_error_map_marks_the_wrong_pixels(report):
    save_pair([0, 0, 0, 1, 1, 255], [0, 1, 1, 1, 0, 0])
    url = report("miou", "truth", "pred").get_attribute("img[alt=Errors]", "src")
    drawn = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"))[0]
    right, main, other = colours.LIGHT, colours.VERMILLION, colours.BLUE
    assert list(map(tuple, drawn.tolist())) == [right, main, main, right, other, colours.BLACK]


def test_hostile_names_stay_text_in_miou_and_compare(iou, report):
    for folder, pixels in {"truth": [0, 1, 2, 3], "pred": [1, 1, 2, 0], "better": [0, 1, 2, 0]}.items():
        save_mask(f"{folder}/{HOSTILE_FILE}", pixels)
        save_mask(f"{folder}/b.png", pixels)
    names = "--classes", write("names.json", HOSTILE)
    page = report("miou", "truth", "pred", *names, "--fail-under", f"{HOSTILE[0]}=0.9", "-o", "old.json")
    assert class_names(page) == HOSTILE and HOSTILE[0] in page.inner_text("#gates")
    assert HOSTILE_FILE in page.locator("h3").all_text_contents()
    iou.ok("miou", "truth", "better", *names, "-o", "new.json")
    page = report("compare", "old.json", "new.json")
    assert sorted(class_names(page)) == sorted([*HOSTILE, "overall"]) and HOSTILE_FILE in page.inner_text("main")
    assert page.locator(".forest circle").count() == 5


def test_ap_draws_boxes_and_curves_under_hostile_names(report):
    truth = coco_truth([(1, n, [20 * n, 10, 10, 10]) for n in (1, 2, 3, 4)], categories=HOSTILE)
    truth["images"][0]["file_name"] = HOSTILE_FILE
    found = coco_results([(1, 1, [20, 10, 10, 10], 0.9), (1, 3, [5, 50, 10, 20], 0.8)])
    page = report("ap", write("truth.json", truth), write("found.json", found))
    assert class_names(page) == HOSTILE and page.text_content("h3") == HOSTILE_FILE
    assert [page.locator(f"rect.{kind}").count() for kind in ("truth", "missed", "hit", "wrong")] == [1, 3, 1, 1]
    wrong = page.locator("rect.wrong")
    assert [float(wrong.get_attribute(side)) / 6 for side in ("x", "y", "width", "height")] == [5, 50, 10, 20]
    assert wrong.text_content() == f"{HOSTILE[2]} 0.80: background"
    assert page.locator(".curve").count() == 5


@pytest.mark.parametrize("command", [("miou", "truth", "pred"), ("ap", "annotations.json", "detections.csv")])
@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 380)])
def test_photographs_themes_and_a_narrow_window(report, command, scheme, width):
    inputs = SAMPLE / command[1], SAMPLE / command[2], "--images", SAMPLE / "photos"
    page = report(command[0], *inputs, color_scheme=scheme, viewport={"width": width, "height": 800})
    assert "data:image/jpeg" in page.inner_html("#worst")
    assert (np.median(Image.open(io.BytesIO(page.screenshot())).convert("L")) > 128) == (scheme == "light")


@pytest.mark.parametrize("found", [[], [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 0, 0]}]])
def test_ap_without_detections_or_scores(report, found):
    page = report("ap", write("truth.json", coco_truth([(1, 1, [1, 1, 5, 5])])), write("found.json", found))
    assert page.locator("rect.missed").count() == 1


def test_5000_images_of_150_classes_fit_in_5_mb(report):
    rng = np.random.default_rng(0)
    for side in ("truth", "pred"):
        masks = [np.hstack([np.zeros((20, 4)), blocky(rng, 150, (20, 20), 1)]) for _ in range(71)]
        copies = [save_mask(f"{side}.png", mask).read_bytes() for mask in masks]
        for n in range(4980):
            write(f"{side}/{n}.png", copies[rng.integers(71)])
        for n in range(20):  # the worst images are noise, which compresses least
            save_mask(f"{side}/noise{n}.png", blocky(rng, 5, (480, 480), 1) + 5 * (side == "pred"))
    page = report("miou", "truth", "pred")
    assert Path("report.html").stat().st_size < 5_000_000 and "noise" in page.inner_text("#worst")
    assert page.locator(".heat tbody td").count() == 150 * 150
    cell = page.locator(".heat tbody td").last.bounding_box()
    assert min(cell["width"], cell["height"]) >= 12

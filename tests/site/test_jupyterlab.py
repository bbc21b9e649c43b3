"""A papermill result in a real JupyterLab, which has not been told to trust it."""

import os
import re
import secrets
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect
from support import FOREVER, PAGES, papermill, read

PICTURES = ".jp-OutputArea img"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A JupyterLab of our own, which reaches out to nothing: its folder, and a file's address."""
    home = tmp_path_factory.mktemp("lab")
    settings = home / "config" / "lab" / "user-settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    token = secrets.token_hex()
    environment = os.environ | {"JUPYTER_TOKEN": token}
    for part in "config", "data", "runtime":
        environment[f"JUPYTER_{part.upper()}_DIR"] = str(home / part)
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser", "--LabApp.news_url=None"]
    command += ["--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=home, env=environment) as server:
        while not (found := [p for p in home.glob("runtime/jpserver-*.json") if p.stat().st_size]):
            assert server.poll() is None
            time.sleep(0.2)
        url = read(found[0])["url"]
        yield home, lambda name: f"{url}lab/workspaces/{name}/tree/{name}.ipynb?token={token}"
        server.terminate()


@pytest.fixture
def open_result(browser, lab):
    home, address = lab
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(FOREVER * 1000)

        def opened(name, *arguments):
            papermill(PAGES[name], home / f"{name}.ipynb", *arguments)
            page = context.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(address(name))
            page.get_by_text("| Idle").wait_for()
            return page

        yield opened


def command(page, name):
    page.evaluate(f"jupyterapp.commands.execute('{name}').then(() => null)")


def run_all(page):
    command(page, "notebook:run-all-cells")
    assert not page.locator(".jp-OutputArea [data-mime-type*='jupyter.stderr']").count()
    assert not page.locator(".jp-OutputArea [data-mime-type*='jupyter.error']").count()


def drawn(page):
    """The pictures that the browser could decode."""
    return page.locator(PICTURES).evaluate_all(
        "all => all.filter(x => x.naturalWidth > 400).length"
    )


def test_figures_show_untrusted_then_live_then_without_their_kernel(open_result):
    page = open_result("increment-bound", "-p", "fmt", "fp16")
    notebook, figures = page.locator(".jp-Notebook"), 3
    expect(notebook).to_contain_text("float16 tells 5 steps apart")
    expect(page.locator(PICTURES)).to_have_count(figures)
    assert page.evaluate("[...jupyterapp.shell.currentWidget.model.cells].some(c => !c.trusted)")
    assert drawn(page) == figures and "once you run all cells" in notebook.inner_text()
    answer = page.get_by_text("The best start is").last
    expect(answer).to_be_hidden()

    run_all(page)
    expect(answer).to_be_hidden()
    page.locator("summary", has_text="Solution").nth(1).click()
    expect(answer).to_be_visible()

    picture = page.locator(PICTURES).last
    before = picture.get_attribute("src")
    page.locator(".widget-dropdown select").last.select_option("float32")
    expect(notebook).to_contain_text("γ = 0.125 and c₀ = 0, Γ = 66 in float32")
    expect(picture).not_to_have_attribute("src", before)

    box, slider = (
        page.get_by_placeholder("or type any value").nth(1),
        page.locator(".widget-slider"),
    )
    box.fill("2")
    box.press("Enter")
    expect(notebook).to_contain_text("γ = 2 and c₀ = 0")
    expect(slider.locator(".widget-readout")).to_have_text("2")
    slider.locator(".noUi-handle").press("ArrowLeft")
    expect(notebook).to_contain_text("γ = 1 and c₀ = 0, Γ = 10")
    expect(slider.locator(".widget-readout")).to_have_text("1")
    expect(box).to_have_value("")

    command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.reload()
    page.get_by_text("| Idle").wait_for()
    expect(notebook).to_contain_text("γ = 1 and c₀ = 0, Γ = 10")
    expect(page.locator(PICTURES)).to_have_count(figures)
    assert drawn(page) == figures
    waiting = page.locator(".jp-OutputArea-output.jupyter-widgets").first
    waiting.wait_for()
    said = waiting.evaluate(
        "x => [getComputedStyle(x).fontSize, getComputedStyle(x, '::before').content]"
    )
    assert said[0] == "0px" and "once you run all cells" in said[1]


def test_the_injected_parameters_can_be_changed_and_run_on(open_result):
    page = open_result("sat-neuron", "-p", "p1", "6", "-p", "p2", "0.6")
    notebook = page.locator(".jp-Notebook")
    expect(notebook).to_contain_text("p₁ = 6 and p₂ = 0.6. Region 2")
    run_all(page)
    page.evaluate("""() => {
      const { content } = jupyterapp.shell.currentWidget;
      const tags = content.widgets.map(cell => cell.model.getMetadata('tags'));
      const index = tags.findIndex(own => own?.includes('injected-parameters'));
      content.widgets[index].model.sharedModel.setSource('# Parameters\\np1 = -2\\np2 = 0.75');
      content.activeCellIndex = index;
    }""")
    command(page, "notebook:run-all-below")
    expect(notebook).to_contain_text("p₁ = −2 and p₂ = 0.75. Region 3")


def test_the_reader_drives_the_counter_and_after_a_reload_is_told_to_run_its_cell(open_result):
    page = open_result("counter")
    run_all(page)
    for label in "+", "+":
        page.locator(".jp-Notebook").get_by_role("button", name=label, exact=True).click()
    expect(page.locator(".jp-Notebook")).to_contain_text("The count is 4, and S = 15/16")

    command(page, "docmanager:save")
    page.reload()
    page.get_by_text("| Idle").wait_for()
    notebook, notice = page.locator(".jp-Notebook"), "Run this cell again"
    notebook.get_by_role("button", name="+", exact=True).click()
    expect(notebook).to_contain_text(notice)
    run_all(page)
    notebook.get_by_role("button", name="+", exact=True).click()
    expect(notebook).to_contain_text("The count is 3, and S = 7/8")
    expect(notebook).not_to_contain_text(notice)


def type_in(box, text):
    box.fill(text)
    box.press("Enter")


def test_a_typed_value_gets_its_figure_or_is_told_the_controls_range(open_result):
    page = open_result("many-cells")
    run_all(page)
    notebook, picture = page.locator(".jp-Notebook"), page.locator(PICTURES).first
    box, readout = page.get_by_placeholder("or type 1 to 200"), page.locator(".widget-readout")
    type_in(box, "12")
    expect(notebook).to_contain_text("After 12 a's")
    expect(readout).to_have_text("12")
    before = picture.get_attribute("src")
    for text in "0", "2.5":
        type_in(box, text)
        expect(notebook).to_contain_text(f"“{text}”: a's must be a whole number from 1 to 200")
        expect(readout).to_have_text("12")
        assert picture.get_attribute("src") == before and "After 12 a's" in notebook.inner_text()
    page.locator(".noUi-handle").press("ArrowRight")
    expect(notebook).to_contain_text("After 20 a's")
    expect(notebook).not_to_contain_text("Cannot draw")


def test_the_figure_that_is_kept_as_the_manual_says_is_the_one_on_show(open_result, lab):
    page, (home, _) = open_result("mending"), lab
    page.evaluate("""() => {
      const { cells, sharedModel } = jupyterapp.shell.currentWidget.content.model;
      const index = [...cells].findIndex(cell => cell.sharedModel.source.includes('\\nlive('));
      const cell = cells.get(index).sharedModel;
      cell.setSource(cell.source.replace('\\nlive(', '\\nshown = live(') + '\\ndisplay(shown)');
      sharedModel.deleteCellRange(index + 1, cells.length);
    }""")
    run_all(page)
    type_in(page.get_by_placeholder("or type").first, "150")
    expect(page.locator(".jp-Notebook")).to_contain_text("After 150 a's")
    saving = "shown.figures[0].savefig('slide.svg')"
    page.evaluate(
        """code => jupyterapp.shell.currentWidget.sessionContext.session.kernel
          .requestExecute({ code }).done.then(() => null)""",
        saving,
    )
    ticks = re.findall(r"(?:<!-- |>)(\d+)(?: -->|</text>)", (home / "slide.svg").read_text("utf-8"))
    assert 150 <= max(map(int, ticks)) <= 1.1 * 150  # the axis ends a tenth past n

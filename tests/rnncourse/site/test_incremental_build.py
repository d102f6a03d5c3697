"""What a rebuild executes and writes again, on tiny books that use the real extension."""

import inspect
import io
import re
import shutil

import pytest
from jupyter_cache import get_cache
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from rnncourse.site import build_stamps, chapter_execution, exercise_pages, post_build_leak_scan
from rnncourse.site.chapter_inputs import find_rerun_reason
from rnnref.tasks import TASKS

CONF = """
extensions = ["myst_nb", "sphinx_external_toc", "rnncourse.site.extension"]
myst_enable_extensions, numfig, html_theme = ["dollarmath"], True, "basic"
nb_execution_mode, exclude_patterns = "cache", ["_build"]
"""
FRONT_MATTER = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: P}\n---\n"
MODULES = {
    "library/__init__.py": "",
    "library/nested/doubling.py": "def double(x):\n    return 2 * x\n",
    "library/squaring.py": "def square(x):\n    return x * x\n",
    "library/threaded.py": "VALUE = 1\n",
}
CODE_WITH_INPUTS = """
import importlib, os, pathlib, pkgutil, tempfile, threading
import library.nested.doubling
(thread := threading.Thread(target=importlib.import_module, args=["library.threaded"])).start()
thread.join()
print(open("data.csv").read(), os.listdir("results"), pkgutil.get_data("library", "a.bin"))
try:
    open("optional.txt")
except FileNotFoundError:
    pass
with tempfile.TemporaryDirectory() as directory:
    (temporary_path := pathlib.Path(directory, "temporary")).write_text("a")
    temporary_path.read_text()
"""


@pytest.fixture(scope="module", autouse=True)
def without_jupyterlite():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(exercise_pages, "build_lite_and_downloads", lambda *args: None)
        yield


def format_chapter(title, code, prose=""):
    return f"{FRONT_MATTER}# {title}\n\n{prose}\n\n```{{code-cell}}\n{code}\n```\n"


class Book:
    def __init__(self, root, pages):
        self.root = root
        self.write_file("conf.py", CONF)
        self.write_file("_config.yml", "title: Tiny")
        self.write_file("book/index.md", "# Home")
        for path, source in MODULES.items():
            self.write_file(f"book/{path}", source)
        for name, text in pages.items():
            self.write_file(f"book/{name}.md", text)
        self.write_toc(pages)

    def write_toc(self, names):
        entries = "".join(f"\n- file: book/{name}" for name in names)
        self.write_file("_toc.yml", f"root: book/index\nentries:{entries}")

    def write_file(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def edit_file(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        self.write_file(path, text.replace(old, new))

    def run_build(self, builder="html"):
        """Return the executed pages, and set `written_pages`."""
        log, output, self.written_pages = io.StringIO(), self.root / "_build", set()
        with docutils_namespace():
            app = Sphinx(
                self.root, self.root, output / builder, output / ".doctrees", builder, None, log
            )
            app.connect("doctree-resolved", lambda _, __, page: self.written_pages.add(page[5:]))
            app.build()
        return set(re.findall(r"running (\w+)\.md", log.getvalue()))

    def read_page(self, name):
        return (self.root / f"_build/html/book/{name}.html").read_text()


@pytest.mark.slow
def test_an_edit_reruns_only_the_chapters_that_imported_the_module(tmp_path):
    pages = {
        "01_a": format_chapter(
            "A", "from library.nested.doubling import *; print('a is', double(5))", "Some prose."
        ),
        "02_b": format_chapter("B", "from library.squaring import *; print('b is', square(5))"),
    }
    book, squaring = Book(tmp_path, pages), "book/library/squaring.py"
    assert book.run_build() == {"01_a", "02_b"}
    assert "a is 10" in book.read_page("01_a") and "input_recorder" not in book.read_page("01_a")
    assert book.run_build() == book.written_pages == set()

    book.edit_file("book/01_a.md", "Some prose", "Other prose")
    assert (book.run_build(), book.written_pages) == (set(), {"01_a", "index"})
    assert "Other prose" in book.read_page("01_a") and "a is 10" in book.read_page("01_a")

    book.edit_file(squaring, "x * x", "x * x * x")
    assert book.run_build("text") == {"02_b"}  # as with --pdf, where the HTML build comes second
    assert book.run_build() == set()
    assert "b is 125" in book.read_page("02_b")

    book.edit_file(squaring, "x * x * x", "x + x")
    book.write_file("book/03_c.md", "# C")
    book.write_toc([*pages, "03_c"])
    failing_setup = "def setup(app): app.connect('source-read', lambda *_: 1 / 0)"
    book.write_file("conf.py", CONF + failing_setup)
    with pytest.raises(Exception, match="division by zero"):  # after execution, before reading
        book.run_build()
    book.write_file("conf.py", CONF)
    assert book.run_build() == set()
    assert "b is 10" in book.read_page("02_b")

    book.edit_file("book/library/nested/doubling.py", "2 * x", "2 * x / 0")
    with pytest.raises(chapter_execution.ChapterError, match=r"(?s)01_a\.md.*ZeroDivisionError"):
        book.run_build()


@pytest.mark.slow
def test_a_page_shows_other_pages_new_numbers_and_titles_until_it_is_removed(tmp_path):
    pages = {
        "01_a": "(start)=\n# Early\n\n$$x$$ (x)\n",
        "notes": "# Notes\n\nSee {eq}`x` in {ref}`start`.",
    }
    book = Book(tmp_path, pages)
    book.run_build()
    assert "(1.1)" in book.read_page("notes")
    book.edit_file("book/01_a.md", "$$x$$", "$$w$$ (w)\n\n$$x$$")
    book.run_build()
    assert "(1.2)" in book.read_page("notes")
    book.edit_file("book/01_a.md", "Early", "Late")
    book.run_build()
    assert "Early" not in book.read_page("notes")

    (tmp_path / "book/notes.md").unlink()
    book.write_toc(["01_a"])
    book.run_build()
    assert list(tmp_path.glob("_build/html/**/notes.*")) == []


@pytest.fixture(scope="module")
def executed_book(tmp_path_factory):
    """A built book, and the inputs that each of its pages recorded."""
    subprocess_code = "import subprocess, sys; subprocess.run([sys.executable, '-V'])"
    pages = {
        "reads": format_chapter("Reads", CODE_WITH_INPUTS),
        "spawns": format_chapter("Spawns", subprocess_code),
    }
    book = Book(tmp_path_factory.mktemp("book"), pages)
    for path in ("data.csv", "unread.csv", "results/a.json", "library/a.bin"):
        book.write_file(f"book/{path}", "1")
    book.run_build()
    return book, {
        re.search(r"(\w+)\.md", record.uri)[1]: record.data[chapter_execution.INPUTS_KEY]
        for record in get_cache(book.root / "_build/.jupyter_cache").list_cache_records()
    }


@pytest.mark.slow
@pytest.mark.xdist_group("executed_book")
@pytest.mark.parametrize(
    ("path", "new_text", "is_input"),
    [
        ("library/nested/doubling.py", "def double(x):\n    return x * 2\n", True),
        ("library/nested/doubling.py", None, True),  # deleted
        ("library/__init__.py", "a = 1", True),
        ("library/threaded.py", "VALUE = 2\n", True),
        ("library/squaring.py", "a = 1", False),  # not imported
        ("library/new.py", "a = 1", False),
        ("data.csv", "2", True),
        ("data.csv", "1", False),  # the same contents, with a new modification time
        ("data.csv", None, True),
        ("library/a.bin", "2", True),
        ("unread.csv", "2", False),
        ("results/b.json", "1", True),  # in a listed directory
        ("optional.txt", "1", True),  # missing when the chapter tried to open it
        ("03_new.md", "# New", False),
    ],
)
def test_only_the_files_that_a_kernel_used_are_inputs(
    executed_book, tmp_path, path, new_text, is_input
):
    book, inputs = executed_book
    shutil.copytree(book.root / "book", tmp_path / "book")
    if new_text:
        book.write_file(f"book/{path}", new_text)
    else:
        (book.root / "book" / path).unlink()
    reason = find_rerun_reason(book.root, inputs["reads"])
    shutil.rmtree(book.root / "book")
    shutil.move(tmp_path / "book", book.root)
    assert bool(reason) == is_input, reason


@pytest.mark.slow
@pytest.mark.xdist_group("executed_book")
def test_a_moved_checkout_a_subprocess_and_an_upgraded_package_cause_reruns(
    executed_book, tmp_path
):
    book, inputs = executed_book
    assert "checkout's path" in find_rerun_reason(tmp_path, inputs["reads"])
    assert "another process" in find_rerun_reason(book.root, inputs["spawns"])
    fingerprints = inputs["reads"]["fingerprints"]
    (zmq_path,) = [path for path in fingerprints if path.endswith("/zmq/__init__.py")]
    old_inputs = inputs["reads"] | {"fingerprints": fingerprints | {zmq_path: "0"}}
    assert "zmq/__init__.py" in find_rerun_reason(book.root, old_inputs)


def test_any_file_of_rnncourse_changes_the_toolchain_digest(tmp_path, monkeypatch):
    compute_digest = build_stamps.compute_toolchain_digest.__wrapped__
    monkeypatch.setattr(build_stamps, "__file__", str(tmp_path / "site/build_stamps.py"))
    (tmp_path / "module.py").write_text("a = 1")
    old_digest = compute_digest()
    assert compute_digest() == old_digest
    (tmp_path / "module.py").write_text("a = 2")
    assert compute_digest() != old_digest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "is_open_course", "is_allowed"),
    [
        ("book/01_a.md", True, False),
        ("_build/html/downloads/catch_up_00_warmup.py", True, True),
        ("_build/html/downloads/catch_up_00_warmup.py", False, False),
    ],
)
def test_a_site_that_contains_an_answer_is_deleted(tmp_path, path, is_open_course, is_allowed):
    book, answer = Book(tmp_path, {"01_a": "# A"}), inspect.getsource(TASKS["affine"].function)
    book.write_file("conf.py", f"{CONF}open_course = {is_open_course}")
    book.run_build()
    in_comment = f"# A\n\n% {' '.join(answer.split())}"  # only `_sources/` publishes a comment
    book.write_file(path, in_comment if path.endswith(".md") else answer)
    if is_allowed:
        book.run_build()
    else:
        with pytest.raises(post_build_leak_scan.LeakError, match="affine"):
            book.run_build()
    assert (tmp_path / "_build/html").exists() == is_allowed

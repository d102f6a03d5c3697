"""The site's downloads and launch buttons, without a build of the book."""

import pytest
from bs4 import BeautifulSoup

from rnncourse.authoring.handout_files import read_library_files
from rnncourse.authoring.published_urls import PublishedUrls, read_published_urls
from rnncourse.errors import RnncourseError
from rnncourse.site.exercise_pages import render_launch_buttons
from rnncourse.site.jupyterlite import app_builder
from rnnlab.answer_store import store
from rnnlab.checks.partial_credit import passes_all_cases
from rnnlab.checks.task_cases import load_task
from support.helpers import ROOT, get_max_scores
from support.leak_search import find_leaks


def test_an_offline_build_names_the_file_to_download(tmp_path, monkeypatch):
    def fail_to_connect(url, timeout):
        raise OSError("no network")

    monkeypatch.setenv("RNNLAB_DATA", str(tmp_path / "cache"))
    monkeypatch.setattr("urllib.request.urlopen", fail_to_connect)
    with pytest.raises(app_builder.JupyterLiteBuildError, match=r"pyodide-.*save https://"):
        app_builder.build_lite_and_downloads(
            ROOT, ["01_rnn"], tmp_path / "html", PublishedUrls(), is_open_course=False
        )


def test_the_kernels_startup_script_is_in_the_library():
    assert app_builder.STARTUP_SCRIPT in read_library_files()


@pytest.mark.parametrize(
    ("config", "colab_url", "library_url"),
    [
        ("title: A", None, ""),
        ("html: {baseurl: 'https://a.example/b/'}", None, "https://a.example/b/downloads/A.zip"),
        ("repository: {url: 'https://gitlab.example/o/r'}", None, ""),
        (
            "repository: {url: 'https://github.com/o/r.git', branch: live}",
            "https://colab.research.google.com/github/o/r/blob/live/exercises/A.ipynb",
            "https://github.com/o/r/archive/live.zip",
        ),
    ],
)
def test_the_colab_button_needs_a_github_repository(tmp_path, config, colab_url, library_url):
    (tmp_path / "_config.yml").write_text(config)
    urls = read_published_urls(tmp_path)
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/A.zip").touch()
    links = BeautifulSoup(render_launch_buttons("A", tmp_path, urls), "html.parser").select("a")
    assert [link["href"] for link in links[2:]] == ([colab_url] if colab_url else [])
    assert urls.get_library_url("A") == library_url


def test_a_base_url_without_a_scheme_is_refused(tmp_path):
    (tmp_path / "_config.yml").write_text("html: {baseurl: a.example/b}")
    with pytest.raises(RnncourseError, match=r"html\.baseurl.*'a\.example/b'"):
        read_published_urls(tmp_path)


@pytest.mark.slow
def test_only_an_open_course_publishes_catch_up_files(tmp_path, monkeypatch):
    builds, html_directory, name = [], tmp_path / "html", "04_lstm"
    monkeypatch.setattr(app_builder, "write_distribution", lambda directory, library_files: [])
    monkeypatch.setattr(
        app_builder,
        "_run_jupyterlite",
        lambda directory, packages: builds.append((directory / "lite").mkdir()),
    )

    def has_catch_up_link(is_open_course):
        urls = PublishedUrls(repository="o/r")
        app_builder.build_lite_and_downloads(ROOT, [name], html_directory, urls, is_open_course)
        return "catch_up" in render_launch_buttons(name, html_directory, PublishedUrls())

    assert has_catch_up_link(is_open_course=True) and has_catch_up_link(is_open_course=True)
    assert len(builds) == 1
    monkeypatch.chdir(html_directory / "downloads")
    monkeypatch.setattr(store, "_passed", {})
    for task_name in get_max_scores(name):
        assert passes_all_cases(load_task(task_name), store.find_answer(task_name))
    monkeypatch.chdir(tmp_path)
    assert not has_catch_up_link(is_open_course=False)
    assert find_leaks(html_directory) == []

"""The browser's fallback for matplotlib. Real matplotlib is the oracle for what it draws."""

import base64
import inspect
import io
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as real_pyplot
import numpy as np
import pytest
from hypothesis import given, strategies as st
from matplotlib.colors import to_rgba
from numpy.testing import assert_allclose
from PIL import Image

from rnnlab import browser
from rnnlab.errors import RnnlabError
from rnnlab.plots.matplotlib_fallback import colors, pyplot, settings, styles, svg
from rnnlab.plots.matplotlib_fallback.artists import AxesImage, Line2D, Patch, PathCollection
from rnnlab.plots.matplotlib_fallback.axes import Axes
from rnnlab.plots.matplotlib_fallback.import_hook import _Importer

RNG = np.random.default_rng(0)
DATA = {
    "np": np,
    "x": np.arange(1.0, 7),
    "a": RNG.uniform(1, 9, 6),
    "b": RNG.uniform(1, 90, 6),
    "m": RNG.normal(size=(6, 3)),
}
COLOR_TOLERANCE = 0.025  # colormaps are interpolated from a few samples


def run_fallback(code):
    """Run `code` on fresh state. Returns its open figures and its variables."""
    pyplot.close("all")
    importer = _Importer(pyplot.create_modules())
    plt = type(mpl)("matplotlib.pyplot")
    importer.exec_module(plt)
    plt.cm = SimpleNamespace(**colors.COLORMAPS)  # an import would find the real one
    exec(code, variables := DATA | {"plt": plt})
    return list(pyplot._open_figures.values()), variables


def run_matplotlib(code):
    real_pyplot.close("all")
    exec(code, variables := DATA | {"plt": real_pyplot})
    return [real_pyplot.figure(number) for number in real_pyplot.get_fignums()], variables


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    monkeypatch.setattr(browser, "get_ipython_shell", lambda: None)
    with mpl.rc_context():
        mpl.rcdefaults()
        real_pyplot.switch_backend("agg")
        yield
    settings.rc_params.update(settings.DEFAULTS)
    real_pyplot.close("all")


def assert_same_color(actual, expected):
    assert_allclose(to_rgba(actual)[:3], to_rgba(expected)[:3], atol=COLOR_TOLERANCE)


def select_artists(axes, artist_class):
    return [artist for artist in axes.artists if isinstance(artist, artist_class)]


def assert_same_lines(actual, expected):
    for line, real in zip(select_artists(actual, Line2D), expected.lines, strict=True):
        if line.span != "both":
            assert_allclose(np.c_[line.compute_vertices()], real.get_path().vertices)
        assert_same_color(line.style["color"], real.get_color())
        for name in ("linestyle", "marker", "linewidth", "markersize", "zorder"):
            assert line.style[name] == getattr(real, f"get_{name}")()


def assert_same_axes(actual, expected):
    if spec := expected.get_subplotspec():
        assert actual.cell == spec.get_topmost_subplotspec().get_geometry()[:3]
    assert_same_lines(actual, expected)
    bars = [
        bar for group in select_artists(actual, Patch) for bar in zip(group.vertices, group.colors)
    ]
    for (vertices, color), real in zip(bars, expected.patches, strict=True):
        assert_allclose(np.r_[vertices[0], vertices[2]], real.get_bbox().extents, atol=1e-12)
        assert_same_color(color, real.get_facecolor())
    for points, real in zip(
        select_artists(actual, PathCollection), expected.collections, strict=True
    ):
        real.update_scalarmappable()
        assert_allclose(np.c_[points.x, points.y], real.get_offsets())
        assert_allclose(points.sizes, np.resize(real.get_sizes(), len(points.x)))
        for color, real_color in zip(points.colors, np.resize(real.get_facecolor(), (99, 4))):
            assert_same_color(color, real_color)
    for image, real in zip(select_artists(actual, AxesImage), expected.images, strict=True):
        rgba = real.to_rgba(real.get_array())[:: -1 if real.origin == "lower" else 1]
        assert_allclose(image.rgba, rgba, atol=COLOR_TOLERANCE)
        assert_allclose(image.extent, real.get_extent())
    assert actual.has_equal_aspect == (expected.get_aspect() == 1)
    for name, scale in (("x", actual.x_scale), ("y", actual.y_scale)):
        assert_allclose(scale.get_limits(), getattr(expected, f"get_{name}lim")(), atol=1e-12)
        assert scale.is_log == (getattr(expected, f"get_{name}scale")() == "log")
        if scale.categories or scale.tick_labels:
            labels = [text.get_text() for text in getattr(expected, f"get_{name}ticklabels")()]
            assert [label for _, label in scale.compute_ticks()] == labels
    for role, text in actual.texts_by_role.items():
        assert text == getattr(expected, f"get_{role}")()
    assert (actual.legend_ is None) == (expected.get_legend() is None)
    if legend := expected.get_legend():
        entries = zip(actual.legend_.entries, legend.texts, legend.legend_handles, strict=True)
        for (artist, label), text, handle in entries:
            assert label == text.get_text()
            if isinstance(artist, Line2D):
                assert_same_color(artist.get_color(), handle.get_color())
            else:
                assert_same_color(artist.colors[0], handle.get_facecolor())


SUPPORTED_PROGRAMS = """
plt.plot(x, a, x, b)
plt.plot(x, a, 'r', x, b, 'g--', a, 'o')
plt.plot(a, 'r'); plt.plot(b); plt.plot(x, 'C3:', lw=3); plt.plot(x, '0.5'); plt.plot(a, 'red')
plt.plot(a, 'o', color='tab:green', ls='dashed', ms=2); plt.plot(b, c=(0.1, 0.2, 0.9), marker='s')
plt.plot(m, label=['p', 'q', 'r']); plt.plot(m, a, label='all'); plt.legend()
plt.plot([1, None, 3], np.ma.array([4, 5, 6], mask=[0, 0, 1])); plt.plot([0, 2], [7, 9])
plt.plot(3, 4, 'x')
plt.plot(['u', 'v', 'u'], [1, 2, 3]); plt.plot(['w', 'v'], [0, 1])
plt.plot(a, color=plt.cm.viridis(0.3)); plt.plot(b, color=plt.get_cmap('Reds_r')(200))
plt.figure(); plt.plot(a); plt.figure(); plt.plot(b)
plt.figure(1); plt.plot(a); plt.figure(2); plt.plot(b); plt.figure(1); plt.plot(x)
plt.plot(a); plt.close(); plt.plot(b); plt.clf(); plt.plot(x); plt.cla(); plt.plot(m)
plt.subplot(211); plt.plot(a); plt.subplot(2, 1, 2); plt.plot(b); plt.subplot(211); plt.plot(x)
f, g = plt.subplots(2, 2, sharex='col', sharey=True); g[0, 0].plot(a); g[1, 1].plot(m)
f, (p, q) = plt.subplots(ncols=2); plt.plot(a); plt.sca(p); plt.plot(b); plt.title('left')
plt.plot(a); plt.plot(b); plt.legend(['first', 'second'])
plt.plot(a, label='no legend')
p, q = plt.plot(x, a, x, b); plt.legend([q, p], ['q', 'p'], loc='best')
plt.plot(a, label='_hidden'); plt.plot(b)[0].set_label('b'); plt.legend(); plt.plot(x, label='late')
plt.bar(x, a); plt.plot(x, b, 'k'); plt.scatter(x, a); plt.legend(['1', '2', '3'])
result = plt.hist([a, b], label=['a', 'b'])[:2]; plt.legend()
result = plt.hist(m, 4, range=(-1, 1), density=True)[:2]
result = plt.hist([a, b[:3]], bins=[0, 5, 20, 99], cumulative=True, density=True, rwidth=0.5)[:2]
result = plt.hist(np.r_[b, np.nan], bins='auto', log=True)[:2]
plt.hist(a); plt.hist(b, color='r'); plt.hist(x, alpha=0.5); plt.legend(['a', 'b', 'x'])
plt.bar(x, a, 0.4); plt.bar(x, b, width=0.4, bottom=a, align='edge', label='b'); plt.legend()
d = {'u': 1, 'v': -2}; plt.bar(d.keys(), d.values(), color=['r', 'gold'])
plt.barh(['u', 'v'], [3, 4], left=1); plt.gca().invert_yaxis()
plt.scatter(a, b); plt.scatter(b, a, 10 * x, 'k'); plt.scatter(x, x, c=a, cmap='coolwarm', vmax=5)
plt.scatter(x[:3], a[:3], c=['r', 'g', 'b'], marker='^'); plt.scatter(x, b, c=[[1, 0, 0]])
plt.step(x, a); plt.step(x, b, 'r', where='mid'); plt.plot(x, x, drawstyle='steps-post')
plt.semilogy([1, 100, 0, 0.01]); plt.xlabel('a < b'); plt.ylabel(3)
plt.loglog(x, b); plt.xlim(right=50); result = plt.xlim()
plt.plot(a); plt.ylim(0); plt.xlim([5, 1]); plt.plot(b)
plt.plot(a); plt.axis([0, 9, -1, 1]); plt.xticks([0, 10], ['start', 'end'])
plt.plot(a); plt.yticks([0, 20], map(str, 'pq'))
plt.plot(a); plt.axhline(20, 0.2, 0.5); plt.axvline(-3, color='k', ls=':'); plt.plot(x)
plt.axline((0, 0), slope=2); plt.plot(a)
plt.imshow(m); plt.colorbar(); plt.title('heat')
plt.imshow(m, 'gray_r', vmin=0, vmax=1, origin='lower', aspect='auto', extent=(0, 9, 2, 4))
plt.imshow(np.where(m > 0, m, np.nan), cmap=plt.cm.Blues); plt.plot([0, 5], [1, 2])
plt.imshow(np.arange(18).reshape(2, 3, 3) * 14)
plt.plot(a); plt.matshow(m)
plt.rcParams['axes.prop_cycle'] = plt.cycler(color='rgb'); plt.plot(m); plt.plot(a); plt.axhline(1)
"""


@pytest.mark.slow
@pytest.mark.parametrize("code", SUPPORTED_PROGRAMS.strip().splitlines())
def test_a_supported_program_draws_what_matplotlib_draws(code, capsys):
    figures, variables = run_fallback(code)
    real_figures, real_variables = run_matplotlib(code)
    for figure, real_figure in zip(figures, real_figures, strict=True):
        real_axes = [axes for axes in real_figure.axes if axes.get_label() != "<colorbar>"]
        for axes, expected in zip(figure.axes, real_axes, strict=True):
            assert_same_axes(axes, expected)
        markup = svg.render_figure(figure)
        assert not re.search(r'[ ML("-](nan|inf)\b', markup)
        ElementTree.fromstring(markup)
    for actual, expected in zip(variables.get("result", ()), real_variables.get("result", ())):
        assert_allclose(actual, expected)
    assert capsys.readouterr().out == ""


FORMAT_TOKENS = [*styles.MARKER_PATHS, *styles.DASH_PATTERNS, *"bgrcmykw", "C1", "C12", *"p1,q"]


@pytest.mark.slow
@given(st.lists(st.sampled_from(FORMAT_TOKENS), max_size=4).map("".join))
def test_a_format_string_is_read_as_matplotlib_reads_it_or_the_line_is_omitted(fmt):
    code = f"plt.plot(x, a, {fmt!r})"
    (axes,) = run_fallback(code)[0][0].axes
    try:
        (expected,) = run_matplotlib(code)[0][0].axes
    except ValueError:
        assert axes.artists == []
    else:
        if expected.lines[0].get_marker() in ("p", "1", ","):
            assert axes.artists == []
        else:
            assert_same_lines(axes, expected)


def test_every_colour_name_and_colormap_is_matplotlibs():
    for name in [*mpl.colors.CSS4_COLORS, *mpl.colors.TABLEAU_COLORS, *mpl.colors.BASE_COLORS]:
        assert_allclose(to_rgba(colors.parse_color(name)), to_rgba(name), atol=1 / 255)
    for name, colormap in colors.COLORMAPS.items():
        expected = mpl.colormaps[name](np.arange(256))
        assert_allclose(colormap(np.arange(256)), expected, atol=COLOR_TOLERANCE, err_msg=name)


def test_error_bars_and_bands_cover_what_matplotlibs_cover():
    code = "plt.errorbar(x, a, [x / 9, x], 0.5, 'o')"
    code += "; plt.fill_between(x, a, np.r_[b[:2], np.nan, b[3:]])"
    (axes,), (expected,) = run_fallback(code)[0][0].axes, run_matplotlib(code)[0][0].axes
    _, bars, band = axes.artists
    *real_bars, real_band = expected.collections
    segments = np.concatenate([collection.get_segments() for collection in real_bars])
    assert_allclose(np.c_[bars.x, bars.y].reshape(-1, 3, 2)[:, :2], segments)
    for vertices, path in zip(band.vertices, real_band.get_paths(), strict=True):
        assert_allclose(np.unique(vertices, axis=0), np.unique(path.vertices, axis=0))


def test_positional_parameters_are_in_matplotlibs_order():
    def list_positional(function):
        parameters = inspect.signature(inspect.unwrap(function)).parameters.values()
        return [item.name for item in parameters if item.kind == item.POSITIONAL_OR_KEYWORD]

    pairs = [(pyplot, real_pyplot), (Axes, mpl.axes.Axes), (pyplot.Figure, mpl.figure.Figure)]
    for owner, real_owner in pairs:
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if name[0] != "_" and hasattr(function, "__wrapped__"):
                names = list_positional(function)
                assert names == list_positional(getattr(real_owner, name))[: len(names)], name


def test_every_other_method_and_keyword_of_matplotlibs_axes_is_reported(capsys):
    for name, _ in inspect.getmembers(mpl.axes.Axes, inspect.isfunction):
        if name[0] != "_" and not hasattr(Axes, name):
            run_fallback(f"plt.gca().{name}(x, a)")
            assert f"Axes.{name}()" in capsys.readouterr().out
    for keyword in mpl.artist.ArtistInspector(mpl.lines.Line2D).get_setters():
        if keyword not in styles.LINE_KEYWORDS:
            run_fallback(f"plt.plot(x, a, {keyword}=1)")
            assert keyword in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "name", "artist_count"),
    [
        ("plt.savefig('plot.png')", "plt.savefig()", 0),
        ("plt.style.use('ggplot')", "plt.style.use()", 0),
        ("plt.rcParams['image.cmap'] = 'gray'", "rcParams['image.cmap']", 0),
        ("plt.gca().twinx().plot(a)", "Axes.twinx()", 0),
        ("plt.gca().spines['top'].set_visible(False)", "Axes.spines.set_visible()", 0),
        ("plt.plot(a)[0].set_ydata(b)", "Line2D.set_ydata()", 1),
        ("plt.plot(a, 'p')", "plot(format 'p')", 0),
        ("plt.plot(a, color='xkcd:sky')", "plot(color='xkcd:sky')", 0),
        ("plt.plot(a, mfc='r')", "the argument mfc of plot()", 1),
        ("plt.plot(a * 1j)", "plot(data of type complex128)", 0),
        ("plt.plot(np.arange(3).astype('M8[D]'), x[:3])", "plot(data of type datetime64[D])", 0),
        ("plt.hist(a, weights=b)", "hist(weights=...)", 0),
        ("plt.Figure(subplotpars=None)", "Figure(subplotpars=...)", 0),
        ("plt.hist(a, 3, None, False, b)", "hist(too many positional arguments)", 0),
        ("plt.imshow(m, cmap='jet')", "imshow(cmap='jet')", 0),
        ("plt.yscale('symlog')", "set_yscale(value='symlog')", 0),
        ("plt.gca().set_xticklabels('ab')", "set_xticklabels(labels without tick positions)", 0),
        ("plt.title('a', loc='left')", "set_title(loc='left')", 0),
        ("plt.title('$h_t$')", "typesetting of $...$", 0),
    ],
)
def test_an_unsupported_call_is_reported_in_one_sentence(code, name, artist_count, capsys):
    (figure,), _ = run_fallback(f"plt.gca(); {code}")
    svg.render_figure(figure)
    assert capsys.readouterr().out == f"Not supported in the browser, so left out: {name}.\n"
    assert len(figure.axes[0].artists) == artist_count


@pytest.mark.parametrize(
    "code",
    [
        "counts, edges, _ = plt.hist(a, weights=b)",
        "np.diff(plt.gca().get_xticks())",
        "2 * plt.rcParams['lines.markeredgewidth']",
        "[bar.get_height() for bar in plt.bar(x, a)]",
    ],
)
def test_the_value_of_an_unsupported_call_raises(code):
    with pytest.raises(RnnlabError, match="is not supported in the browser"):
        run_fallback(code)


@pytest.mark.parametrize(
    "code",
    [
        "plt.plot(x, a[:3])",
        "plt.plot(m, m[:, :2])",
        "plt.plot(m, label=['a', 'b'])",
        "plt.scatter(x, a[:3])",
        "plt.scatter(x, a, c=['r', 'g'])",
        "plt.bar(x, a[:3])",
        "plt.imshow(a)",
        "plt.hist([1, np.inf])",
        "plt.ylim(0, np.nan)",
        "plt.xticks([1, 2], ['a'])",
        "plt.subplot(2, 1, 3)",
    ],
)
def test_input_that_matplotlib_rejects_is_rejected(code):
    with pytest.raises((ValueError, TypeError)):
        run_matplotlib(code)
    with pytest.raises(RnnlabError):
        run_fallback(code)


@pytest.mark.filterwarnings("error")
def test_values_whose_range_overflows_are_reported(capsys):
    svg.render_figure(run_fallback("plt.plot([1e308, -1e308])")[0][0])
    assert "values beyond 1e+307" in capsys.readouterr().out


def test_the_svg_puts_points_and_pixels_where_matplotlib_does():
    code = "plt.semilogy([1, 100, np.nan, 0.01, 0.1]); plt.xlim(5, -1); plt.title('<b> & c')"
    root = ElementTree.fromstring(svg.render_figure(run_fallback(code)[0][0]))
    area = root.find("{*}svg")
    path = area.find("{*}g/{*}path").get("d")
    assert re.sub(r"[^ML]", "", path) == "MLML"
    pixels = np.array(re.findall(r"[\d.]+", path), float).reshape(-1, 2)
    fractions = pixels / [float(area.get("width")), -float(area.get("height"))] + [0, 1]
    (real,) = run_matplotlib(code)[0][0].axes
    real.get_ylim()  # applies the autoscaling
    points = real.lines[0].get_xydata()[[0, 1, 3, 4]]
    assert_allclose(fractions, (real.transData - real.transAxes).transform(points), atol=1e-3)
    assert "<b> & c" in root.itertext() and area.get("overflow") == "hidden"
    assert 'overflow="visible"' in svg.render_figure(run_fallback("plt.plot(a, clip_on=0)")[0][0])

    markup = svg.render_figure(run_fallback("plt.imshow([[0, 1], [1, 1]], cmap='gray')")[0][0])
    png = base64.b64decode(re.search(r'png;base64,([^"]+)', markup)[1])
    assert np.array(Image.open(io.BytesIO(png)))[..., 0].tolist() == [[0, 255], [255, 255]]

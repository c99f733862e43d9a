import csv
import json
import pickle
import re
import subprocess
from dataclasses import FrozenInstanceError, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.trials.runs import Run

NAMES = ["=1+1", r"_a_ $\x$ *b* | <i>&amp; [c](d) `e` ~~f~~ 100% #{}^", "1. www.x.y", "[x]\nnext"]


def made_up(solver, problem, seconds, status="balanced", **others):
    known = {
        "task": "balance",
        "handicap": "logistic",
        "shape": (2, 2),
        "seed": 0,
        "time_limit": 60,
        "options": {},
        "build_seconds": seconds / 4,
        "solve_seconds": seconds * 3 / 4,
        "residual": 7e-12,
        "relative_residual": 1e-12,
        **dict.fromkeys(["hp", "family", "difficulty", "objective", "modeler"]),
    }
    return Run(solver=solver, problem=problem, status=status, **(known | others))


def result_of(*runs):
    return eh.StudyResult(runs=runs, solver="", notes=())


RESULT = result_of(
    made_up("a", "p", 1),
    made_up("a", "q", 8, shape=(3, 3)),
    made_up("a", "r", 1, "inaccurate", shape=(4, 4), relative_residual=0.5),
    made_up("b", "p", 3),
    made_up("b", "q", 2, shape=(3, 3)),
    made_up("b", "r", 36, shape=(4, 4)),
    made_up("c", "p", 0, "missing", reason="Not here."),
)
HOSTILE = result_of(
    *(made_up(name, name, 1) for name in NAMES),
    *(made_up(name, "p", 1, "failed", reason=name + "!") for name in NAMES),
)


def curves(axes):
    return [line.get_xydata().tolist() for line in axes.lines]


def test_the_performance_profile():
    """The ratios are 1, 4 and never for a; and 3, 1 and 1 for b."""
    (axes,) = RESULT.plot_profile().axes
    assert curves(axes) == [[[1, 1 / 3], [4, 2 / 3], [8, 2 / 3]], [[1, 2 / 3], [3, 1], [8, 1]]]
    assert axes.lines[0].get_drawstyle() == "steps-post"


def test_a_profile_by_iterations(command):
    counts = [("a", "p", 0), ("a", "q", 12), ("b", "p", 5), ("b", "q", 4), ("c", "p", None)]
    result = result_of(*(made_up(*names, 1, iterations=count) for *names, count in counts))
    figure = result.plot_profile(by="iterations")
    assert curves(figure.axes[0]) == [[[1, 0.5], [3, 1], [10, 1]], [[1, 0.5], [5, 1], [10, 1]]]
    assert figure.get_supxlabel().endswith("no count: c.")
    assert "iterations" in command("compare", "dense", "--profile=a.png", "--profile-by=x").stderr


def test_the_scaling_plot():
    """Three quarters of each time is solving. The inaccurate run has no point."""
    family = result_of(*(replace(run, family="dense", difficulty=1) for run in RESULT.runs))
    solving, declaring = family.plot_scaling().axes
    totals = np.array([[[4, 1], [9, 8], [16, np.nan]], [[4, 3], [9, 2], [16, 36]]])
    assert_allclose(curves(solving), totals * [1, 0.75])
    assert_allclose(curves(declaring), totals * [1, 0.25])


def test_unrelated_games_are_named_and_not_joined():
    solving, _ = RESULT.plot_scaling().axes
    assert [len(points) for points in curves(solving)] == [1] * 5
    assert [text.get_text() for text in solving.texts] == ["p", "q", "r"]


def test_a_profile_by_solving_leaves_out_the_declaring():
    result = result_of(made_up("a", "p", 4, build_seconds=99), made_up("b", "p", 8))
    (axes,) = result.plot_profile(by="solving").axes
    assert curves(axes) == [[[1, 1], [4, 1]], [[1, 0], [2, 1], [4, 1]]]


def test_error_against_time_has_a_curve_of_iterates_or_a_point_for_each_accuracy():
    trace = ((1, 1, 1e-2), (2, 2, 1e-5), (3, 3, 0))
    result = result_of(
        made_up("a", "p", 2, accuracy=1e-3, trace=trace[:2]),
        made_up("b", "p", 4, accuracy=1e-3, relative_residual=1e-4),
        made_up("a", "p", 3, trace=trace),
        made_up("b", "p", 8),
        made_up("b", "p", 9, seed=1),
    )
    (axes,) = result.plot_errors().axes
    assert curves(axes) == [[[1, 1e-2], [2, 1e-5], [3, 1e-16]], [[4, 1e-4], [8, 1e-12]]]
    assert [line.get_linestyle() for line in axes.lines] == ["-", "None"]


def test_the_error_plot_marks_the_accuracy_and_what_is_not_certified():
    trace = ((1, 1, 1e-2), (2, 2, 1e-5))
    figure = result_of(
        made_up("a", "p", 2, "timeout", trace=trace, relative_residual=1e-5),
        made_up("b", "p", 4, "inaccurate", relative_residual=1e-4),
        made_up("c", "p", 4, trace=trace, relative_residual=1e-7, accuracy=1e-6),
        made_up("d", "p", 1, "failed", relative_residual=None),
    ).plot_errors()
    (axes,) = figure.axes
    assert [line.get_markerfacecolor() == "white" for line in axes.lines] == [True, True, False]
    assert curves(axes)[2] == [[1, 1e-2], [2, 1e-5], [4, 1e-7]]
    assert [ends[0, 1] for ends in axes.collections[0].get_segments()] == [1e-9, 1e-6]
    assert 1e-10 < axes.get_ylim()[0] < 1e-9
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "b", "c"]
    assert figure.get_supxlabel().endswith("No point to draw for d.")


def test_families_of_one_size_share_a_panel():
    runs = [made_up("a", name, 1, family=name, difficulty=1) for name in ("dense", "sparse")]
    solving, _ = result_of(runs[0], replace(runs[1], shape=(3, 3))).plot_scaling().axes
    assert [text.get_text() for text in solving.texts] == ["dense", "sparse"]
    assert [len(points) for points in curves(solving)] == [1, 1]


def test_warm_runs_are_never_averaged_with_cold_ones():
    result = result_of(made_up("a", "p", 8, start="cold"), made_up("a", "p", 2, start="warm"))
    assert [line[-3] for line in ranking(result)] == ["8000", "2000"]
    assert str(result).count("logistic from a warm start") == 1
    assert [axes.get_title() for axes in result.plot_profile().axes] == ["balance", "balance, warm"]
    assert [curves(axes) for axes in result.plot_scaling().axes[::2]] == [[[[4, 6]]], [[[4, 1.5]]]]


def ranking(result):
    return [line.split() for line in str(result).split("\n\n")[-2].splitlines()[3:]]


def test_the_summary_table():
    """The means are (1.01·8.01·60.01)^⅓ − 0.01 and (3.01·2.01·36.01)^⅓ − 0.01."""
    assert ranking(RESULT) == [
        ["balance", "a", "2", "of", "3", "0", "1", "5.0e-01", "7849", "1125", "3375"],
        ["balance", "b", "3", "of", "3", "0", "2", "1.0e-12", "6007", "750.00", "2250"],
    ]


def test_each_accuracy_is_ranked_and_drawn_apart():
    result = result_of(
        *(made_up(name, "p", seconds, accuracy=1e-3) for name, seconds in (("a", 1), ("b", 2))),
        *(made_up(name, "p", seconds) for name, seconds in (("a", 9), ("b", 3))),
    )
    assert [(line[1], line[2], line[7]) for line in ranking(result)] == [
        ("0.001", "a", "1"),
        ("0.001", "b", "0"),
        ("1e-09", "a", "0"),
        ("1e-09", "b", "1"),
    ]
    titles = [axes.get_title() for axes in result.plot_scaling().axes[::2]]
    assert titles == ["logistic, to 0.001", "logistic, to 1e-09"]


def test_seeds_share_a_line_and_formulations_do_not():
    runs = [made_up("a", "p", seconds, seed=seconds, objective="potential") for seconds in (4, 8)]
    runs += [replace(runs[0], seed=0, status="timeout", solve_seconds=60)]
    text = " ".join(str(result_of(*runs, replace(runs[0], objective="worst-case"))).split())
    assert "p logistic a potential 2 balanced, 1 timeout 1.0e-12 1000 6000 4000 to 61000" in text
    assert "a (potential) 2 of 3" in text
    assert "a (worst-case) 1 of 1" in text


def test_a_study_in_which_nothing_ran(tmp_path):
    result = result_of(RESULT.runs[-1])
    result.plot_profile(tmp_path / "profile.svg")
    result.plot_scaling(tmp_path / "scaling.svg")
    assert str(result).endswith("c on p (missing): Not here.")


def test_a_result_is_frozen_and_converts():
    with pytest.raises(FrozenInstanceError):
        RESULT.runs[0].status = "optimal"
    assert RESULT.to_pandas().groupby("solver").build_seconds.sum()["b"] == 41 / 4
    assert "<i>" not in HOSTILE._repr_html_()


def test_csv_and_json_hold_every_run(tmp_path):
    for name in ("runs.csv", "runs.json"):
        HOSTILE.write(tmp_path / name)
    with (tmp_path / "runs.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    runs = json.loads((tmp_path / "runs.json").read_text())["runs"]
    assert [run["solver"] for run in runs] == NAMES * 2
    assert [line["solver"] for line in lines] == ["'=1+1", *NAMES[1:]] * 2
    assert (list(lines[0]), json.loads(lines[0]["shape"])) == (list(runs[0]), [2, 2])


def test_names_stay_text_in_markdown(tmp_path):
    HOSTILE.write(path := tmp_path / "table.md")
    html = MarkdownIt().enable(["table", "strikethrough"]).render(path.read_text())
    page = ElementTree.fromstring(f"<p>{html}</p>")
    assert {part.tag for part in page.iter()} == {"p", "table", "thead", "tbody", "tr", "th", "td"}
    shown = [line[0].text for line in page.find("table/tbody")]
    assert shown[:4] == [name.replace("\n", r"\n") for name in NAMES]


def test_names_stay_text_in_latex(tmp_path):
    HOSTILE.write(path := tmp_path / "table.tex")
    first = path.read_text().split("\\bottomrule")[0].split("\\toprule\n")[1].splitlines()
    lines = [line for line in first[1:] if not line.startswith(r"\midrule")]
    assert [len(re.findall(r"(?<!\\)&", line)) for line in lines] == [7] * 8
    assert lines[1].startswith(
        r"\_a\_ \$\textbackslash{}x\$ {*}b{*} \textbar{} \textless{}i\textgreater{}\&amp; "
        r"{[}c{]}(d) \textasciigrave{}e\textasciigrave{} \textasciitilde{}\textasciitilde{}f"
        r"\textasciitilde{}\textasciitilde{} 100\% \#\{\}\textasciicircum{} & "
    )


def test_latex_comes_in_pieces_that_fit_a_page_and_has_stand_ins_for_letters(tmp_path):
    runs = (made_up(f"s{k}", "リュウ", 1) for k in range(80))
    result_of(*runs).write(path := tmp_path / "table.tex")
    text = path.read_text(encoding="utf-8")
    pieces = text.split(r"\resizebox")[1:]
    assert [len(re.findall(r"^s\d", piece, re.M)) for piece in pieces] == [36, 36, 8] * 2
    assert all("リュウ, logistic" in piece for piece in pieces[:3])
    assert re.findall(r"U\+(\w+)", text) == ["30A6", "30E5", "30EA"]


@pytest.mark.parametrize(
    ("engine", "fonts"),
    [("pdflatex", r"\usepackage[T1]{fontenc}\usepackage{lmodern}"), ("lualatex", "")],
)
def test_latex_compiles_and_nothing_overflows_the_page(tmp_path, engine, fonts):
    names = [*NAMES, "リュウ", "Зангиев", "Éowyn’s ½", "ريو", "🔥", "a long name " * 12]
    runs = (
        made_up(name, problem, 1000, "inaccurate", seed=seed, reason=f"{name} is wrong.", **wide)
        for wide in [{"objective": "least-squares", "objective_value": 1 / 3, "bound": 1 / 7}]
        for name in names
        for problem in names
        for seed in range(2)
    )
    result_of(*runs).write(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}{fonts}\usepackage{{booktabs,graphicx}}"
        r"\begin{document}\input{table}\end{document}"
    )
    line = [engine, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(r"Overfull.*", done.stdout) == []
    assert int(re.search(r"paper\.pdf \((\d+) pages", done.stdout)[1]) > 1


def test_names_stay_text_in_plots(tmp_path):
    figure = HOSTILE.plot_profile(tmp_path / "profile.png")  # As mathematics, \x would raise.
    assert [text.get_text() for text in figure.legends[0].get_texts()][:3] == NAMES[:3]


def test_the_command_writes_all_that_it_is_asked_for(command, in_process):
    tables = [f"--out=a.{suffix}" for suffix in ("csv", "json", "md", "tex")]
    plots = ["--profile=b.pdf", "--scaling=c.png", "--errors=d.svg"]
    done = command("compare", "dense:3,4", "--solvers=newton,sinkhorn", *tables, *plots)
    assert (done.returncode, done.stderr) == (0, "")
    starts = [path.read_bytes()[:4] for path in sorted(Path().iterdir())]
    assert starts == [b"prob", b'{"fo', b"| Pr", b"% Ne", b"%PDF", b"\x89PNG", b"<?xm"]


def test_an_input_is_never_overwritten(in_process, tmp_path):
    (chart := tmp_path / "chart.csv").write_text("1,2\n3,1\n")
    result = eh.compare(chart, solvers=["newton"], save=tmp_path / "runs.json")
    for path in (chart, tmp_path / "runs.json"):
        with pytest.raises(eh.InputError, match="also an input"):
            result.write(path)
    with pytest.raises(eh.InputError, match="also an input"):
        eh.compare(eh.read_game(chart), solvers=["newton"]).write(chart)


def test_files_are_written_though_the_pipe_is_closed(command, in_process, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr("evenhand.cli.commands.compare.report", closed)
    command("compare", "dense:3", "--solvers=newton", "--out=a.md")
    assert [path.name for path in Path().iterdir()] == ["a.md"]


def test_failures_do_not_flatter_a_solver():
    """Shifted, its times are 0.01 and 1 at the first size, and 0.16 and 1 at the second."""
    result = result_of(
        made_up("a", "p", 0, time_limit=0.99),
        made_up("a", "p", 1e-6, "failed", seed=1, time_limit=0.99),
        made_up("a", "q", 0.15, shape=(3, 3), time_limit=0.99),
        made_up("a", "q", 5, "timeout", shape=(3, 3), seed=1, time_limit=0.99),
        made_up("b", "q", 0, "crashed", shape=(3, 3), time_limit=0.99),
    )
    line = " ".join(ranking(result)[0])
    assert line.startswith("balance a 2 of 4 1 2 1.0e-12 190.00 30.00 to 990.00")
    point, hollow = result.plot_scaling().axes[0].lines  # No penalty is drawn.
    assert_allclose(point.get_xydata(), [[9, 0.75 * 0.15]])
    assert hollow.get_markevery() == [True]


@pytest.mark.parametrize("draw", [RESULT.plot_profile, RESULT.plot_scaling])
def test_plots_show_in_a_notebook_and_pickle(draw):
    figure = pickle.loads(pickle.dumps(draw()))
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "b"]


def test_no_two_lines_of_a_profile_look_alike(in_process):
    names = [f"method-{k}" for k in range(20)]
    for name in names:
        eh.register_solver(name, method=lambda equations: equations.start)
    (axes,) = eh.compare("dense:2:0", solvers=names).plot_profile().axes
    assert len({(line.get_color(), line.get_linestyle()) for line in axes.lines}) == len(names)

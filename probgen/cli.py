"""The command-line interface, a thin layer over the functions in `probgen.services`."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

import probgen
from probgen import cli_output
from probgen.writers.registry import FORMATS, list_formats_of_kind

if TYPE_CHECKING:
    from probgen.model.grading import PaperCandidate

LOG_FORMAT = "%(asctime)s.%(msecs)03d %(levelname)s %(name)s: %(message)s"


@contextmanager
def _show_progress_bar(unit: str = "versions") -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit=f" {unit}", delay=1, leave=False) as bar:

        def update_bar(completed: int, total: int) -> None:
            bar.total = total
            bar.update(completed - bar.n)

        yield update_bar


@contextmanager
def _log_to_stderr() -> Iterator[None]:
    """Write the package's log records, at every level, to standard error."""
    import logging

    logger, handler = logging.getLogger(probgen.__name__), logging.StreamHandler()
    handler.setFormatter(logging.Formatter(LOG_FORMAT, "%H:%M:%S"))
    previous_level, previous_propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False  # A library may add a root handler, which would repeat each record.
    try:
        logger.info("probgen %s, Python %s", probgen.__version__, sys.version.split()[0])
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
        logger.propagate = previous_propagate


def _run_init(args: argparse.Namespace) -> str:
    path = probgen.init(
        args.file, course=args.course, topic=args.topic, final=args.final, bank=args.bank
    )
    return f"Wrote {path}. Edit it, then run: probgen build {path}"


@contextmanager
def _prestart_workers(args: argparse.Namespace) -> Iterator[None]:
    from probgen.services.parallel import pool

    idle_cpu_count = pool.resolve_cpu_count(args.workers) - 1
    if idle_cpu_count > 0 and (not args.versions or args.versions > pool.VERSIONS_PER_WORKER):
        renderers = (
            FORMATS[name].renderer_path for name in args.format or ["pdf"] if name in FORMATS
        )
        modules = (renderer.partition(":")[0] for renderer in renderers if renderer)
        pool.prestart_workers(idle_cpu_count, "probgen.services.build", *modules)
    try:
        pool.tune_gc_for_imports()
        import_module("probgen.services.build")
        pool.tune_gc_after_imports()
        yield
    finally:
        pool.kill_prestarted_workers()


def _run_build(args: argparse.Namespace) -> str:
    with _prestart_workers(args), _show_progress_bar() as progress:
        result = probgen.build(
            args.exam,
            out=args.out,
            versions=args.versions,
            roster=args.roster,
            seed=args.seed,
            engine=args.engine,
            formats=args.format or ["pdf"],
            make_up=args.make_up,
            workers=args.workers,
            progress=progress,
        )
    return cli_output.format_build_result(result)


def _run_list(args: argparse.Namespace) -> str:
    result = probgen.catalogue(" ".join(args.words))
    return cli_output.format_json(result) if args.json else cli_output.format_catalogue(result)


def _run_solve(args: argparse.Namespace) -> str:
    result = probgen.solve(
        args.data,
        layout=args.layout,
        x=args.x,
        y=args.y,
        by=args.by,
        frequency=args.frequency,
        ignore=args.ignore or (),
        null=args.null,
        alternative=args.alternative,
        variances=args.variances,
        success=args.success,
        at=args.at,
        confidence=args.confidence,
        notation=args.notation,
        encoding=args.encoding,
        out=args.out,
        pdf=not args.json,
    )
    return cli_output.format_json(result) if args.json else cli_output.format_solve_result(result)


def _run_check(args: argparse.Namespace) -> str:
    with _show_progress_bar() as progress:
        report = probgen.check(args.exam, seeds=args.seeds, workers=args.workers, progress=progress)
    args.status = int(not report.passed)
    return cli_output.format_json(report) if args.json else cli_output.format_check_report(report)


def _run_reprint(args: argparse.Namespace) -> str:
    with _show_progress_bar() as progress:
        formats = args.format or ["pdf"]
        result = probgen.reprint(
            args.record, out=args.out, codes=args.code or (), formats=formats, progress=progress
        )
    return cli_output.format_build_result(result)


def _run_grade(args: argparse.Namespace) -> str:
    with _show_progress_bar("pages") as progress:
        result = probgen.grade(
            args.record,
            args.responses,
            marks=args.marks,
            out=args.out,
            build=args.build,
            blank=args.blank or (),
            mistake_credit=args.mistake_credit,
            encoding=args.encoding,
            progress=progress,
        )
    is_interactive = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    if is_interactive and result.needs_paper and (build := _prompt_for_paper(result.papers)):
        from dataclasses import replace

        regraded = probgen.grade(
            args.record, out=result.gradebook_directory, build=build, blank=args.blank or ()
        )
        result = replace(
            regraded,
            notes=tuple(dict.fromkeys(result.notes + regraded.notes)),
            rejections=tuple(dict.fromkeys(result.rejections + regraded.rejections)),
        )
    return cli_output.format_grade_result(result)


def _prompt_for_paper(papers: "Sequence[PaperCandidate]") -> str:
    """Prompt for one of `papers`, and return its code, or "" if the user defers the choice."""
    codes = {str(number): paper.code for number, paper in enumerate(papers, 1)}
    print("Which paper was handed out?", *cli_output.format_paper_choices(papers, codes), sep="\n")
    while True:
        try:
            response = input(f"Type a number from 1 to {len(codes)}, or press Enter to say later: ")
        except (EOFError, KeyboardInterrupt):  # the answers are stored by now
            return ""
        if not response.strip() or response.strip() in codes:
            return codes.get(response.strip(), "")


def _run_assign(args: argparse.Namespace) -> str:
    result = probgen.assign(
        args.record,
        args.assistants,
        parts=args.part or (),
        sections=args.section or (),
        split=args.split,
        hide_names=args.hide_names,
        remove=args.remove,
        out=args.out,
    )
    return cli_output.format_assign_result(result)


def _run_serve(args: argparse.Namespace) -> str:
    def print_url(url: str) -> None:
        print(f"probgen is at {url}\nPress Ctrl+C to stop.", flush=True)

    probgen.serve(
        args.directory, port=args.port, open_browser=not args.no_browser, on_ready=print_url
    )
    return "Stopped."


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="probgen", description=probgen.__doc__)
    parser.add_argument("--version", action="version", version=f"probgen {probgen.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def add_command(
        handler: Callable[[argparse.Namespace], str], description: str
    ) -> Callable[..., object]:
        subparser = commands.add_parser(
            handler.__name__.removeprefix("_run_"), help=description, description=description
        )
        subparser.add_argument(
            "--verbose", action="store_true", help="log each stage to standard error"
        )
        subparser.set_defaults(run=handler, status=0)
        return subparser.add_argument

    add_argument = add_command(_run_init, "write a commented starter exam with a fresh random seed")
    add_argument("file", nargs="?", default="exam.toml", metavar="FILE", help="default: exam.toml")
    add_argument(
        "--course", metavar="NAME", help="business, psychology, econometrics, ap or descriptive"
    )
    add_argument("--final", action="store_true", help="a cumulative final for the course")
    add_argument(
        "--topic", metavar="NAME", help="a quiz on one topic or type, as probgen list names it"
    )
    add_argument("--bank", metavar="FILE", help="an exam from a file of your own questions")

    add_argument = add_command(_run_build, "make the sheets, the keys and the record")
    add_argument("exam", metavar="EXAM", help="the exam file")
    add_argument("--out", metavar="DIR", help="default: output/<the exam file's name>")
    add_argument("--versions", type=int, metavar="N", help="how many versions")
    add_argument("--roster", metavar="FILE", help="a class list, for one named sheet each")
    add_argument("--seed", metavar="TEXT", help="in place of the exam file's seed")
    add_argument("--engine", metavar="builtin|latex", help="builtin needs no TeX")
    add_argument(
        "--format",
        action="append",
        metavar="NAME",
        help=f"{', '.join(FORMATS)}; repeatable; default: pdf",
    )
    add_argument(
        "--make-up",
        type=int,
        nargs="?",
        const=1,
        default=0,
        metavar="N",
        help="a make-up exam with other stories; 2 for a second one",
    )
    add_argument("--workers", type=int, metavar="N", help="how many cores to use; default: all")

    add_argument = add_command(
        _run_list, "show the problem types by topic, the scenarios and the notations"
    )
    add_argument("words", nargs="*", metavar="WORD", help="only what these match, such as: t test")
    add_argument("--json", action="store_true", help="as JSON")

    add_argument = add_command(_run_solve, "write the worked key for your own data")
    add_argument("data", metavar="DATA", help="a CSV, TSV or xlsx file")
    add_argument(
        "--as",
        dest="layout",
        metavar="KIND",
        help="line, sample, pairs, groups, categories or table; default: what the columns suggest",
    )
    add_argument(
        "--x", metavar="COL", help="the column to study: the predictor, or the first of a pair"
    )
    add_argument("--y", metavar="COL", help="the response's column, or the second of a pair")
    add_argument(
        "--by", metavar="COL", help='the column of groups, or "columns" if each is a group'
    )
    add_argument(
        "--frequency", metavar="COL", help="the column with the number of cases in each row"
    )
    add_argument(
        "--ignore", action="append", metavar="COL", help="a column to leave out; repeatable"
    )
    add_argument("--at", metavar="X", help="predict at this x")
    add_argument("--null", metavar="VALUE", help="test one mean or proportion against this")
    add_argument(
        "--alternative", metavar="WAY", help="two-sided, less or greater; default: two-sided"
    )
    add_argument("--variances", metavar="RULE", help="welch, pooled or smaller; default: welch")
    add_argument("--success", metavar="CATEGORY", help="the category that a proportion counts")
    add_argument("--confidence", type=float, default=0.95, metavar="C", help="default: 0.95")
    add_argument("--notation", default="business", metavar="NAME", help="default: business")
    add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Western European")
    add_argument("--out", metavar="DIR", help="default: output/<the file's name>-analysis")
    add_argument("--json", action="store_true", help="print the values, and write no PDF")

    add_argument = add_command(_run_check, "try every problem on many seeds, and report")
    add_argument("exam", metavar="EXAM", help="the exam file")
    add_argument("--seeds", type=int, default=1000, metavar="N", help="default: 1000")
    add_argument("--workers", type=int, metavar="N", help="how many processes; default: all cores")
    add_argument("--json", action="store_true", help="as JSON")

    add_argument = add_command(
        _run_reprint, "make the same sheets and keys again, from the record alone"
    )
    add_argument("record", metavar="RECORD", help="a record.json, or a build's output folder")
    add_argument(
        "--code", action="append", help="only this sheet, or this earlier build; repeatable"
    )
    add_argument("--out", metavar="DIR", help="default: output/reprint-<the code>")
    add_argument(
        "--format",
        action="append",
        metavar="NAME",
        help=f"{', '.join(list_formats_of_kind('sheets'))}; default: pdf",
    )

    add_argument = add_command(
        _run_grade, "add students' answers to the mark book, and write marks and feedback"
    )
    add_argument("record", metavar="RECORD", help="a build's output folder, or its record.json")
    add_argument(
        "responses", nargs="*", metavar="RESPONSES", help="tables, saved answers, scans, or folders"
    )
    add_argument(
        "--marks",
        action="append",
        metavar="FILE",
        help="a filled-in to-mark.csv, or an assistant's marks; repeatable",
    )
    add_argument("--build", metavar="CODE", help="the paper that was handed out; it is remembered")
    add_argument(
        "--blank",
        action="append",
        metavar="PROBLEM",
        help="give 0 where this problem is empty in your table: 2, ID:2 or all; repeatable",
    )
    add_argument(
        "--mistake-credit", type=float, metavar="SHARE", help="for a known mistake, such as 0.5"
    )
    add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Western European")
    add_argument("--out", metavar="DIR", help="the mark book; default: <the output folder>-marks")

    add_argument = add_command(
        _run_assign, "share the marking: write each assistant's file, and show their progress"
    )
    add_argument("record", metavar="RECORD", help="a build's output folder, or its record.json")
    add_argument(
        "assistants", nargs="*", metavar="NAME", help="with none, only bring the files up to date"
    )
    add_argument(
        "--part", action="append", help="a label or a problem's number; repeatable; default: all"
    )
    add_argument("--section", action="append", help="a roster's section; repeatable; default: all")
    add_argument("--split", action="store_true", help="divide the answers evenly among the names")
    add_argument("--hide-names", action="store_true", help="leave students' names out of the files")
    add_argument("--remove", action="store_true", help="take away these assistants' shares")
    add_argument("--out", metavar="DIR", help="the mark book; default: <the output folder>-marks")

    add_argument = add_command(_run_serve, "do the same jobs in a browser")
    add_argument(
        "directory", nargs="?", default=".", metavar="DIR", help="your exams; default: this folder"
    )
    add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def run_console_script() -> None:
    """Run the `probgen` console script, and exit with its status."""
    exit_codes: list[int] = []
    # atexit runs handlers in reverse order, so the libraries still clean up.
    atexit.register(_exit_immediately, exit_codes)
    exit_codes.append(main())
    sys.exit(*exit_codes)


def _exit_immediately(exit_codes: list[int]) -> None:
    """Exit without interpreter finalization, which would take up to 0.1 s."""
    if exit_codes:
        os._exit(*exit_codes)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, print its output, and return the exit status."""
    parser = _create_parser()
    args, extra_args = parser.parse_known_args(argv)
    # argparse ends a list of files at the first option, though more may follow it.
    list_name = {_run_grade: "responses", _run_assign: "assistants"}.get(args.run)
    if extra_args and (not list_name or any(arg.startswith("-") for arg in extra_args)):
        parser.error(f"unrecognized arguments: {' '.join(extra_args)}")
    if list_name:
        setattr(args, list_name, [*getattr(args, list_name), *extra_args])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # With its default thresholds, garbage collection takes 20% of the import time.
    gc.set_threshold(200_000, 20, 100)
    # No linear algebra is used, and idle OpenBLAS threads would compete with Typst.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with _log_to_stderr() if args.verbose else nullcontext():
            print(args.run(args), flush=True)
    except probgen.ProbgenError as error:
        print(f"probgen: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("probgen: interrupted. Earlier output is as it was.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(args.status)

"""From a list of options to a typer command.

typer only splits the command line into texts. A config's settings join them as texts too, so a
value is parsed, and refused, in the same way wherever it came from.
"""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import AssocError, flag_for, listed, suggestion
from ..formats.files import STDIN, all_or_nothing, bundled, check_writable, locate
from ..formats.ledger import Ledger, identity, keeping
from ..report import terminal
from .help import LabelledCommand, epilog, short_help_option, short_page
from .options import EVERYWHERE, OPTIONS, PANEL_OF, Option, spelling

Text = str | list[str]
"""What was typed for an option. A switch that is on has "true"."""


# Declaring a command


@dataclass(frozen=True)
class Command:
    """A function, and the options that it takes. See `command`."""

    run: Callable[["Options"], None]
    options: Mapping[str, Option]
    common: Sequence[str]
    examples: Sequence[str]
    updates_in_place: bool

    @property
    def summary(self) -> str:
        return self.run.__doc__ or ""


def command(
    *,
    examples: Sequence[str],
    common: Sequence[str],
    more: Sequence[str],
    lists: Sequence[str] = (),
    adapted: Mapping[str, str | Mapping[str, Any]] = {},
    updates_in_place: bool = False,
) -> Callable[[Callable[["Options"], None]], Command]:
    """Make a command of a function, whose docstring is its summary.

    Args:
        common: the names of the options that `-h` shows, in one screen.
        more: the names of the others.
        lists: those that take a list of values here, to make a grid.
        adapted: for an option that means something narrower here, its own help line, or the
            fields of its `Option` that differ.
        updates_in_place: whether -o may replace a weight file that is among its patterns.
    """
    rest = sorted({*more, *EVERYWHERE}, key=list(OPTIONS).index)
    options = {name: OPTIONS[name] for name in (*common, *rest)}
    for name, own in adapted.items():
        fields: Mapping[str, Any] = {"help": own} if isinstance(own, str) else own
        options[name] = replace(options[name], **fields)
    for name in lists:
        options[name] = replace(options[name], kind=options[name].kind.as_list(), default=None)
    return lambda run: Command(run, options, common, examples, updates_in_place)


@dataclass(frozen=True)
class Config:
    """A config file, and what it sets for the running command.

    Attributes:
        name: what messages call it.
        texts, lines: each option's setting, and the line that it is on.
    """

    path: Path
    name: str
    is_bundled: bool
    texts: dict[str, Text] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)


class Options:
    """The parsed options of one run, each as an attribute.

    One that was not given is None, or False for a switch, unless the table has a default for it.
    """

    def __init__(
        self, declared: Mapping[str, Option], flags: Mapping[str, Text], config: Config | None
    ) -> None:
        self.config = config
        self._declared = declared
        self._texts = {**(config.texts if config else {}), **flags}
        self._given = {}
        for name, text in self._texts.items():
            place = (
                f"{config.name}, line {config.lines[name]}" if config and name not in flags else ""
            )
            with _naming(place):
                value = _parse(name, declared[name], text)
            if value is not False:
                self._given[name] = value

    def __getattr__(self, name: str) -> Any:
        option = self._declared[name]
        return self._given.get(name, False if option.kind.form == "switch" else option.default)

    def pick(self, *names: str) -> dict[str, Any]:
        """Return these options' values by name, as keywords for the library."""
        return {name: getattr(self, name) for name in names}

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of them that a flag or the config set."""
        return {name: self._given[name] for name in names if name in self._given}

    def settings(self, *names: str) -> dict[str, Any]:
        """Return them as JSON's `settings` record them."""
        as_typed = (name for name in names if self._declared[name].kind.is_recorded_as_typed)
        return self.pick(*names) | {name: self._texts.get(name) for name in as_typed}

    def refuse(self, why: str, *names: str, but: Iterable[str] = ()) -> None:
        """Refuse any of these options that was given, as it would have no effect."""
        for name in self.given(*names):
            if name not in but:
                raise AssocError(f"{flag_for(name)} does not apply {why}. Leave it out.", name)


def _parse(name: str, option: Option, text: Text) -> Any:
    flag, kind = spelling(name, option), option.kind
    # An unset shell variable gives an empty path, which must not pass for the default.
    if kind.path and "" in _as_list(text):
        raise AssocError(f"A name for {flag} is empty. Give a file's path.")
    if isinstance(text, str):
        return kind.parse(flag, text)
    words = _expand_wildcards(text) if kind.path and terminal.IS_WINDOWS else text
    return [kind.parse(flag, word) for word in words]


# Running it


def to_typer(name: str, find: Callable[[str], Command]) -> Any:
    """Make the typer command of this name. `find` looks up any command, for a config's sections."""
    declared = find(name)

    def callback(h: bool, **typed: Text | bool | None) -> None:
        flags = {
            option: "true" if isinstance(text, bool) else text
            for option, text in typed.items()
            if text or text == ""
        }
        _run(name, flags, find)

    parameters = [_parameter(each, declared) for each in declared.options]
    parameters.append(_keyword("h", bool, short_help_option(lambda: _short_help(name, declared))))
    vars(callback)["__signature__"] = Signature(parameters)
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    ending = epilog(declared.examples)
    app.command(name, cls=LabelledCommand, help=declared.summary, epilog=ending)(callback)
    return typer.main.get_command(app)


def _short_help(name: str, declared: Command) -> str:
    rows, usage = {}, f"Usage: assoc {name} [OPTIONS]"
    for each in declared.common:
        option = declared.options[each]
        if option.kind.form == "arguments":
            term = f"{each.upper()}..."
            usage += f" [{term}]"
        else:
            flags = ", ".join(filter(None, (option.short, flag_for(each))))
            term = f"{flags} {option.kind.metavar}"
        rows[term] = option.help
    more = f"These are the common options. For all of them: assoc {name} --help"
    return short_page(declared.summary, declared.examples, usage, rows, more)


def _parameter(name: str, declared: Command) -> Parameter:
    """Describe an option as the parameter of a function, which is how typer takes it."""
    option = declared.options[name]
    kind = option.kind
    if kind.form == "arguments":
        info = typer.Argument(help=option.help, show_default=False)
    else:
        info = typer.Option(
            *filter(None, (flag_for(name), option.short)),
            help=option.help,
            metavar=kind.metavar,
            rich_help_panel=None if name in declared.common else PANEL_OF[name],
            show_default=False,
            autocompletion=(lambda: list(kind.choices)) if kind.choices else None,
        )
    takes: Any = bool if kind.form == "switch" else (list[str] if kind.takes_many else str) | None
    return _keyword(name, takes, info)


def _keyword(name: str, takes: Any, info: Any) -> Parameter:
    default = False if takes is bool else None
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[takes, info]
    )


def _run(name: str, flags: dict[str, Text], find: Callable[[str], Command]) -> None:
    declared, config = find(name), None
    if "config" in flags:
        path = _parse("config", OPTIONS["config"], flags.pop("config"))
        config = _read_config(path, name, flags, find)
    with keeping(Ledger()) as ledger, _keeping_failures():
        options = Options(declared.options, flags, config)
        with _blaming(config), all_or_nothing():
            _enter_paths(ledger, declared, options)
            declared.run(options)


@contextmanager
def _keeping_failures() -> Iterator[None]:
    """Re-raise EOF and broken-pipe errors, which typer would take for an ordinary exit."""
    try:
        yield
    except EOFError as error:
        raise RuntimeError("Some data ended too soon.") from error
    except OSError as error:
        if terminal.is_closed_pipe(error):  # not stdout, which `terminal.write` sees to
            raise AssocError(f"Input or output failed: {error.strerror}.") from error
        raise


# Configs


def _read_config(
    given: str, running: str, flags: Mapping[str, Text], find: Callable[[str], Command]
) -> Config:
    """Read the settings that no flag overrides, and refuse an unknown key in any section."""
    from ..formats.config import read_config

    path, is_bundled = locate(given, "configs")
    config = Config(path, f"{path.name} (bundled)" if is_bundled else given, is_bundled)
    own = {}
    for section, settings in read_config(path).items():
        with _naming(config.name):
            declared = find(section.replace("_", "-"))
        keys = {name.replace("_", "-"): name for name in declared.options if name != "config"}
        for key, setting in settings.items():
            if (name := keys.get(key.replace("_", "-"))) is None:
                raise AssocError(
                    f"{config.name}, line {setting.line}: {section} has no option {key}. "
                    f"{suggestion(key, keys)}"
                )
            if declared is find(running):
                own[name] = setting
    if not own:
        terminal.say("Note", f"{config.name} has no {running} section.", "bold")
    options = find(running).options
    overridden = {*flags, *(rival for flag in flags for rival in options[flag].rivals)}
    for name, (words, line) in own.items():
        if name not in overridden and flags.keys().isdisjoint(options[name].rivals):
            kind = options[name].kind
            if any(map(kind.names_code, words)):
                raise AssocError(
                    f"{config.name}, line {line}: a config never runs code. "
                    f"If you trust the file, give it as a flag: {flag_for(name)} {','.join(words)}"
                )
            if kind.path:
                words = [_beside(path.parent, word, kind.path == "input") for word in words]
            config.texts[name] = words if kind.takes_many else ",".join(words)
            config.lines[name] = line
    return config


@contextmanager
def _naming(place: str) -> Iterator[None]:
    """Prefix any `AssocError` with this place, such as a config's line."""
    try:
        yield
    except AssocError as error:
        if not place:
            raise
        raise AssocError(f"{place}: {error}") from error


@contextmanager
def _blaming(config: Config | None) -> Iterator[None]:
    """Name the config in an error, which may speak of a flag that the user never typed."""
    try:
        yield
    except AssocError as error:
        if config and error.culprit in config.texts:
            raise AssocError(f"{config.name}: {error}") from None
        if config and config.texts and error.culprit is None:
            keys = listed(name.replace("_", "-") for name in config.texts)
            raise AssocError(f"{error} ({config.name} sets {keys}.)") from None
        raise


# Paths


def _enter_paths(ledger: Ledger, declared: Command, options: Options) -> None:
    """Record the options' input and output paths, so that no output can overwrite an input.

    Those that the command finds for itself, such as the files in a folder, are entered as they are
    read or written.
    """
    if declared.updates_in_place and _output_is_an_earlier_network(options):
        ledger.may_replace(options.output)
    for name, option in declared.options.items():
        if option.kind.path and name != "config":
            enter = ledger.reads if option.kind.path == "input" else ledger.will_write
            for path in _as_list(getattr(options, name)):
                enter(path)
    if options.config:
        ledger.reads(options.config.path)
    if options.given("plot"):
        check_writable(options.plot)


def _output_is_an_earlier_network(options: Options) -> bool:
    from ..formats.weights import is_weight_file

    is_input = identity(options.output) in map(identity, options.patterns or ())
    return is_input and is_weight_file(options.output)


def _beside(folder: Path, word: str, is_input: bool) -> str:
    """Return a path as seen from a config's folder. Stdin and bundled inputs keep their names."""
    sets = bundled("patterns") if is_input else []
    names = {STDIN, *(name for path in sets for name in (path.name, path.stem))}
    path = folder / os.path.expanduser(word)  # noqa: PTH111 (Path's raises for ~unknown)
    if word in names and not path.exists():
        return word
    return f"{path}/" if word.endswith(("/", "\\")) else str(path)  # a slash marks a new folder


def _expand_wildcards(words: list[str]) -> list[str]:
    """Expand `*.png`, which Windows' shells leave to the program.

    typer would also expand the values of options, such as `--ink *`.
    """
    paths = []
    for word in words:
        path = os.path.expanduser(word)  # noqa: PTH111 (Path's raises for ~unknown)
        matches = [path] if Path(path).exists() else glob.glob(path)  # noqa: PTH207 (if absolute)
        paths += sorted(matches) or [word]
    return paths


def _as_list(text: Text | None) -> list[str]:
    return [text] if isinstance(text, str) else list(text or ())

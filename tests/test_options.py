"""Flags and configs: their values, their wildcards, and the shell's completions."""

import re
from pathlib import Path

import pytest

from assoc_cli.cli.main import MODULES


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("noise", "lots", "--noise takes a number like 0.2, not 'lots'."),
        ("seed", "1.5", "--seed takes a whole number, not '1.5'."),
        ("update", "asink", "Unknown --update asink. Did you mean async?"),
    ],
)
def test_a_bad_value_gets_one_message_from_a_flag_or_a_config(assoc, key, value, message):
    assert assoc(f"recall --{key} {value}").err == f"Error: {message}\n"
    Path("c.yaml").write_text(f"recall:\n  {key}: {value}\n")
    assert assoc("recall --config c.yaml").err == f"Error: c.yaml, line 2: {message}\n"


def test_a_config_in_another_encoding_gets_advice_that_works(assoc):
    text = "patterns: {patterns: letters, invert: yes}  # déjà vu\n"
    Path("c.yaml").write_text(text, encoding="cp1252")
    result = assoc("patterns --config c.yaml")
    assert result.code == 2
    assert "Save a config as UTF-8" in result.err and "--encoding" not in result.err
    Path("c.yaml").write_text(text, encoding="utf-8-sig")
    assert assoc("patterns --config c.yaml").out == assoc("patterns letters --invert").out


def test_a_configs_output_is_beside_it_even_under_a_bundled_name(assoc):
    Path("lab").mkdir()
    Path("lab/c.yaml").write_text("patterns: {patterns: letters, output: digits.yaml}\n")
    assert assoc("patterns --config lab/c.yaml").code == 0
    assert Path("lab/digits.yaml").exists()


@pytest.mark.parametrize("line", ["recall -w ''", "recall ''", "recall --config ''"])
def test_an_empty_path_is_not_the_default(assoc, line):
    assoc("train letters --rule hebb")
    assert "is empty" in assoc(line).err


@pytest.mark.parametrize(
    ("setting", "message"),
    [("patterns: ~nobody-here/a.txt", "no such file"), (r'output: "runs\0.txt"', "single quotes")],
)
def test_a_strange_path_in_a_config_is_bad_input(assoc, setting, message):
    Path("c.yaml").write_text(f"patterns:\n  {setting}\n")
    assert message in assoc("patterns --config c.yaml").err


def test_on_windows_wildcards_name_files_and_leave_options_alone(assoc, monkeypatch):
    Path("a.txt").write_text("**o\nooo\n")
    Path("b.txt").write_text("o**\n*oo\n")
    expected = assoc("patterns a.txt b.txt --ink * --format csv").out
    monkeypatch.setattr("assoc_cli.report.terminal.IS_WINDOWS", True)
    assert assoc("patterns *.txt --ink * --format csv").out == expected != ""


def test_the_shell_can_complete_a_choice(assoc, monkeypatch, capsys):
    monkeypatch.setenv("_ASSOC_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "assoc recall --tie p")
    monkeypatch.setenv("COMP_CWORD", "3")
    with pytest.raises(SystemExit):
        assoc("")
    assert capsys.readouterr().out.split() == ["plus"]


def test_help_shows_no_value_for_a_switch(assoc):
    assert "bool" not in assoc("--help").out + assoc("recall --help").out


@pytest.mark.parametrize("command", ["", *MODULES])
def test_the_short_help_is_one_screen_with_the_examples_first(assoc, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    short, whole = assoc(f"{command} -h").out, assoc(f"{command} --help").out
    lines = short.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80  # the prompt needs a line
    assert short.index("Examples") < short.index("Usage")
    assert set(re.findall(r"--[\w-]+", short)) <= set(re.findall(r"--[\w-]+", whole))


def test_an_error_names_the_config_unless_a_flag_is_at_fault(assoc):
    assoc("train letters --rule hebb")
    Path("c.yaml").write_text("recall: {noise: 0.6, only: A}\n")
    assert "(c.yaml sets noise, only.)" in assoc("recall --config c.yaml --erase 0.6").err
    assert "c.yaml" not in assoc("recall --config c.yaml --erase 2").err


def test_random_starts_keep_the_network_that_a_config_names(assoc):
    assoc("train letters --rule hebb -o other.npz")
    Path("c.yaml").write_text("recall: {weights: other.npz, probes: letters}\n")
    assert len(assoc("recall --config c.yaml --random 2 --format json").json["results"]) == 2

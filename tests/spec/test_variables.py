from datetime import date

import pytest

from tests.spec.specs import BINARY, loaded, refused


def test_the_command_line_wins_over_vars(tmp_path):
    text = BINARY + 'vars: {a: one, b: two, c: "${a}-${b}", d: ""}\ntitle: ${c}${d} $${a} $5\n'
    assert loaded(tmp_path, text, b="${2}").title == "one-${2} ${a} $5"


def test_dates_count_from_an_overridden_today(tmp_path):
    spec = loaded(tmp_path, BINARY + "title: ${today} ${yesterday} ${today-30d}\n", today="2024-03-01")
    assert spec.title == "2024-03-01 2024-02-29 2024-01-31"
    assert spec.origin.variables["today"] == "2024-03-01"


def test_today_follows_source_date_epoch(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert loaded(tmp_path, BINARY).origin.variables == {"today": "1970-01-02"}
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "soon")
    assert "SOURCE_DATE_EPOCH" in refused(tmp_path, BINARY)
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    before = date.today().isoformat()
    assert before <= loaded(tmp_path, BINARY).origin.variables["today"] <= date.today().isoformat()


def test_a_value_is_never_read_as_yaml(tmp_path):
    assert loaded(tmp_path, BINARY + "title: ${t}\n", t="a: [b] # c").title == "a: [b] # c"
    assert loaded(tmp_path, BINARY + "validation:\n  seed: ${s}\n", s="7").validation.seed == 7


def test_a_variable_that_says_null_does_not_unset_its_key(tmp_path):
    assert "'null'" in refused(tmp_path, BINARY + "validation:\n  seed: ${s}\n", s="null")


@pytest.mark.parametrize(
    ("line", "variables", "words"),
    [
        ("title: ${tody}", {}, "line 6: The variable 'tody' has no value. Did you mean 'today'?"),
        ("title: ${today", {}, "closing brace"),
        ("title: a", {"tody": "2024-01-01"}, "'tody' was given, but the spec does not use it"),
        ("title: a", {"today": "31/01/2024"}, "YYYY-MM-DD"),
        ("title: ${a}\nvars: {a: '${b}', b: '${a}'}", {}, "defined by itself"),
        ("title: ${yesterday}", {"today": "0001-01-01"}, "has no value"),
    ],
)
def test_refusals(tmp_path, line, variables, words):
    assert words in refused(tmp_path, BINARY + line, **variables)


def test_credentials_stay_out_of_what_is_printed(tmp_path):
    text = BINARY.replace("d.csv", '"https://ann:hunter2@example.org/${night}.csv?sig=${token}&k=${key}"')
    spec = loaded(tmp_path, text + "vars: {key: swordfish, night: monday}\n", token="letmein")
    assert spec.datasets["d"].path == "https://ann:hunter2@example.org/monday.csv?sig=letmein&k=swordfish"
    printed = spec.origin.text + str(spec.origin.variables)
    assert [secret for secret in ("hunter2", "letmein", "swordfish") if secret in printed] == []
    assert spec.origin.variables["night"] == "monday"

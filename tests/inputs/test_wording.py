"""Whole refusals, so that a change to what users read is a deliberate one."""

from tests.inputs.folder import BY_ID, SCORED


def test_the_faults_of_every_file_come_at_once(folder):
    folder.write("m.csv", "id,s\n1,2.5\n2,high\n3,\n9,0.5\n")
    folder.write("n.csv", "id,scor\n1,0.5\n")
    folder.write("o.csv", "id,s\n1,0.5\n2,0.5\n1,0.5\n")
    models = {
        "m": SCORED | {"path": "m.csv"},
        "n": {"path": "n.csv", "probability": "score"},
        "o": SCORED | {"path": "o.csv"},
        "q": SCORED | {"path": "mm.csv"},
    }
    assert folder.refusal("id,y\n1,1\n2,0\n3,1\n4,0\n5,\n", dataset=BY_ID, models=models).splitlines() == [
        "d.csv, line 6: Column 'y' is blank. To leave such rows out, set `missing: drop`.",
        "m.csv, line 5: The id '9' is not in d.csv. To leave out predictions that have no target, set `missing: drop`.",
        "m.csv, line 3: Column 's' holds 'high', which is not a number. "
        "Correct the value, or leave it blank and set `missing: drop`.",
        "m.csv, line 4: Column 's' is blank. "
        "`missing: drop` leaves such rows out, which flatters a model that fails on the hard ones.",
        "m.csv, line 2: Column 's' holds '2.5', but a probability lies between 0 and 1. "
        "For margins, logits or percentages, name the column under `score`.",
        "n.csv, line 1: There is no column 'score'. Did you mean 'scor'? The columns are 'id' and 'scor'.",
        "o.csv, line 4: The id '1' is repeated (first at line 2). Keep one row for each id, or list in `id` all the "
        "columns that tell rows apart. If each is another seed or sample of a model, name that column in the model's "
        "`runs`; if another split of the data, in `validation.split`.",
        "mm.csv: There is no such file. Did you mean 'm.csv'?",
        "d.csv, line 5: The id '4' has no prediction in m.csv. "
        "`missing: drop` leaves such rows out, which flatters a model that fails on the hard ones.",
    ]


def test_the_first_few_of_a_kind_with_a_count(folder):
    assert folder.refusal("y,p\nno,no\n" + "yes,yess\n" * 1003 + "no,no\n" * 9000).splitlines() == [
        "d.csv, line 3: Column 'p' holds 'yess', but the classes are 'no' and 'yes'. Did you mean 'yes'?",
        "d.csv, line 4: Column 'p' holds 'yess', but the classes are 'no' and 'yes'. Did you mean 'yes'?",
        "d.csv, line 5: Column 'p' holds 'yess', but the classes are 'no' and 'yes'. Did you mean 'yes'? "
        "1,000 more rows are like this. "
        "Rename it with `map`, pick it out with `extract`, or set `invalid: wrong` to count it as an error.",
    ]


def test_a_broken_dataset_does_not_hide_a_broken_model(folder):
    assert folder.refusal("y,x\n1,a\n0\n", "p\n\xe9\n".encode("cp1252")).splitlines() == [
        "d.csv, line 3: The row '0' has 1 field, not 2. Complete or remove the row: the file may have been cut short.",
        "m.csv, line 2: This is not UTF-8 text. "
        "Set `encoding` to the one it was saved in (such as cp1252, gbk or utf-16), or save it as UTF-8.",
    ]


def test_a_where_that_keeps_nothing(folder):
    assert folder.refusal("y,p,set\n1,1,test\n0,0,train\n", dataset={"where": {"set": "tset"}}) == (
        "d.csv: `where` keeps no row: none has 'set' of 'tset'. "
        "Column 'set' holds 'test' and 'train'. Did you mean 'test'?"
    )


def test_a_positive_class_that_is_not_named(folder):
    assert folder.refusal("y,p\ncat,cat\ndog,cat\n") == (
        "The spec does not say which class is positive: the targets in d.csv hold 'cat' and 'dog'. "
        'Add a line such as `positive: "dog"`.'
    )

"""Tests of reading irregular data files and rosters, and of the errors for invalid ones."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlwt
from support.helpers import build_versions, capture_cli_error, write_exam, write_file

import probgen
from probgen.cli import main
from probgen.inputs.tabular.roster import read_roster
from probgen.inputs.tabular.table import read_tables

ROWS = "2,55\n3,61\n5,70\n8,88\n"
NAMED = "Ana,2,55\nBen,3,61\nCho,5,70\nDee,8,88\n"
STUDENTS = [("0071", "Inés Ibáñez"), ("0072", "Al Wu")]


def solve_csv(text):
    return probgen.solve(write_file("data.csv", text), pdf=False)


def write_workbook(**tabs):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in tabs.items():
        sheet = workbook.create_sheet(name.replace("_", " "))
        for row in rows:
            sheet.append(row)
    workbook.save("book.xlsx")
    return Path("book.xlsx")


def read_students(text, encoding="utf-8", **options):
    roster = read_roster(write_file("class.csv", text, encoding), **options)
    return [(student.id, student.name) for student in roster.students]


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("x,y\n" + ROWS + "18,274\n", (6,)),
        ("x,y\n18,274\n" + ROWS, (2,)),
        ("x,y\n" + ROWS + "18,274\n4.5,68.5\n", (6, 7)),
        ("x,y\n" + ROWS + "7,\n25,274\n", (6, 7)),
        ("who,x,y\n" + NAMED + ",18,274\n", (6,)),
        ("x,y\n" + ROWS + "18,274\n4.5,68.5\n2.65,14.39\n", (6, 7, 8)),
        ("who,x,y\n" + NAMED + "Total points,18,274\nn,4,4\n", (6, 7)),
        ("who,x,y\n" + NAMED + "Class average,5,69\nSample SD,2.6,14.4\n", (6, 7)),
        (
            "who,x,y\n"
            + NAMED.replace("Cho", "P1 Total,5,116\nCho")
            + "P2 Total,13,158\nGrand Total,18,274\n",
            (4, 7, 8),
        ),
        ("x,y,state\n2,55,Poor\n3,61,Average\n5,70,Good\n8,88,Good\n", ()),
        ("who,x,y\nTotal,18,274\n" + NAMED, (2,)),
        ("who,x,y\n" + NAMED + "Overall,4.5,68.5\n", (6,)),
        ("who,x,y\n" + NAMED + "Total (n=4),18,274\n", (6,)),
        ("who,x,y\n" + NAMED + "Whole class,18,68.5\n", (6,)),
        ("who,x,y\n" + NAMED + "Mean,4.5,68.5\nSD,2.6,14.4\nMax,8,88\n", (6, 7, 8)),
        ("who,x,y\n" + NAMED.replace("Cho", "Subtotal,5,116\nCho"), (4,)),
        ("who,x,y\n" + NAMED.replace("Cho", "SD").replace("Dee", "Max"), ()),
    ],
)
def test_solve_excludes_summary_rows_by_label_or_value(text, left_out):
    result = solve_csv(text)
    assert (result.values, result.left_out) == (solve_csv("x,y\n" + ROWS).values, left_out)


def test_solve_includes_data_row_equal_to_column_means():
    assert solve_csv("x,y\n1,2\n2,7\n6,9\n3,6\n").values["n"].value == "4"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("x;y\n45;850\n60;1.100\n50;930\n", '"1.100" could mark decimals or thousands'),
        ("x\ty\n45\t850\n60\t1.100\n50\t930\n", '"1.100" could mark decimals or thousands'),
        ("x;y\n45;1.850\n60;2.100\n50;1.930\n", '"1.850" could mark decimals or thousands'),
        ("Hours,Score\n1 h,2 pts\n" + ROWS, 'row 2, column "Hours": "1 h" is not a number'),
        ("1 h,2 pts\n" + ROWS, 'row 1, column "x": "1 h" is not a number'),
        ("Hours,Score\nabsent,excused\n" + ROWS, 'row 2, column "Hours": "absent"'),
        ("x,y\n" + ROWS + "4.5,68.5\n", "row 6: its numbers are the means"),
        ("who,x,y\n" + NAMED + "Ed,18,68.5\n", "row 6: its numbers are the sum and mean"),
        ("who,x,y\n" + NAMED.replace("Cho", "Total"), 'row 4: it is called "Total"'),
        ("x\ty\n45\t95\n60\t1.100\n70\t1.300\n", '"1.100" could mark decimals or thousands'),
        ("Hours,Score\n1 h 30 min,18/20\n" + ROWS, 'row 2, column "Hours": "1 h 30 min"'),
        ("Hours,Score\n1h,2pts\n" + ROWS, 'row 2, column "Hours": "1h"'),
        ("x,y\n1,10\n2,20\n3,30\n6,60\n", "row 5: its numbers are the sums"),
        ('who,x,y\n"Ana,2,55\nBen,3,61\n' + NAMED, "row 2: a quote opens here"),
    ],
)
def test_solve_reports_cause_of_ambiguous_data(capsys, text, expected_message):
    assert expected_message in capture_cli_error(capsys, "solve", write_file("data.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "x;y\n45;850\n60;1.100,0\n50;930\n",
        "x,y\n45,0.850e3\n60,1.1×10^3\n50,930\n",
        "x;y\n45.0;850.000\n60.0;1100.000\n50.0;930\n",
    ],
)
def test_solve_infers_decimal_separator(text):
    assert solve_csv(text).values == solve_csv("x,y\n45,850\n60,1100\n50,930\n").values


def test_solve_merges_unit_row_into_headings():
    result = solve_csv("Time,Score\nh,pts\n" + ROWS)
    assert (result.x, result.y) == ("Time (h)", "Score (pts)")
    assert solve_csv("100m,400m\n" + ROWS).x == "100m"


def test_build_reports_omitted_data_rows():
    rows = [["x", "y"], [2, 55], [3, 61], [5, 70], [8, 88]]
    write_workbook(Notes=[["Lab 3"], ["Bring a ruler"]], Spring=[*rows, [18, 274]], Autumn=rows)
    exam = write_exam({"type": "least-squares", "data": "book.xlsx"})
    notes = probgen.build(exam, formats=["json"]).notes
    assert tuple(note for note in notes if note.startswith("book.xlsx")) == (
        'book.xlsx: Read the tab "Spring" alone, and not "Autumn".',
        'book.xlsx: Columns: "x" (the predictor); "y" (the response).',
        "book.xlsx: Left out row 6: a total or other summary.",
    )


def test_read_tables_does_not_split_on_semicolons_in_answers():
    text = "id,1a,1b\n" + "".join(f"{name},5,It rises; slowly.\n" for name in "ABCDE")
    assert read_tables(write_file("answers.csv", text))[0].rows[1].cells == [
        "A",
        "5",
        "It rises; slowly.",
    ]


def create_percent_xlsx():
    workbook = openpyxl.Workbook()
    workbook.active.append([0.514, 0.514, 51.4])
    workbook.active["A1"].number_format, workbook.active["C1"].number_format = "0%", '0.0"%"'
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def create_percent_xls():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Sheet")
    for column, (value, code) in enumerate([(0.514, "0%"), (0.514, "0.0"), (51.4, '0.0"%"')]):
        sheet.write(0, column, value, xlwt.easyxf(num_format_str=code))
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def create_percent_ods():
    cells = "".join(
        f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'
        for kind, value in [("percentage", 0.514), ("float", 0.514), ("float", 51.4)]
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><table:table table:name="Sheet"><table:table-row>'
            f"{cells}</table:table-row></table:table></office:document-content>",
        )
    return buffer.getvalue()


@pytest.mark.parametrize("content", [create_percent_xlsx, create_percent_xls, create_percent_ods])
def test_read_tables_scales_percent_formatted_cells(content):
    Path("book").write_bytes(content())
    assert read_tables(Path("book"))[0].rows[0].cells == ["51.4%", "0.514", "51.4"]


def test_read_roster_merges_tabs_without_duplicate_students():
    first, second = [["Name", "ID"], ["Al Wu", "1"]], [["Name", "ID"], ["Bo Li", "2"]]
    notes = [["Remember:"], ["Order more paper."]]
    roster = read_roster(
        write_workbook(Period_1=first, Period_2=second, All=first + second, Notes=notes)
    )
    assert [(student.name, student.student.section) for student in roster.students] == [
        ("Al Wu", "Period 1"),
        ("Bo Li", "Period 2"),
    ]
    assert roster.skipped_rows == ['tab "Notes", which is not laid out as a class list']
    for other in (
        [["Name", "Points"], ["Midterm", 50]],
        [["Linear Regression"]],
        [["Al Wu", "Bo Li"]],
    ):
        assert len(read_roster(write_workbook(Class=first, Other=other)).students) == 1
    assert (
        len(read_roster(write_workbook(A=[["王伟"], ["李娜"]], B=[["Al"], ["Bo"]])).students) == 4
    )
    one, two = [["Al Wu"], ["Bo Li"], ["Cy Ng"]], [["Al Wu"], ["Di Oz"], ["Ed Ek"]]
    ids = [
        student.id for student in read_roster(write_workbook(A=one, B=two, All=one + two)).students
    ]
    assert ids == ["al-wu", "bo-li", "cy-ng", "al-wu-2", "di-oz", "ed-ek"]
    with pytest.raises(probgen.ProbgenError, match='tab "B": no row has a heading for names'):
        read_roster(write_workbook(A=first, B=[["Bo Li", "2"], ["Cy Ng", "3"]]))


@pytest.mark.parametrize(
    "text",
    [
        'Name,ID\nInés Ibáñez,\'0071\nAl Wu,"=""0072"""\n',
        'Name,ID\nInés Ibáñez,="0071"\nAl Wu,0072\nTotal,2\n',
        "Name,ID\nInés Ibáñez,0071\nAl Wu,0072\nTotal students: 2\n",
        "Name,ID,Roles\nInés Ibáñez,0071,Student\nAl Wu,0072,\nJo Ek,9,Non-editing teacher\n",
        "Last Name,First Name,Username\nIbáñez,Inés,0071\nWu,Al,0072\nEk,Jo,jek_previewuser\n",
        "Name;Vorname;Matrikelnummer\nIbáñez;Inés;0071\nWu;Al;0072\n",
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Gruppen\nInés,Ibáñez,0071,,\nAl,Wu,0072,,\n",
        "Prénom;Nom;Numéro d’identification\nInés;Ibáñez;0071\nAl;Wu;0072\n",
        "NOM;N° étudiant\nInés Ibáñez;0071\nAl Wu;0072\n",
        "Nombre,Apellido(s),Número de ID\nInés,Ibáñez,0071\nAl,Wu,0072\n",
        "Nome,Sobrenome,Matrícula\nInés,Ibáñez,0071\nAl,Wu,0072\n",
        "Name,ID\nPeriod 1\nInés Ibáñez,0071\nPeriod 2\nAl Wu,0072\nTotal (n=2),\n,2\n",
        "Name,Surname,ID\nInés,Ibáñez,0071\nAl Wu,Wu,0072\n",
        'Student,ID,SIS Login ID\nMögliche Punkte,,\n"Ibáñez, Inés",0071,i\n"Wu, Al",0072,a\n',
    ],
)
def test_read_roster_extracts_ids_and_names_from_export_variants(text):
    assert read_students(text) == STUDENTS


@pytest.mark.parametrize(
    ("text", "encoding", "expected_message"),
    [
        ('Name,ID\n"Wu, Al,71\nLi Bo,72\nCy Ng,73\n', "utf-8", "row 2: a quote opens here"),
        ('Name,ID\n"Wu, Al,71\nBo Li,72\n"Ng, Cy",73\n', "utf-8", "row 2: a quote opens here"),
        ('Name,ID\nBo Li,72\n"Wu, Al,71\n', "utf-8", "row 3: a quote opens here"),
        ('"Al Wu\nBo Li\nCy Ng"\nDi Oz\n', "utf-8", "row 1: a quote runs on"),
        ("Name,ID\nWu, Al,71\n", "utf-8", "row 2: a comma in the name"),
        ("Name,ID,Section\nBo Li,72,1\nWu, Al,71\n", "utf-8", "row 3: a comma in the name"),
        ("Name,Email,\nWu, Al,al@x.test\n", "utf-8", "row 2: a comma in the name"),
        ("Name,ID,,Name,ID\nAl Wu,1,,Bo Li,2\n", "utf-8", "stand side by side"),
        ("Name,ID\nAl Wu,1.23457E+16\n", "utf-8", "row 2: a spreadsheet has rounded the id"),
        ("Name\nŁukasz Wałęsa\n", "cp1250", 'encoding = "cp1250"'),
        ("Name\nJiří Dvořák\n", "cp1250", "looks garbled"),
        ("Name\nИван Петров\n", "cp1251", "looks garbled"),
        ("Name\nAyşe Kaya\n", "cp1254", "looks garbled"),
        ("Name\nAna Muñoz\n", "mac_roman", "looks garbled"),
        ("Name\nJosÃ© MuÃ±oz\n", "utf-8", "looks garbled"),
        ("Name\nTh?o Nguy?n\n", "ascii", "looks garbled"),
    ],
)
def test_build_reports_cause_of_malformed_roster(capsys, text, encoding, expected_message):
    write_file("class.csv", text, encoding)
    assert expected_message in capture_cli_error(
        capsys, "build", write_exam("anova-table", roster="class.csv")
    )


def test_read_roster_joins_all_name_columns():
    spanish = "Nombre;Primer apellido;Segundo apellido;DNI\nJosé;Muñoz;Pérez;1\n"
    assert read_students(spanish) == [("1", "José Muñoz Pérez")]
    assert read_students("First name,Last name,ID\nAna,Santa Ana,3\n") == [("3", "Ana Santa Ana")]


def test_read_roster_decodes_valid_non_ascii_names():
    names = ["Søren Åberg", "Mª João Conceição", "Zoë O’Neil", "Þóra Guðrún", "Niccolò Müller"]
    names += ["Tomáš Novák", "Hafþór Björnsson", "Gökçe Ünal", "DeÁndre Hill", "Bìsí Adé"]
    assert [name for _, name in read_students("\n".join(names), "cp1252")] == names
    path = write_file("class.csv", "Łukasz Wałęsa\n", "cp1250")
    assert read_roster(path, encoding="cp1250").students[0].name == "Łukasz Wałęsa"
    path = write_file("class.csv", "Łukasz Wałęsa\n", "utf-8-sig")
    assert read_roster(path, encoding="cp1250").students[0].name == "Łukasz Wałęsa"


def test_build_suggests_and_applies_leave_out_for_moodle_staff(capsys):
    write_file(
        "class.csv", "Vorname,Nachname,E-Mail-Adresse,Gruppen\nAl,Wu,a@x.test,\nJo,Ek,j@x.test,\n"
    )
    assert main(["build", str(write_exam("anova-table", roster="class.csv")), "--format=json"]) == 0
    assert "Name any staff on it in leave_out" in capsys.readouterr().out
    (version,) = build_versions("anova-table", roster="class.csv", leave_out=["Ek, Jo"])
    assert (version["name"], version["student"]["lms"]) == ("Al Wu", "moodle")
